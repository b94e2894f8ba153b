"""What an edit makes out of translated texts is translated too."""

import pytest

from evaluation.learning.merging import merge
from evaluation.learning.proposals import changed
from knowledge.core.compiled import Compiled
from knowledge.core.document import Table
from knowledge.core.translations import declare_languages, source_of, status_of, translatable_parts, translate
from knowledge.workbench.consensus import consensus
from knowledge.workbench.details import edit_variable
from knowledge.workbench.operations import apply
from tests.workbench import bases


def in_capitals(document, language="it"):
    """Translated into a language in which every text is the plain one in capitals."""
    for _place, part in translatable_parts(document):
        for field in part.TEXTS:
            translate(part, field, language, source_of(part, field).upper())
    declare_languages(document)
    return document


def moulds():
    document = bases.moulds()
    diagnosis, soft, size = document.variables
    diagnosis.states[0].advice, diagnosis.states[0].synonyms = "Sell it.", ["penicillium"]
    soft.question, size.question, size.states[0].help = "Soft?", "How big?", "Like a pea."
    return in_capitals(document)


def statuses(document):
    parts = [part for _place, part in translatable_parts(document)]
    return {status_of(part, field, "it") for part in parts for field in part.TEXTS if source_of(part, field)}


def test_merged_findings_ask_both_translated_questions():
    apply(document := moulds(), "merge_findings", {"variable": "soft", "other": "size", "asked": "one"})
    (merged,) = Compiled(document).in_language("it").finding_list
    assert (merged.name, merged.question, merged.states[0].help) == ("SOFT + SIZE", "SOFT? HOW BIG?", "LIKE A PEA.")
    assert [merged.states[place].name for place in (0, -1)] == ["SOFT + SMALL", "SOFT: no + LARGE"]
    assert statuses(document) == {"current"}


def test_what_is_merged_from_a_half_translated_pair_is_out_of_date():
    document = moulds()
    translate(document.variables[2], "question", "it", "")
    apply(document, "merge_findings", {"variable": "soft", "other": "size", "asked": "one"})
    assert status_of(document.variables[1], "question", "it") == "outdated"


def test_split_diagnoses_keep_their_names_and_advice():
    apply(document := moulds(), "split_diagnoses", {"normal:size": "small"})
    blue = Compiled(document).in_language("it").diagnoses[0]
    assert (blue.name, blue.advice, blue.synonyms[-1]) == ("BLUE", "SELL IT.", "PENICILLIUM")


def test_a_checklist_keeps_its_question_and_lines():
    apply(document := moulds(), "make_checklist", {"variable": "size"})
    italian = Compiled(document).in_language("it")
    assert [each.name for each in italian.finding_list[1:]] == ["SMALL (SIZE)", "MEDIUM (SIZE)", "LARGE (SIZE)"]
    assert [(group.title, group.question) for group in italian.settings.groups] == [("SIZE", "HOW BIG?")]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("add_stages", {"names": "early, late"}),
        ("add_value", {"variable": "size", "name": "huge"}),
        ("move_state", {"variable": "size", "state": "small", "places": 1}),
        ("add_parent", {"variable": "size", "parent": "soft"}),
        ("change_kind", {"variable": "soft", "kind": "sparse"}),
        ("merge_findings", {"variable": "soft", "other": "size"}),
        ("start_utilities", {"unit": "€"}),
    ],
)
def test_other_edits_lose_nothing(name, arguments):
    apply(document := moulds(), name, arguments)
    after = dict(translatable_parts(document))
    assert all(after[place].translations == part.translations for place, part in translatable_parts(moulds()))


def test_a_consensus_has_the_languages_of_both():
    pooled, _disagreements = consensus(moulds(), in_capitals(bases.moulds(), "de"))
    assert pooled.settings.languages == ["it", "de"]
    assert Compiled(pooled).in_language("de").diagnoses[0].name == "BLUE"


def test_learning_keeps_them_and_so_does_a_translation_made_while_it_ran():
    before, draft = moulds(), moulds()
    learned = changed(before, {"soft": {"table": Table(cells={"blue": "90%", "grey": "10%"})}}, temperature=2)
    translate(draft.variables[1], "question", "it", "È molle?")
    italian = Compiled(merge(before, learned, draft).document).in_language("it")
    soft = italian.findings["soft"]
    assert (soft.name, soft.question, soft.table.cells["blue"]) == ("SOFT", "È molle?", "90%")


def test_what_is_renamed_keeps_its_translation_which_is_then_out_of_date():
    document = moulds()
    edit_variable(document, "size", {"name": "width"}, {"small": {"name": "tiny"}})
    size = Compiled(document).in_language("it").findings["size"]
    assert (size.name, size.states[0].name) == ("SIZE", "SMALL")
    assert [status_of(part, "label", "it") for part in document.variables[2].states[:2]] == ["outdated", "current"]
