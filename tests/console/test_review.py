"""A pasted note stays in the console, with its offers, until its author has dealt with it."""

import pytest
from django.test import Client

from diagnose.console.buttons import order
from diagnose.console.notes import MAX_NOTES
from diagnose.console.review import REASONS
from diagnose.matcher import MAX_TEXT, Reason
from diagnose.models import Note
from diagnose.sessions import start_session
from tests.console.test_console import at, enter

NOTE = "No fur, smell.\nSize 3 mm. Possible assay. From Mrs Okafor"


@pytest.fixture(autouse=True)
def signed_in(client, owner):
    client.force_login(owner)


def marks(page, note=0):
    return [(s.words, s.mark, *s.findings) for s in page.context["notes"][note]["stretches"] if s.mark]


def offers(page):
    return {offer["words"]: offer["id"] for note in page.context["notes"] for offer in note["offers"]}


def test_every_reason_is_worded():
    assert set(REASONS) == set(Reason.__args__)


def test_the_note_is_shown_whole_with_what_was_read(client, session):
    page = enter(client, session, text=NOTE)
    assert "".join(stretch.words for stretch in page.context["notes"][0]["stretches"]) == NOTE
    assert marks(page) == [
        ("No fur", "absent", "fur: no"),
        ("smell", "offered"),
        ("Size 3 mm", "present", "size: 3 mm"),
        ("Possible assay", "offered"),
        ("Okafor", "unread"),
    ]
    assert set(session.answers) == {"soft", "fur", "size"}


@pytest.mark.parametrize(("choice", "answer"), [(1, ("no",)), (2, ("yes",)), (0, None)])
def test_an_offer_is_accepted_flipped_or_left_out_once(client, session, choice, answer):
    smell = offers(enter(client, session, text=NOTE))["smell"]
    assert list(offers(enter(client, session, review=f"{smell}-{choice}"))) == ["Possible assay"]
    enter(client, session, review=f"{smell}-{(choice + 1) % 3}")
    assert session.answers.get("smell") == answer


def test_it_outlasts_corrections_other_notes_and_a_reload(client, session):
    enter(client, session, text=NOTE)
    enter(client, session, do=order("retracted", "fur"))
    for text in ("size 30", "maybe soft", "maybe soft", "worms"):
        enter(client, session, text=text)
    page = client.get(at(session))
    assert [note.text for note in Note.objects.all()] == ["worms", NOTE]  # the others left nothing to deal with
    assert list(offers(page)) == ["smell", "Possible assay"]
    assert marks(page, 1)[:2] == [("smell", "offered"), ("Size 3 mm", "present", "size: 30 mm")]


def test_answering_a_finding_elsewhere_settles_its_offer(client, session):
    enter(client, session, text=NOTE)
    page = enter(client, session, do=order("answered", "smell", ["yes"]))
    assert list(offers(page)) == ["Possible assay"] and ("smell", "present", "smell: yes") in marks(page)


def test_the_text_goes_when_done_or_with_its_case_or_author(client, session, owner, orchard_base):
    enter(client, session, text=NOTE)
    assert enter(client, session, review=str(Note.objects.get().pk)).context["notes"] == []
    assert "smell" not in session.answers
    enter(client, session, text=NOTE)
    session.case.delete()
    enter(client, start_session(orchard_base.current), text=NOTE)
    owner.delete()
    assert not Note.objects.exists()


def test_only_its_author_sees_it(client, orchard_base):
    session, author, stranger = start_session(orchard_base.current), Client(), Client()
    smell = offers(enter(author, session, text=NOTE))["smell"]
    assert "Okafor" in author.get(at(session)).text
    for other in (client, stranger):
        enter(other, session, review=f"{smell}-1")
        enter(other, session, review=smell.partition("-")[0])
        pages = [at(session), at(session, "report"), f"/api/v1/sessions/{session.token}"]
        assert not any("Okafor" in other.get(page).text for page in pages)
    assert "smell" not in session.answers and Note.objects.count() == 1


def test_refused_text_is_given_back_and_enters_nothing(client, session):
    for count in range(MAX_NOTES):
        enter(client, session, text=f"worms {count}")
    for text in ("fur", "fur " * MAX_TEXT + "end"):
        assert client.post(at(session), {"text": text}).context["refused"]["text"] == text
    assert enter(client, session, review="1-x").context["refused"] and session.sequence == 1
