import re

import pytest
from playwright.sync_api import expect

from diagnose.models import Session
from knowledge.core.document import Document
from knowledge.examples import FOLDER
from knowledge.files.importing import read_base
from tests.console.conftest import orchard
from tests.text.test_notes import BILIARY

FOCUSED = "(at => at === document.body ? '' : at.ariaLabel || at.innerText)(document.activeElement)"


@pytest.fixture
def liver(make_base):
    return make_base(Document.thawed((FOLDER / "liver.json").read_bytes()), "liver")


def tab_to(page, name):
    """Presses Tab until the focus is on something with that text or label."""
    for _ in range(120):
        page.keyboard.press("Tab")
        if re.search(name, page.evaluate(FOCUSED)):
            return
    pytest.fail(f"The keyboard never reaches {name}")


def press(page, name):
    tab_to(page, name)
    page.keyboard.press("Enter")


def open_console(page, site, base):
    page.goto(site + base.get_absolute_url())
    press(page, "console")
    expect(page.get_by_role("combobox", name="Findings")).to_be_focused()


def pick(page, typed, offer):
    page.keyboard.insert_text(typed)
    expect(page.locator("#offers [aria-selected=true]")).to_contain_text(offer, ignore_case=True)
    page.keyboard.press("Enter")


def test_a_lymph_node_by_keyboard(page, site, make_base, reference, violations):
    with (reference / "formats" / "Pathfinder.net").open("rb") as file:
        open_console(page, site, make_base(read_base(file, "Pathfinder.net", diagnoses=["Fault"]).document))
    leader, findings = page.locator("#differential li").first, page.locator("#findings li")
    pick(page, "lacun many", "LACUN: Many")
    page.keyboard.type("fcb prominent, no melanoma, sr rare, starry nonsense\n")
    expect(findings).to_have_count(4)
    expect(page.locator(".note .unread")).to_contain_text("starry nonsense")
    expect(leader).to_contain_text("Nodular sclerosis HD")
    expect(page.locator("#why .chart")).to_contain_text("LACUN: Many")
    expect(page.locator("#differential .out li").first).to_contain_text(" by ")
    assert violations(page) == []

    page.keyboard.press("Alt+3")
    press(page, "Compare with")
    expect(page.locator("#why")).to_contain_text("What best separates them")
    press(page, "Rule it in or out")
    expect(page.locator("#next")).to_be_focused()
    press(page, "^[A-Z ]+: (?!.*:)")
    expect(findings).to_have_count(5)
    expect(page.locator("#next")).to_contain_text("To rule in or out: Nodular sclerosis HD")
    assert violations(page) == []

    page.keyboard.press("Alt+2")
    press(page, "Pause LACUN")
    expect(page.get_by_role("button", name="Pause LACUN")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="Pause LACUN")).to_be_focused()
    expect(page.locator("#why")).not_to_contain_text("LACUN")
    assert len(Session.objects.get().answers) == 4


def test_a_liver_case_by_keyboard_from_entry_to_report(page, site, liver, make_user, sign_in, violations):
    sign_in(page, make_user("doctor"))
    open_console(page, site, liver)
    pick(page, "no jaundise", "jaundice")
    page.keyboard.type("bilirubin 25\nA 58-year-old female with itching. AMA positive.\n")
    expect(page.locator("#findings li")).to_have_count(6)
    expect(page.locator("#differential li").first).to_contain_text("biliary")
    expect(page.locator("#differential")).to_contain_text("Likeliest combinations")
    assert Session.objects.get().trail.entries["bilirubin"].number == 25
    assert violations(page) == []

    page.keyboard.press("Alt+2")
    press(page, "(?i)bilirubin: 25")
    page.wait_for_url("**/browse/*")
    assert violations(page) == []
    press(page, "^Case$")
    page.wait_for_url("**/cases/*/")
    tab_to(page, "^Console$")
    page.keyboard.press("Tab")
    page.keyboard.type("PBC\n")
    expect(page.locator(".history")).to_contain_text("biliary")
    assert violations(page) == []
    press(page, "^Report$")
    page.wait_for_url("**/report/")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy as text")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert "version 1" in page.evaluate("navigator.clipboard.readText()")
    assert violations(page) == []


def test_a_pasted_note_is_reviewed_with_one_key_for_each_offer(page, site, liver, violations):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_console(page, site, liver)
    page.evaluate("text => navigator.clipboard.writeText(text)", BILIARY + " There is no\nflatulence.")
    page.keyboard.press("Control+V")
    page.keyboard.press("Enter")
    offers = page.locator(".note li:visible")
    expect(offers).to_have_count(4)
    expect(page.locator("#findings li").first).to_be_in_viewport()
    expect(page.locator("#differential li").first).to_be_in_viewport()
    assert violations(page) == []

    page.keyboard.press("ArrowDown")
    page.keyboard.type("xxaf")  # the mother's diabetes, alcohol, oedema, the spleen
    expect(page.locator("#findings li")).to_have_count(25)
    expect(page.get_by_role("button", name="Done")).to_be_focused()
    answers = Session.objects.get().answers
    assert [answers.get(key) for key in ("diabetes", "edema", "spleen")] == [None, ("absent",), ("present",)]
    assert answers["flatulence"] == ("absent",)
    page.keyboard.press("Enter")
    expect(page.locator(".notes")).to_have_count(0)
    expect(page.get_by_role("combobox", name="Findings")).to_be_focused()

    page.keyboard.insert_text("albumin 32")
    expect(page.locator("#offers li").first).to_be_visible()
    page.keyboard.press("Enter")
    offers.get_by_role("button", name="32 %").click()
    expect(page.locator(".note .present")).to_contain_text("Albumin fraction: 32 %")


def test_entries_wait_their_turn_when_the_connection_drops(page, site, make_base):
    open_console(page, site, make_base(orchard()))
    page.route("**/console/", lambda route: route.abort(), times=1)
    page.keyboard.insert_text("soft, no fur")
    page.keyboard.press("Enter")
    expect(page.locator("#connection")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#findings li")).to_have_count(2)
    page.keyboard.press("Escape")
    page.keyboard.type("size 3\nsmell\n")
    expect(page.locator("#findings li")).to_have_count(4)
    assert Session.objects.get().sequence == 4


def test_on_a_phone_without_javascript(plain_phone, site, make_base):
    page = plain_phone
    page.goto(site + make_base(orchard()).get_absolute_url())
    page.get_by_role("button", name="console").click()
    page.get_by_label("Findings", exact=True).fill("mushy, smel")
    page.get_by_role("button", name="Add", exact=True).click()
    page.locator("#review").get_by_role("button", name="smell: yes").click()
    page.locator("#differential").get_by_role("link", name="black").click()
    expect(page.locator("#why h2")).to_contain_text("black")
    assert Session.objects.get().answers == {"soft": ("yes",), "smell": ("yes",)}
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_api_reference_works_under_the_content_security_policy(page, site, make_user, sign_in, violations):
    sign_in(page, make_user("developer"))
    page.goto(f"{site}/cases/")
    assert violations(page) == []
    page.get_by_role("link", name="API keys").click()
    page.get_by_label("What the key is for").fill("Laboratory")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your new key")).to_have_value(re.compile("^tt_"))
    assert violations(page) == []
    page.get_by_role("button", name="API reference").click()
    page.get_by_text("List the knowledge bases").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table .response-col_status").last).to_have_text("200")


def test_text_that_comes_without_a_paste_keeps_its_lines(page, site, liver):
    open_console(page, site, liver)
    page.keyboard.insert_text("no jaundice\nitching")  # as a phone keyboard's clipboard gives it
    page.keyboard.press("Enter")
    expect(page.locator("#findings li")).to_have_count(2)
    assert Session.objects.get().answers == {"jaundice": ("absent",), "itching": ("present",)}
