import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import pages.wording

# Release 0.1 kept jobs in `knowledge`, under the paths of their functions.
NAMES = {
    "knowledge.workbench.views.history.roll_back": "workbench.roll_back",
    "knowledge.workbench.views.history.restore": "workbench.restore",
    "knowledge.workbench.views.history.undo": "workbench.undo",
    "knowledge.workbench.views.history.compare": "workbench.compare",
    "knowledge.workbench.views.pictures.take_photos": "workbench.add_pictures",
    "knowledge.workbench.views.start.copy_base": "workbench.copy",
    "knowledge.workbench.views.start.merge_bases": "workbench.consensus",
    "knowledge.workbench.views.publishing.review_draft": "workbench.review",
    "knowledge.workbench.views.publishing.publish_draft": "workbench.publish",
    "knowledge.workbench.views.publishing.prepare_preview": "workbench.preview",
    "knowledge.workbench.views.frame.operate": "workbench.operate",
    "knowledge.workbench.views.settings.rescale": "workbench.rescale",
    "knowledge.workbench.views.files.read": "workbench.read_file",
    "knowledge.workbench.views.files.accept": "workbench.accept_file",
    "knowledge.workbench.views.files.export": "workbench.export",
    "knowledge.workbench.views.references.load_cases": "workbench.load_references",
    "diagnose.cases.keeping.add_uploaded_photos": "cases.add_photos",
    "evaluation.studies.results.make_report": "studies.report",
    "evaluation.studies.specimens.store_photos": "studies.add_photos",
    "evaluation.logs.labs.attach_file": "logs.attach_results",
    "evaluation.comparison.views.prepare": "comparison.prepare",
    "evaluation.runs.running.perform": "runs.perform",
    "evaluation.learning.jobs.survey": "learning.survey",
    "evaluation.learning.jobs.learn_new": "learning.new_base",
    "evaluation.learning.jobs.improve": "learning.improve",
    "evaluation.learning.jobs.adopt": "learning.adopt",
    "evaluation.learning.jobs.discard": "learning.discard",
    "surveillance.schedule.analysis_job": "surveillance.analyse",
    "surveillance.schedule.upload_job": "surveillance.upload",
    "surveillance.schedule.simulation_job": "surveillance.simulate",
    "surveillance.schedule.deletion_job": "surveillance.delete_source",
}


def take_over_jobs(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for row in apps.get_model("knowledge", "Job").objects.values():
        function = row.pop("function")
        jobs.create(name=NAMES.get(function, function), **row)
        jobs.filter(pk=row["id"]).update(created_at=row["created_at"])
    tasks = apps.get_model("django_tasks_database", "DBTaskResult").objects
    tasks.filter(task_path="knowledge.jobs.run_job").update(task_path="jobs.queue.run_job")


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        # Early, since each of its steps rebuilds every model that is related to a user by then.
        ("auth", "0012_alter_user_first_name_max_length"),
        ("django_tasks_database", "0021_conditional_partial_index_ordering"),
        ("knowledge", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("title", pages.wording.MessageField()),
                ("name", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("share_done", models.FloatField(blank=True, null=True)),
                ("message", pages.wording.MessageField(blank=True, default=str)),
                ("problems", pages.wording.MessageField(default=list)),
                ("result_url", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("alive_at", models.DateTimeField(blank=True, null=True)),
                (
                    "base",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="knowledge.knowledgebase",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.RunPython(take_over_jobs),
    ]
