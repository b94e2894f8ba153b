from django.db import migrations, models
from django.utils import timezone
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from pages.wording import MessageField
from surveillance.migrations._simulations import set_simulations_apart


def quote_name(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """Plain text as a JSON string, before its column becomes JSON."""
    postgres = editor.connection.vendor == "postgresql"
    editor.execute(f"UPDATE surveillance_delivery SET name = {'to_json' if postgres else 'json_quote'}(name)")
    if postgres:
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # a table with pending triggers cannot be altered


def note_who_was_told(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """The release mailed all officials or none. Its figures are also worked out again, with one meaning of "cases"."""
    for watch in apps.get_model("surveillance", "Watch").objects.select_related("base"):
        officials = sorted(watch.base.officials.values_list("pk", flat=True))
        watch.base.alerts.filter(mail_due=False).update(told=officials)
        watch.revision += 1
        watch.save(update_fields=["revision"])
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # the indexes are made last


class Migration(migrations.Migration):
    dependencies = [("surveillance", "0001_initial")]

    operations = [
        migrations.AlterField("delivery", "receipt", MessageField()),
        migrations.RunPython(quote_name),
        migrations.AlterField("delivery", "name", MessageField()),
        migrations.CreateModel(
            name="Phrase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("words", models.TextField(blank=True)),
                ("records", models.PositiveIntegerField(default=0)),
                ("latest", models.DateField()),
                ("dismissed", models.BooleanField(default=False)),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.CASCADE,
                        related_name="phrases",
                        to="surveillance.source",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("source", "digest"), name="one_row_per_phrase")],
            },
        ),
        migrations.AlterField(
            "source",
            "date_order",
            models.CharField(
                "Order of dates",
                blank=True,
                choices=[
                    ("", "Work it out from the dates"),
                    ("dmy", "Day, month, year"),
                    ("mdy", "Month, day, year"),
                    ("ymd", "Year, month, day"),
                    ("yw", "Year and week"),
                ],
                max_length=3,
            ),
        ),
        migrations.AlterField(
            "source",
            "unlisted",
            models.CharField(
                "A yes/no finding that a record leaves out is",
                blank=True,
                choices=[
                    ("", "As the base was learned, or else absent"),
                    ("absent", "Absent"),
                    ("normal", "Absent, and a graded one is normal"),
                    ("unknown", "Not known"),
                ],
                max_length=7,
            ),
        ),
        migrations.AddField("watch", "mailing_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("watch", "mail_failures", models.JSONField(default=dict)),
        migrations.AddField("watch", "origin", models.TextField(blank=True)),
        migrations.AddField("alert", "told", models.JSONField(default=list)),
        migrations.AddField("alert", "grounds", models.JSONField(default=dict)),
        migrations.AddField(
            "alert",
            "follows",
            models.ForeignKey("surveillance.alert", models.SET_NULL, blank=True, null=True, related_name="successors"),
        ),
        migrations.CreateModel(
            "SimulatedRun",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("base", models.ForeignKey("knowledge.knowledgebase", models.CASCADE, related_name="simulated_runs")),
                ("version", models.ForeignKey("knowledge.version", models.SET_NULL, null=True, related_name="+")),
                ("name", models.CharField(max_length=200)),
                ("settings", models.JSONField()),
                ("result", models.JSONField()),
                ("at", models.DateTimeField(default=timezone.now)),
            ],
            options={"ordering": ["-id"]},
        ),
        migrations.AddField("source", "simulated", models.BooleanField(default=False)),
        migrations.RunPython(note_who_was_told),
        migrations.RunPython(set_simulations_apart),
    ]
