"""Mail, as a real mail server receives it."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from asking import mailing, schedule
from asking.models import Enquiry, Mail
from diagnose.models import Session
from tests.asking.people import WHO, Grower, photo
from tests.asking.postbox import serving
from tests.site.forms import form_on

ANNA, ERIKA = "anna@farm.example", "erika@institute.example"
SITE = "https://guide.example"


@pytest.fixture(autouse=True)
def postbox(settings):
    settings.SITE_URL = SITE
    with serving(settings) as postbox:
        yield postbox


def link_in(mail):
    return mail.links[-1].removeprefix(SITE)


def press(mail, button):
    client = Client()
    return form_on(client, link_in(mail), "/mail/").send(client, {button: ""}, follow=True)


def pass_time(**time):
    Mail.objects.update(at=F("at") - timedelta(**time))
    Enquiry.objects.update(arrived_at=F("arrived_at") - timedelta(**time))
    schedule.tick()


def answered(base, editor, address=ANNA):
    (grower := Grower(base)).ask(address=address)
    editor.reply(grower)
    return grower


def test_her_first_mail_leads_to_the_reply_and_later_ones_hold_it(grower, editor, postbox):
    grower.ask(address=ANNA)
    assert postbox.to(ANNA) == []
    editor.reply(grower, "Cut it open", again="")
    (first,) = postbox.to(ANNA)
    assert first.message["Subject"] == "The expert asks you to look again"
    assert "Cut it open" in press(first, "open").text

    editor.reply(grower, "Sort the crate", diagnosis="grey")
    editor.reply(grower, "And air the store")
    second, third = postbox.to(ANNA)[1:]
    assert all(words in second.text for words in ("diagnosis: grey", "Sort the crate", SITE + grower.page))
    assert "And air the store" in third.text


def test_her_mail_is_in_her_language_and_the_editors_is_not(base, editor, postbox):
    (grower := Grower(base, HTTP_ACCEPT_LANGUAGE="it-CH")).ask(address=ANNA)
    editor.reply(grower)
    subjects = [mail.message["Subject"] for mail in postbox]
    assert subjects == ["A request waits for your reply", "L’esperto ha risposto"]
    assert "Leggila qui" in postbox[1].text


def test_nobody_can_send_words_of_his_own_to_a_third_person(base, editor, postbox, settings):
    """Not even an editor who asks himself, and chooses every word that he can."""
    settings.SITE_URL, settings.ALLOWED_HOSTS = "", ["testserver", ".guide.example"]
    grower = Grower(base, HTTP_HOST="zebra.guide.example", HTTP_ACCEPT_LANGUAGE="en-zebra")
    Session.objects.update(token=(token := "zebra-zebra-zebra-zebra-"))  # as a phone may
    grower.page = f"/s/{token}/ask/"
    grower.ask("zebra", photos=[photo("zebra.jpg")], address="anna+zebra@farm.example")
    editor.reply(grower, "zebra", lacking="zebra")
    grower.defaults["HTTP_HOST"] = "testserver"
    grower.get(grower.page)
    grower.ask("zebra")
    editor.reply(grower, "zebra")

    hers = postbox.to("anna+zebra@farm.example")
    assert [len(mail.links) for mail in hers] == [0, 1]
    shown = Client().get(hers[1].links[0]).text + "".join(mail.raw.decode() + mail.text for mail in postbox)
    assert not any(words in shown for words in ("zebra", WHO, "Moulds"))


def test_a_claim_holds_for_one_address_and_one_request(base, editor, postbox):
    grower = answered(base, editor, "a.nna@farm.example")
    press(own := postbox.to("a.nna@farm.example")[0], "open")
    grower.post(grower.page + "address/", {"address": ANNA})
    editor.reply(grower, "zebra")
    other = answered(base, editor, "a.nna@farm.example")
    assert "zebra" not in postbox.to(ANNA)[0].text
    assert other.page not in postbox.to("a.nna@farm.example")[1].text
    assert "zebra" not in press(own, "open").text  # she may have mistyped the first


@pytest.mark.parametrize(
    "address",
    [
        "anna@farm.example\nBcc: paul@farm.example",
        "anna@farm.example, paul@farm.example",
        "Buy now <anna@farm.example>",
        '"buy now"@farm.example',
        "=?utf-8?q?buy_now?=@farm.example",
        "anna%farm.example@relay.example",
        "anna@localhost",
        "anna@[192.0.2.1]",
        "a" * 300 + "@farm.example",
    ],
    ids=lambda address: address[:30],
)
def test_only_a_plain_address_is_mailed(base, editor, postbox, address):
    grower = answered(base, editor, address)
    assert [mail.recipients for mail in postbox] == [[ERIKA]]
    assert "No mail can reach" in grower.read()


def test_one_mail_serves_until_she_has_looked(base, editor, postbox):
    grower = answered(base, editor)
    editor.reply(grower, "One more thing")
    assert len(postbox.to(ANNA)) == 1
    grower.read()
    editor.reply(grower, "And another")
    assert len(postbox.to(ANNA)) == 2


def test_a_mailbox_is_bounded_however_it_is_spelt_and_whatever_is_deleted(base, editor, postbox, monkeypatch):
    monkeypatch.setattr(mailing, "REPLIES_A_MAILBOX", {timedelta(days=1): 2})
    for address in (ANNA, "An.na+1@Farm.example"):
        answered(base, editor, address).case_session.case.delete()
    third = answered(base, editor, "anna+2@farm.example")
    assert len(postbox) - len(postbox.to(ERIKA)) == 2
    assert "too many have been sent" in editor.read(third)
    assert "No mail was sent" in third.read()


def test_a_mailbox_is_bounded_over_a_month_too(base, editor, postbox, monkeypatch):
    monkeypatch.setitem(mailing.REPLIES_A_MAILBOX, mailing.MONTH, 2)
    for days, mails in ((10, 1), (10, 2), (11, 2), (0, 3)):
        answered(base, editor)
        assert len(postbox.to(ANNA)) == mails
        pass_time(days=days)


def test_an_editors_mailbox_is_bounded(base, editor, postbox, monkeypatch):
    monkeypatch.setitem(mailing.NOTICES_A_MAILBOX, timedelta(days=1), 2)
    for _ in range(3):
        answered(base, editor, address="")
        pass_time(hours=2)
    assert len(postbox.to(ERIKA)) == 2
    assert Mail.objects.last().status == Mail.Status.HELD


@pytest.mark.parametrize("limit", ["MAILS_A_BASE", "MAILS_A_SITE"])
def test_mail_to_many_addresses_is_bounded(base, editor, postbox, monkeypatch, limit):
    monkeypatch.setattr(mailing, limit, 3)
    for number in range(4):
        answered(base, editor, f"grower{number}@farm.example")
    assert len(postbox) == 3


def test_the_owner_of_an_address_can_stop_its_mail_and_allow_it_again(base, editor, postbox):
    grower = answered(base, editor)
    (mail,) = postbox.to(ANNA)
    assert mail.message["List-Unsubscribe"] == f"<{mail.links[-1]}>"
    assert "gets no more mail" in press(mail, "stop").text
    assert grower.enquiry.address == ""

    grower.case_session.case.delete()
    pass_time(days=100)
    answered(base, editor, "Anna@farm.example")
    assert len(postbox) - len(postbox.to(ERIKA)) == 1
    press(mail, "allow")
    answered(base, editor)
    assert len(postbox.to(ANNA)) == 2


def test_a_mail_that_the_server_puts_off_is_sent_later_and_once(base, editor, postbox):
    postbox.refusal = "451 Try later"
    grower = answered(base, editor)
    assert "will be tried again" in editor.read(grower)
    postbox.refusal = None
    pass_time(minutes=1)
    assert postbox.to(ANNA) == []
    for _ in range(2):
        pass_time(hours=1)
    assert len(postbox.to(ANNA)) == 1


@pytest.mark.parametrize(("refusal", "attempts"), [("550 No such user", 1), ("451 Try later", 10)])
def test_a_mail_is_given_up_in_the_end_and_the_editor_sees_that(base, editor, postbox, refusal, attempts):
    postbox.refusal = refusal
    answered(base, editor)
    for _ in range(12):
        pass_time(days=1)
    assert Mail.objects.get(post__isnull=False).attempts == attempts
    assert all(words in editor.get("/inbox/").text for words in ("Mail failed", "check your address"))


def test_a_mail_whose_worker_died_while_sending_is_not_sent_again(base, editor, postbox):
    answered(base, editor)
    Mail.objects.update(status="sending")
    mailing.send(None, Mail.objects.get(post__isnull=False).pk)
    assert len(postbox.to(ANNA)) == 1


def test_editors_hear_of_a_class_once_and_of_the_rest_an_hour_later(base, editor, postbox, django_user_model):
    base.editors.add(django_user_model.objects.create_user("invited", "third@person.example"))
    for _ in range(5):
        Grower(base).ask()
    assert [mail.recipients for mail in postbox] == [[ERIKA]]
    assert SITE + "/inbox/" in postbox[0].links
    for _ in range(2):
        pass_time(hours=2)
    assert [mail.recipients for mail in postbox] == [[ERIKA]] * 2


def test_a_site_without_mail_neither_asks_for_an_address_nor_keeps_one(grower, editor, postbox, settings):
    settings.MAIL_CONFIGURED = False
    assert "e-mail" not in grower.read()
    grower.ask(address=ANNA)
    grower.post(grower.page + "address/", {"address": ANNA})
    editor.reply(grower)
    assert (grower.enquiry.address, postbox) == ("", [])
