"""Every form is carried out once, outlives a sign-in, keeps what was typed, and says what it will remove."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import connection
from django.test import Client

from pages.removing import CONFIRMED
from pages.resuming import BROWSER
from tests.site.forms import every_form, forms_in
from tests.site.institute import assert_none, undone

pytestmark = pytest.mark.django_db

TYPED = "zebra9"
NEED_NO_ACCOUNT = ("/study/", "/rate/", "/mail/")
ERROR = r'aria-invalid="true"|errorlist|notice error|notice bad" role="alert"'  # what telltale.js brings into view


@pytest.fixture(scope="module")
def forms(institute):
    found = list(every_form(institute))
    assert len(found) > 60
    return found


@pytest.fixture(scope="module")
def ordinary(forms):
    return [
        (visitor, form)
        for visitor, form in forms
        if not form.has_password and form.buttons and "logout" not in form.action
    ]


def browser(institute, visitor):
    """Its CSRF cookie is not the one that the forms were made with, as after signing in again."""
    client = Client(enforce_csrf_checks=True)
    client.cookies.load({"csrftoken": "a" * 32, "sessionid": institute.cookies.get(visitor, "ended")})
    return client


@contextmanager
def writes(with_values=False):
    """Those that are not the mechanism's own."""
    found = []

    def note(execute, sql, values, *rest):
        result = execute(sql, values, *rest)
        in_vain = sql.startswith("DELETE") and not rest[-1]["cursor"].rowcount
        progress = sql.startswith('UPDATE "jobs_job" SET "share_done"')  # written as often as the clock allows
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and '"pages_' not in sql and not (in_vain or progress):
            whole = [getattr(value, "obj", value) for value in values or ()]  # psycopg shortens JSON when it shows it
            found.append(f"{sql[:50]} {whole}" if with_values else sql[:50])
        return result

    with connection.execute_wrapper(note):
        yield found


def last_button(form):
    return form.buttons[-1]


def test_every_form_has_a_stamp(forms):
    assert_none(form.action for _, form in forms if "form_stamp" not in form.fields)


def test_a_form_that_is_sent_twice_is_carried_out_once(institute, ordinary):
    faults, acted = [], 0
    for visitor, form in ordinary:
        client = browser(institute, visitor)
        with undone():
            with writes() as firsts:
                first = form.send(client, last_button(form))
            with writes() as seconds:
                second = form.send(client, last_button(form))
        acted += bool(firsts)
        outcomes = [(reply.status_code, reply.get("Location")) for reply in (first, second)]
        # The interview stores no reply, and leads to wherever the session stands.
        if seconds or (outcomes[0] != outcomes[1] and "/q/" not in form.action) or first.status_code == 403:
            faults.append((form.action, outcomes, seconds))
    assert_none(faults)
    assert acted > 20


@pytest.mark.parametrize("now", ["anonymous", "user"], ids=["signed out", "another person signed in"])
def test_a_form_waits_for_its_own_account_to_sign_in_again(institute, ordinary, now):
    faults, waited = [], 0
    for visitor, form in ordinary:
        with undone():
            with writes() as early:
                reply = form.send(sender := browser(institute, now), last_button(form), HX_Request="true")
            sign_in = urlsplit(reply.get("HX-Redirect", ""))
            if sign_in.path != "/accounts/login/":
                if now != "anonymous" or not form.action.startswith(NEED_NO_ACCOUNT):
                    faults.append((form.action, reply.status_code))
                continue
            (resume,), client = parse_qs(sign_in.query)["next"], browser(institute, visitor)
            client.cookies[BROWSER] = sender.cookies[BROWSER].value
            kept = forms_in(client.get(resume).content, resume)[-1]
            with undone(), writes() as direct:
                form.send(client, last_button(form))
            with writes() as resumed:
                kept.send(client)
            waited += 1
            if early or kept.action != form.action or resumed != direct:
                faults.append((form.action, early, resumed, direct))
    assert_none(faults)
    assert waited > 50


def test_every_button_saves_what_was_typed_or_shows_it_again_with_its_error(institute, ordinary):
    faults, tried = [], 0
    for visitor, form in (each for each in ordinary if each[1].typed and not each[1].needs_file):
        for button in (each for each in form.kinds_of_button() if each not in form.ignoring and "skip" not in each):
            with undone(), writes(with_values=True) as written:
                reply = form.send(browser(institute, visitor), {form.typed[-1]: TYPED} | button, follow=True)
            tried += 1
            if not reply.streaming and TYPED not in str(written) + reply.text:
                faults.append(f"{form.action} loses {form.typed[-1]} on {button} ({reply.status_code})")
            elif reply.status_code >= 400 and not re.search(ERROR, reply.text):
                faults.append(f"{form.action} refuses {form.typed[-1]} on {button}, and marks no error")
    assert_none(faults)
    assert tried > 30


def is_the_question(form):
    """A page that says what will go can be an address of its own, as in the stock admin."""
    return CONFIRMED in str(form.fields) + str(form.buttons) or form.fields.get("post") == ["yes"]


def test_a_button_that_removes_says_what_will_go_or_can_be_undone(institute, ordinary):
    faults, asked = [], 0
    for visitor, form in (each for each in ordinary if not is_the_question(each[1])):
        for button in form.kinds_of_button():
            client = browser(institute, visitor)
            with undone(), writes() as written:
                reply = form.send(client, button)
            undoable = any(sql.startswith('INSERT INTO "knowledge_change"') for sql in written)
            if (deleted := [sql for sql in written if sql.startswith("DELETE")]) and not undoable:
                faults.append(f"{form.action} on {button} asks nothing before {deleted}")
            if "removing.html" in [template.name for template in reply.templates]:
                asking = forms_in(reply.content, form.page)[-1]
                with undone(), writes() as agreed:
                    refused = re.search(ERROR, asking.send(client, asking.buttons[0], follow=True).text)
                asked += 1
                if written or not (agreed or refused) or not reply.context["goes"]:
                    faults.append(f"{form.action} on {button} writes {written}, and once confirmed {agreed}")
    assert_none(faults)
    assert asked >= 3
