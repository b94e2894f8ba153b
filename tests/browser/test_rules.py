"""What every page gets from telltale.js, tried where people meet it."""

import pytest
from playwright.sync_api import expect

from diagnose import sessions
from diagnose.models import ApiKey, Session
from knowledge.models import KnowledgeBase
from tests.browser.conftest import PHONE
from tests.site.institute import store


@pytest.fixture
def ann(make_base, make_user):
    return make_user("ann", editor_of=make_base(store(str), "store"))


@pytest.fixture
def session(ann):
    return sessions.start_session(KnowledgeBase.objects.get().current, ann)


@pytest.fixture
def page(page, sign_in, ann):
    """Signed in. `page.asked` lists the dialogues, each of which is turned down."""
    sign_in(page, ann)
    page.set_viewport_size(PHONE)
    page.asked = []
    page.on("dialog", lambda dialog: (page.asked.append(dialog.type), dialog.dismiss()))
    return page


def button(page, name):
    return page.get_by_role("button", name=name).first


def sign_in_as(page, name):
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(name)
    button(page, "Sign in").click()


def answers():
    return Session.objects.get().answers


def test_another_button_a_link_and_a_reload_ask_before_notes_are_lost(page, site, session):
    page.goto(site + session.case.get_absolute_url())
    page.locator("[name=notes]").fill("Bruised")
    button(page, "Sign out").click()
    page.get_by_role("link", name="Account").click()
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert page.asked == ["confirm", "confirm", "beforeunload"]
    button(page, "Save").click()
    expect(page.get_by_role("status").first).to_contain_text("saved")
    page.get_by_role("link", name="Cases", exact=True).first.click()
    page.get_by_role("searchbox").fill("a search is not work")
    page.get_by_role("link", name="Account").click()
    page.wait_for_url("**/accounts/")
    assert len(page.asked) == 3


def test_a_swap_keeps_what_was_typed(page, site, session):
    page.goto(site + session.case.get_absolute_url())
    page.locator("[name=notes]").fill("Bruised")
    page.evaluate("document.querySelector('[name=notes]').dataset.old = 1")
    page.evaluate("htmx.ajax('get', location.href, {target: '#main', select: '#main', swap: 'outerHTML'})")
    expect(page.locator("[name=notes]:not([data-old])")).to_have_value("Bruised")


@pytest.mark.parametrize("apart", [0.08, 0.25])
def test_a_new_screen_ignores_the_second_tap_but_not_the_keyboard(page, site, session, apart):
    page.goto(f"{site}{session.get_absolute_url()}q/1/")
    page.evaluate("sessionStorage.hurried = 1")
    chromium, start = page.context.new_cdp_session(page), page.evaluate("Date.now() / 1000")

    def tap(at):
        # The taps carry their own times, so that a busy machine changes nothing.
        page.evaluate("""document.querySelector("[name=skip]").style.cssText = "position: fixed; inset: 0" """)
        for kind in ("mousePressed", "mouseReleased"):
            place = {"x": 20, "y": 20, "button": "left", "clickCount": 1}
            chromium.send("Input.dispatchMouseEvent", {"type": kind, "timestamp": at, **place})

    tap(start)
    page.wait_for_url(lambda url: "/q/1/" not in url)
    expect(page.locator(".htmx-settling")).to_have_count(0)
    tap(start + apart)
    second = page.url
    page.locator("[name=value]").first.focus()
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: url != second)
    assert list(Session.objects.get().events.values_list("kind", flat=True).order_by("sequence"))[:2] == [
        "skipped",
        "answered",
    ]


def test_after_a_lost_connection_what_is_on_the_screen_is_saved(page, site, session):
    page.goto(f"{site}{session.get_absolute_url()}q/1/")
    soft, firm = page.get_by_role("checkbox").all()
    page.route("**/*", lambda route: route.abort())
    soft.check()
    button(page, "Next").click()
    expect(page.get_by_role("alert")).to_contain_text("did not get through")
    soft.uncheck()
    firm.check()
    with page.expect_event("requestfailed"):
        button(page, "Finish now").dispatch_event("click")
    expect(page.get_by_role("alert")).to_contain_text("did not get through")
    assert page.url.endswith("/q/1/")

    page.unroute("**/*")
    button(page, "Finish now").dispatch_event("click")
    page.wait_for_url("**/result/")
    assert (answers(), page.asked) == ({"texture": ("firm",)}, [])


def test_an_answer_an_entry_and_a_cell_each_outlive_the_sign_in(page, site, session):
    page.goto(f"{site}{session.get_absolute_url()}q/1/")
    page.context.clear_cookies()
    page.get_by_role("checkbox").first.check()
    button(page, "Next").click()
    sign_in_as(page, "ann")
    expect(page.locator(".answers")).to_be_visible()
    assert answers() == {"texture": ("soft",)}

    page.goto(f"{site}{session.get_absolute_url()}console/")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("combobox").first.fill("no spores")
    page.keyboard.press("Enter")
    sign_in_as(page, "ann")
    expect(page.locator("#board")).to_be_visible()
    assert answers()["spores"] == ("no",)

    page.goto(f"{site}/admin/kb/store/grid/?finding=spores")
    page.context.clear_cookies(name="sessionid")
    page.locator("td input").first.fill("12%")
    page.get_by_role("button", name="Save", exact=True).click()
    sign_in_as(page, "ann")
    expect(page.locator("td input").first).to_have_value("12%")
    assert page.asked == []


def test_a_key_is_made_once_after_a_reload_and_after_back(page, site):
    page.goto(f"{site}/accounts/keys/")
    page.locator("[name=name]").fill("Script")
    button(page, "Make a key").click()
    secret = page.locator("#secret").input_value()
    page.reload()
    expect(page.locator("#secret")).to_have_value(secret)
    page.go_back()
    page.locator("[name=name]").fill("Script")
    button(page, "Make a key").click()
    expect(page.locator("#secret")).to_have_value(secret)
    assert ApiKey.objects.count() == 1
