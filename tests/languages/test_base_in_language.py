"""A base in another language is the same base in other words."""

import pytest

from engine import InputError
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, Group, Variable, cause_states
from knowledge.core.languages import best_match, tag_of
from knowledge.core.translations import declare_languages, status_of, translate
from tests import bases


def moulds():
    document = bases.moulds()
    diagnosis, soft, *_others = document.variables
    soft.group, document.settings.groups = "Feel", [Group(name="Feel")]
    translate(diagnosis.states[0], "label", "it", "azzurra")
    translate(soft, "question", "it", "È molle?")
    translate(soft, "question", "de", "Ist er weich?")
    translate(soft, "label", "de-AT", "gatschig")
    translate(document.settings.groups[0], "name", "it", "Al tatto")
    declare_languages(document)
    return document


def test_a_language_shares_the_numbers_and_all_that_is_not_translated():
    base = Compiled(moulds())
    italian = base.in_language("fr", "it-CH")
    assert [(each.key, each.name) for each in italian.diagnoses] == [("blue", "azzurra"), ("grey", "grey")]
    assert (italian.findings["soft"].question, italian.group_titles["Feel"]) == ("È molle?", "Al tatto")
    assert italian.diagnoser() is base.diagnoser()
    assert italian.findings["spores"] is base.findings["spores"]
    assert italian.findings["soft"].table is base.findings["soft"].table
    assert italian.in_language("ar") is italian.plain is base
    assert base.document == moulds() == Document.thawed(base.document.frozen())


def test_a_region_falls_back_to_its_language_and_then_to_the_plain_text():
    austrian = Compiled(moulds()).in_language("de-at")
    soft = austrian.findings["soft"]
    assert [(text, text.language) for text in (soft.name, soft.question)] == [
        ("gatschig", "de-AT"),
        ("Ist er weich?", "de"),
    ]
    assert austrian.findings["spores"].question == "Are there spores?"


def test_translating_the_word_present_changes_no_key():
    document = Document(variables=[Variable(key="flu", role="diagnosis", states=cause_states())])
    translate(document.variables[0].states[0], "label", "it", "presente")
    declare_languages(document)
    assert [each.key for each in Compiled(document).in_language("it").diagnoses] == ["flu", "absent"]


def test_a_translation_is_out_of_date_for_as_long_as_its_source_differs():
    soft = moulds().variables[1]
    soft.question = "Is it very soft?"
    assert [status_of(soft, field, "it") for field in ("question", "label")] == ["outdated", "missing"]
    soft.question = "Is it  soft? "
    assert status_of(soft, "question", "it") == "current"


@pytest.mark.parametrize(
    ("typed", "tag"),
    [("IT", "it"), (" pt_br", "pt-BR"), ("DE-at", "de-AT"), ("zh-hant", "zh-Hant"), ("ger", "de"), ("Italian", "it")],
)
def test_tags_as_people_type_them(typed, tag):
    assert tag_of(typed) == tag


@pytest.mark.parametrize("typed", ["", "jp", "en-UK", "und", "it;de"])
def test_an_unknown_tag_is_refused(typed):
    with pytest.raises(InputError, match="not a known language"):
        tag_of(typed)


def test_the_nearest_region_is_matched():
    assert best_match(["pt"], ["en", "pt-BR"]) == "pt-BR"
    assert best_match(["pt-PT"], ["pt-BR", "pt"]) == "pt"
