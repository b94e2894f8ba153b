"""Hierarchies from sheets to verdicts, tables of cases and learning."""

import csv
import io

import numpy as np
import pytest
from django.core.management import call_command

from diagnose.core.actions import NotAsked, act, require_asked
from diagnose.core.assessment import assess
from diagnose.core.comparing import compare
from diagnose.core.reasoning import Reasoning
from diagnose.core.trail import Action, Trail
from diagnose.core.verdict import verdict_of
from engine import InputError
from engine.learning import Recipe
from engine.outbreaks import Patterns, Scorer
from evaluation.learning.merging import merge
from evaluation.learning.relearning import relearn
from evaluation.learning.sources import from_file
from knowledge.core.blanks import normal_values
from knowledge.core.caseset import causes_in
from knowledge.core.compiled import Compiled
from knowledge.files.exporting import write_base
from knowledge.files.sheets.reading import document_from_rows
from knowledge.files.sheets.writing import sheets_of
from tests.hierarchies.skin import DIAGNOSES, FINDINGS, GRID, skin

SHAPES = ["grid", "links", "several"]
YES, NO = ("yes",), ("no",)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_broad_answer_with_no_cells_is_evidence_and_the_sheets_round_trip(shape):
    document = skin(shape)
    base = Compiled(document)
    before, after = (assess(base, answers).probabilities for answers in ({}, {"rash": YES}))
    assert list(after > before) == [True, True, True, False]
    assert document.by_key()["hives"].is_a == ["rash"]
    assert [each.key for each in document.settings.categories] == ["Viral rash", "infection"]
    assert document_from_rows(sheets_of(document)) == document


def test_a_written_cell_stands_unless_it_is_rarer_than_a_narrower_finding():
    rows = zip(GRID.splitlines(), ["rash", "95%", "10%", "", ""], strict=True)
    rash = Compiled(skin(grid="\n".join(map(",".join, rows)))).network.dense("rash")[:, 0]
    assert rash == pytest.approx([0.95, 0.85, 1 - 0.2 * 0.95, 1 - 0.99**2])


@pytest.mark.parametrize(
    ("sheet", "old", "new", "words"),
    [
        ("findings", "spots,rash", "spots,rsah", r"row 5.*“rsah” is not a finding\. The nearest is “rash”"),
        ("findings", "skin trouble,,,,", "skin trouble,hives,,,", "Nothing can lie under itself.*hives"),
        ("findings", "fever,unwell", "fever,cough", "“cough” cannot be broader than “fever”"),
        ("findings", "colour,,", "colour,rash,", "“colour” cannot have a broader finding"),
        ("findings", "rash,Skin trouble,", "rash,Skin trouble,spots", "Nothing can lie under itself"),
        ("diagnoses", "Flu,infection", "Flu,Flu", "row 4.*Nothing can lie under itself"),
        (
            "diagnoses",
            "Rubella,Viral rash",
            "Rubella,Viral rsah",
            "“Viral rsah” is not a diagnosis, but “Viral rash” is",
        ),
        ("diagnoses", "Flu,infection", "Flu,infections", "“Infection” is one letter from the category “infections”"),
        ("findings", "spots,rash", "spots,exanthema", r"“exanthema” is not a finding\. If it is a new one"),
        ("diagnoses", "Flu,infection", "Flue,infection", "“Flue” is not in the grid"),
    ],
)
def test_a_fault_is_named_with_its_place(sheet, old, new, words):
    with pytest.raises(InputError, match=words):
        skin(**{sheet: {"findings": FINDINGS, "diagnoses": DIAGNOSES}[sheet].replace(old, new)})


def test_a_no_takes_back_what_lies_under_it_and_what_is_settled_is_not_asked():
    base = Compiled(skin())
    trail = act(base, Trail({}), [Action("answered", "spots", YES), Action("answered", "colour", ("red",))])[0]
    offered = {each.finding for each in assess(base, trail.answers).plan.questions}
    assert offered == {"hives", "itch", "unwell", "fever", "cough"}
    with pytest.raises(NotAsked):
        require_asked(base, trail, "rash")
    assert act(base, trail, [Action("skipped", "rash")])[0].answers == trail.answers
    assert act(base, trail, [Action("answered", "skin trouble", NO)])[0].answers == {"skin trouble": NO}


@pytest.mark.parametrize("shape", ["grid", "several"])
def test_the_command_ranks_broader_diagnoses_after_each_cases_own(make_base, tmp_path, capsys, shape):
    make_base(document := skin(shape), "skin")
    (cases := tmp_path / "cases.csv").write_text("id,findings\na,spots; fever")
    call_command("diagnose", "skin", cases, "--broader", "--names")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["rank"], row["variable"], row["state"], row["name"]) for row in rows[4:]] == [
        ("1", "broader", "infection", "infection"),
        ("2", "broader", "Viral rash", "a viral rash"),
    ]
    chance = {row["name"]: float(row["probability"]) for row in rows}
    either = chance["Measles"] + chance["Rubella"]
    if document.several:
        assert max(chance["Measles"], chance["Rubella"]) < chance["a viral rash"] < either
    else:
        assert (chance["a viral rash"], chance["infection"]) == pytest.approx((either, either + chance["Flu"]))


def test_an_expected_finding_is_not_repeated_by_those_above_it():
    base = Compiled(skin())
    expected = Reasoning(assess(base, {})).expected(base.named("Measles"), 9)
    assert {each.finding.key for each in expected} & {"spots", "rash", "skin trouble"} == {"spots"}


def test_blanks_as_normal_contradict_nothing():
    base = Compiled(skin())

    def counted(**said):
        step = base.diagnoser().step(normal_values(base).filled(said))
        assert not step.conflict
        return {key: value for key, (value,) in step.counted.items()}

    assert (
        counted(hives=YES)
        == counted(hives=YES, rash=YES)
        == {"hives": "yes", "spots": "no", "itch": "no", "unwell": "no"}
    )
    assert counted(rash=YES) == {"rash": "yes", "itch": "no", "unwell": "no"}
    assert counted(cough=("dry",), spots=()) == {"cough": "dry", "fever": "no", "hives": "no", "itch": "no"}
    assert counted(colour=("red",)).items() >= {"spots": "yes", "colour": "red", "hives": "no"}.items()


@pytest.mark.parametrize("missing", ["unknown", "normal"])
@pytest.mark.parametrize("shape", SHAPES)
def test_learning_is_the_same_with_the_broader_findings_spelt_out(shape, missing):
    base = Compiled(skin(shape))

    def learned(*listed):
        rows = [f"{name},{findings}" for name, findings in zip(["Measles", "Allergy", "Flu"], listed, strict=True)]
        cases = from_file(base, io.BytesIO("\n".join(["disease,findings", *rows * 5]).encode()), "a.csv", "", missing)
        network = Compiled(relearn(base, cases.records, Recipe()).document).network
        return np.concatenate([network.dense(key).ravel() for key in base.findings])

    alone = learned("spots; fever", "hives", "fever; rash=no")
    assert alone == pytest.approx(
        learned("spots; rash; fever; unwell", "hives; skin trouble", "fever; rash=no; hives=no")
    )
    assert not np.allclose(alone, np.concatenate([base.network.dense(key).ravel() for key in base.findings]))


def test_what_is_learned_of_a_broader_finding_reaches_the_draft_and_can_be_taken_out():
    before = skin("several")
    table = io.BytesIO(b"disease,rash\n" + b"Flu,yes\nMeasles,no\n" * 9)
    records = from_file(Compiled(before), table, "a.csv", "", "unknown").records
    after = relearn(Compiled(before), records, Recipe()).document
    merged = merge(before, after, before)
    assert not merged.kept and merged.document.by_key()["rash"] == after.by_key()["rash"] != before.by_key()["rash"]
    assert merge(after, before, merged.document).document.variables == before.variables


def test_surveillance_scores_a_record_alike_with_its_broader_findings_spelt_out():
    base = Compiled(skin())
    scorer, codes = Scorer(base.diagnoser(slip=0.0)), np.full((2, len(base.findings)), -1)
    for row, said in enumerate([["hives"], ["hives", "rash", "skin trouble"]]):
        for key in said:
            codes[row, scorer.diagnoser.findings.index(key)] = base.network[key].index["yes"]
    scored = scorer.score(Patterns(codes, {}))
    assert scored.watched[0] == pytest.approx(scored.watched[1]) and scored.misfit[0] == pytest.approx(scored.misfit[1])


def test_the_most_specific_broader_diagnosis_that_stands_out_is_named():
    base = Compiled(skin())
    unsure = assess(base, {"spots": YES})
    (broader,) = verdict_of(unsure).broader
    assert (broader.name, broader.probability) == ("a viral rash", pytest.approx(unsure.probabilities[:2].sum()))
    assert [each.key for each in verdict_of(assess(base, {"fever": YES})).broader] == ["infection"]
    assert not verdict_of(assess(base, {"spots": YES, "cough": ("wet",)})).broader


def test_a_broad_answer_is_compared_with_a_diagnosis_by_its_kinds_and_once():
    base = Compiled(skin(grid=GRID.replace("Flu,1%,1%", "Flu,never,never").replace("Allergy,80%", "Allergy,always")))

    def differing(**said):
        return {each.key: len(found.differs) for each in base.diagnoses if (found := compare(base, said, each)).differs}

    assert differing(rash=YES) == differing(rash=YES, spots=YES) == {"Flu": 1}
    assert differing(rash=NO) == {"Allergy": 1}
    assert compare(base, {"skin trouble": YES}, base.diagnoses[0]).matches == ["skin trouble"]


def test_a_label_means_all_that_lies_under_it():
    base = Compiled(skin(diagnoses=DIAGNOSES + "\nAllergy,Flu,,"))
    assert [causes_in(base, label) for label in ("A viral rash", "flu", "Measles")] == [[(0, 1)], [(3, 2)], [(0,)]]


def test_a_network_file_says_what_it_cannot_hold():
    (notice, *_others) = write_base(skin("several"), ".xdsl").notices
    assert "kinds of others" in notice and "broader diagnoses" in notice
