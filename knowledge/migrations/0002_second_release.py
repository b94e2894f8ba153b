from django.db import migrations, models

import pages.wording


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0002_second_release"),
        ("knowledge", "0001_initial"),
    ]

    # Once all migrations have run, knowledge/upgrading.py brings the documents to the current format.
    operations = [
        migrations.DeleteModel("Job"),
        migrations.AddField("change", "action", models.CharField(blank=True, max_length=40)),
        migrations.AddField("change", "data", pages.wording.MessageField(default=dict)),
        migrations.AddField("change", "touched", models.JSONField(default=list)),
        migrations.AddField("version", "action", models.CharField(blank=True, max_length=40)),
        migrations.AddField("version", "data", pages.wording.MessageField(default=dict)),
        migrations.AddField("content", "current_digest", models.CharField(default="", max_length=64), False),
        migrations.AddField("draft", "format", models.PositiveSmallIntegerField(default=1)),
        migrations.AlterField("draft", "format", models.PositiveSmallIntegerField(default=2)),
        # Last, since PostgreSQL may refuse to alter a table whose rows were just written.
        migrations.RunSQL("UPDATE knowledge_content SET current_digest = digest", migrations.RunSQL.noop),
    ]
