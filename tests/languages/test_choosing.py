"""Pages follow Accept-Language until the visitor chooses, and so do their numbers."""

import re
from html import unescape
from urllib.parse import urljoin

import pytest

from charts.numbers import percentage
from diagnose.wording import amount
from engine import InputError
from knowledge.core.names import number_in
from knowledge.core.translations import declare_languages, translate
from pages.languages import speaking
from pages.languages.numbers import as_in_english, for_typing
from tests import bases

pytestmark = pytest.mark.django_db


def language_of(reply):
    return re.search(r'<html lang="(.*?)" dir="(.*?)"', reply.text).groups()


def choices_on(reply):
    return {tag: unescape(link) for link, tag in re.findall(r'<a href="([^"]*)" lang="([^"]*)"', reply.text)}


def asking(languages):
    return {"Accept-Language": languages}


@pytest.mark.parametrize(
    ("header", "language", "words"),
    [
        ("", "en-GB", "Sign in"),
        ("de-AT,de;q=0.9,en;q=0.8", "de", "Anmelden"),
        ("es-419", "es", "Iniciar sesión"),
        ("nl,fr;q=0.7,en;q=0.3", "fr", "Se connecter"),
        ("en-US,it;q=0.5", "en-GB", "Sign in"),
        ("de;q=0.2,IT;q=0.9", "it", "Accedi"),
        ("de;q=0", "en-GB", "Sign in"),
        ("nl", "en-GB", "Username"),  # not Django's Dutch beside our English
        ("*", "en-GB", "Sign in"),
        (";;q=,", "en-GB", "Sign in"),
        ("ar-EG", "ar", "تسجيل الدخول"),
    ],
)
def test_a_page_follows_the_browser(client, header, language, words):
    reply = client.get("/accounts/login/", headers=asking(header))
    assert language_of(reply) == (language, "rtl" if language == "ar" else "ltr")
    assert words in reply.text
    assert reply["Content-Language"] == language.lower()
    assert {"Accept-Language", "Cookie"} <= set(reply["Vary"].split(", "))


def test_a_choice_is_a_plain_link_that_keeps_the_page_and_outranks_the_browser(client):
    page = "/accounts/login/?next=%2Fcases%2F"
    links = choices_on(client.get(page, headers=asking("de")))
    assert {"ar", "de", "en", "es", "fr", "it"} <= links.keys()
    chosen = client.get(urljoin(page, links["it"]), headers=asking("de"))
    assert chosen["Location"] == page
    assert "no-store" in chosen["Cache-Control"]
    assert language_of(client.get("/", headers=asking("de")))[0] == "it"
    client.get("/?lang=en")
    assert language_of(client.get("/", headers=asking("de")))[0] == "en-GB"


def test_a_choice_that_is_no_language_changes_nothing(client):
    client.get("/?lang=fr")
    assert language_of(client.get("/?lang=%3Cb%3E", follow=True))[0] == "fr"


def test_the_chooser_on_a_refused_form_leads_to_the_forms_page(client):
    reply = client.post("/study/", {"code": "none"}, headers={"Referer": "http://testserver/study/"})
    assert choices_on(reply)["de"] == "/study/?lang=de"


def test_a_base_may_speak_a_language_that_the_interface_lacks(client, make_base):
    document = bases.moulds()
    translate(document.settings, "name", "nl", "Schimmels")
    declare_languages(document)
    page = make_base(document).get_absolute_url()
    assert "nl" in choices_on(client.get(page))
    reply = client.get(f"{page}?lang=nl", headers=asking("de"), follow=True)
    assert "Schimmels" in reply.text
    assert "Mit den Fragen starten" in reply.text


def test_an_interview_changes_language_halfway(client, base):
    page = client.post("/kb/moulds/start/", follow=True).wsgi_request.path
    for language, words in (("de", "Weiß nicht"), ("fr", "Je ne sais pas"), ("en", "Can't tell")):
        assert words in unescape(client.get(f"{page}?lang={language}", follow=True).text)


def test_staff_pages_and_the_api_stay_in_english(client, base, make_user):
    client.force_login(make_user("editor", editor_of=base))
    client.get("/?lang=ar")
    reply = client.get("/admin/kb/moulds/", headers=asking("ar"))
    assert reply.status_code == 200
    assert not re.search("[\u0600-\u06ff]", reply.text)
    refused = client.post(
        "/api/v1/kb/moulds/step", {"answers": {"sfot": "yes"}}, "application/json", headers=asking("de")
    )
    assert "is not a known finding" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("language", "share", "sum_"),
    [
        ("en", "12.5%", "12,346"),
        ("de", "12,5\xa0%", "12.346"),
        ("it", "12,5%", "12.346"),
        ("fr", "12,5\xa0%", "12\xa0346"),
    ],
)
def test_numbers_have_the_readers_marks(language, share, sum_):
    with speaking(language):
        assert (percentage(0.125, 1).replace("\u202f", "\xa0"), amount(12345.6)) == (share, sum_)


@pytest.mark.parametrize(
    ("language", "typed", "number"),
    [("de", "2,5", 2.5), ("de", "2.5", 2.5), ("de", "1,250", 1.25), ("en", "1.250", 1.25), ("ar", "١٢٫٥", 12.5)],
)
def test_a_number_is_read_as_its_writer_meant_it(language, typed, number):
    with speaking(language):
        assert number_in(as_in_english(typed)) == number
        assert number_in(as_in_english(for_typing(1.125))) == 1.125


@pytest.mark.parametrize(
    ("language", "typed", "words"), [("de", "1.250", "1250 oder 1,250"), ("en", "1,250", "1250 or 1.250")]
)
def test_a_number_that_could_be_two_is_refused(language, typed, words):
    with speaking(language), pytest.raises(InputError, match=words):
        number_in(as_in_english(typed))
