"""A file storage that goes away: deletions, jobs, pages and commands."""

import io
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone

from diagnose.cases import keeping
from diagnose.models import Case, Photo
from diagnose.sessions import start_session
from evaluation.models import Proposal
from jobs import queue, removals
from jobs.models import Job, Removal
from jobs.outages import StorageSilent
from jobs.pending import PENDING
from jobs.removals import finish_removals
from knowledge.models import KnowledgeBase
from knowledge.picture_files import is_stored
from knowledge.pictures import add_picture
from knowledge.workbench.deleting import delete_base
from knowledge.workbench.reports import keep_report
from knowledge.workbench.views.files import Export
from knowledge.workbench.views.pictures import take_photos
from surveillance.models import Record
from surveillance.schedule import upload_job
from telltale.housekeeping import tidy
from telltale.storage import Folder, stored_names
from tests.asking.people import Grower, open_desk, photo
from tests.site.forms import form_on
from tests.site.world import image

pytestmark = pytest.mark.django_db(transaction=True)

CALLS = ("_open", "_save", "delete", "exists", "listdir", "size", "get_modified_time")


class Outage:
    def __init__(self):
        self.end()

    def begin(self, *calls, after=0):
        """Those calls fail, or all do, once `after` of them have been answered."""
        self.calls, self.after = calls or CALLS, after

    def end(self):
        self.calls, self.after = (), 0

    def around(self, name, method):
        def call(*arguments, **options):
            if name in self.calls:
                self.after -= 1
                if self.after < 0:
                    raise StorageSilent
            return method(*arguments, **options)

        return call


@pytest.fixture(autouse=True)
def outage(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT, outage = tmp_path / "files", Outage()
    for name in CALLS:
        monkeypatch.setattr(Folder, name, outage.around(name, getattr(Folder, name)))
    return outage


@pytest.fixture
def case(base, make_user):
    case = start_session(base.current, make_user("uma")).case
    keeping.add_photo(case, image(), "a.jpg")
    return case


def everything():
    return [*stored_names(), *stored_names(PENDING)]


def half_a_minute_later():
    Job.objects.update(alive_at=timezone.now() - 2 * queue.SILENCE)
    queue.recover_jobs()


def load(base, finding):
    stored = queue.keep_upload(ContentFile(f"id,date,findings\n1,2026-01-01,{finding}\n".encode(), "a.csv"))
    arguments = {"slug": base.slug, "source": "a", "stored": stored, "name": f"{finding}.csv", "attributes": []}
    return queue.start_job(upload_job, "Loading", base=base, **arguments)


@pytest.mark.parametrize("what", ["case", "account", "base"])
def test_a_deletion_succeeds_and_its_files_go_when_the_storage_is_back(outage, base, case, admin_client, what):
    owner = Client()
    owner.force_login(case.owner)
    outage.begin()
    if what == "case":
        reply = owner.post(f"{case.get_absolute_url()}delete/", {"confirmed": "1"})
    elif what == "account":
        reply = admin_client.post(f"/admin/auth/user/{case.owner_id}/delete/", {"post": "yes"})
    else:
        reply = admin_client.post(f"/admin/kb/{base.slug}/sharing/", {"delete": base.slug})
    assert (reply.status_code, Case.objects.count()) == (302, 0)
    with pytest.raises(StorageSilent):
        finish_removals()
    outage.end()
    assert len(everything()) == 1
    finish_removals()
    assert (everything(), Removal.objects.count()) == ([], 0)


def test_the_files_of_a_base_go_at_whichever_call_the_storage_fails(outage, make_base):
    for answered in range(100):
        base = make_base()
        add_picture(base, image(), "a.jpg")
        keep_report(Export(stored=queue.keep_upload(ContentFile(b"b", "b.zip")), name="b", notices=[]), 1, base.pk)
        Job.objects.create(base=base, title="A", arguments={"stored": queue.keep_upload(ContentFile(b"a", "a.csv"))})
        Proposal.objects.create(base=base, upload=queue.keep_upload(ContentFile(b"c", "c.csv")))
        outage.begin(after=answered)
        delete_base(base)
        was_cut_short = Removal.objects.exists()
        outage.end()
        finish_removals()
        assert everything() == []
        if not was_cut_short:
            break
    assert 10 < answered < 99


def test_files_go_although_the_process_was_killed_after_the_commit(base, case, monkeypatch):
    add_picture(base, image(), "a.jpg")
    with monkeypatch.context() as killed:
        killed.setattr(removals, "_attempt", lambda *_: None)
        delete_base(base)
    assert len(everything()) == 4
    finish_removals()
    assert everything() == []


def test_a_deletion_that_is_rolled_back_takes_no_file(case):
    with transaction.atomic():
        keeping.delete_case(case)
        transaction.set_rollback(True)
    finish_removals()
    assert everything() == [Photo.objects.get().path]


def test_a_picture_that_is_wanted_again_by_then_stays(outage, base, make_base):
    add_picture(base, image(), "a.jpg")
    outage.begin()
    delete_base(base)
    outage.end()
    picture = add_picture(make_base(slug="other"), image(), "a.jpg")
    finish_removals()
    assert is_stored(picture.digest) and not Removal.objects.exists()


def test_a_load_whose_upload_cannot_be_deleted_is_done_and_the_upload_goes_later(outage, base):
    outage.begin("delete")
    job = load(base, "soft")
    assert (Job.objects.get(pk=job.pk).status, Record.objects.count(), len(everything())) == ("done", 1, 1)
    outage.end()
    finish_removals()
    assert everything() == []


def test_a_batch_of_pictures_outlasts_any_number_of_attempts(outage, base, admin_user):
    files = [[queue.keep_upload(photo(size=(size, size))), f"{size}.jpg"] for size in (50, 60, 70)]
    whose = {"base_id": base.pk, "user_id": admin_user.pk}
    outage.begin("_save", after=6)
    queue.start_job(take_photos, "A", base=base, files=files, credit="", licence="", place="", **whose)
    for _ in range(queue.MAX_ATTEMPTS + 1):
        half_a_minute_later()
    assert "goes on by itself" in Job.objects.get(status="running").message and base.pictures.count() == 1
    outage.end()
    half_a_minute_later()
    assert Job.objects.get().status == "done"
    assert [is_stored(each.digest) for each in base.pictures.all()] == [True] * 3
    assert not any(default_storage.exists(stored) for stored, _name in files)


def test_a_job_that_has_waited_for_days_says_why_it_failed(outage, base):
    outage.begin("exists", "delete")
    load(base, "soft")
    Job.objects.update(created_at=timezone.now() - queue.STORAGE_PATIENCE)
    half_a_minute_later()
    assert "file storage" in Job.objects.get(status="failed").problems[0]
    outage.end()
    finish_removals()
    assert everything() == []


def test_a_later_file_of_records_does_not_overtake_one_that_waits(outage, base):
    outage.begin("exists")
    first = load(base, "soft")
    outage.end()
    load(base, "mould")
    assert not Record.objects.exists()
    half_a_minute_later()
    deliveries = Record.objects.get().source.deliveries.order_by("pk").values_list("name", flat=True)
    assert list(deliveries) == [first.arguments["name"], "mould.csv"]


def test_a_form_with_a_photo_says_what_is_away_and_can_be_sent_again(outage, base, make_user):
    open_desk(base, make_user("erika", editor_of=base))
    grower = Grower(base, raise_request_exception=False)
    form = form_on(grower, grower.page, "note")
    outage.begin()
    refused = form.send(grower, {"note": "Soft", "photos": [photo()]})
    assert (refused.status_code, refused["Retry-After"]) == (503, "5")
    assert "files cannot be reached" in refused.text
    outage.end()
    assert form.send(grower, {"note": "Soft", "photos": [photo()]}).status_code == 302
    assert everything() == [Photo.objects.get().path]


def test_what_is_saved_is_not_reported_as_failed_for_a_note_that_stays(outage, base, case):
    outage.begin("delete")
    picture, added = add_picture(base, image(), "a.jpg"), keeping.add_photo(case, image(), "b.jpg")
    assert is_stored(picture.digest) and default_storage.exists(added.path)


def test_administrators_are_told_and_the_site_stays_ready(outage, admin_client):
    assert "file storage" not in admin_client.get("/admin/").text
    outage.begin()
    assert "The file storage does not answer" in admin_client.get("/admin/").text
    assert admin_client.get("/readyz").status_code == 200


def test_old_rows_are_cleared_meanwhile(outage):
    Job.objects.create(title="A", status="done")
    Job.objects.update(created_at=timezone.now() - timedelta(days=8))
    outage.begin()
    with pytest.raises(StorageSilent):
        tidy.__wrapped__()
    assert not Job.objects.exists()


def test_forget_says_what_is_deleted_and_what_will_be(outage, case):
    outage.begin()
    call_command("forget", "--case", case.code, stdout=(out := io.StringIO()), stderr=(err := io.StringIO()))
    assert "Deleted cases: 1" in out.getvalue()
    assert "not deleted yet. The file storage does not answer" in err.getvalue()


def test_backup_and_restore_name_the_cause_and_change_nothing(outage, case, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    call_command("backup", folder / "a.zip", stdout=io.StringIO())
    outage.begin()
    for command in (["backup", folder / "b.zip"], ["restore", folder / "a.zip", "--replace"]):
        with pytest.raises(CommandError, match=r"does not answer.*TELLTALE_S3_ENDPOINT.*run it again"):
            call_command(*command)
    assert (list(folder.iterdir()), Photo.objects.count()) == ([folder / "a.zip"], 1)


def test_a_restore_that_cannot_delete_the_old_files_says_that_it_was_made(outage, base, tmp_path):
    call_command("backup", tmp_path / "a.zip", stdout=io.StringIO())
    add_picture(base, image(), "a.jpg")
    outage.begin("delete")
    with pytest.raises(CommandError, match="was restored, but"):
        call_command("restore", tmp_path / "a.zip", "--replace")
    assert not KnowledgeBase.objects.get().pictures.exists()
