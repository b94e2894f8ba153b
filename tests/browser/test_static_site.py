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
from knowledge.publishing import publish_document
from tests import bases
from tests.browser.network import READY, Signal, button, heading, lose_signal, regain_signal, save, until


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
    assert sum(path.stat().st_size for path in written) < 2_000_000


def test_opened_as_a_file_it_says_why_it_cannot_work(new_context, base, tmp_path):
    write_folder(base.current, tmp_path)
    page = new_context().new_page()
    page.goto((tmp_path / "index.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("Put its whole folder on a web host")


def test_it_can_be_saved_and_follows_a_new_export(phone, host, base, tmp_path):
    write_folder(base.current, tmp_path / "moulds")
    signal = Signal(host)
    save(phone, f"{signal.url}/moulds/")
    lose_signal(phone, signal)
    phone.goto(f"{signal.url}/moulds/index.html")
    button(phone, "Start").click()
    button(phone, "Yes").click()
    expect(heading(phone)).to_contain_text("That is enough")
    running = phone.url

    document = bases.moulds()
    document.settings.name = "Moulds of 2027"
    write_folder(publish_document("moulds", document, public=True), tmp_path / "moulds")
    regain_signal(phone, signal)
    until(phone, lambda: phone.evaluate(READY) == 2)
    lose_signal(phone, signal)
    phone.goto(f"{signal.url}/moulds/")
    expect(heading(phone)).to_have_text("Moulds of 2027")
    phone.goto(running)
    expect(phone.locator(".answers")).to_contain_text("Yes", ignore_case=True)
    signal.stop()
