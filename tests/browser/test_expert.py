"""An expert's whole work, from nothing to a published guide, with all that goes wrong on an ordinary day."""

import pytest
from playwright.sync_api import expect

from knowledge.drafts import load_draft
from knowledge.models import KnowledgeBase
from tests.workbench.visitor import Visitor

DISEASES = ["Early blight", "Late blight", "Leaf mould", "Leaf spot", "Mosaic"]
FINDINGS = {"Rings": "", "Colour": "brown, grey, yellow", "Wilting": ""}


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def double_tap(page, name, leads_to):
    """Both taps count here, since the fixture switches off the page's own guard, so the server must cope."""
    page.get_by_role("button", name=name).dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text(leads_to)
    page.wait_for_load_state()


@pytest.mark.parametrize("kind", ["page", "phone"])
def test_from_nothing_to_a_published_guide(request, kind, site, sign_in, make_user):
    page, erna = request.getfixturevalue(kind), make_user("erna", is_staff=True)
    erna.set_password("a long password")
    erna.save()
    sign_in(page, erna)
    page.goto(f"{site}/admin/new/")
    page.get_by_label("Name", exact=True).fill("Tomato")
    page.get_by_label("Diagnoses", exact=True).fill("\n".join(DISEASES))
    double_tap(page, "Start", "Diagnoses")
    base = KnowledgeBase.objects.get()

    # A weight is saved by the button that moves a row, and a finding by Enter or by leaving.
    page.get_by_label("Weight of Mosaic").fill("3")
    press(page, "Move Mosaic up")
    press(page, "Next: Findings")
    for name, values in FINDINGS.items():
        page.get_by_label("Values").fill(values)
        page.get_by_label("Name", exact=True).fill(name)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.reload()
    page.get_by_label("Name", exact=True).fill("Smell")
    press(page, "How often", "link")
    assert [each.name for each in load_draft(base).variables[1:]] == [*FINDINGS, "Smell"]

    # Her sign-in ends while she answers.
    for disease, word in zip(DISEASES, ["always", "often", "sometimes", "rarely", "never"], strict=True):
        page.get_by_role("group", name=disease).get_by_label(word, exact=True).check()
    page.context.clear_cookies(name="sessionid")
    press(page, "Next: Colour")
    page.locator("[name=username]").fill("erna")
    page.locator("[name=password]").fill("a long password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=2)).to_contain_text("Colour")

    # Trying the draft saves the page, and Back shows what was saved.
    page.get_by_role("group", name="Mosaic").get_by_label("yellow").select_option(label="common")
    press(page, "Try the draft")
    expect(page.get_by_text("This is a preview of the draft")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("group", name="Mosaic").get_by_label("yellow")).to_have_value("yellow")

    # A colleague edits the same cell, and then a finding that she removes.
    press(page, "All in a grid", "link")
    paul = Visitor(make_user("paul", editor_of=base))
    paul.open("grid", base).fill("Wilting: Mosaic", "often").fill("Smell: Late blight", "always").press("Save")
    page.get_by_label("Wilting: Mosaic").fill("never")
    page.get_by_label("Wilting: Late blight").fill("v")
    press(page, "Findings", "link")
    expect(page.get_by_text("Someone else changed this to “often” meanwhile, so")).to_be_in_viewport()
    press(page, "Findings", "link")
    press(page, "Remove Smell")
    expect(page.get_by_role("listitem").filter(has_text="paul")).to_contain_text("Smell (Late blight): blank → always")
    double_tap(page, "Yes, go ahead", "Findings")
    expect(page.get_by_role("link", name="Smell")).to_have_count(0)
    press(page, "Undo")

    press(page, "Publish", "link")
    double_tap(page, "Publish this draft", "Sharing")
    expect(page.get_by_text("Version 1 is published")).to_be_visible()
    diagnosis, rings, colour, wilting, smell = base.versions.exclude(number=None).get().content.document().variables
    assert (diagnosis.state_keys[3], diagnosis.table.cells[""]) == ("Mosaic", [1, 1, 1, 3, 1])
    assert [rings.table.cells[each] for each in DISEASES] == ["always", "often", "sometimes", "rarely", "never"]
    assert colour.table.cells == {"Mosaic": "yellow"}
    assert wilting.table.cells == {"Mosaic": "often", "Late blight": "very often"}
    assert smell.table.cells == {"Late blight": "always"}
