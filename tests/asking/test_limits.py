"""What strangers send is bounded, and goes when it should."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from asking import limits, remembering, schedule, sending
from asking.models import Attachment, Enquiry, Post, Receipt
from diagnose.cases.keeping import delete_case
from diagnose.models import Case, Photo, Session
from telltale.forgetting import forget_cases, forget_older_than
from tests import bases
from tests.asking.people import Grower, open_desk, photo


def test_a_class_of_thirty_behind_one_address_is_never_refused(base, editor, monkeypatch):
    """Each asks twice, with five photos that are stored at a large 600 kB."""
    monkeypatch.setattr(sending, "bare_photo", lambda data, name: bytes(600_000))
    monkeypatch.setattr(default_storage, "save", lambda name, content: name)
    for pupil in (Grower(base) for _ in range(30)):
        for _ in range(2):
            assert pupil.ask(photos=[photo() for _ in range(5)]).status_code == 302
    assert Photo.objects.count() == 300


def test_a_sender_is_bounded_for_a_day_whatever_she_withdraws_or_claims(base, editor, monkeypatch):
    monkeypatch.setattr(limits, "POSTS_A_VISITOR", 2)
    for number in range(2):
        (grower := Grower(base, REMOTE_ADDR=f"2001:db8::{number}")).ask()
        grower.post(grower.page + "withdraw/", {"confirmed": ""})
    again = Grower(base, REMOTE_ADDR="2001:db8::9", HTTP_X_FORWARDED_FOR="198.51.100.7")
    refused = again.ask("My words")
    assert all(words in refused.text for words in ("limit of 2 messages a day", "My words"))
    assert Grower(base, REMOTE_ADDR="2001:db8:0:1::9").ask().status_code == 302

    Receipt.objects.update(at=timezone.now() - timedelta(hours=25))
    schedule.tick()
    assert not Receipt.objects.exclude(visitor="").exists()
    assert again.ask().status_code == 302


@pytest.mark.parametrize(("limit", "elsewhere"), [("POSTS_A_BASE", 302), ("POSTS_A_SITE", 422)])
def test_many_senders_are_bounded_together(base, make_base, editor, monkeypatch, limit, elsewhere):
    monkeypatch.setattr(limits, limit, 2)
    open_desk(other := make_base(bases.moulds(), "other"), editor.user)
    assert [Grower(base, REMOTE_ADDR=f"192.0.2.{n}").ask().status_code for n in range(3)] == [302, 302, 422]
    assert Grower(other).ask().status_code == elsewhere


def test_a_request_is_bounded(grower, monkeypatch):
    assert "over the limit of 5000" in grower.ask("x" * 5001).text
    monkeypatch.setattr(limits, "PHOTOS_A_CASE", 11)
    grower.ask(photos=[photo() for _ in range(11)])
    assert "Only 10 photos" in grower.read()
    grower.ask(photos=[photo(), photo("last.jpg")])
    assert "last.jpg was left out: a case holds 11" in grower.read()
    assert Photo.objects.count() == 11
    assert [grower.ask().status_code for _ in range(19)] == [302] * 18 + [422]


@pytest.mark.parametrize("full", ["site", "sender"])
def test_with_no_room_for_photos_her_words_still_arrive(base, grower, editor, settings, monkeypatch, full):
    grower.ask(photos=[photo()])
    size = Attachment.objects.get().size
    if full == "site":
        settings.ASKING_BYTES = 3 * size  # of which one base has half
        assert "nearly used up" in editor.get("/admin/kb/moulds/asking/").text
    else:
        monkeypatch.setattr(limits, "BYTES_A_VISITOR", size + 1)
    (second := Grower(base)).ask("Only words", photos=[photo()])
    assert all(words in second.read() for words in ("no room for more photos", "Only words"))
    assert Photo.objects.count() == 1


def test_a_stranger_may_send_large_photos_to_this_page_alone(grower):
    def status(address, megabytes):
        return grower.post(address, {"note": "Soft"}, CONTENT_LENGTH=str(megabytes * limits.MB)).status_code

    assert status(grower.root + "finish/", 17) == status(grower.page, 201) == 413
    large = photo()
    large.file.seek(0, 2)
    large.file.write(bytes(17 * limits.MB))
    large.seek(0)
    grower.ask(photos=[large])
    assert Photo.objects.count() == 1


def test_a_browser_remembers_only_so_many_requests_and_drops_first_those_that_were_read(base, editor, monkeypatch):
    monkeypatch.setattr(remembering, "REMEMBERED", 2)
    waiting, read, latest = (Grower(base) for _ in range(3))
    waiting.cookies = read.cookies = latest.cookies
    waiting.ask()
    read.ask()
    editor.reply(read)
    read.read()
    latest.ask()
    assert latest.cookies[remembering.COOKIE].value.split(".") == [
        latest.case_session.token,
        waiting.case_session.token,
    ]


DELETIONS = {
    "she withdraws": lambda grower, editor: grower.post(grower.page + "withdraw/", {"confirmed": ""}),
    "an editor": lambda grower, editor: editor.post(grower.enquiry.get_absolute_url() + "delete/", {"confirmed": ""}),
    "its case": lambda grower, editor: delete_case(Case.objects.get()),
    "forget": lambda grower, editor: forget_cases(Case.objects.all()),
    "its base": lambda grower, editor: grower.enquiry.base.delete(),
}


@pytest.mark.parametrize("way", DELETIONS)
def test_nothing_of_hers_outlasts_a_deletion(grower, editor, settings, django_capture_on_commit_callbacks, way):
    settings.MAIL_CONFIGURED = True
    grower.ask("zebra note", photos=[photo()], address="zebra@farm.example")
    editor.reply(grower, "zebra reply")
    path = Photo.objects.get().path
    assert default_storage.exists(path)
    with django_capture_on_commit_callbacks(execute=True):
        DELETIONS[way](grower, editor)
    assert not (default_storage.exists(path) or Enquiry.objects.exists())
    assert "zebra" not in str([list(model.objects.values_list()) for model in Post._meta.apps.get_models()])


def test_she_can_delete_one_photo_and_keep_the_request(grower):
    grower.ask(photos=[photo(), photo()])
    first, second = Photo.objects.order_by("pk")
    grower.post(grower.page + "photos/delete/", {"photo": first.token, "confirmed": ""})
    assert list(Photo.objects.all()) == [second]


def test_an_old_case_is_kept_while_its_request_is_recent(grower):
    grower.ask()
    long_ago = timezone.now() - timedelta(days=40)
    Session.objects.update(updated_at=long_ago)
    assert forget_older_than(30).cases == 0
    Enquiry.objects.update(updated_at=long_ago)
    assert forget_older_than(30).cases == 1
