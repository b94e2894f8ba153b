"""Every form is carried out once, and survives the end of a sign-in."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import connection
from django.test import Client

from tests.site.forms import every_form, forms_in
from tests.site.institute import assert_none, undone

pytestmark = pytest.mark.django_db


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
def writes():
    """Those that are not the mechanism's own."""
    found = []

    def note(execute, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and '"pages_' not in sql:
            found.append(sql[:40])
        return execute(sql, *rest)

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
                reply = form.send(browser(institute, now), last_button(form), HX_Request="true")
            sign_in = urlsplit(reply.get("HX-Redirect", ""))
            if sign_in.path != "/accounts/login/":
                if now != "anonymous" or not form.action.startswith(("/study/", "/rate/")):  # those need no account
                    faults.append((form.action, reply.status_code))
                continue
            (resume,), client = parse_qs(sign_in.query)["next"], browser(institute, visitor)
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
