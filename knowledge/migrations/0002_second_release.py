from typing import Any

from django.db import migrations, models

import pages.wording

# How to know the first version of each example that 0.1 installed. The soybean's numbers were learned on the spot, and
# their last digits may differ between machines, so it goes by its note and its credit.
FIRST_EXAMPLES = {
    "apple-storage": {"content": "2b97c5effcb651f9fa27b6e915e273440b2144d52cc721ee9cd1cca39b61b727"},
    "liver": {"content": "4ec1194fa169a38f23e8223002ace047bd626b476ae9b4b8b2d47920b5c36805"},
    "clinic": {"content": "30f2a0eb1b7b502d653f6fc27e49432f100786fd19bacc97f06c0df03c9e9d00"},
    "soybean": {"note": "Learned from 683 cases", "summary__credit__startswith": "Cases: R. S. Michalski"},
}


def recognise_examples(apps: Any, schema_editor: Any) -> None:
    """0.1 installed all its examples or none, so where one is found, those that are missing were deleted."""
    firsts = apps.get_model("knowledge", "Version").objects.filter(number=1, published_by=None)
    found = {slug: firsts.filter(base__slug=slug, **marks).first() for slug, marks in FIRST_EXAMPLES.items()}
    if any(found.values()):
        for slug, version in found.items():
            apps.get_model("knowledge", "InstalledExample").objects.create(slug=slug, version=version)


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
        migrations.CreateModel(
            "InstalledExample",
            [
                ("slug", models.SlugField(max_length=60, primary_key=True, serialize=False)),
                ("edition", models.CharField(blank=True, max_length=64)),
                ("version", models.ForeignKey("knowledge.version", models.SET_NULL, null=True, related_name="+")),
            ],
        ),
        # Last, since PostgreSQL may refuse to alter a table whose rows were just written.
        migrations.RunSQL("UPDATE knowledge_content SET current_digest = digest", migrations.RunSQL.noop),
        migrations.RunPython(recognise_examples, migrations.RunPython.noop),
    ]
