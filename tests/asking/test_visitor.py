"""Asking, from her side."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from PIL import Image

from asking.models import Enquiry, Post
from diagnose.models import Photo, Session
from diagnose.sessions import start_session
from tests import bases
from tests.asking.people import CAMERA, WHO, Grower, open_desk, photo
from tests.site.forms import form_on


def test_the_result_offers_an_expert_only_while_someone_answers(base, make_user, client):
    grower = Grower(base)
    assert "expert" not in grower.read("result/").lower()
    assert "Nobody answers" in grower.ask().text

    client.force_login(user := make_user("erika", editor_of=base))
    form = form_on(client, "/admin/kb/moulds/asking/", "who")
    assert "Say who answers" in form.send(client, {"is_open": "on"}).text
    form.send(client, {"is_open": "on", "who": WHO, "delay": "week"})
    result = grower.read("result/")
    assert all(words in result for words in ("Ask an expert", WHO, "within a week", grower.page))

    open_desk(base, user, is_open=False)
    assert "expert" not in grower.read("result/").lower()
    assert not Enquiry.objects.exists()


@pytest.mark.parametrize("answers", [{}, {"soft": "no"}, {"soft": "yes", "spores": "yes", "colour": "green"}])
def test_every_kind_of_result_has_the_button_once(base, editor, client, answers):
    grower = Grower(base)
    grower.case_session = start_session(base.current)
    for answer in answers.items():
        grower.answer(*answer)
    assert client.get(f"/s/{grower.case_session.token}/result/").text.count(">Ask an expert<") == 1


@pytest.mark.parametrize("fields", [{"purpose": "study"}, {"purpose": "preview"}, {"withhold_results": True}])
def test_nobody_is_asked_about_a_study_or_a_preview(base, editor, fields):
    root = f"/s/{start_session(base.current, **fields).token}/"
    assert "Ask an expert" not in editor.get(root + "result/", follow=True).text
    assert editor.post(root + "ask/", {"note": "Which is it?"}).status_code == 404


def test_a_photo_is_stored_upright_and_says_nothing_of_its_place_or_camera(grower):
    grower.ask(photos=[photo("Anna at home.jpg", (3200, 2400))])
    stored = Photo.objects.get(case=grower.case_session.case)
    reply = grower.get(f"{grower.page}photos/{stored.token}.webp")
    image = Image.open(default_storage.open(stored.path))
    assert (image.size, dict(image.getexif())) == ((1200, 1600), {})
    assert reply.status_code == 200
    assert CAMERA.encode() not in reply.content
    assert "no-store" in reply["Cache-Control"]
    assert "Anna" not in grower.read()


def test_a_bad_file_or_address_loses_nothing_else(grower, settings):
    settings.MAIL_CONFIGURED = True
    drawing = SimpleUploadedFile("map.svg", b'<svg xmlns="http://www.w3.org/2000/svg"/>')
    grower.ask("Brown\r\ninside\0", photos=[drawing, photo()], address="anna@")
    page = grower.read()
    assert all(words in page for words in ("map.svg is not a picture", "Brown<br>inside", "No mail can reach"))
    assert Photo.objects.count() == 1

    form_on(grower, grower.page, "address/").send(grower, {"address": "anna@farm.example"})
    assert "an•••@farm.example" in grower.read()


def test_an_empty_request_is_refused_with_its_reasons(grower):
    reply = grower.ask("", photos=[SimpleUploadedFile("notes.txt", b"Brown")])
    assert reply.status_code == 422
    assert "notes.txt is not a picture" in reply.text
    assert not Enquiry.objects.exists()


def test_a_form_that_comes_twice_is_stored_once(grower):
    form = form_on(grower, grower.page, "note")
    for _ in range(2):
        assert form.send(grower, {"note": "Soft", "photos": photo()}).status_code == 302
    assert (Post.objects.count(), Photo.objects.count()) == (1, 1)


def test_a_late_copy_from_an_outbox_neither_doubles_a_request_nor_revives_it(grower):
    assert [grower.send_from_outbox(request_id="a").status_code for _ in range(2)] == [204, 204]
    assert Post.objects.count() == 1
    grower.post(grower.page + "withdraw/", {"confirmed": ""})
    assert grower.send_from_outbox(request_id="a").status_code == 204
    assert not Enquiry.objects.exists()


def test_a_request_that_waited_has_its_own_time_and_the_answers_of_that_time(grower, editor):
    session, asked = grower.case_session, timezone.now() - timedelta(hours=2)
    Session.objects.update(started_at=asked - timedelta(minutes=5))
    session.events.update(at=asked - timedelta(minutes=1))
    grower.answer("soft", "no")
    grower.send_from_outbox(at=asked.isoformat())
    assert grower.enquiry.waiting_since == asked
    page = editor.read(grower)
    assert "73%" in page  # of blue, given soft
    assert "have been changed since" in page


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2020-01-01", "soon"])
def test_a_time_that_cannot_be_is_not_taken(grower, at):
    assert grower.send_from_outbox(at=at).status_code == 204
    assert grower.case_session.started_at <= grower.enquiry.waiting_since <= timezone.now()


def test_after_the_desk_closes_a_request_can_be_finished_and_none_begun(base, grower, editor):
    grower.ask()
    open_desk(base, editor.user, is_open=False)
    assert grower.send_from_outbox().status_code == 204
    refused = Grower(base).send_from_outbox()
    assert refused.status_code == 422
    assert "Nobody answers" in refused.json()["problems"][0]


def test_she_finds_the_reply_at_her_session_and_on_the_home_page(grower, editor):
    grower.ask()
    assert "Your request is sent" in grower.get("/").text
    editor.reply(grower, "Sort the crate today", diagnosis="grey")
    for address in ("/", "/kb/moulds/"):
        assert all(words in grower.get(address).text for words in (grower.page, "has replied", "New reply"))
        assert grower.page not in Client().get(address).text
    for rest in ("", "result/", "ask/"):
        assert all(words in grower.read(rest) for words in ("Sort the crate today", "<strong>Grey</strong>"))
        assert "erika" not in grower.read(rest)
    assert "New reply" not in grower.get("/").text


def test_a_browser_that_keeps_no_cookie_is_told_to_keep_the_link(grower):
    grower.ask()
    assert "on the home page" in grower.read()
    grower.cookies.clear()
    assert "Keep this link" in grower.read()


def test_the_request_of_an_account_is_its_own(base, editor, make_user):
    grower = Grower(base, make_user("anna"))
    grower.ask()
    editor.reply(grower, "For Anna alone")
    assert grower.page in grower.get("/").text
    grower.post("/accounts/logout/")
    assert grower.page not in grower.get("/").text
    assert all("For Anna" not in grower.read(rest) for rest in ("", "result/", "ask/"))


def test_the_home_page_does_not_name_a_guide_that_has_become_private(make_base, editor):
    open_desk(base := make_base(bases.moulds(), "other"), editor.user)
    grower = Grower(base)
    grower.ask()
    type(base).objects.filter(pk=base.pk).update(visibility="private")
    assert grower.page not in grower.get("/").text
