"""Typed words in a base's other languages. What was denied is never entered as present."""

from functools import cache
from itertools import product

import pytest

from diagnose.matcher import Matcher, matcher_for
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable, yes_no_states
from tests.files.reading import imported, zipped
from tests.text.bases import answers, entered

GRID = "diagnosis,fever,cough,rash\nflu,often,often,rarely\nmeasles,often,rarely,often\n"
FINDINGS = """finding,label@de,label@it,label@es,label@fr,label@nl,label@ar
fever,Fieber,febbre,fiebre,fièvre,koorts,حمى
cough,Husten,tosse,tos,toux,hoest,سعال
rash,Ausschlag,eruzione,erupción,éruption,uitslag,طفح
"""
# {0} and {1} are both denied, or at least not asserted.
DENIALS = {
    "de": "kein {0}, {1}|kein {0} und {1}|ohne {0}/{1}|{0} und {1} fehlen|{0}, {1}: nein|{0}? Nein.|{0}. Doch nicht."
    "|Nicht vorhanden:\n{0}\n{1}|Keine: {0}; {1}|Ausgeschlossen:\n- {0}\n- {1}|{0}-frei|kaum {0}|-{0}|[ ] {0}|¬{0}"
    "|{0} habe ich nicht|{0} und {1} hat sie nicht|{0} (nein)|{0} oder {1}|0 {0}|{0} weg|hatte {0}|{0} -|{0}: –",
    "it": "senza {0} e {1}|non ha {0}, {1}|{0} e {1} assenti|non c'è più {0}|niente {0}, {1}|{0} non è presente"
    "|nega {0}, {1}|{0}? no|esclusa {0}; {1}|assenza di {0} e {1}|non ha nessuna {0}|{0} e {1} no",
    "es": "sin {0}, {1}|no {0} y {1}|si hay {0}|si {0}|ya no tiene {0}|{0} y {1} ausentes|niega {0}, {1}|¿{0}?"
    "|{0} tampoco|descartada {0}. {1}|nada de {0} ni de {1}",
    "fr": "pas de {0}, {1}|plus de {0}|il n'a plus de {0}|sans {0} et {1}|{0} et {1} absentes|{0} : non|guère de {0}"
    "|absence de {0}, de {1}|ni {0}, ni {1}",
    "nl": "geen {0}|geen {0}, {1}|{0}: nee|{0}, {1} afwezig|zonder {0}. {1} ook niet",
    "ar": "لا {0}|بدون {0}، {1}|{0}: لا",
}


@cache
def base():
    return Compiled(imported(zipped({"grid.csv": GRID, "findings.csv": FINDINGS}), "base.zip").document)


def names(language):
    return [finding.name for finding in base().in_language(language).finding_list]


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Fieber und Husten, kein Ausschlag", "fever cough -rash"),
        ("weder Fieber noch Husten", "-fever -cough"),
        ("Sie hat kein Fieber, aber Husten.", "-fever cough"),
        ("Fieber: nein, Husten: ja", "-fever cough"),
        ("- Fieber\n- Husten nicht vorhanden", "fever -cough"),
        ("La febbre è assente. C'è tosse", "-fever cough"),
        ("tosse, senza febbre né eruzione", "cough -fever -rash"),
        ("tiene tos pero no tiene fiebre", "cough -fever"),
        ("sin fiebre ni tos", "-fever -cough"),
        ("toux ; il n'a pas de fievre ni d'éruption", "cough -fever -rash"),
        ("koorts, hoest", "fever cough"),
        ("حمى، سعال", "fever cough"),
        ("fever but no cough", "fever -cough"),
    ],
)
@pytest.mark.parametrize("shown", ["en", "de", "fr"])
def test_a_list_is_read_alike_whatever_language_is_shown(shown, text, right):
    assert entered(matcher_for(base().in_language(shown)).read(text)) == answers(right)


@pytest.mark.parametrize("language", DENIALS)
def test_nothing_denied_is_entered_as_present(language):
    for shown, form in product(("en", language), DENIALS[language].split("|")):
        text = form.format(*names(language))
        assert "yes" not in entered(matcher_for(base().in_language(shown)).read(text)).values(), (shown, text)


@pytest.mark.parametrize(
    "text",
    ["kein Fieber, Husten", "sin Fieber, Husten", "Fieber. Nein.", "Keine:\nFieber\nHusten", "pas de Fieber, Husten"],
)
def test_nor_is_it_in_a_base_that_does_not_say_its_language(text):
    matcher = Matcher([Variable(key=name, states=yes_no_states()) for name in names("de")])
    assert entered(matcher.read(text)) == {}


def test_one_unknown_word_turns_a_list_into_offers():
    reading = matcher_for(base()).read("Fieber, Husten, vielleicht")
    assert reading.answers == {}
    assert [left.findings for left in reading.unread] == [("fever",), ("cough",), ()]


def test_the_start_of_a_name_is_completed_in_any_language():
    def first(shown, text):
        match = matcher_for(base().in_language(shown)).suggest(text)[0]
        return match.finding, *match.values

    assert [first("en", "kein Hus"), first("de", "coug"), first("fr", "pas de fi")] == [
        ("cough", "no"),
        ("cough", "yes"),
        ("fever", "no"),
    ]
