"""Jobs can be cancelled and leave nothing half done, say why they wait, and show their progress."""

import io
from datetime import date, timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.base import OutputWrapper
from django.db import transaction
from django.utils import timezone

from diagnose.cases.keeping import add_uploaded_photos
from diagnose.models import Case, Photo
from evaluation.models import Run
from evaluation.runs.options import Options, Source
from evaluation.runs.running import start_run
from jobs import heartbeat, progress, queue, terminal
from jobs.models import Job, Lane
from jobs.registry import job
from knowledge.workbench.library import take_photos
from surveillance import models as surveillance
from surveillance.intake import loading
from surveillance.schedule import tick, upload_job
from tests.asking.people import photo
from tests.operations.installation import until

pytestmark = pytest.mark.django_db(transaction=True)
did = []


@job("test.saving", Lane.LONG)
def saving(report, upload=""):
    did.append("thought")
    with transaction.atomic():
        Job.objects.create(title="saved")


@job("test.reading")
def reading(report):
    return f"/jobs/?seen={Job.objects.count()}"


@job("test.library")
def fill_library(report, files):
    take_photos(report, Job.objects.get().base, None, files, "", "", "")


@pytest.fixture
def queued(settings):
    """Jobs wait until the test runs them."""
    settings.TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": []}}
    did.clear()


def run(started):
    queue.run_job.call(str(started.pk))
    return Job.objects.filter(pk=started.pk).first()


@pytest.fixture
def at_report(monkeypatch):
    """at_report(test, action) acts, as another process would, just before the first report that passes the test."""
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REPORTS", 0)
    report = progress.Progress.__call__

    def arrange(test, action=lambda: queue.cancel(Job.objects.get(status="running"))):
        def reporting(self, done=0, total=0, message=""):
            if test(done, message):
                action()
            report(self, done, total, message)

        monkeypatch.setattr(progress.Progress, "__call__", reporting)

    return arrange


def test_a_waiting_job_never_starts_and_its_upload_goes(queued, client, make_user):
    upload = queue.keep_upload(ContentFile(b"names", "a.csv"))
    started = queue.start_job(saving, "A", user=(owner := make_user("owner")), upload=upload)
    client.force_login(make_user("other"))
    assert client.post(f"/jobs/{started.pk}/cancel/").status_code == 404
    assert str(started.pk) not in client.get("/jobs/").text
    client.force_login(owner)
    assert str(started.pk) in client.get("/jobs/").text
    assert "Nothing was left half done" in client.post(f"/jobs/{started.pk}/cancel/", follow=True).text
    assert (run(started).status, did, default_storage.exists(upload)) == ("cancelled", [], False)


@pytest.mark.parametrize(("back", "is_kept"), [("/admin/?tab=1&page=2", True), ("https://elsewhere.example/", False)])
def test_a_cancelled_job_still_leads_back_within_the_site(queued, client, make_user, back, is_kept):
    started = queue.start_job(saving, "A", user=(owner := make_user("owner")))
    client.force_login(owner)
    page = client.post(f"/jobs/{started.pk}/cancel/", {"back": back}, follow=True)
    assert page.context["back"] == (back if is_kept else "")


def test_a_job_that_never_reports_stops_before_its_first_write(queued):
    started = queue.start_job(saving, "A")
    Job.objects.update(stopping=True)
    assert (run(started).status, did) == ("cancelled", ["thought"])
    assert not Job.objects.filter(title="saved").exists()


def test_a_job_that_only_reads_gives_no_result_once_it_is_cancelled(queued):
    started = queue.start_job(reading, "A")
    Job.objects.update(stopping=True)
    assert (run(started).status, Job.objects.get().result_url) == ("cancelled", "")


def test_a_cancelled_job_whose_worker_died_is_not_run_again(queued):
    queue.start_job(saving, "A")
    Job.objects.update(status="running", stopping=True, attempts=1, alive_at=timezone.now() - timedelta(hours=1))
    queue.recover_jobs()
    assert Job.objects.get().status == "cancelled"
    assert "If it had saved anything by then" in Job.objects.get().problems[0]


@pytest.mark.parametrize("deleted", ["run", "base"])
def test_a_run_stops_when_it_or_its_base_is_deleted(queued, base, make_user, at_report, deleted, caplog):
    options = Options(source=Source(kind="sampled", count=20), versions=[1])
    started, stages = start_run(base, make_user("eva"), "A", options, None).job, []
    doomed = Run.objects.get() if deleted == "run" else base
    at_report(lambda done, message: stages.append(message) or len(stages) == 1, doomed.delete)
    ended = run(started)
    assert (len(stages), ended and ended.status) == (1, "cancelled" if deleted == "run" else None)
    assert "failed" not in caplog.text


def test_the_pages_of_a_run_and_its_job_say_that_it_began_again_and_was_cancelled(queued, base, admin_client):
    started = start_run(base, None, "A", Options(source=Source(kind="sampled", count=20), versions=[1]), None)
    assert "starts again" not in admin_client.get(started.job.get_absolute_url()).text
    Job.objects.update(attempts=1, message="Diagnosing")
    assert "starts again" in admin_client.get(started.job.get_absolute_url()).text
    queue.cancel(Job.objects.get())
    assert "This run was cancelled" in admin_client.get(started.get_absolute_url()).text
    assert 'href="/jobs/"' in admin_client.get(started.job.get_absolute_url()).text.partition("<main")[2]
    base.delete()  # while the job's page asks for its progress
    sent_to = admin_client.get(started.job.get_absolute_url(), headers={"HX-Request": "true"})["HX-Redirect"]
    assert "has been deleted" in admin_client.get(sent_to).text


def upload(base, rows, **more):
    text = "id,date,soft,findings\n" + "".join(
        f"{id},{date(2024, 1, day)},{soft},{words}\n" for id, day, soft, words in rows
    )
    stored = queue.keep_upload(ContentFile(text.encode(), "a.csv"))
    arguments = {"slug": base.slug, "source": "Store", "stored": stored, "name": "a.csv", "attributes": []}
    return run(queue.start_job(upload_job, "Loading", base=base, **arguments, **more))


@pytest.mark.parametrize("is_new", [True, False])
def test_a_cancelled_load_of_records_is_taken_back(queued, base, at_report, monkeypatch, is_new):
    def state():
        tables = (surveillance.Record, surveillance.Phrase, surveillance.Source, surveillance.Delivery)
        return [list(table.objects.order_by("pk").values()) for table in tables]

    monkeypatch.setattr(loading, "BATCH", 2)
    if not is_new:
        assert upload(base, [("a", 1, "yes", "odd smell"), ("b", 2, "no", "")]).status == "done"
    before, during = state(), []
    at_report(lambda done, message: done == 4 and not during.append(state()))
    rows = [("a", 3, "no", ""), ("c", 3, "no", "odd smell"), ("a", 4, "no", ""), ("d", 5, "no", ""), ("e", 5, "no", "")]
    assert upload(base, rows, mapping={"synonyms": {"pappy": "soft"}}).status == "cancelled"
    assert during[0] != before == state()
    at_report(lambda *_: False)
    tick()
    for analysis in Job.objects.filter(status="waiting"):
        assert run(analysis).status == "done"
    assert not surveillance.Watch.objects.get().pending


def test_records_that_were_all_loaded_stay_and_the_page_says_so(queued, base, at_report):
    at_report(lambda done, message: message == "Scoring the records")
    ended = upload(base, [("a", 1, "yes", "")])
    assert (ended.status, surveillance.Record.objects.count()) == ("cancelled", 1)
    assert "had been loaded already" in ended.problems[0]


def test_a_cancelled_batch_of_photos_leaves_none(queued, base, at_report):
    def uploads():
        return [[queue.keep_upload(photo(size=(60 + n, 40))), f"{n}.jpg", f"token{n}"] for n in range(3)]

    counts = []
    at_report(lambda done, message: done == 2 and not counts.append(Photo.objects.count() + base.pictures.count()))
    files = [each[:2] for each in uploads()]
    assert run(queue.start_job(fill_library, "A", base=base, files=files)).status == "cancelled"
    arguments = {"case_id": Case.objects.create(base=base).pk, "caption": "", "uploads": uploads()}
    assert run(queue.start_job(add_uploaded_photos, "B", **arguments)).status == "cancelled"
    assert (counts, Photo.objects.count(), base.pictures.count()) == ([2, 2], 0, 0)
    assert not any(map(default_storage.exists, ["photos/token0.webp", files[2][0], arguments["uploads"][2][0]]))


def test_a_waiting_job_says_why(queued, admin_client):
    long = [queue.start_job(saving, "Long") for _ in range(3)]
    short = queue.start_job(fill_library, "Short", files=[])
    assert "no job worker is alive" in admin_client.get(short.get_absolute_url()).text
    heartbeat.beat()
    assert "About to start" in admin_client.get(short.get_absolute_url()).text
    assert "behind 2 other jobs" in admin_client.get(long[2].get_absolute_url()).text


def test_a_command_shows_its_progress_in_a_log(monkeypatch):
    monkeypatch.setattr(terminal, "LINE_SECONDS", 0.01)
    with terminal.TerminalProgress(OutputWrapper(log := io.StringIO()), "Loading") as report:
        until(lambda: "Loading (00:" in log.getvalue())
        report(1, 4, "Scoring")
        until(lambda: "\nScoring: 25% (00:" in log.getvalue())
