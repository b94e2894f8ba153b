"""A saved guide on a phone whose signal comes and goes."""

import re
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from asking.models import Attachment, Post
from diagnose.models import Event, Session
from knowledge import examples
from knowledge.examples.installing import install
from knowledge.models import KnowledgeBase, Version
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from tests import bases
from tests.asking.people import open_desk, photo
from tests.browser.conftest import PHONE, watched
from tests.browser.network import READY, button, heading, lose_signal, regain_signal, save, until
from tests.browser.test_interview import BLUE_MOULD, answer, answer_all, press

STORED = """async () => {
    const { all } = await import("/static/offline/store.js");
    return { caches: (await caches.keys()).length, guides: (await all("guides")).length, sessions: (await all("sessions")).length };
}"""  # noqa: E501
SAVED_BYTES = """async () => {
    const cache = await caches.open((await caches.keys())[0]);
    const bodies = await Promise.all((await cache.matchAll()).map((reply) => reply.blob()));
    return bodies.reduce((sum, body) => sum + body.size, 0);
}"""
MISSING_PICTURES = """async () => {
    const pictures = [...document.querySelectorAll("main img")].filter((picture) => picture.checkVisibility());
    const loaded = await Promise.allSettled(pictures.map((picture) => Object.assign(picture, { loading: "eager" }).decode()));
    return pictures.length ? loaded.filter(({ reason }) => reason).length : "none at all";
}"""  # noqa: E501

# The whole of an interview about moulds: each tap, and the heading that it leads to.
STEPS = [("Start", "Is it soft?"), ("Yes", "That is enough"), ("See the result", "blue")]


def tap(page, name, leads_to):
    button(page, name).click()
    expect(heading(page)).to_contain_text(leads_to, ignore_case=True)
    expect(page.locator(".htmx-request, .htmx-added, .htmx-settling")).to_have_count(0)


def play(page, steps=STEPS):
    for step in steps:
        tap(page, *step)


def code_on(page):
    return page.locator(".code").inner_text()


def finished():
    return Session.objects.filter(finished_at__isnull=False)


@pytest.fixture
def switch_on(browser_type, browser_type_launch_args, tmp_path):
    """A browser that keeps its storage from one start to the next."""

    @contextmanager
    def switch_on(**options):
        options |= browser_type_launch_args | {"viewport": PHONE}
        with browser_type.launch_persistent_context(tmp_path, **options) as context:
            yield from watched(context.new_page())

    return switch_on


def test_the_apple_guide_works_in_flight_mode_after_a_restart(switch_on, signal, violations):
    install(examples.APPLE_EXAMPLE)
    base = KnowledgeBase.objects.get(slug="apple-storage")
    apples, address = compiled(base.current), signal.url + base.get_absolute_url()
    with switch_on() as page:
        save(page, address)
        assert 500_000 < page.evaluate(SAVED_BYTES) < 2_000_000
        devtools = page.context.new_cdp_session(page)
        assert devtools.send("Page.getAppManifest")["errors"] == []
        assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []

    signal.set("cut")
    with switch_on(offline=True) as page:
        page.goto(address)
        expect(page.get_by_text("Ready offline")).to_be_visible()
        assert page.evaluate(MISSING_PICTURES) == 0
        tap(page, "Start", "What do you notice?")
        assert page.evaluate(MISSING_PICTURES) == 0
        page.locator("label", has_text="Pink or orange").click()
        press(page, button(page, "Next"))
        answer_all(page, apples, BLUE_MOULD)
        colour = apples.findings["spore_colour"]
        press(page, page.locator(".answers a", has_text=colour.name))
        assert page.evaluate(MISSING_PICTURES) == 0
        answer(page, colour, BLUE_MOULD["spore_colour"])

    with switch_on(offline=True) as page:
        page.goto(signal.url)
        expect(page.locator("[data-list=waiting]")).to_contain_text("not finished")
        assert violations(page) == []
        page.locator("[data-list=waiting] a").click()
        expect(page.locator(".answers")).to_contain_text("Blue-green")
        answer_all(page, apples, BLUE_MOULD)
        tap(page, "See the result", "Most likely: Blue mould")
        expect(page.get_by_text("Not sent yet")).to_be_visible()
        assert page.evaluate(MISSING_PICTURES) == 0
        assert violations(page) == []
        code, shown = code_on(page), page.locator(".diagnosis").all_inner_texts()
        assert not Session.objects.exists()

        regain_signal(page, signal)
        expect(page.get_by_text("Sent", exact=True)).to_be_visible()
        page.reload()
        expect(page.get_by_role("link", name="console")).to_be_visible()
        expect(page.locator(".diagnosis")).to_have_text(shown, use_inner_text=True)
    session = finished().get()
    assert (session.case.code, session.events.filter(revised=True).count()) == (code, 1)


@pytest.mark.parametrize("failure", ["flight mode", "deaf"])
def test_losing_the_signal_at_any_step_loses_nothing(phone, signal, base, failure):
    address = signal.url + base.get_absolute_url()
    save(phone, address)
    for done in range(len(STEPS)):
        phone.goto(address)
        play(phone, STEPS[:done])
        phone.wait_for_load_state()
        lose_signal(phone, signal, failure)
        play(phone, STEPS[done:])
        code = code_on(phone)
        regain_signal(phone, signal)
        until(phone, finished().filter(case__code=code).exists)
        assert list(Event.objects.filter(session__case__code=code).values_list("finding", "values")) == [
            ("soft", ["yes"])
        ]
    assert Session.objects.filter(answered__gt=0).count() == len(STEPS)


@pytest.mark.parametrize("failure", ["hanging", "502"])
def test_a_site_that_hangs_or_is_down_is_given_up_on(phone, signal, base, failure):
    save(phone, signal.url + base.get_absolute_url())
    play(phone, STEPS[:1])
    phone.wait_for_load_state()
    signal.set(failure)
    play(phone, STEPS[1:])
    regain_signal(phone, signal)
    until(phone, finished().exists)
    assert Event.objects.count() == 1


def test_an_online_result_can_be_changed_with_no_signal(phone, signal, base):
    save(phone, signal.url + base.get_absolute_url())
    play(phone)
    code = code_on(phone)
    until(phone, lambda: phone.evaluate(STORED)["sessions"])
    lose_signal(phone, signal)
    phone.locator(".answers a").click()
    tap(phone, "No", "That is enough")
    tap(phone, "See the result", "Nothing abnormal")
    assert code_on(phone) == code
    play(phone, [("Start a new case", "Is it soft?"), *STEPS[1:]])
    assert code_on(phone) != code
    for _screen in STEPS:
        phone.go_back()
    expect(phone.locator(".code")).to_have_text(code)
    phone.go_back()
    phone.get_by_role("link", name="Moulds").click()
    expect(heading(phone)).to_have_text("Moulds")
    phone.go_back()
    expect(heading(phone)).to_contain_text("That is enough")
    regain_signal(phone, signal)
    until(phone, lambda: finished().count() == 2)
    assert Session.objects.get(case__code=code).answers == {"soft": ("no",)}


def test_a_case_arrives_once_with_its_own_times_though_replies_are_lost(phone, signal, base):
    Version.objects.update(published_at=timezone.now() - timedelta(days=30))
    save(phone, signal.url + base.get_absolute_url())
    lose_signal(phone, signal)
    then = timezone.now() - timedelta(days=2)
    phone.clock.set_system_time(then)
    play(phone)
    button(phone, "Send now").click()
    expect(phone.get_by_text("The site cannot be reached yet.")).to_be_visible()
    phone.clock.set_system_time(timezone.now())
    regain_signal(phone, signal, "deaf")
    until(phone, finished().exists)
    expect(phone.get_by_text("Not sent yet")).to_be_visible()
    signal.set("good")
    expect(phone.get_by_text("Sent", exact=True)).to_be_visible()
    session, event = Session.objects.get(), Event.objects.get()
    assert signal.asked.count("/kb/moulds/sync/") > 1
    assert abs(event.at - then) < timedelta(minutes=1)
    assert session.started_at <= event.at <= session.finished_at < then + timedelta(minutes=1)


def test_a_case_is_sent_with_no_page_open(switch_on, signal, base):
    with switch_on() as page:
        save(page, signal.url + base.get_absolute_url())
        lose_signal(page, signal)
        play(page)
        until(page, lambda: page.evaluate("navigator.serviceWorker.ready.then((worker) => worker.sync.getTags())"))
        devtools, workers = page.context.new_cdp_session(page), []
        devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: workers.extend(event["registrations"]))
        devtools.send("ServiceWorker.enable")
        page.goto("about:blank")
        regain_signal(page, signal)
        call = {"origin": signal.url, "registrationId": workers[0]["registrationId"], "tag": "outbox"}
        devtools.send("ServiceWorker.dispatchSyncEvent", call | {"lastChance": False})
        until(page, finished().exists)


def test_a_save_that_is_cut_short_says_so_and_goes_on(phone, signal, base):
    phone.goto(signal.url + base.get_absolute_url())
    signal.cut_at = "player/plan.js"
    button(phone, "Save for offline use").click()
    expect(phone.get_by_text("The guide was not saved.")).to_be_visible()
    expect(phone.get_by_text("Ready offline")).to_be_hidden()
    signal.set("good")
    button(phone, "Save for offline use").click()
    expect(phone.get_by_text("Ready offline")).to_be_visible()
    assert signal.asked.count("/kb/moulds/offline/page/") == 1
    phone.on("dialog", lambda dialog: dialog.accept())
    button(phone, "Remove from this device").click()
    until(phone, lambda: phone.evaluate(STORED) == {"caches": 0, "guides": 0, "sessions": 0})


def test_a_new_version_leaves_a_running_session_alone(phone, signal, base):
    address = signal.url + base.get_absolute_url()
    save(phone, address)
    lose_signal(phone, signal)
    play(phone, STEPS[:1])
    document = bases.moulds()
    document.variables[1].question = "Does it give?"
    publish_document("moulds", document, public=True)
    regain_signal(phone, signal)
    until(phone, lambda: phone.evaluate(READY) == 2)
    lose_signal(phone, signal)
    phone.reload()
    expect(heading(phone)).to_have_text("Is it soft?")
    play(phone, [*STEPS[1:], ("Start a new case", "Does it give?"), *STEPS[1:]])
    regain_signal(phone, signal)
    until(phone, lambda: finished().count() == 2)
    assert [session.version.number for session in Session.objects.order_by("started_at")] == [1, 2]
    expect(phone.get_by_text("Sent", exact=True)).to_be_visible()
    phone.goto(address)
    until(phone, lambda: phone.evaluate(STORED)["caches"] == 1)


def test_signing_out_removes_private_guides_and_keeps_what_is_unsent(
    phone, signal, base, make_base, make_user, sign_in
):
    private = make_base(slug="secret", public=False)
    ada = make_user("ada", editor_of=private)
    sign_in(phone, ada)
    save(phone, signal.url + base.get_absolute_url())
    save(phone, signal.url + private.get_absolute_url())
    lose_signal(phone, signal)
    play(phone)
    signal.refused = "/sync/"
    regain_signal(phone, signal)
    other, warnings = phone.context.new_page(), []
    other.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.accept()))
    other.goto(f"{signal.url}/admin/")
    button(other, "Sign out").click()
    expect(other.get_by_role("link", name="Sign in")).to_be_visible()
    expect(phone.locator(".code")).to_have_count(0)
    assert "have not been sent" in warnings[0]
    until(other, lambda: other.evaluate(STORED) == {"caches": 1, "guides": 1, "sessions": 1})

    lose_signal(other, signal)
    other.goto(signal.url + private.get_absolute_url())
    expect(heading(other)).to_have_text("No connection")
    expect(other.locator("#shelf li")).to_have_count(1)
    signal.refused = None
    sign_in(other, ada)
    regain_signal(other, signal)
    until(other, finished().filter(user=ada).exists)


def test_a_case_that_is_refused_stays_with_its_reason(phone, signal, base):
    save(phone, signal.url + base.get_absolute_url())
    lose_signal(phone, signal)
    play(phone)
    KnowledgeBase.objects.update(visibility="private")
    regain_signal(phone, signal)
    expect(phone.locator("#shelf")).to_contain_text("This guide has been closed or deleted")
    KnowledgeBase.objects.update(visibility="public")
    button(phone, "Send now").click()
    until(phone, finished().exists)


def test_a_site_that_is_not_on_https_says_so(phone, site, base):
    """The name is never looked up: the test's own server answers for it."""

    def relay(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace("http://barn.test", site)))

    phone.route("http://barn.test/**", relay)
    phone.goto("http://barn.test/kb/moulds/")
    expect(phone.get_by_text(re.compile("needs a connection.*HTTPS"))).to_be_visible()
    expect(button(phone, "Save for offline use")).to_be_hidden()


@pytest.mark.parametrize("lost", ["before the start", "at the result", "at the form", "after sending"])
def test_a_request_to_an_expert_waits_and_is_sent_once(phone, signal, base, make_user, violations, lost):
    def lose_if(now, how="flight mode"):
        if now == lost:
            phone.wait_for_load_state()
            lose_signal(phone, signal, how)

    open_desk(base, make_user("eve", editor_of=base))
    save(phone, signal.url + base.get_absolute_url())
    lose_if("before the start")
    play(phone)
    lose_if("at the result")
    button(phone, "Ask an expert").click()
    picture = {"name": "apple.jpg", "mimeType": "image/jpeg", "buffer": photo().read()}
    phone.get_by_label("Take a photo").set_input_files(picture)
    expect(phone.locator(".photo-list canvas")).to_be_visible()
    phone.get_by_label("Your note").fill("It smells of cellar")
    assert lost != "before the start" or violations(phone) == []
    lose_if("at the form")
    lose_if("after sending", "deaf")
    button(phone, "Send to the expert").click()
    expect(phone.locator("[data-list=waiting]")).to_contain_text("Ask an expert")
    if lost == "before the start":
        phone.reload()
        expect(phone.locator("#shelf:has(+ .ask-offer) [data-list=waiting]")).to_contain_text("Ask an expert")
    phone.goto(signal.url)
    regain_signal(phone, signal)
    expect(phone.locator("[data-list=kept]")).to_contain_text("Ask an expert")
    assert (Post.objects.get().text, Attachment.objects.count()) == ("It smells of cellar", 1)
    assert Post.objects.get().enquiry.session.answers == {"soft": ("yes",)}
