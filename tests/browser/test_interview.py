import pytest
from playwright.sync_api import expect

from diagnose.models import Session
from knowledge import examples
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from tests.browser.reflow import reflow_faults

# A textbook blue mould. Anything not listed gets "can't tell".
BLUE_MOULD = {
    "rot": ["yes"],
    "mycelium_spore": ["yes"],
    "spore_colour": ["green-blue"],
    "lesion_size": ["L"],
    "wound": ["yes"],
    "lesion_appearance": ["watery"],
    "lesion_margin": ["sharp"],
    "lesion_form": ["circular"],
    "rot_texture_pressure": ["soft"],
    "rot_margin": ["sharp"],
}


@pytest.fixture
def apples(site):
    examples.load()
    return compiled(KnowledgeBase.objects.get(slug="apple-storage").current)


def press(page, locator):
    """Click, and wait for the next screen, with or without JavaScript."""
    before = page.url
    locator.click()
    page.wait_for_url(lambda url: url != before)
    expect(page.locator(".htmx-request, .htmx-added, .htmx-settling")).to_have_count(0)


def asked(page, apples):
    return apples.finding_list[int(page.url.split("/")[-2]) - 1] if "/q/" in page.url else None


def answer(page, finding, values):
    if not values:
        press(page, page.get_by_role("button", name="Can't tell"))
    elif page.locator("[name=line]").count():
        page.locator(f'[name=present][value="{finding.key}"]').check()
        press(page, page.get_by_role("button", name="Next"))
    elif finding.present:
        press(page, page.locator(f'button[value="{values[0]}"]'))
    else:
        for box in page.get_by_role("checkbox").all():
            box.set_checked(box.get_attribute("value") in values)
        press(page, page.get_by_role("button", name="Next"))


def answer_all(page, apples, answers):
    while finding := asked(page, apples):
        answer(page, finding, answers.get(finding.key))


def begin(page, site, slug):
    page.goto(f"{site}/kb/{slug}/")
    press(page, page.get_by_role("button", name="Start the questions"))


@pytest.mark.parametrize("kind", ["phone", "plain_phone"])
def test_a_farmer_diagnoses_an_apple_after_going_back_and_changing_an_answer(request, kind, site, apples):
    page = request.getfixturevalue(kind)
    begin(page, site, "apple-storage")
    page.locator("label", has_text="Pink or orange").click()
    press(page, page.get_by_role("button", name="Next"))
    size = apples.findings["lesion_size"]
    page.goto(f"{site}{Session.objects.get().get_absolute_url()}q/{apples.finding_numbers[size.key]}/")
    answer(page, size, ["XS"])

    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text(size.question)
    expect(page.get_by_role("link", name="Telltale")).to_be_visible()
    expect(page.locator('input[value="XS"]')).to_be_checked()
    answer(page, size, BLUE_MOULD[size.key])
    answer_all(page, apples, BLUE_MOULD)

    colour = apples.findings["spore_colour"]
    press(page, page.locator(".answers a", has_text=colour.name))
    answer(page, colour, BLUE_MOULD["spore_colour"])
    answer_all(page, apples, BLUE_MOULD)
    press(page, page.get_by_role("button", name="See the result"))

    expect(page.get_by_role("heading", level=1)).to_have_text("Most likely: Blue mould")
    expect(page.locator(".diagnosis")).to_have_count(3)
    expect(page.locator(".leading")).to_contain_text("What to do next")
    expect(page.locator(".leading .reasons")).to_contain_text("Blue-green")
    assert Session.objects.get().events.filter(revised=True).count() == 2


@pytest.mark.parametrize("kind", ["phone", "plain_phone"])
def test_cant_tell_on_an_opener_takes_back_its_follow_up_and_back_does_not_offer_it(request, kind, site, apples):
    page = request.getfixturevalue(kind)
    rot, mould, colour = (apples.findings[key] for key in ("rot", "mycelium_spore", "spore_colour"))
    begin(page, site, "apple-storage")
    root = site + Session.objects.get().get_absolute_url()
    for finding, values in ((rot, ["yes"]), (mould, ["yes"]), (colour, ["green-blue"])):
        page.goto(f"{root}q/{apples.finding_numbers[finding.key]}/")
        answer(page, finding, values)
    for _ in range(2):
        press(page, page.get_by_role("link", name="Back"))
    answer(page, mould, None)
    expect(page.get_by_role("status")).to_contain_text(f"taken back: {colour.name}")
    assert Session.objects.get().answers == {"rot": ("yes",)}

    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text(mould.question)
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("does not apply")
    expect(page.get_by_role("heading", level=1)).not_to_have_text(colour.question)
    page.get_by_role("button", name="Can't tell").click()
    expect(page.get_by_role("status")).to_have_count(0)


@pytest.mark.parametrize("reaches_the_server", [False, True])
def test_on_a_bad_connection_an_answer_is_neither_lost_nor_doubled(phone, site, base, reaches_the_server):
    def drop(route):
        if reaches_the_server:
            route.fetch()
        route.abort()

    begin(phone, site, "moulds")
    phone.goto(site + Session.objects.get().get_absolute_url() + "q/1/")
    phone.route("**/q/1/", drop, times=1)
    phone.get_by_role("button", name="Yes").click()
    expect(phone.get_by_role("alert")).to_contain_text("did not get through")
    press(phone, phone.get_by_role("button", name="Try again"))

    expect(phone.locator(".ranking li").first).to_contain_text("73%")
    expect(phone.get_by_role("alert")).to_be_hidden()
    assert Session.objects.get().events.count() == 1


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_interview_is_light_and_accessible(phone, site, apples, violations, scheme):
    phone.emulate_media(color_scheme=scheme)
    for address in ("/", "/accounts/login/", "/kb/apple-storage/"):
        phone.goto(site + address)
        assert violations(phone) == []
    begin(phone, site, "apple-storage")
    weight = phone.evaluate(
        """performance.getEntries().filter(entry => entry.decodedBodySize && !entry.name.includes("/pictures/"))
           .reduce((sum, entry) => sum + entry.decodedBodySize, 0)"""
    )
    assert 50_000 < weight < 150_000
    root = site + Session.objects.get().get_absolute_url()
    for key in (None, "wound", "spot", "lesion_size"):  # the opening, a checklist, a yes or no, and a number
        if key:
            phone.goto(f"{root}q/{apples.finding_numbers[key]}/")
        assert violations(phone) == []
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390
        assert reflow_faults(phone) == []
        answer(phone, apples.findings.get(key), BLUE_MOULD.get(key))

    phone.get_by_role("button", name="Enlarge").first.click()
    expect(phone.locator(":popover-open")).to_contain_text("Drawing")
    phone.keyboard.press("Escape")
    press(phone, phone.get_by_role("button", name="Finish now"))
    assert violations(phone) == []
