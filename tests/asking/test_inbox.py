"""Answering, and what a confirmed diagnosis feeds."""

import re
from html import unescape

import pytest

from asking.gaps import gaps_among
from asking.models import Enquiry, Post
from diagnose.confirming import confirm
from diagnose.models import Case, Photo
from engine import InputError
from evaluation.learning.sources import from_sessions
from evaluation.logs.credit import Credit
from evaluation.runs.cases import confirmed
from knowledge.publishing import publish_document
from knowledge.versions import compiled
from tests import bases
from tests.asking.people import Editor, Grower, photo


def test_an_editor_sees_all_that_was_sent_but_neither_of_her_addresses(grower, editor, settings):
    settings.MAIL_CONFIGURED = True
    grower.defaults["HTTP_ACCEPT_LANGUAGE"] = "it"
    grower.ask("Marrone dentro", photos=[photo()], address="anna@farm.example")
    page, inbox = editor.read(grower), editor.get("/inbox/").text
    assert all(words in page for words in ("Marrone dentro", "Italian", "Soft", "73%", "27%"))
    assert editor.get(re.search(r'<img class="picture" src="([^"]*)', page)[1])["Content-Type"] == "image/webp"
    assert "1 request waits" in inbox
    assert not any(secret in page + inbox for secret in ("farm.example", grower.case_session.token))


def test_those_who_have_waited_longest_come_first(base, editor):
    first, answered, last = growers = [Grower(base) for _ in range(3)]
    for grower in growers:
        grower.ask()
    editor.reply(answered)
    first.ask("It is spreading")
    rows = [enquiry for enquiry, *_ in editor.get("/inbox/").context["rows"]]
    assert rows == [first.enquiry, last.enquiry, answered.enquiry]


def test_after_another_look_she_adds_photos_and_changed_answers(grower, editor):
    grower.ask()
    assert "Say what to look at" in editor.reply(grower, "", again="").text
    editor.reply(grower, "Press it once more", again="")
    assert "asks you to look again" in grower.read("result/")

    grower.answer("soft", "no")
    assert "Send them, so that the expert knows" in grower.read()
    grower.ask("", photos=[photo()])
    assert (grower.enquiry.state, Photo.objects.count()) == ("waiting", 1)
    assert all(words in editor.read(grower) for words in ("<strong>no</strong> (before: yes)", "78%"))


def test_a_confirmed_diagnosis_feeds_evaluation_and_learning_and_a_mere_reply_does_not(base, grower, editor):
    grower.ask()
    editor.reply(grower, "Perhaps blue")
    with pytest.raises(InputError, match="No case has a diagnosis"):
        confirmed(base)

    editor.reply(grower, "", diagnosis="Grey")
    assert len(confirmed(base)) == len(from_sessions(base, compiled(base.current))) == 1
    assert Credit(base, base.sessions.all()).by_label()[0] == {"grey": 1}
    assert Case.objects.get().confirmations.get().user == editor.user


def test_she_is_not_left_with_a_diagnosis_that_the_laboratory_overturned(grower, editor):
    grower.ask()
    editor.reply(grower, diagnosis="grey")
    assert "since withdrawn" not in grower.read("result/")
    confirm(Case.objects.get(), "blue", editor.user)
    assert "since withdrawn" in grower.read("result/")


def test_a_misspelt_diagnosis_sends_nothing_and_keeps_the_reply(grower, editor):
    grower.ask()
    reply = editor.reply(grower, "Sort the crate", diagnosis="gery")
    assert reply.status_code == 422
    assert all(words in reply.text for words in ("not a known diagnosis", "Sort the crate"))
    assert (Post.objects.count(), Case.objects.get().confirmed) == (1, "")


def test_of_two_editors_the_second_is_shown_the_first_reply_before_his_goes(base, grower, editor, make_user):
    grower.ask()
    second = Editor(make_user("paul", editor_of=base))
    form = second.form(grower)
    editor.reply(grower, "It is grey", diagnosis="grey")
    refused = form.send(second, {"text": "It is blue", "diagnosis": "blue"})
    assert all(words in refused.text for words in ("Nothing was sent", "It is grey", "It is blue"))
    assert Case.objects.get().confirmed == "grey"

    form.send(second, {"text": "It is blue", "diagnosis": "blue", "shown": refused.context["form"]["shown"].value()})
    assert Case.objects.get().confirmed == "blue"


def test_a_reply_to_a_withdrawn_request_is_handed_back(grower, editor):
    grower.ask()
    form = editor.form(grower)
    grower.post(grower.page + "withdraw/", {"confirmed": ""})
    assert "A long reply" in form.send(editor, {"text": "A long reply"}).text


def test_her_thanks_need_no_reply_but_her_question_does(grower, editor):
    def settle():
        editor.post(grower.enquiry.get_absolute_url() + "settle/", {"shown": editor.form(grower).fields["shown"]})
        return grower.enquiry.state

    grower.ask()
    assert settle() == "waiting"
    editor.reply(grower)
    grower.ask("Thank you")
    assert settle() == "answered"


def test_what_the_base_lacks_is_counted_by_name_until_it_is_published(base, editor):
    for fields in (*({"lacking": name} for name in ("Scald", "scald", "Scald", "Bitter pit", "Blue")), {}):
        (grower := Grower(base)).ask()
        editor.reply(grower, **fields)
    links = re.findall(r'href="(\?[^"]*lacking=[^"]*)" data-count="(\d+)"', editor.get("/inbox/").text)
    assert [(link.rpartition("=")[2], count) for link, count in links] == [("Scald", "3"), ("Bitter%20pit", "1")]
    assert len(editor.get("/inbox/" + unescape(links[0][0])).context["rows"]) == 3

    document = bases.moulds()
    document.variables[0].states[1].synonyms = ["scald"]
    publish_document(base.slug, document, public=True)
    assert [gap.name for gap in gaps_among(Enquiry.objects.all())] == ["Bitter pit"]
