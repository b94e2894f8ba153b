from tempfile import TemporaryFile
from typing import BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from jobs.migrations._recoding import recode


def recode_uploads(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Those that wait for a job, or for their columns to be checked."""
    try:
        _folders, names = default_storage.listdir("uploads")
    except FileNotFoundError:
        return
    for name in (f"uploads/{name}" for name in names):
        with TemporaryFile() as copy:
            with default_storage.open(name) as file:
                recoded = recode(cast(BinaryIO, file), copy)
            if recoded:
                default_storage.save(name, File(copy))


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.RunPython(recode_uploads),
        migrations.AddField(model_name="job", name="lane", field=models.CharField(default="default", max_length=10)),
        migrations.AddField(model_name="job", name="stopping", field=models.BooleanField(default=False)),
        migrations.AlterField(
            model_name="job",
            name="status",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
            ],
        ),
    ]
