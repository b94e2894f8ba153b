from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0002_second_release"),
        ("knowledge", "0001_initial"),
    ]

    operations = [
        migrations.DeleteModel(
            name="Job",
        ),
    ]
