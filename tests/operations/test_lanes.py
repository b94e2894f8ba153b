"""A real worker, with real runs in processes of their own."""

SCRIPT = """
import time
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from evaluation.runs.options import Options, Source
from evaluation.runs.running import start_run
from jobs.models import Job
from jobs.queue import cancel, keep_upload, start_job
from knowledge.models import KnowledgeBase
from surveillance.schedule import upload_job
from tests.operations.installation import until

def reaches(job, status):
    until(lambda: Job.objects.get(pk=job.pk).status == status, pause=0.1)

base, user = KnowledgeBase.objects.get(), User.objects.create(username="eva")
source = Source(kind="sampled", count=20_000)
options = Options(source=source, versions=[1], analyses=["learning"], folds=5000)
run = start_run(base, user, "Long", options, None)
reaches(run.job, "running")
stored = keep_upload(ContentFile(b"id,date,soft\\n1,2024-01-01,yes\\n", "a.csv"))
reaches(start_job(upload_job, "A", base=base, slug="m", source="S", stored=stored, name="a.csv", attributes=[]), "done")
print(Job.objects.get(title="Long").status)
run.delete()
reaches(run.job, "cancelled")
"""


def test_an_upload_passes_a_long_run_which_ends_when_it_is_deleted(install, grid):
    site = install(migrated=True)
    site.run("import_kb", grid(), "--slug", "m")
    worker = site.spawn("worker")
    assert site.python(SCRIPT) == "running"
    assert "Traceback" not in worker.log.read_text()
