import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from io import BytesIO
from jobs.migrations._recoding import recode
from pages.wording import MessageField


def quote_set_aside(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Plain text as a JSON string, before its column becomes JSON."""
    postgres = editor.connection.vendor == "postgresql"
    editor.execute(f"UPDATE evaluation_ratedcase SET set_aside = {'to_json' if postgres else 'json_quote'}(set_aside)")
    if postgres:
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # a table with pending triggers cannot be altered


def recode_cases(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """A run keeps its file, so that it can be repeated."""
    runs = apps.get_model("evaluation", "Run").objects.exclude(cases=None)
    for number in list(runs.values_list("pk", flat=True)):
        run, copy = runs.filter(pk=number), BytesIO()
        if recode(BytesIO(run.values_list("cases", flat=True).get()), copy):
            run.update(cases=copy.getvalue())
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0001_initial"),
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
            ),
        ),
        migrations.AddField("keptcase", "group", models.CharField(blank=True, default="", max_length=10)),
        migrations.AddField("keptcase", "opening", models.JSONField(default=list)),
        migrations.AlterField("run", "report", MessageField(default=list)),
        migrations.AlterField("study", "report", MessageField(default=list)),
        migrations.AlterField("proposal", "report", MessageField(default=dict)),
        migrations.AlterField("comparison", "notes", MessageField(default=list)),
        migrations.AlterField(
            "proposal",
            "path",
            models.CharField(
                choices=[
                    ("new", "A new base from cases"),
                    ("expert", "Your tables, updated by cases"),
                    ("tables", "Tables from cases alone"),
                    ("observers", "How users answer"),
                    ("calibrate", "Calibrated probabilities"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField("proposal", "counted", models.JSONField(default=dict)),
        migrations.AddField(
            "proposal",
            "origin",
            models.ForeignKey(
                blank=True, null=True, on_delete=models.PROTECT, related_name="+", to="knowledge.content"
            ),
        ),
        migrations.AddField("assignment", "left_out", models.BooleanField(default=False)),
        migrations.AddField("study", "report_basis", models.CharField(blank=True, default="", max_length=64)),
        migrations.RunPython(quote_set_aside),
        migrations.AlterField("ratedcase", "set_aside", MessageField(blank=True, default=str)),
        migrations.RunPython(recode_cases),
    ]
