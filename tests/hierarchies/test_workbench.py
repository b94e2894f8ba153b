"""An expert builds hierarchies in the workbench, and they survive her other edits."""

import numpy as np
import pytest

from diagnose.core.assessment import assess
from engine import InputError
from knowledge.core.compiled import Compiled
from knowledge.core.keys import keys_kept
from knowledge.drafts import create_base, load_draft
from knowledge.workbench.checks import run_checks
from knowledge.workbench.consensus import consensus
from knowledge.workbench.diff import difference
from knowledge.workbench.operations import apply
from tests.hierarchies.skin import DIAGNOSES, FINDINGS, GRID, skin
from tests.workbench.visitor import Visitor

YES = ("yes",)


@pytest.fixture
def start(make_user):
    owner = make_user("owner", is_staff=True)
    return lambda document: (Visitor(owner), create_base("skin", document, owner))


def edited(document, operation, **arguments):
    document = document.model_copy(deep=True)
    with keys_kept(document):
        apply(document, operation, arguments)
    return document


def above(document):
    base = Compiled(document)
    return base.follow_ups.hierarchy.parents | base.diagnosis_tree.hierarchy.parents


def checks_of(document):
    return {check.name: [item.text for item in check.items] for check in run_checks(document)[0]}


@pytest.mark.parametrize(
    ("shape", "page"), [("grid", {"key": "diagnosis", "state": "Allergy"}), ("several", {"key": "Allergy"})]
)
def test_a_category_is_made_described_nested_and_removed(start, shape, page):
    expert, base = start(skin(shape))
    expert.open("variable", base, **page).fill("Is a kind of", "Reaction").press("Save")
    assert "Reaction" in expert.open("diagnoses", base).text
    category = expert.open("category", base, key="Reaction")
    assert "Its own kinds: Allergy" in category.text
    category = category.fill("Name", "a reaction").fill("Is a kind of", "Infection").press("Put it under")
    assert above(load_draft(base)).items() >= {"Allergy": ("Reaction",), "Reaction": ("infection",)}.items()
    loop = expert.open("category", base, key="infection").fill("Is a kind of", "a reaction").press("Save")
    assert loop.status == 422 and "Nothing can lie under itself" in loop.text
    asked = category.press("Remove “a reaction”")
    assert "Removed a reaction" in asked.text.replace(":", "")
    asked.confirm()
    assert above(load_draft(base))["Allergy"] == ("infection",)


def test_a_finding_gains_and_loses_a_broader_one(start):
    expert, base = start(skin())
    page = expert.open("variable", base, key="hives").fill("Is a kind of", "unwell").press("Put it under")
    assert "Made hives a kind of unwell" in page.text
    page.press("No longer a kind of Any rash").confirm()
    assert above(load_draft(base))["hives"] == ("unwell",)
    refused = expert.open("variable", base, key="fever").fill("Is a kind of", "cough").press("Put it under")
    assert "only a yes/no finding can" in refused.text
    assert "kinds of this one" in expert.open("questionnaire", base, key="rash").text
    assert "still blank" not in expert.open("overview", base).text


def test_what_lay_under_something_that_is_removed_moves_up():
    assert above(edited(skin(), "remove_variable", variable="rash"))["hives"] == ("skin trouble",)
    under_flu = DIAGNOSES + "\nAllergy,Flu,,"
    for document in (
        edited(skin(diagnoses=under_flu), "remove_state", variable="diagnosis", state="Flu"),
        edited(skin("several", diagnoses=under_flu), "remove_variable", variable="Flu"),
    ):
        assert above(document)["Allergy"] == ("infection",)


@pytest.mark.parametrize(
    ("operation", "arguments", "words"),
    [
        ("add_value", {"variable": "rash", "name": "faint"}, "only a yes/no finding can"),
        ("add_diagnoses", {"names": "infection"}, "two diagnoses or categories"),
        ("merge_findings", {"variable": "rash", "other": "fever", "asked": "one"}, "must stay a yes/no question"),
        ("merge_findings", {"variable": "hives", "other": "skin trouble"}, "a kind of the other"),
    ],
)
def test_an_edit_that_would_break_a_hierarchy_is_refused(operation, arguments, words):
    with pytest.raises(InputError, match=words):
        edited(skin(), operation, **arguments)


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("change_kind", {"variable": "rash", "kind": "noisy"}),
        ("change_kind", {"variable": "rash", "kind": "sparse"}),
        ("add_stages", {"names": "early, late"}),
        ("merge_findings", {"variable": "hives", "other": "itch", "asked": "one"}),
        ("merge_findings", {"variable": "hives", "other": "spots"}),
        ("merge_findings", {"variable": "fever", "other": "rash"}),
        ("merge_findings", {"variable": "rash", "other": "fever"}),
    ],
)
def test_an_edit_that_keeps_the_numbers_keeps_what_a_broad_answer_says(operation, arguments):
    before, after = (
        assess(Compiled(each), {"skin trouble": YES}) for each in (skin(), edited(skin(), operation, **arguments))
    )
    assert after.probabilities == pytest.approx(before.probabilities)


def test_splitting_the_diagnoses_keeps_both_hierarchies():
    split = edited(skin(), "split_diagnoses", **{"normal:colour": " "})
    assert above(split) == above(skin())
    before, after = (assess(Compiled(split), said).probabilities for said in ({}, {"rash": YES}))
    assert after[:3].min() > 1.2 * before[0] > after[3]


def test_two_experts_hierarchies_are_pooled_by_name():
    findings = FINDINGS.replace("rash,Skin trouble,,,Any rash", "Any rash,Skin trouble,,,").replace(
        ",rash", ",any rash"
    )
    other = skin(
        findings=findings.replace("itch,skin trouble", "itch,unwell"), diagnoses=DIAGNOSES + "\nAllergy,reaction,,"
    )
    pooled = consensus(skin(), other)[0]
    assert above(pooled) == above(skin()) | {"itch": ("skin trouble", "unwell"), "Allergy": ("reaction",)}
    assert np.allclose(Compiled(pooled).network.dense("rash"), Compiled(skin()).network.dense("rash"))


def test_the_difference_names_links_and_a_new_name_changes_none():
    old, new = skin(), edited(skin(), "add_broader", variable="itch", name="unwell")
    new.by_key()["rash"].label, new.settings.categories[0].advice = "Eruption", "Rest."
    found = {part.title: [(*dict(line).values(),) for line in part.lines] for part in difference(old, new).sections}
    assert found["Is a kind of"] == [("itch", "skin trouble", "skin trouble, unwell")]
    assert found["Categories"] == [("a viral rash: Advice", "Stay at home.", "Rest.")]


def test_checks():
    assert not checks_of(skin()).keys() & {"blanks", "hierarchy", "raised", "categories", "unhelpful"}
    rows = zip(GRID.splitlines(), ["rash", "95%", "10%", "", ""], strict=True)
    assert checks_of(skin(grid="\n".join(map(",".join, rows))))["raised"] == ["Any rash"]
    document = skin()
    for state in document.sole_diagnosis.states[:2]:
        state.is_a = []
    assert checks_of(document)["categories"] == ["a viral rash"]
    document.by_key()["rash"].role = "context"
    assert any("cannot be broader than “hives”" in text for text in checks_of(document)["hierarchy"])
