"""An official's whole job, in a browser."""

import pytest
from playwright.sync_api import expect

from knowledge.models import KnowledgeBase
from surveillance import example

PAGES = ["", "cause/?cause=Flu", "alerts/", "records/", "sources/", "context/", "simulator/", "settings/"]


@pytest.fixture
def official(site, make_user):
    example.load()
    return make_user("official", official_of=KnowledgeBase.objects.get(slug="clinic"))


def test_an_official_traces_the_outbreak_and_acknowledges_it(site, page, sign_in, official, violations):
    sign_in(page, official)
    page.goto(f"{site}/kb/clinic/surveillance/")
    expect(page.get_by_role("row", name="Hillside practice")).to_contain_text("Silent")
    page.locator(".alert-list").get_by_role("link", name="Salmonellosis").first.click()
    expect(page.locator(".notice.warning").first).to_contain_text("Attended the match")
    page.get_by_label("Note").fill("Asked the stadium for its caterers.")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".alert-note")).to_contain_text("caterers")
    assert violations(page) == []

    page.get_by_role("link", name="See these records").first.click()
    page.locator(".record-table a").first.click()
    expect(page.get_by_text("with these attributes, Salmonellosis comes to")).to_be_visible()
    assert violations(page) == []


def test_every_page_fits_a_phone_and_is_accessible(site, phone, sign_in, official, violations):
    sign_in(phone, official)
    phone.emulate_media(color_scheme="dark")
    source = official.watched_bases.get().sources.first()
    for address in [*PAGES, f"sources/{source.pk}/"]:
        phone.goto(f"{site}/kb/clinic/surveillance/{address}")
        assert violations(phone) == [], address
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390, address


def test_an_upload_works_without_javascript(site, plain_phone, sign_in, base, make_user):
    sign_in(plain_phone, make_user("official", official_of=base))
    plain_phone.goto(f"{site}/kb/moulds/surveillance/")
    plain_phone.get_by_role("button", name="Upload records").click()
    plain_phone.get_by_label("Source", exact=True).fill("Cold store")
    content = b"id,date,findings,grower\n1,2024-01-05,soft,Smith\n2,soon,soft,Jones\n"
    plain_phone.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    plain_phone.get_by_role("button", name="Upload and check").click()
    expect(plain_phone.get_by_label("grower")).to_have_value("-")
    plain_phone.get_by_role("button", name="Confirm and go on").click()
    for text in ("1 added", "Row 3: “soon” is not a date", "Columns dropped: grower"):
        expect(plain_phone.get_by_text(text)).to_be_visible()
