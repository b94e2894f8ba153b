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


def test_two_officials_act_on_an_outbreak(site, page, phone, client, sign_in, official, make_user, violations):
    base, home = official.watched_bases.get(), f"{site}/kb/clinic/surveillance/"
    colleague = make_user("colleague", official_of=base)
    colleague.set_password("a long enough password")
    colleague.save()
    sign_in(page, official)
    client.cookies.clear()  # or the next sign-in would end that one
    sign_in(phone, colleague)
    page.goto(home)
    expect(page.get_by_role("row", name="Hillside practice")).to_contain_text("Silent")
    page.locator(".alert-list").get_by_role("link", name="Salmonellosis").first.click()
    expect(page.locator(".predictor").first).to_contain_text("Attended the match")
    phone.goto(page.url)

    page.get_by_label("Note").fill("Asked the stadium for its caterers.")
    page.get_by_role("button", name="Acknowledge").dblclick()
    expect(page.locator(".alert-note")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".alert-note")).to_have_count(1)
    assert violations(page) == []

    # The colleague's page is stale, and his sign-in has ended.
    phone.get_by_label("Note").fill("The pies were kept warm for hours.")
    phone.context.clear_cookies(name="sessionid")
    phone.get_by_role("button", name="Acknowledge").click()
    phone.locator("[name=username]").fill("colleague")
    phone.locator("[name=password]").fill("a long enough password")
    phone.keyboard.press("Enter")
    expect(phone.locator(".alert-note")).to_contain_text(["caterers", "pies"])
    expect(phone.locator(".alert-note .badge")).to_have_count(1)

    figure = page.locator(".predictor a").first
    words = figure.inner_text()
    figure.click()
    expect(page.locator(".total")).to_contain_text(words)
    page.locator(".record-list a").first.click()
    expect(page.get_by_text("with these attributes, Salmonellosis comes to")).to_be_visible()
    assert violations(page) == []

    phone.goto(home + "simulator/")
    phone.get_by_label("Days", exact=True).fill("20")
    phone.get_by_label("Outbreaks").fill("Pneumonia@15:30 19:30")
    phone.get_by_role("button", name="Run it").click()
    expect(phone.locator(".notice.good")).to_contain_text("Pneumonia", timeout=30_000)
    assert violations(phone) == []
    phone.go_back()
    expect(phone.get_by_label("Outbreaks")).to_have_value("Pneumonia@15:30 19:30")
    assert (base.simulated_runs.count(), base.alerts.filter(diagnosis="Pneumonia").count()) == (1, 0)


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
