"""A database that goes away, a worker that has died, and a disk that fills."""

import errno
import io
import os
import signal
import sqlite3
import sys
import threading
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.utils import DatabaseErrorWrapper
from django.test import Client
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from diagnose import sessions
from jobs import outages, queue
from jobs.heartbeat import a_worker_is_alive, beat
from jobs.models import Heartbeat, Job
from jobs.registry import job
from pages.sharing import Tally, one_of
from telltale.management.commands import worker
from telltale.serving.sqlite import ShortWrites
from telltale.serving.workers import JobWorker
from telltale.storage import PARTIAL, stored_names
from tests.operations.installation import until

pytestmark = pytest.mark.django_db

LONG_AGO = timezone.now() - timedelta(minutes=5)
failures = []


@job("tests.outage")
def work(progress, stored=""):
    if failures:
        raise failures.pop()


def as_django_raises(error):
    with pytest.raises(OperationalError) as caught, DatabaseErrorWrapper(type("Wrapper", (), {"Database": sqlite3})()):
        raise error
    return caught.value


@pytest.fixture
def locked(tmp_path):
    """The error that SQLite gives when its lock is held for too long."""
    with closing(sqlite3.connect(tmp_path / "a")) as one, closing(sqlite3.connect(tmp_path / "a", timeout=0)) as other:
        one.execute("BEGIN IMMEDIATE")
        with pytest.raises(sqlite3.OperationalError) as caught:
            other.execute("BEGIN IMMEDIATE")
    return as_django_raises(caught.value)


@pytest.fixture
def full():
    """The error that SQLite gives when it cannot grow."""
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.OperationalError) as caught:
        database.executescript("PRAGMA max_page_count=1; CREATE TABLE a (b)")
    return as_django_raises(caught.value)


@pytest.fixture
def room(monkeypatch, settings, tmp_path):
    """room(size) gives the file storage a disk with that many bytes beyond the reserve."""
    settings.MEDIA_ROOT = tmp_path / "files"

    def room(size):
        def free_bytes(folder):
            return outages.RESERVE + size - sum(each.stat().st_size for each in tmp_path.glob("files/*/*"))

        monkeypatch.setattr(outages, "free_bytes", free_bytes)

    return room


def test_the_probe_and_the_workbench_say_when_no_worker_is_alive(admin_client):
    def seen():
        return admin_client.get("/workerz").status_code, "No job worker is alive" in admin_client.get("/admin/").text

    assert seen() == (503, True)
    beat()
    assert seen() == (200, False)
    Heartbeat.objects.update(at=LONG_AGO)
    assert seen() == (503, True)
    assert admin_client.get("/readyz").status_code == 200


@pytest.mark.django_db(transaction=True)
def test_the_worker_outlives_the_database(monkeypatch, locked, full):
    errors = [locked, full]

    def loop(*arguments, **options):
        if errors:
            raise errors.pop()

    monkeypatch.setattr(worker, "call_command", loop)
    monkeypatch.setattr(worker, "RETRY_SECONDS", 0)
    worker.take_jobs()
    assert errors == []


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how much of a pipe is unread")
def test_a_worker_that_hangs_is_ended_and_one_that_reads_is_not():
    watched = JobWorker()
    watched.command = [sys.executable, "-c", "import os\nwhile os.read(0, 1): pass"]
    watched.keep_running()
    try:
        pings = set()
        until(lambda: watched.end_if_hung(60) or pings.add(watched.pinged_at) or len(pings) == 3)
        watched.process.send_signal(signal.SIGSTOP)
        watched.end_if_hung(60)
        assert watched.is_running()
        until(lambda: watched.end_if_hung(0.05) or not watched.is_running())
    finally:
        watched.stop()
        watched.let_go()


def test_a_job_that_loses_the_database_is_run_again_and_does_not_fail(locked):
    failures.append(locked)
    queue.start_job(work, "A")
    assert Job.objects.get().status == "running"
    Job.objects.update(alive_at=LONG_AGO)
    queue.recover_jobs()
    assert Job.objects.values_list("status", "attempts").get() == ("done", 2)


def test_a_job_whose_task_was_taken_and_dropped_is_queued_once_more(settings):
    settings.TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
    dropped = queue.start_job(work, "A")
    DBTaskResult.objects.get().claim("a worker that died")
    waiting = queue.start_job(work, "B")
    Job.objects.update(created_at=LONG_AGO)
    for _ in range(2):
        queue.recover_jobs()
    ready = [task.args_kwargs["args"][0] for task in DBTaskResult.objects.ready()]
    assert sorted(ready) == sorted([str(dropped.pk), str(waiting.pk)])


def test_a_page_and_the_api_say_which_outage_it_is(base, monkeypatch, locked, full):
    session, client = sessions.start_session(base.current), Client(raise_request_exception=False)
    for error, status, words in [(locked, 503, "does not answer"), (full, 507, "disk is full"), (KeyError(), 500, "")]:

        def fail(*arguments, error=error, **options):
            raise error

        monkeypatch.setattr("diagnose.models.Session.save", fail)
        monkeypatch.setattr(sessions, "_append", fail)
        page = client.post(session.get_absolute_url() + "q/1/", {"value": "yes"})
        call = client.post("/api/v1/kb/moulds/sessions", {}, content_type="application/json")
        assert (page.status_code, call.status_code) == (status, status)
        assert words in page.text.partition("<h1>")[2].partition("</div>")[0]
        assert status == 500 or words in call.json()["detail"]


def test_a_file_that_does_not_fit_leaves_nothing_and_spoils_no_earlier_copy(room):
    room(100_000)
    default_storage.save("pictures/a", ContentFile(b"whole"))
    with pytest.raises(OSError, match="No space"):
        default_storage.save("pictures/a", ContentFile(bytes(200_000)))
    assert (list(stored_names()), list(stored_names(PARTIAL))) == (["pictures/a"], [])
    assert default_storage.size("pictures/a") == len(b"whole")


def test_a_batch_of_photos_that_does_not_fit_gives_its_space_back(room, base, admin_user):
    room(250_000)
    client = Client(raise_request_exception=False)
    client.force_login(admin_user)
    photos = [ContentFile(bytes([number]) * 100_000, f"{number}.jpg") for number in range(30)]
    page = client.post("/admin/kb/moulds/pictures/", {"photos": photos})
    assert (page.status_code, list(stored_names())) == (507, [])


def test_a_job_says_that_the_disk_is_full_and_gives_its_upload_back(room, full, admin_client):
    failures.append(full)
    queue.start_job(work, "A", stored=queue.keep_upload(ContentFile(b"a", "a.csv")))
    assert "disk is full" in Job.objects.get(status="failed").problems[0]
    assert "disk is full" in admin_client.get("/jobs/").text.partition("Failed in the last week")[2].split("</ul>")[0]
    assert list(stored_names()) == []


def test_an_ingest_says_how_many_records_it_kept_and_can_be_repeated(base, tmp_path, monkeypatch, full, admin_client):
    from surveillance.intake import loading
    from surveillance.models import Record

    file, store = tmp_path / "records.csv", loading.store
    file.write_text("id,date,findings\n" + "".join(f"{row},2026-01-01,soft\n" for row in range(25)))

    def fill(*arguments):
        if Record.objects.count() == 20:
            raise full
        store(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(loading, "BATCH", 10)
        patch.setattr(loading, "store", fill)
        with pytest.raises(CommandError, match="Only the first 20 records"):
            call_command("ingest", "moulds", file, "--source=a")
    page = admin_client.get(Record.objects.first().source.get_absolute_url()).text
    assert "Only the first 20 records" in page and "20 added" in page
    call_command("ingest", "moulds", file, "--source=a", stdout=io.StringIO(), stderr=io.StringIO())
    assert Record.objects.count() == 25


@pytest.mark.django_db(transaction=True)
def test_a_backup_that_does_not_fit_leaves_the_earlier_one_and_nothing_else(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "backup.zip").write_text("earlier")
    monkeypatch.setattr(zipfile.ZipFile, "writestr", fail)
    with pytest.raises(CommandError, match="No backup was made"):
        call_command("backup", file)
    assert (list(tmp_path.iterdir()), file.read_text(), connection.in_atomic_block) == ([file], "earlier", False)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL syncs its own log")
@pytest.mark.django_db(transaction=True)
def test_a_write_is_synced_before_its_reply_and_after_the_lock_is_free(monkeypatch):
    log, synced = Path(f"{connection.settings_dict['NAME']}-wal"), []

    def sync(descriptor):
        synced.append((os.fstat(descriptor).st_ino, connection.connection.in_transaction))

    monkeypatch.setattr(os, "fdatasync", sync, raising=False)
    connection.ensure_connection()
    ShortWrites(lambda *_: [a_worker_is_alive()])({}, None)
    assert synced == []
    ShortWrites(lambda *_: [beat()])({}, None)
    assert synced == [(log.stat().st_ino, False)]
    connection.close()  # other tests have no use for syncing


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite's requests take turns")
def test_a_slow_request_does_not_keep_its_turn():
    writes, served = ShortWrites(lambda *_: served.append("quick")), []
    with writes.turn():
        other = threading.Thread(target=writes, args=({}, None), daemon=True)
        other.start()
        other.join(60)
        assert served == ["quick"]


def test_a_tally_keeps_keys_apart_even_in_one_slot_and_starts_again():
    tally, keys = Tally(60), [5 + step * 2**16 for step in range(4)]
    assert [tally.add(key, 2)[0] for key in keys * 2] == [2] * 4 + [4] * 4
    brief = Tally(0)
    assert [brief.add("a", 1)[0] for _ in range(2)] == [1, 1]


def test_places_are_taken_and_given_back():
    with one_of("test", 2) as first, one_of("test", 2) as second, one_of("test", 2, wait=False) as third:
        assert (first, second, third) == (True, True, False)
    with one_of("test", 2, wait=False) as again:
        assert again
