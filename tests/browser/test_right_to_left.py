"""Arabic pages are mirrored, and an English base keeps its own direction in them."""

import pytest
from playwright.sync_api import expect

# Where the first and the last character of an element's text stand.
ENDS = """element => [0, element.firstChild.length - 1].map(at => {
  const range = new Range();
  range.setStart(element.firstChild, at);
  range.setEnd(element.firstChild, at + 1);
  return range.getBoundingClientRect().x;
})"""


@pytest.mark.parametrize("screen", ["plain_phone", "page"])
def test_an_english_guide_on_arabic_pages(request, site, base, screen):
    page = request.getfixturevalue(screen)
    page.goto(f"{site}/kb/moulds/")
    page.locator(".languages summary").click()
    page.get_by_role("link", name="العربية").click()
    page.get_by_role("button", name="بدء الأسئلة").click()

    expect(page.locator("#question")).to_have_text("Is it soft?")
    first_letter, question_mark = page.locator("#question").evaluate(ENDS)
    assert page.viewport_size["width"] / 2 < first_letter < question_mark
    yes, no = (page.get_by_role("button", name=name, exact=True) for name in ("نعم", "لا"))
    assert yes.bounding_box()["x"] > no.bounding_box()["x"]

    yes.click()
    expect(page.locator(".answers")).to_be_visible()
    page.locator("[form=finish]").first.click()
    expect(page.get_by_role("heading", name="هل سترسل عينة إلى المختبر؟")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
