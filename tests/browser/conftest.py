"""Browser tests take `site` (the live server's address) and `page`, `phone` or `plain_phone` (no JavaScript)."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.network import Signal

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
PHONE = {"width": 390, "height": 844}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# A test clicks faster than anyone could read, which a page would take for a double tap. Set `sessionStorage.hurried`.
UNHURRIED = "onpointerdown = () => self !== top || sessionStorage.hurried || delete sessionStorage.tap"

# Playwright keeps an event loop running in the test's thread, which Django would mistake for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
expect.set_options(timeout=20_000)  # a busy machine must not fail a test


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    if not CHROMIUM:
        missing("There is no Chromium on PATH, so the browser tests cannot run")
    return {**browser_type_launch_args, "executable_path": CHROMIUM, "args": QUIET}


@pytest.fixture
def site(live_server, transactional_db):
    return live_server.url


@pytest.fixture
def signal(site):
    signal = Signal(site)
    yield signal
    signal.stop()


def watched(page):
    """Yields the page, then fails if a script crashed or broke the content security policy."""
    faults = []
    page.add_init_script(UNHURRIED)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def page(site, new_context):
    yield from watched(new_context(viewport={"width": 1280, "height": 900}).new_page())


@pytest.fixture
def phone(site, new_context):
    yield from watched(new_context(viewport=PHONE, has_touch=True).new_page())


@pytest.fixture
def plain_phone(site, new_context):
    yield from watched(new_context(viewport=PHONE, java_script_enabled=False).new_page())


@pytest.fixture
def sign_in(site, client):
    def sign_in(page, user):
        client.force_login(user)
        page.context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": site}])

    return sign_in


@pytest.fixture(scope="session")
def violations():
    """violations(page) lists what axe-core finds against WCAG 2.2 AA."""
    if not os.environ.get("TELLTALE_AXE"):
        missing("TELLTALE_AXE does not name axe-core's axe.min.js")
    script = Path(os.environ["TELLTALE_AXE"]).read_text()
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]

    def violations(page):
        page.evaluate(script)
        found = page.evaluate("tags => axe.run({runOnly: tags, preload: false})", tags)["violations"]
        return [f"{rule['id']}: {node['html'][:160]}" for rule in found for node in rule["nodes"][:3]]

    return violations
