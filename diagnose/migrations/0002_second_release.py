from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def mark_volunteered(apps: Any, schema_editor: Any) -> None:
    """The first release worked this out from what was on offer."""
    events = apps.get_model("diagnose", "Event").objects.using(schema_editor.connection.alias)
    rows = events.exclude(via="interview").values_list("pk", "finding", "offered")
    unasked = [pk for pk, finding, offered in rows.iterator() if finding not in dict(offered)]
    for start in range(0, len(unasked), 500):
        events.filter(pk__in=unasked[start : start + 500]).update(volunteered=True)


class Migration(migrations.Migration):
    dependencies = [
        ("diagnose", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("browser", models.CharField(blank=True, max_length=32)),
                ("text", models.TextField()),
                ("parts", models.JSONField()),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="diagnose.session"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AlterField(
            model_name="event",
            name="kind",
            field=models.CharField(
                choices=[
                    ("answered", "Answered"),
                    ("skipped", "Skipped"),
                    ("retracted", "Retracted"),
                    ("paused", "Paused"),
                    ("resumed", "Resumed"),
                    ("declined", "Left out"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(model_name="event", name="volunteered", field=models.BooleanField(default=False)),
        migrations.AddField(
            model_name="case", name="clashing_code", field=models.CharField(blank=True, db_index=True, max_length=9)
        ),
        migrations.AddField(model_name="session", name="synced_at", field=models.DateTimeField(blank=True, null=True)),
        migrations.AddField(model_name="session", name="stored_bytes", field=models.PositiveBigIntegerField(default=0)),
        migrations.RunPython(mark_volunteered, migrations.RunPython.noop),
    ]
