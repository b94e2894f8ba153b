"""A long list is searched, and a measurement typed, with the keyboard."""

import pytest
from playwright.sync_api import expect

from diagnose.models import Session
from tests.interview.test_keys import COUNTRY, genets
from tests.interview.test_pages import start


@pytest.fixture
def root(site, client, make_base):
    make_base(genets(), "genets")
    return site + start(client, "genets")


def test_a_long_list_is_searched_and_answered_with_the_keyboard_alone(phone, root, violations):
    phone.goto(root + COUNTRY)
    search, shown = phone.get_by_role("searchbox", name="Search the 100 answers"), phone.locator(".choice:visible")
    status = phone.locator("value-search").get_by_role("status")
    search.fill("cote")
    expect(shown).to_have_text(["Côte d'Ivoire"])
    search.fill("coast ivory")
    expect(status).to_have_text("Found: 1")
    search.press("Enter")
    expect(phone.get_by_role("checkbox", name="Côte d'Ivoire")).to_be_focused()
    search.fill("atlantis")
    expect(status).to_contain_text("No answer matches")
    expect(shown).to_have_text(["Côte d'Ivoire"])
    assert violations(phone) == []
    search.fill("country 9")
    search.press("ArrowDown")
    phone.keyboard.press("Space")
    assert Session.objects.get().answers == {}
    phone.get_by_role("button", name="Next").click()
    expect(search).to_have_count(0)
    assert Session.objects.get().answers == {"country": ("Country 9", "Côte d'Ivoire")}


def test_without_javascript_the_whole_list_is_there_and_no_dead_search(plain_phone, root):
    plain_phone.goto(root + COUNTRY)
    expect(plain_phone.get_by_role("checkbox")).to_have_count(100)
    expect(plain_phone.get_by_role("searchbox")).to_have_count(0)


def test_the_console_completes_a_measurements_name_and_waits_for_its_number(page, root):
    page.goto(root + "console/")
    entry = page.get_by_role("combobox", name="Findings")
    entry.fill("len")
    expect(page.get_by_role("option", name="Type the number")).to_be_visible()
    entry.press("Enter")
    expect(entry).to_have_value("length ")
    entry.press_sequentially("60")
    entry.press("Enter")
    expect(page.locator(".ranking li").first).to_contain_text("piscivora")
    expect(page.locator(".ranking li").nth(1)).to_contain_text("1 difference")
