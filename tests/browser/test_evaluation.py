import re

from playwright.sync_api import expect

from diagnose.models import Case, Session
from knowledge.core.document import Document, Settings
from knowledge.drafts import load_draft
from tests import bases
from tests.evaluation.making import jpeg, play, small_study

TRUTHS = {"LAB-1": "Penicillium", "LAB-2": "Botrytis", "LAB-3": "Penicillium", "LAB-4": "Botrytis"}


def rots():
    findings = [
        bases.finding("soft", {"Penicillium": "0.8", "Botrytis": "0.3"}, question="Is it soft?"),
        bases.finding("musty", {"Penicillium": "0.68", "Botrytis": "0.2"}, question="Does it smell musty?"),
    ]
    return Document(
        settings=Settings(name="Rots", least_rise=0), variables=[bases.diagnosis("Penicillium", "Botrytis"), *findings]
    )


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def set_up(page, site):
    """Files are named after their disease, as a laboratory would name them. Returns the expert's link and the codes."""
    page.goto(f"{site}/kb/rots/evaluation/studies/")
    press(page, "New study")
    page.get_by_label("Title").fill("Spring class")
    press(page, "Create the study")
    table = "id,diagnosis\n" + "".join(f"{name},{truth}\n" for name, truth in TRUTHS.items())
    page.get_by_label("Table of specimens").set_input_files(file("specimens.csv", table.encode()))
    photos = [file(f"{name} {truth}.jpg", jpeg()) for name, truth in TRUTHS.items()]
    page.get_by_label("Photos", exact=True).set_input_files(photos)
    press(page, "Load the specimens")
    press(page, "Confirm and go on")
    page.get_by_role("spinbutton", name="Participants").fill("2")
    page.get_by_label("Specimens for each").fill("4")
    press(page, "Make codes")
    expect(page.locator("code")).to_have_count(2)
    return page.locator("a[href*='/study/expert/']").last.inner_text(), page.locator("code").all_inner_texts()


def overheard(page):
    """Gathers every address, header and body that reaches a browser."""
    heard = []

    def listen(route):
        response = route.fetch(max_redirects=0)
        heard.append(f"{route.request.url} {response.headers} {response.body().decode('latin-1')}")
        route.fulfill(response=response)

    page.route(lambda address: "/static/" not in address, listen)
    return heard


def take_part(page, site, code):
    """Gives the same answers about every specimen, and returns what each one's screens held."""
    page.goto(f"{site}/study/")
    page.get_by_label("Your code").fill(code.lower())
    press(page, "Go on")
    screens = []
    for number in range(1, 5):
        press(page, f"Start specimen {number}")
        expect(page.get_by_alt_text("Photo 1 of the specimen")).to_have_js_property("naturalWidth", 120)
        seen = []
        for question in ("Is it soft?", "Does it smell musty?"):
            expect(page.get_by_role("heading", name=question)).to_be_visible()
            expect(page.locator(".htmx-request, .htmx-added, .htmx-settling, .htmx-swapping")).to_have_count(0)
            seen.append(page.locator("main").inner_html())
            press(page, "Yes")
        expect(page.get_by_role("heading", name="That was the last question")).to_be_visible()
        press(page, "Finish this specimen")
        screens.append(
            re.sub(
                r'/s/[\w-]+|/photos/[\w-]+|value="(\w{64}|\d+:[\w-]+)"| class=""', "", " ".join("".join(seen).split())
            )
        )
    expect(page.get_by_text("Thank you for taking part")).to_be_visible()
    return screens


def test_a_blinded_study_from_set_up_to_report(site, page, phone, sign_in, make_base, make_user, violations):
    base = make_base(rots(), "rots", public=False)
    sign_in(page, make_user("eve", evaluator_of=base))
    link, codes = set_up(page, site)
    assert violations(page) == []
    heard = overheard(phone)

    phone.goto(link)
    press(phone, "Specimen 1")
    for number in range(1, 5):
        expect(phone.get_by_role("heading", name=f"Specimen {number}")).to_be_visible()
        phone.get_by_role("group", name="Is it soft?").get_by_label("yes").check()
        phone.get_by_role("group", name="Does it smell musty?").get_by_label("no").check()
        assert number > 1 or violations(phone) == []
        press(phone, "Save and go on")
    expect(phone.get_by_text("You have described 4 of 4")).to_be_visible()

    screens = [screen for code in codes for screen in take_part(phone, site, code)]
    assert violations(phone) == []
    # The specimens differ in their truth alone, so any difference between their screens would be a leak.
    assert len(set(screens)) == 1
    token = Session.objects.first().token
    for address in (f"s/{token}/", f"s/{token}/result/", f"s/{token}/console/", "cases/", "kb/rots/"):
        reply = phone.request.get(f"{site}/{address}")
        heard.append(f"{reply.url} {reply.text()}")
    secrets = [*TRUTHS, *TRUTHS.values(), *Case.objects.values_list("code", flat=True)]
    assert sum("image/webp" in reply for reply in heard) >= 12
    assert [secret for secret in secrets if secret.casefold() in " ".join(heard).casefold()] == []

    page.reload()
    expect(page.get_by_text("8 / 8")).to_be_visible()
    press(page, "Make the report")
    expect(page.get_by_role("group", name="Table 3").get_by_role("row", name="Novice")).to_contain_text("50.0%")
    expect(page.get_by_role("group", name="Table 4").get_by_role("row", name="soft")).to_contain_text("100%")
    expect(page.get_by_role("group", name="Table 5")).to_contain_text("LH-EV")
    expect(page.get_by_text("Figure 3a").first).to_be_visible()
    assert violations(page) == []
    press(page, "Send it to the draft")
    expect(page.get_by_text("It is in the draft")).to_be_visible()
    assert {observer.finding for observer in load_draft(base).settings.observers} == {"soft", "musty"}


def test_logs_and_a_run_on_a_phone(site, phone, sign_in, base, make_user, violations):
    def check():
        assert violations(phone) == []
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390

    code = play(base, [("soft", "no"), ("soft", "yes"), ("spores", None)]).case.code
    sign_in(phone, make_user("eve", evaluator_of=base))
    phone.emulate_media(color_scheme="dark")
    phone.goto(f"{site}/kb/moulds/evaluation/")
    check()
    press(phone, "Sessions")
    check()
    press(phone, code)
    phone.get_by_label("Confirmed diagnosis").fill("blue")
    press(phone, "Save the result")
    expect(phone.get_by_text("Change of mind", exact=True)).to_be_visible()
    check()
    press(phone, "Runs")
    press(phone, "New run")
    phone.get_by_label("Title").fill("Trial")
    phone.get_by_label("Sampled from the base").check()
    phone.get_by_label("Cases to sample").fill("30")
    phone.get_by_label("Simulated interviews").check()
    check()
    press(phone, "Start the run")
    expect(phone.get_by_text("Careless users").first).to_be_visible()
    check()


def test_an_expert_rates_methods_without_javascript(site, page, plain_phone, sign_in, base, make_user, violations):
    sign_in(page, make_user("eve", evaluator_of=base))
    page.goto(f"{site}/kb/moulds/evaluation/comparisons/new/")
    page.get_by_label("Title").fill("Moulds")
    page.get_by_label("Case file", exact=True).set_input_files(file("cases.csv", b"soft,diagnosis\nyes,blue\n"))
    press(page, "Choose the cases")
    press(page, "Confirm and go on")
    report = page.locator("a[href*='/rate/']").inner_text(), page.url
    plain_phone.goto(report[0])
    press(plain_phone, "Open case 1")
    steps = [{"blue": "70", "grey": "30"}, {f"Distribution {letter}": "8" for letter in "ABC"}, {"blue": "75"}]
    for fields in steps:
        page.goto(plain_phone.url)
        assert violations(page) == []
        for label, value in fields.items():
            plain_phone.get_by_label(label).fill(value)
        press(plain_phone, "Save and go on")
    expect(plain_phone.get_by_text("That is all")).to_be_visible()
    page.goto(report[1])
    expect(page.get_by_role("group", name="Table 2").get_by_role("row", name="Simple Bayes")).to_contain_text("8")
    assert violations(page) == []


def test_slips_in_a_study_are_caught_or_put_right(site, page, phone, sign_in, base, make_user, violations):
    study = small_study(base, people=1, specimens=2)
    sign_in(page, make_user("eve", evaluator_of=base))
    page.goto(site + study.get_absolute_url())
    page.get_by_role("spinbutton", name="Participants").fill("2")
    page.get_by_label("Specimens for each").fill("1")
    page.get_by_role("button", name="Make codes").dblclick()
    expect(page.locator("code")).to_have_count(3)
    page.reload()
    page.get_by_label("P3").check()
    press(page, "Remove the ticked participants")
    press(page, "Remove")
    expect(page.locator("code")).to_have_count(2)

    page.locator("#specimens tbody a").first.click()
    press(page, "Remove this specimen")
    press(page, "No, go back")
    expect(page.get_by_role("button", name="Save the specimen")).to_be_visible()
    page.go_back()  # onto the confirmation, which the browser cannot fetch again
    expect(page.get_by_role("button", name="Save the specimen")).to_be_visible()
    page.goto(site + study.get_absolute_url())

    phone.goto(site + study.participants.first().get_absolute_url())
    press(phone, "Start specimen 1")
    press(phone, "Finish this specimen now")
    phone.reload()
    expect(phone.get_by_text("this specimen will not count")).to_be_visible()
    press(phone, "Finish this specimen")
    expect(phone.get_by_text("finished 1 of 2")).to_be_visible()
    phone.go_back()
    expect(phone.get_by_text("finished 1 of 2")).to_be_visible()

    page.reload()
    press(page, "no answers")
    assert violations(page) == []
    press(page, "Reopen it")
    expect(page.get_by_text("It is open again")).to_be_visible()
    press(phone, "specimen")
    expect(phone.get_by_role("heading", name="Is it soft?")).to_be_visible()
    assert Session.objects.get().finished_at is None
