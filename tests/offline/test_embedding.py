"""Which pages another site may frame, and which calls it may make."""

import pytest

from diagnose import sessions
from diagnose.models import Session
from telltale.environment import origins

SITE = "https://growers.example"


@pytest.fixture
def named(settings):
    settings.ALLOWED_SITES = settings.CORS_ALLOWED_ORIGINS = [SITE]


def framed_by(response):
    [sites] = [part for part in response["Content-Security-Policy"].split("; ") if part.startswith("frame-ancestors")]
    assert ("X-Frame-Options" in response) == ("'none'" in sites)
    return sites.removeprefix("frame-ancestors ").replace("'none'", "")


def preflight(client, address, origin=SITE):
    return client.options(address, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})


def test_by_default_no_site_may(client, base):
    assert framed_by(client.get("/kb/moulds/")) == ""
    assert "Access-Control-Allow-Origin" not in client.get("/api/v1/kb", headers={"Origin": SITE})


def test_a_named_site_may_frame_a_public_guide_and_nothing_else(client, named, base, make_base, make_user):
    owner = make_user("ada", editor_of=make_base(slug="hidden", public=False))
    root = sessions.start_session(base.current).get_absolute_url()
    for address in ("/kb/moulds/", f"{root}q/1/", f"{root}result/"):
        assert framed_by(client.get(address)) == SITE
    hers = sessions.start_session(base.current, owner)
    study = sessions.start_session(base.current, purpose=Session.Purpose.STUDY)
    for address in ("/", "/accounts/login/", "/kb/hidden/", f"/s/{hers.token}/q/1/", f"/s/{study.token}/q/1/"):
        assert framed_by(client.get(address)) == ""
    client.force_login(owner)
    for address in ("/kb/moulds/", "/kb/hidden/", f"{root}q/1/", "/cases/"):
        assert framed_by(client.get(address)) == ""


def test_in_a_frame_she_is_nobody(client, named, base, make_user):
    client.force_login(make_user("ada"))
    in_frame = {"Sec-Fetch-Dest": "iframe"}
    page = client.get("/kb/moulds/", headers=in_frame)
    assert (framed_by(page), "Sign out" in page.text) == (SITE, False)
    client.post("/kb/moulds/start/", headers=in_frame)
    assert Session.objects.get().user is None
    assert "Sign out" in client.get("/").text


def test_a_named_site_may_call_the_api_with_no_key_or_cookie(client, named, base):
    allowed = preflight(client, "/api/v1/kb/moulds/sessions")
    assert (allowed["Access-Control-Allow-Origin"], allowed["Access-Control-Allow-Headers"]) == (SITE, "content-type")
    assert "Access-Control-Allow-Credentials" not in allowed
    assert client.get("/api/v1/kb", headers={"Origin": SITE})["Access-Control-Allow-Origin"] == SITE
    assert "Access-Control-Allow-Origin" not in preflight(client, "/api/v1/kb", "https://growers.example.org")
    assert "Access-Control-Allow-Origin" not in client.get("/offline/visitor/", headers={"Origin": SITE})


def test_sites_are_read_as_browsers_write_them(monkeypatch):
    monkeypatch.setenv("SITES", "HTTPS://Growers.example/, https://a.example:443,http://localhost:8080")
    assert origins("SITES") == [SITE, "https://a.example", "http://localhost:8080"]
    for wrong in ("*", "growers.example", "https://*.example", f"{SITE}/guide", f"{SITE}; script-src *"):
        monkeypatch.setenv("SITES", wrong)
        with pytest.raises(SystemExit, match="SITES holds"):
            origins("SITES")
