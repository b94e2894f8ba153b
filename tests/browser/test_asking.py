"""Asking an expert from a phone, and answering at a desk."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from playwright.sync_api import expect

from asking.models import Enquiry, Post
from diagnose.models import Case, Photo
from tests.asking.people import CAMERA, Grower, open_desk, photo


@pytest.fixture
def erika(site, base, make_user):
    open_desk(base, user := make_user("erika", editor_of=base))
    return user


@pytest.fixture
def grower(base, erika):
    return Grower(base)


def take(page, name="apple.jpg", size=(120, 90)):
    file = {"name": name, "mimeType": "image/jpeg", "buffer": photo(name, size).read()}
    page.get_by_label("Take a photo").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name).click()


def heading(page):
    return page.get_by_role("heading", level=1)


def test_a_grower_asks_looks_again_and_gets_a_confirmed_diagnosis(
    phone, page, site, grower, erika, sign_in, violations
):
    phone.goto(site + grower.root + "result/")
    press(phone, "Ask an expert")
    expect(heading(phone)).to_have_text("Ask an expert")
    for name in ("whole.jpg", "blurred.jpg", "close.jpg"):
        take(phone, name)
    press(phone, "Remove blurred.jpg")
    expect(phone.locator(".photo-list canvas")).to_have_count(2)
    phone.get_by_label("Your note").fill("A third of the crate")
    assert violations(phone) == []
    phone.get_by_role("button", name="Send to the expert").dblclick()
    expect(heading(phone)).to_have_text("Your request is sent")
    assert (Post.objects.count(), Photo.objects.count()) == (1, 2)

    sign_in(page, erika)
    page.goto(site)
    page.get_by_role("link", name="Inbox 1 waiting").click()
    page.get_by_role("link", name=grower.case_session.case.code).click()
    expect(page.get_by_alt_text("Photo 2")).to_have_js_property("naturalHeight", 120)
    page.get_by_label("Your reply").fill("Cut one open")
    press(page, "Ask for another look")
    expect(page.get_by_text("You have asked for another look.")).to_be_visible()

    phone.goto(site)
    phone.get_by_role("link", name="The expert asks you to look again").click()
    expect(phone.get_by_text("Cut one open")).to_be_visible()
    take(phone, "cut.jpg")
    press(phone, "Send to the expert")
    expect(heading(phone)).to_have_text("Your request is sent")

    page.reload()
    expect(page.locator(".photo-list img")).to_have_count(3)
    page.get_by_label("Confirm the diagnosis").fill("grey")
    press(page, "Send the reply")
    expect(page.get_by_text("Your reply is sent.")).to_be_visible()
    phone.goto(site + grower.root)
    expect(phone.get_by_text("The expert's diagnosis: Grey")).to_be_visible()
    assert Case.objects.get().verified


def test_it_works_without_javascript(plain_phone, site, grower):
    plain_phone.goto(site + grower.page)
    take(plain_phone)
    press(plain_phone, "Send to the expert")
    expect(plain_phone.get_by_alt_text("Photo 1")).to_be_visible()


def test_she_is_not_warned_of_losing_a_photo_that_was_just_sent(phone, site, grower):
    asked = []
    phone.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    phone.goto(site + grower.page)
    take(phone)
    expect(phone.locator(".photo-list canvas")).to_be_visible()
    press(phone, "Send to the expert")
    expect(phone.get_by_alt_text("Photo 1")).to_be_visible()
    assert asked == []


def test_the_phone_sends_a_small_upright_copy_that_names_no_camera(phone, site, grower):
    phone.goto(site + grower.page)
    take(phone, size=(4000, 3000))
    expect(phone.locator(".photo-list canvas")).to_be_visible()
    script = """async ({files: [file]}) => {
      const image = await createImageBitmap(file);
      return [image.width, image.height, await file.text()];
    }"""
    width, height, content = phone.locator(".photo-picker [data-pending]").evaluate(script)
    assert (width, height) == (1200, 1600)
    assert CAMERA not in content


def test_a_refusal_leaves_her_photos_in_the_form(phone, site, base, grower, erika):
    phone.goto(site + grower.page)
    take(phone)
    open_desk(base, erika, is_open=False)
    press(phone, "Send to the expert")
    expect(phone.get_by_text("Nobody answers requests")).to_be_visible()
    asked = []
    phone.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    press(phone, "Back to the result")
    assert "not saved" in asked[0]

    open_desk(base, erika)
    press(phone, "Send to the expert")
    expect(phone.get_by_alt_text("Photo 1")).to_be_visible()


@pytest.mark.parametrize("lost", ["the request", "the reply"])
def test_what_is_sent_as_the_signal_goes_arrives_once_when_it_returns(phone, site, grower, lost):
    def cut(route):
        if lost == "the reply":
            route.fetch()
        phone.context.set_offline(True)
        route.abort()

    phone.goto(site + grower.page)
    phone.get_by_label("Your note").fill("From the cold store")
    phone.route(site + grower.page, cut, times=1)
    press(phone, "Send to the expert")
    expect(phone.get_by_text("That did not get through.")).to_be_visible()
    assert Post.objects.count() == (lost == "the reply")

    phone.context.set_offline(False)
    expect(heading(phone)).to_have_text("Your request is sent")
    assert Post.objects.get().text == "From the cold store"


def test_photos_that_are_taken_with_no_signal_go_when_it_returns(phone, site, grower):
    phone.goto(site + grower.page)
    phone.context.set_offline(True)
    take(phone)
    press(phone, "Send to the expert")
    expect(phone.get_by_text("That did not get through.")).to_be_visible()
    phone.context.set_offline(False)
    expect(phone.get_by_alt_text("Photo 1")).to_be_visible()
    assert Photo.objects.count() == 1


def test_copies_that_race_are_stored_once(base, grower):
    def send(sender):
        try:
            sender.page = grower.page
            return sender.send_from_outbox(request_id="one", photos=[photo()]).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(send, [Grower(base) for _ in range(4)])) == [204] * 4
    assert (Enquiry.objects.count(), Post.objects.count(), Photo.objects.count()) == (1, 1, 1)
