"""A guide in the frame of another site, which gets no cookies."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from diagnose.models import Session

CALL = """([address, headers]) => fetch(address, {method: "POST", body: "{}", headers: {"Content-Type": "application/json", ...headers}})
    .then((reply) => reply.status, () => "blocked")"""  # noqa: E501


@pytest.fixture
def other_site(site, tmp_path):
    """127.0.0.1 and localhost are different sites to a browser."""
    (tmp_path / "index.html").write_text(f'<iframe src="{site}/kb/moulds/" width="600" height="800"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_named_site_embeds_the_whole_interview(page, site, other_site, base, settings, make_user, sign_in):
    settings.ALLOWED_SITES = settings.CORS_ALLOWED_ORIGINS = [other_site]
    sign_in(page, make_user("ada"))
    cookies = []
    page.on("requestfinished", lambda request: cookies.append(request.header_value("cookie")))
    page.goto(other_site)
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("link", name="Sign in")).to_be_hidden()
    frame.get_by_role("button", name="Start").click()
    frame.locator("button[value=yes]").click()
    expect(frame.get_by_text("Your answers")).to_be_visible()
    frame.locator("button[form=finish]").click()
    session = Session.objects.get()
    expect(frame.get_by_text(session.case.code).last).to_be_visible()
    assert (session.user, session.answered, any(cookies)) == (None, 1, False)
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="console").click()
    opened.value.wait_for_url("**/console/")

    start = f"{site}/api/v1/kb/moulds/sessions"
    assert page.evaluate(CALL, [start, {}]) == 201
    assert page.evaluate(CALL, [start, {"Authorization": "Bearer key"}]) == "blocked"


def test_no_other_site_can(new_context, site, other_site, base):
    page = new_context().new_page()
    with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
        page.goto(other_site)
    assert page.evaluate(CALL, [f"{site}/api/v1/kb/moulds/sessions", {}]) == "blocked"
    assert not Session.objects.exists()
