"""An exported guide, in a folder of a web host that knows nothing of Telltale."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from diagnose.offline.exporting import write_folder
from knowledge import examples
from knowledge.examples.installing import install
from knowledge.models import KnowledgeBase


@pytest.fixture
def host(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_the_apple_guide_works_from_any_folder(phone, host, tmp_path, violations):
    install(examples.APPLE_EXAMPLE)
    written = write_folder(KnowledgeBase.objects.get(slug=examples.APPLE).current, tmp_path / "guides" / "apples")
    replies = []
    phone.on("response", lambda reply: replies.append((reply.url, reply.status)))
    phone.goto(f"{host}/guides/apples/")
    phone.get_by_role("button", name="Start").click()
    phone.locator("[name=sign]").first.check()
    phone.get_by_role("button", name="Next").click()
    phone.get_by_role("button", name="Can't tell").click()
    expect(phone.get_by_text("Question 2")).to_be_visible()
    assert violations(phone) == []
    phone.get_by_role("button", name="Finish").click()
    expect(phone.get_by_text("Which answers decided it").first).to_be_visible()
    phone.wait_for_function("[...document.querySelectorAll('#player .picture')].every((image) => image.naturalWidth)")
    assert violations(phone) == []
    assert all(url.startswith(f"{host}/guides/apples/") and status < 400 for url, status in replies)
    assert sum(path.stat().st_size for path in written if not path.match("index.*.html")) < 2_000_000


def test_opened_as_a_file_it_says_why_it_cannot_work(new_context, base, tmp_path):
    write_folder(base.current, tmp_path)
    page = new_context().new_page()
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("Put its whole folder on a web host")
