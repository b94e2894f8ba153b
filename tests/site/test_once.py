"""The edges of sending a form twice, or after a sign-in has ended."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from io import BytesIO
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import OperationalError, connection
from django.db.backends.utils import CursorWrapper
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from diagnose import sessions
from diagnose.cases import views
from diagnose.models import ApiKey, Case, Session
from pages import once, resuming, settling
from pages.models import KeptEntry, Reply, forget_expired
from tests.site import world
from tests.site.forms import form_on, forms_in

KEYS = "/accounts/keys/"


@pytest.fixture
def ann(db, make_user):
    return make_user("ann")


def browser_of(user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    return client


@pytest.fixture
def client(ann):
    return browser_of(ann)


@pytest.fixture
def notes(client, base, ann):
    return form_on(client, sessions.start_session(base.current, ann).case.get_absolute_url(), "notes")


def secret_in(reply):
    return re.search(r'value="(tt_[^"]+)"', reply.text)[1]


def age(**time):
    for model in (Reply, KeptEntry):
        model.objects.update(created_at=timezone.now() - timedelta(**time))


def way_back(reply):
    return parse_qs(urlsplit(reply.url).query)["next"][0]


def test_a_new_key_is_shown_again_to_a_reload_alone_and_is_not_stored(client, make_user):
    form = form_on(client, KEYS, "name")
    first, second = (secret_in(form.send(client, {"name": "Script"})) for _ in range(2))
    assert first == second and ApiKey.objects.count() == 1
    assert first.encode() not in bytes(Reply.objects.get().content)
    for other in (Client(), browser_of(make_user("bob"))):
        assert form.send(other, {"name": "Script"}).url.startswith("/accounts/login/")


def test_a_copy_that_arrives_meanwhile_waits_for_the_first_reply(transactional_db, client, ann, monkeypatch):
    form, waiting, create = form_on(client, KEYS, "name"), threading.Event(), views.create_key
    monkeypatch.setattr(once.time, "sleep", lambda seconds: waiting.set() or threading.Event().wait(seconds))
    monkeypatch.setattr(views, "create_key", lambda *given: waiting.wait(20) and create(*given))

    def send(browser):
        try:
            return secret_in(form.send(browser, {"name": "Script"}))
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(send, [browser_of(ann) for _ in range(4)]))) == 1
    assert waiting.is_set() and ApiKey.objects.count() == 1


@pytest.fixture
def outage(transactional_db, client, monkeypatch):
    """In outage(words), the database fails from the first query that has these words until the block ends."""
    monkeypatch.setattr(settling, "RETRY_SECONDS", 0.01)
    client.raise_request_exception, execute = False, CursorWrapper.execute

    @contextmanager
    def outage(words):
        begun = threading.Event()

        def fail(cursor, sql, *values):
            if begun.is_set() or words in sql:
                begun.set()
                raise OperationalError
            return execute(cursor, sql, *values)

        with monkeypatch.context() as patch:
            patch.setattr(CursorWrapper, "execute", fail)
            yield
        assert begun.is_set()

    return outage


@pytest.mark.parametrize(("failing", "status"), [('INTO "diagnose_apikey"', 503), ('UPDATE "pages_reply"', None)])
def test_a_form_that_is_resent_after_the_database_failed_is_done_once(outage, client, failing, status):
    form = form_on(client, KEYS, "name")
    with outage(failing):
        first = form.send(client, {"name": "Script"})
    again = secret_in(form.send(client, {"name": "Script"}))
    assert (first.status_code == status if status else secret_in(first) == again) and ApiKey.objects.count() == 1


def test_a_kept_entry_outlasts_a_failure_of_the_database(outage, client, ann, notes):
    client.logout()
    resume = way_back(notes.send(client, {"notes": "Bruised"}))
    client.force_login(ann)
    kept = forms_in(client.get(resume).content, resume)[-1]
    with outage('UPDATE "diagnose_case"'):
        assert kept.send(client).status_code == 503
    assert kept.send(client).url == notes.page
    assert (Case.objects.get().notes, KeptEntry.objects.count()) == ("Bruised", 0)


def test_a_form_that_was_refused_or_changed_goes_through(client, notes):
    assert notes.send(client, {"diagnosis": "bluee"}).status_code == 422
    for text in ("A", "B", "A"):
        notes.send(client, {"notes": text})
        assert Case.objects.get().notes == text


def test_a_late_repeat_says_so_and_a_double_tap_gets_the_first_message(client, notes):
    notes.send(client, {"notes": "A"})
    del client.cookies["messages"]
    assert "notes are saved" in notes.send(client, {"notes": "A"}, follow=True).text
    age(minutes=1)
    assert "sent already" in notes.send(client, {"notes": "A"}, follow=True).text


def test_start_can_be_pressed_again_later_but_not_twice_at_once(client, base):
    form = form_on(client, "/", "start")
    assert form.send(client).url == form.send(client).url
    age(minutes=1)
    form.send(client)
    assert Session.objects.count() == 2


def test_an_answer_pays_for_no_further_query(base):
    client = Client(enforce_csrf_checks=True)
    form = form_on(client, sessions.start_session(base.current).get_absolute_url() + "q/1/", "/q/1/")
    with CaptureQueriesContext(connection) as queries:
        form.send(client, {"value": "yes"})
    assert not [query for query in queries if re.search("pages_|auth_user|django_session", query["sql"])]
    form.send(client, {"value": "no"})
    assert list(Session.objects.get().answers.values()) == [("no",)]


def test_what_is_stored_is_bounded_and_expires(client, notes, monkeypatch):
    monkeypatch.setattr(once, "MOST_REPLIES", 4)
    monkeypatch.setattr(once, "PRUNE_EVERY", 2)
    for number in range(9):
        form_on(client, KEYS, "name").send(client, {"name": number})
        notes.send(Client(), {"notes": number})
        assert Reply.objects.count() <= 4
    assert KeptEntry.objects.count() == resuming.MOST_KEPT
    age(hours=25)
    forget_expired()
    assert not Reply.objects.exists() and not KeptEntry.objects.exists()


def test_visitors_neither_fill_the_store_nor_push_out_an_accounts_reply(client, base, monkeypatch):
    monkeypatch.setattr(once, "MOST_REPLIES", 4)
    monkeypatch.setattr(once, "PRUNE_EVERY", 2)
    form = form_on(client, KEYS, "name")
    first, visitor = secret_in(form.send(client, {"name": "Script"})), Client()
    assert len({form_on(visitor, "/", "start").send(visitor).url for _ in range(12)}) == 12
    assert Reply.objects.count() <= 5
    assert secret_in(form.send(client, {"name": "Script"})) == first


def test_a_kept_entry_has_its_files_and_is_sent_once_by_its_own_account_alone(client, ann, notes, make_user):
    photo = BytesIO(world.image())
    photo.name = "apple.jpg"
    client.logout()
    resume = way_back(notes.send(client, {"notes": "Bruised", "photos": photo}))
    client.force_login(ann)
    bob, kept = browser_of(make_user("bob")), forms_in(client.get(resume).content, resume)[-1]
    bob.cookies[resuming.BROWSER] = client.cookies[resuming.BROWSER].value
    assert "another account" in bob.get(resume, follow=True).text
    form_on(bob, KEYS, "name").send(bob, {"kept_entry": kept.fields["kept_entry"]})
    assert way_back(kept.send(bob)) == resume and not Case.objects.get().notes
    assert kept.send(client).url == kept.send(client).url == notes.page
    assert (Case.objects.get().notes, Case.objects.get().photos.count()) == ("Bruised", 1)
    assert "sent already" in client.get(resume, follow=True).text


def test_whoever_has_an_old_page_cannot_send_its_owner_an_entry_by_a_link(client, notes):
    resume = way_back(notes.send(Client(), {"notes": "Forged"}))
    assert "another browser" in client.get(resume, follow=True).text
    notes.send(client, {"kept_entry": resume.split("/")[-2]})
    assert not Case.objects.get().notes


@pytest.mark.parametrize(("signed_out", "minutes", "at_once"), [(False, 1, True), (False, 30, False), (True, 1, False)])
def test_an_entry_that_another_at_her_browser_may_have_made_is_asked_about(client, notes, signed_out, minutes, at_once):
    if signed_out:
        form_on(client, KEYS, "logout").send(client)
    else:
        del client.cookies["sessionid"]
    sign_in = notes.send(client, {"notes": "Bruised"}).url
    age(minutes=minutes)
    page = form_on(client, sign_in, "username").send(client, {"username": "ann", "password": "ann"}, follow=True)
    assert "Send it and carry on" in page.text and ("data-send-at-once" in page.text) == at_once
    assert not getattr(client.cookies.get(resuming.SIGNED_OUT), "value", "")


def test_a_reload_after_the_sign_in_has_ended_is_not_sent_again(client):
    form = form_on(client, KEYS, "name")
    form.send(client, {"name": "Script"})
    client.logout()
    assert way_back(form.send(client, {"name": "Script"})) == KEYS and not KeptEntry.objects.exists()


def test_a_password_is_never_kept(client):
    reply = form_on(client, "/accounts/", "old_password").send(Client(), {"old_password": "ann"})
    assert way_back(reply) == "/accounts/" and not KeptEntry.objects.exists()


@pytest.mark.parametrize("origin", [{"Origin": "https://elsewhere.example"}, {"Origin": "null"}, {}])
def test_an_old_token_is_good_only_from_our_own_pages(ann, notes, origin):
    for sender in (browser_of(ann), Client(enforce_csrf_checks=True)):
        assert sender.post(notes.action, notes.fields | {"notes": "Forged"}, headers=origin).status_code == 403
    assert not Case.objects.get().notes and not KeptEntry.objects.exists()


def test_a_page_still_works_after_its_owner_signed_in_again_in_another_tab(client, notes):
    form_on(client, "/accounts/login/", "username").send(client, {"username": "ann", "password": "ann"})
    assert notes.send(client, {"notes": "Bruised"}).url == notes.page
    assert Case.objects.get().notes == "Bruised"


def test_signing_in_from_the_header_returns_to_the_page(base, ann):
    client, page = Client(), f"/kb/{base.slug}/?x=1"
    link = re.search(r'href="(/accounts/login/[^"]*)"', client.get(page).text)[1]
    assert form_on(client, link, "username").send(client, {"username": "ann", "password": "ann"}).url == page
