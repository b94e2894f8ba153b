"""What the server gives a browser that saves a guide."""

import pytest

from diagnose import sessions
from diagnose.models import Session
from diagnose.offline.exporting import site_files
from knowledge.publishing import publish_document
from tests import bases
from tests.asking.people import open_desk

LISTING = "/kb/moulds/offline/"


def test_all_that_is_listed_can_be_fetched_and_is_of_one_edition(client, base):
    listing = client.get(LISTING).json()
    page = client.get(listing["page"])
    replies = [client.get(address) for address in listing["files"]]
    assert {reply.status_code for reply in replies} == {200}
    assert page["Edition"] == listing["edition"]
    assert listing["bytes"] == pytest.approx(sum(len(reply.getvalue()) for reply in [page, *replies]), rel=0.05)


def test_the_edition_follows_the_version_and_the_language(client, base):
    editions = [client.get(LISTING, headers={"Accept-Language": tag}).json()["edition"] for tag in ("en", "en", "de")]
    publish_document("moulds", bases.moulds(slip=0.1), public=True)
    assert editions[0] == editions[1]
    assert len({*editions, client.get(LISTING).json()["edition"]}) == 3


def test_asking_is_offered_in_a_new_edition_and_never_in_a_static_site(client, base, make_user):
    before = client.get(LISTING).json()["edition"]
    assert "Ask an expert" not in client.get(f"{LISTING}page/").text
    open_desk(base, make_user("eve", editor_of=base))
    assert client.get(LISTING).json()["edition"] != before
    assert "Ask an expert" in client.get(f"{LISTING}page/").text
    assert b"Ask an expert" not in dict(site_files(base.current))["index.html"]


def test_a_saved_page_holds_nothing_of_whoever_saved_it(client, base, make_user):
    addresses = [f"{LISTING}page/", "/offline/device/"]
    anyones = [client.get(address).text for address in addresses]
    client.force_login(make_user("ada", editor_of=base))
    assert [client.get(address).text for address in addresses] == anyones
    assert client.get(LISTING).json()["account"] == 0


def test_a_guide_that_is_not_public_is_saved_for_one_account(client, make_base, make_user):
    ada = make_user("ada", editor_of=make_base(public=False))
    assert client.get(LISTING).status_code == 404
    client.force_login(ada)
    assert client.get(LISTING).json()["account"] == ada.pk


def test_a_person_who_opens_the_saved_page_gets_the_ordinary_one(client, base):
    assert client.get(f"{LISTING}page/", headers={"Accept": "text/html"}).url == "/kb/moulds/"


def test_a_base_that_cannot_be_packed_says_that_it_needs_a_connection(client, base, monkeypatch):
    assert "Save for offline use" in client.get("/kb/moulds/").text
    monkeypatch.setattr("diagnose.offline.pack.MAX_LISTED", 1)
    page = client.get("/kb/moulds/").text
    assert ("Save for offline use" in page, "too large to work out on a phone" in page) == (False, True)
    assert client.get(LISTING).status_code == 410


def test_only_her_own_real_session_is_handed_to_a_browser_that_has_saved_a_guide(client, base, make_user):
    def is_handed_over(**fields):
        session = sessions.start_session(base.current, **fields)
        return 'id="handover"' in client.get(session.get_absolute_url(), follow=True).text

    assert not is_handed_over()
    client.cookies["offline"] = "1"
    client.force_login(make_user("eve", evaluator_of=base))
    assert is_handed_over()
    assert not is_handed_over(user=make_user("ada"))
    assert not is_handed_over(purpose=Session.Purpose.STUDY)


def test_a_phone_can_tell_signing_out_from_a_sign_in_that_ran_out(client, make_user, db):
    assert not client.get("/offline/visitor/").json()["signedOut"]
    client.force_login(make_user("ada"))
    client.post("/accounts/logout/")
    assert client.get("/offline/visitor/").json()["signedOut"]
