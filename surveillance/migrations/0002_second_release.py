from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from pages.wording import MessageField


def quote_name(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Plain text as a JSON string, before its column becomes JSON."""
    postgres = editor.connection.vendor == "postgresql"
    editor.execute(f"UPDATE surveillance_delivery SET name = {'to_json' if postgres else 'json_quote'}(name)")
    if postgres:
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # a table with pending triggers cannot be altered


class Migration(migrations.Migration):
    dependencies = [("surveillance", "0001_initial")]

    operations = [
        migrations.AlterField("delivery", "receipt", MessageField()),
        migrations.RunPython(quote_name),
        migrations.AlterField("delivery", "name", MessageField()),
    ]
