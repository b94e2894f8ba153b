"""Free text in records: what is doubtful stays unknown, and unread phrases are counted without keeping the text."""

import json
from datetime import date

import pytest
from django.urls import reverse

from diagnose.matcher import matcher_for
from knowledge.core.compiled import Compiled
from knowledge.drafts import load_variables
from surveillance.clinic import clinic as clinic_document
from surveillance.intake.phrases import SEEN, commonest
from surveillance.models import Delivery, Phrase, Record, Source
from surveillance.pages.phrases import _guess
from surveillance.retention import delete_records
from tests.surveillance.test_intake import scored


def complaints(*texts, first=0, day=5, column="complaint"):
    return f"id,date,{column}\n" + "".join(f'{n},2024-01-0{day},"{text}"\n' for n, text in enumerate(texts, first))


def listed():
    return [(phrase.words, phrase.records) for phrase in commonest(Source.objects.get())]


@pytest.mark.parametrize("column", ["complaint", "findings"])
@pytest.mark.parametrize("text", ["no pain, fever", "no pain. ?fever", "No pain. Her son has fever", "no pain; fevre"])
def test_a_doubtful_mention_is_unknown_and_not_absent(ward, send, column, text):
    send(ward, complaints(text, column=column))
    assert scored(ward) == [{"pain": "no", "swollen arm": "no"}]


def test_free_text_under_findings_gives_findings_and_is_not_quoted(ward, send):
    texts = [
        "Mrs Okafor, 12 Elm Road, has fever, no pain",
        "fever: since Okafor's party",
        "Ada Okafor",
        "fever; ?fever",
    ]
    send(ward, complaints(*texts, column="findings"))
    assert [json.loads(record.answers).get("fever") for record in Record.objects.order_by("reference")[::3]] == [
        ["yes"]
    ] * 2
    assert "okafor" not in str([Delivery.objects.get().receipt, *Phrase.objects.values()]).lower()


def test_a_phrase_is_kept_only_once_several_records_have_had_it(ward, send):
    texts = ["Fieber; seen by Dr Okafor; bed 12b; lives with Ada; a long tale of woe", "fieber, fieber"] * SEEN
    for _again in range(2):
        send(ward, complaints(*texts[: SEEN - 1]))
    assert "fieber" not in str(list(Phrase.objects.values()))
    send(ward, complaints(*texts))
    assert listed()[0] == ("fieber", 2 * SEEN)
    assert not {"okafor", "ada", "12b", "b"} & {word for words, _count in listed() for word in words.split()}


def test_phrases_are_bounded_and_go_with_their_records(ward, send, monkeypatch):
    monkeypatch.setattr("surveillance.intake.phrases.MAX_PHRASES", 3)
    send(ward, complaints(*["fieber"] * SEEN, "xa", "xb"))
    send(ward, complaints("xc", "xd", "xe", first=10, day=6))
    assert Phrase.objects.count() == 4 and listed() == [("fieber", SEEN)]
    delete_records(before=date(2024, 1, 6))
    assert listed() == []
    delete_records(ward)
    assert not Phrase.objects.exists()


@pytest.fixture
def press(ward, send, client, make_user):
    """An official presses a button beside “übel warm”."""
    send(ward, complaints(*["Übel warm, no pain"] * SEEN))
    official, source, digest = make_user("official"), Source.objects.get(), Phrase.objects.get().digest
    ward.officials.add(official)
    client.force_login(official)
    assert "<q>übel warm</q>" in client.get(source.get_absolute_url()).text
    address = reverse("surveillance:phrase", args=[ward.slug, source.pk])
    return lambda **form: client.post(address, {"phrase": digest} | form, follow=True)


@pytest.mark.parametrize("editor", [False, True])
def test_one_click_makes_a_synonym(ward, send, press, editor):
    if editor:
        ward.editors.set(ward.officials.all())
    assert ("once you publish" in press(meaning="Fever").text) == editor
    assert press(meaning="pain").status_code == 200 and listed() == []
    assert load_variables(ward, ["fever"])["fever"].synonyms == ["übel warm"] * editor
    send(ward, complaints("Übel warm, no pain"))
    assert Record.objects.get(reference="0").answers == '{"fever":["yes"],"pain":["no"]}'


def test_a_wrong_meaning_changes_nothing_and_an_ignored_phrase_stays_away(ward, send, press):
    assert "was not made a synonym" in press(meaning="fevre").text and Source.objects.get().synonyms == {}
    press(ignore="")
    send(ward, complaints(*["übel warm"] * SEEN, first=10))
    assert listed() == []


@pytest.mark.parametrize(("words", "guess"), [("runs", ""), ("hay fever", ""), ("headahce", "headache")])
def test_only_a_misspelt_name_is_guessed(words, guess):
    base = Compiled(clinic_document())
    assert _guess(base, matcher_for(base), words).lower() == guess
