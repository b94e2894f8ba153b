"""Whatever hangs on a base or an account goes with it, from every table and from the storage."""

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from diagnose.models import Case, Photo
from evaluation.models import Proposal
from telltale.backup import LEFT_OUT
from tests.site.institute import SLUG

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def text():
    return lambda name: f"{name} zebra"


def tables_holding(*words):
    models = [model for model in apps.get_models() if model._meta.app_label not in LEFT_OUT]
    contents = {model._meta.label: str(list(model._base_manager.values_list())) for model in models}
    return {label for label, content in contents.items() if any(each in content for each in words)}


def test_a_base_takes_all_its_words_and_photos_with_it(institute, django_capture_on_commit_callbacks):
    photos, client = [photo.path for photo in Photo.objects.all()], Client()
    assert {"asking.Desk", "asking.Post", "diagnose.Event", "knowledge.DraftVariable"} <= tables_holding("zebra")
    client.force_login(institute.users["administrator"])
    with django_capture_on_commit_callbacks() as afterwards:
        client.post(f"/admin/kb/{SLUG}/sharing/", {"delete": SLUG})
    assert tables_holding("zebra") == {"auth.User", "admin.LogEntry", "diagnose.ApiKey", "evaluation.Proposal"}
    assert Proposal.objects.get().pk == institute.blanks["survey"]  # an upload for a new base, which has none yet
    assert deleted_by(afterwards, photos) == photos


def test_an_account_takes_its_cases_requests_and_photos_with_it(institute, django_capture_on_commit_callbacks):
    owner, blanks = institute.users["owner"], institute.blanks
    photos = [photo.path for photo in Photo.objects.filter(case__owner=owner)]
    hers = (blanks["token"], blanks["asked"], "grower@example.org", "Crate", "Thanks", "Scald")
    assert all(tables_holding(each) for each in hers) and len(photos) == 2
    with django_capture_on_commit_callbacks() as afterwards:
        type(owner).objects.get(pk=owner.pk).delete()
    assert tables_holding(*hers) == set()
    assert deleted_by(afterwards, photos) == photos
    assert Case.objects.exists()


def test_the_page_for_deleting_an_account_counts_what_goes(institute):
    (client := Client()).force_login(institute.users["administrator"])
    assert "Enquiries: " in client.get(f"/admin/auth/user/{institute.users['owner'].pk}/delete/").text


def deleted_by(callbacks, paths):
    """The files are put back, as the rows are, for the next test."""
    kept = {}
    for path in paths:
        with default_storage.open(path) as file:
            kept[path] = ContentFile(file.read())
    for callback in callbacks:
        callback()
    return [default_storage.save(path, content) for path, content in kept.items() if not default_storage.exists(path)]
