"""A file goes when nothing names it any more, and never while something does or is about to."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile

from diagnose.cases import keeping, photo_files
from diagnose.models import Photo
from diagnose.sessions import start_session
from engine import InputError
from evaluation.models import Proposal
from jobs import pending
from jobs.models import Job
from jobs.progress import Cancelled
from jobs.queue import keep_upload
from knowledge import drafts, picture_files
from knowledge.files.exporting import write_base
from knowledge.files.importing import (
    Imported,
    add_to_library,
    drop_waiting,
    keep_for_good,
    keep_for_now,
    stored_picture,
)
from knowledge.picture_files import is_stored, reserve
from knowledge.pictures import add_picture, store_picture
from knowledge.publishing import publish
from knowledge.workbench.deleting import delete_base
from knowledge.workbench.reports import keep_report
from knowledge.workbench.transfer import Upload, accept_import, preview_import
from knowledge.workbench.views.files import Export
from telltale.backup import saving
from telltale.housekeeping import tidy
from telltale.storage import stored_names
from tests.asking.people import Grower, open_desk, photo
from tests.site.world import image

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _empty_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def a_day_later(monkeypatch):
    def tidy_then():
        with monkeypatch.context() as patch:
            patch.setattr(pending, "LONGEST", timedelta(minutes=-1))
            tidy.__wrapped__()

    return tidy_then


@pytest.fixture
def picture(base):
    return add_picture(base, image(), "a.jpg")


def everything():
    return [*stored_names(), *stored_names(pending.PENDING)]


def elsewhere(work, *given):
    with ThreadPoolExecutor(1) as other:
        return other.submit(work, *given).result()


def test_a_base_takes_every_file_that_only_it_has(base, picture, make_base):
    other, uploads = make_base(slug="other"), [keep_upload(ContentFile(b"a", "a.csv")) for _ in range(3)]
    imported = Imported(drafts.load_draft(other), pictures={"a.jpg": picture})
    keep_for_now(image(), "a.jpg")
    keep_for_good(imported)
    drop_waiting(picture.digest)
    add_to_library(other, imported)
    keep_report(Export(stored=keep_upload(ContentFile(b"b", "b.zip")), name="b.zip", notices=[]), 1, other.pk)
    kept = everything()
    Job.objects.create(base=base, title="A", status="failed", arguments={"stored": uploads[0]})
    Proposal.objects.bulk_create(Proposal(base=base, upload=uploads[1]) for _ in range(2))
    keep_report(Export(stored=uploads[2], name="a.csv", notices=[]), other.pk, base.pk)
    keeping.add_photo(start_session(base.current).case, image(), "a.jpg")
    delete_base(base)
    assert set(everything()) == set(kept) - set(uploads) and is_stored(picture.digest)
    delete_base(other)
    assert everything() == []


def preview_of_a_bundle(base, picture, user, target, progress=lambda **_: None):
    document = drafts.load_draft(base)
    document.settings.pictures = [picture]
    stored = keep_upload(ContentFile(write_base(document, ".zip", stored_picture).data, "a.zip"))
    return preview_import(Upload(stored=stored, name="a.zip", size=1), [], user, target, progress)


def waiting_pictures():
    return [name for name in stored_names() if name.startswith("uploads/picture-")]


def test_the_pictures_of_a_preview_go_with_the_last_base_that_has_it(base, picture, make_base, admin_user):
    targets = [make_base(slug=slug) for slug in ("one", "two")]
    for target in targets:
        assert preview_of_a_bundle(base, picture, admin_user, target).picture_count == 1
    delete_base(targets[0])
    assert len(waiting_pictures()) == 3
    delete_base(targets[1])
    assert waiting_pictures() == []


def test_an_accepted_preview_leaves_nothing_but_the_pictures_that_another_has(base, picture, admin_user):
    tokens = [keep_report(preview_of_a_bundle(base, picture, admin_user, None), admin_user.pk, None) for _ in range(2)]
    delete_base(base)
    for token in tokens:
        made = accept_import(token, "Pears", admin_user, None)
        assert is_stored(picture.digest)
        delete_base(made)
    assert everything() == []
    with pytest.raises(InputError, match="accepted already"):
        accept_import(tokens[0], "Pears", admin_user, None)


def test_a_preview_that_is_cancelled_leaves_no_picture(base, picture, admin_user):
    def cancel_once_one_is_stored(**_):
        if waiting_pictures():
            raise Cancelled

    with pytest.raises(Cancelled):
        preview_of_a_bundle(base, picture, admin_user, None, cancel_once_one_is_stored)
    assert waiting_pictures() == []


@pytest.mark.parametrize("holder", ["cover", "finding", "version"])
def test_a_picture_that_another_base_shows_stays_even_if_its_library_lacks_it(
    base, picture, make_base, a_day_later, holder
):
    other = make_base(slug="other")
    plain, showing = drafts.load_draft(other), drafts.load_draft(other)
    (showing.settings if holder == "cover" else showing.variables[-1]).pictures = [picture]
    drafts.save_draft(other, showing, None, "A")
    if holder == "version":
        publish(other)
        drafts.save_draft(other, plain, None, "B")
    delete_base(base)
    a_day_later()
    assert is_stored(picture.digest)
    delete_base(other)
    a_day_later()
    assert everything() == []


@pytest.mark.parametrize("moment", ["before", "between looking and deleting"])
def test_an_upload_of_the_same_picture_keeps_its_files_until_it_is_given_up(
    base, picture, monkeypatch, a_day_later, moment
):
    files, take = list(stored_names()), picture_files._take_files
    if moment == "before":
        elsewhere(store_picture, image(), "a.jpg")
    else:
        monkeypatch.setattr(picture_files, "_take_files", lambda digest: elsewhere(reserve, digest) and take(digest))
    delete_base(base)
    monkeypatch.setattr(picture_files, "_take_files", take)
    tidy.__wrapped__()
    assert sorted(stored_names()) == sorted(files) != []
    a_day_later()
    assert everything() == []


def test_a_backup_has_the_pictures_of_a_base_that_is_deleted_meanwhile(
    base, picture, tmp_path, monkeypatch, a_day_later
):
    write = saving._write_files
    monkeypatch.setattr(saving, "_write_files", lambda archive: delete_base(base) or write(archive))
    saving.write_backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert sum(picture.digest in name for name in backup.namelist()) == 3
    a_day_later()
    assert everything() == []


def test_a_start_on_the_wrong_database_deletes_no_file(base, picture, a_day_later):
    files = everything()
    base.pictures.all().delete()
    a_day_later()
    assert everything() == files != []


@pytest.mark.parametrize("killed", [False, True])
def test_a_message_that_is_not_saved_leaves_no_photo(base, make_user, monkeypatch, a_day_later, killed):
    open_desk(base, make_user("erika", editor_of=base))
    grower = Grower(base)
    grower.ask(photos=[photo()])
    files = everything()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("asking.models.Receipt.save", lambda *_, **options: 1 / 0)
        if killed:
            patch.setattr(photo_files, "_remove_strays", lambda notes: None)
        grower.ask(photos=[photo(), photo()])
    assert (everything() == files) != killed
    a_day_later()
    assert everything() == files == [Photo.objects.get().path]
