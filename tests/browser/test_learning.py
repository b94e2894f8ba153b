import re

import pytest
from playwright.sync_api import expect

from knowledge.drafts import load_draft, save_draft
from knowledge.models import KnowledgeBase
from tests import bases
from tests.learning.cases import backwards_novices, confirmed_session, mould_cases


def attach(page, text):
    page.set_input_files("input[type=file]", {"name": "apples.csv", "mimeType": "text/csv", "buffer": text.encode()})


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_from_a_table_to_a_draft_without_javascript(site, plain_phone, sign_in, make_user):
    page = plain_phone
    sign_in(page, make_user("expert", is_staff=True))
    page.goto(f"{site}/admin/learn/")
    attach(page, mould_cases())
    page.get_by_role("button", name="Read the cases").click()
    page.get_by_role("button", name="Confirm and go on").click()
    expect(page.get_by_label("How to use treatment")).to_have_value("out")
    page.get_by_label("Cut at, for size").fill("20, 30")
    page.get_by_role("button", name="Learn the knowledge base").click()
    expect(page.get_by_text("This is now the draft")).to_be_visible()
    assert load_draft(KnowledgeBase.objects.get()).by_key()["size"].states[1].key == "20 to under 30"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_is_accessible_and_fits_a_phone(site, phone, sign_in, base, make_user, violations, scheme):
    def check():
        assert (violations(phone), fits(phone)) == ([], True), phone.url

    phone.emulate_media(color_scheme=scheme)
    sign_in(phone, make_user("expert", editor_of=base))
    phone.goto(f"{site}/admin/learn/")
    check()
    attach(phone, mould_cases())
    phone.get_by_role("button", name="Read the cases").click()
    phone.get_by_role("button", name="Confirm and go on").click()
    expect(phone.get_by_label("Cut at, for size")).to_be_visible()
    check()
    for path in ("How users answer", "Your tables, updated by cases", "Tables from cases alone"):
        phone.goto(f"{site}/admin/kb/moulds/learn/")
        check()
        phone.get_by_role("link", name=path).first.click()
        phone.get_by_text("More options").click()
        check()
        attach(phone, backwards_novices())
        phone.get_by_role("button", name="Learn and compare").click()
        expect(phone.get_by_text("The first rows")).to_be_visible()
        check()
        phone.get_by_role("button", name="Confirm and go on").click()
        expect(phone.get_by_text(re.compile("is (not )?in the draft"))).to_be_visible()
        check()
    phone.get_by_role("link", name="See the records behind each row").click()
    phone.locator("main summary").first.click()
    check()


def test_a_result_waits_beside_her_own_number_and_can_be_taken_out(site, phone, sign_in, base, make_user):
    edited = bases.moulds()
    edited.variables[1].table.cells["blue"] = "0.6"
    save_draft(base, edited, None, "Edited")
    confirmed_session(base, "blue", None, {"soft": "no"})
    sign_in(phone, make_user("expert", editor_of=base))
    phone.goto(f"{site}/admin/kb/moulds/learn/expert/")
    phone.get_by_role("button", name="Learn and compare").click()
    expect(phone.get_by_role("region", name="Changes")).to_contain_text("54.5%")
    phone.get_by_role("button", name="Apply it to the draft").dblclick()
    expect(phone.get_by_text("This is in the draft")).to_be_visible()
    assert load_draft(base).variables[1].table.cells["blue"][0] == pytest.approx(6 / 11)
    phone.reload()
    phone.get_by_role("button", name="Take it out of the draft").click()
    expect(phone.get_by_text("This is not in the draft")).to_be_visible()
    assert load_draft(base) == edited
