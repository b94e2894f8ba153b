"""Case tables as people really keep them."""

import io

import numpy as np
import pytest

from engine import InputError
from evaluation.learning import outcomes, plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.new_base import blanks_are_normal, schema_of
from knowledge.core.compiled import Compiled
from knowledge.core.document import Settings

COUNT = 90
LABELS = ["Blue mould", "Grey mould", "Bitter rot"] * (COUNT // 3)


def noise(choices, seed=0):
    return np.random.default_rng(seed).choice(choices, COUNT).tolist()


def table_of(text, name="cases.csv"):
    return read_case_table(io.BytesIO(text.encode()), name)


def with_column(cells, name="column"):
    rows = zip(cells, noise(["yes", "no"], 9), LABELS, strict=True)
    return table_of(f"{name};soft;diagnosis\n" + "".join(f"{cell};{soft};{label}\n" for cell, soft, label in rows))


def read(table, key="column", normal=False):
    """The keys of a column's states, and the cases that each has."""
    known, diagnoses = plans.labelled(table, "diagnosis")
    schema = schema_of(known, "diagnosis", diagnoses, plans.propose(table, "diagnosis", blank_is_normal=normal), normal)
    counts = schema.records(known).columns[key].shares().sum(axis=0)
    return dict(zip((state.key for state in schema.codings[key].states), counts.tolist(), strict=True))


def learned(table):
    run = outcomes.LearningRun(lambda *_: None, compares=False)
    return Compiled(
        outcomes.from_scratch(table, "diagnosis", plans.propose(table, "diagnosis"), Settings(), False, run).document
    )


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PatientID", [1000 + 37 * n % 61 for n in range(COUNT)], "identifies"),
        ("n", np.random.default_rng(0).permutation(COUNT), "numbers the cases"),
        ("lab", [5000 + n * n for n in range(COUNT)], "numbers the cases"),
        ("grower", [f"Farm {n % 80}" for n in range(COUNT)], "of their own"),
        ("seen", noise(["2024-01-05", "2024-02-11", "2024-03-09"]), "dates"),
        ("seen", noise(range(45_300, 45_700)), "look like dates"),
        ("BirthDate", noise(range(12_000, 40_000)), "look like dates"),
        ("blank", [""] * COUNT, "empty"),
        ("crop", ["apple"] * COUNT, "same value"),
        ("spray", [{"B": "one", "G": "two"}[label[0]] + label[-1] for label in LABELS], "gives the diagnosis away"),
        ("code", [110.5, 230.1, 99.9] * (COUNT // 3), "gives the diagnosis away"),
        ("first guess", [label.lower() if n % 7 else "unsure" for n, label in enumerate(LABELS)], "repeats"),
    ],
)
def test_columns_that_are_left_out(name, cells, reason):
    plan, honest = plans.propose(with_column(cells, name), "diagnosis")
    assert (plan.use, honest.use) == ("out", "values")
    assert reason in plan.note


@pytest.mark.parametrize(
    ("cells", "use"),
    [
        (noise([0, 1, 2, 3]), "values"),
        (noise([1, 2, 3, 9, "NA"]), "values"),
        (noise(range(18, 90)), "ranges"),
        (noise(range(12_000, 50_000)), "ranges"),
        (noise([20, 35, 50, 65]), "ranges"),
        (noise(["36,5", "37,0", "38,2", "39,4", "n/a"]), "ranges"),
        (np.random.default_rng(0).permutation(5000)[:COUNT], "ranges"),
        (["yes" if label == "Bitter rot" else "no" for label in LABELS], "values"),
    ],
)
def test_columns_that_are_kept(cells, use):
    assert plans.propose(with_column(cells), "diagnosis")[0].use == use


def test_none_and_na_are_values_and_only_blanks_and_question_marks_are_missing():
    table = table_of("halo,diagnosis\nNone,a\nNA,a\nWide,b\n,b\n?,b\n")
    assert read(table, "halo") == {"NA": 1, "None": 1, "Wide": 1}


def test_spellings_merge_and_several_values_share_their_case():
    table = table_of(
        "column,diagnosis\nsoft,Blue\n Soft,blue\nsoft,BLUE\nfirm|SOFT,Blue\nvery_firm,grey\nvery firm,grey\n"
    )
    assert list(read(table).values()) == [0.5, 3.5, 2]
    assert read(table, "diagnosis") == {"Blue": 4, "grey": 2}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["TRUE", "no", "1", "Yes"], {"yes": 3, "no": 1}),
        (["soft", "soft.", "sp.", "firm"], {"firm": 1, "soft": 2, "sp.": 1}),
        (["10", "2", "2.0", "3.0"], {"2": 2, "3": 1, "10": 1}),
        ([">=60", "<30", "30-59", "<30"], {"<30": 2, "30-59": 1, ">=60": 1}),
        (["+", "++", "-", "--"], {"+": 1, "++": 1, "-": 1, "--": 1}),
    ],
)
def test_values_and_their_order(cells, expected):
    column = table_of("column,diagnosis\n" + "".join(f"{cell},d{n % 2}\n" for n, cell in enumerate(cells))).column(
        "column"
    )
    coding = plans.coding_of(plans.ColumnPlan("column", "values"), column, None)
    counts = coding.read(column).shares().sum(axis=0)
    assert list(zip((state.key for state in coding.states), counts, strict=True)) == list(expected.items())


def test_a_column_of_ticks_needs_blanks_read_as_no():
    table = with_column(["x" if n % 4 == 0 else "" for n in range(COUNT)])
    assert "read missing cells as normal" in plans.propose(table, "diagnosis")[0].note
    assert read(table, normal=True) == {"yes": 23, "no": 67}


@pytest.mark.parametrize("only_what_was_found", [True, False])
def test_the_cases_decide_what_a_blank_means(only_what_was_found):
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 3
    present = rng.random((300, 9)) < np.where(np.arange(9) % 3 == labels[:, None], 0.7, 0.05)
    noted = present if only_what_was_found else rng.random(present.shape) < 0.4
    cells = np.where(noted, np.where(present, "yes", "no"), "")
    rows = "".join(f"{','.join(row)},d{label}\n" for row, label in zip(cells, labels, strict=True))
    assert blanks_are_normal(table_of("a,b,c,d,e,f,g,h,i,diagnosis\n" + rows), "diagnosis") == only_what_was_found


def test_decimal_commas_give_the_same_ranges_as_points():
    numbers = noise(["36.5", "37.125", "38.25", "39.4", "40.0"])
    assert read(with_column([text.replace(".", ",") for text in numbers])) == read(with_column(numbers))


def test_numbers_with_their_unit():
    model = learned(with_column([f"{number} mm" for number in noise(range(5, 60))]))
    assert model.findings["column"].unit == "mm"
    assert model.names.values(model.findings["column"], "500 mm")[0].endswith("or more")


def test_a_case_with_either_of_two_diagnoses_is_left_out():
    assert read(table_of("soft,diagnosis\nyes,a\nno,b\nyes,A|b\n"), "diagnosis") == {"a": 1, "b": 1}


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_could_part_thousands_is_not_guessed(mark):
    with pytest.raises(InputError, match=r"could be \d+ or"):
        plans.propose(with_column(noise(["950", f"1{mark}250", f"2{mark}100", "400"])), "diagnosis")


def test_a_decimal_point_does_not_excuse_a_doubtful_comma():
    with pytest.raises(InputError, match="could be 1240 or"):
        plans.propose(with_column(noise(["950.25", "1,240", "400.5"])), "diagnosis")


def test_a_declared_value_that_no_case_has_keeps_a_small_probability():
    text = "@relation r\n@attribute colour {brown,black,green}\n@attribute diagnosis {a,b}\n@data\n"
    model = learned(table_of(text + "brown,a\ngreen,b\n" * 10, "cases.arff"))
    assert model.network["colour"].states == ("brown", "black", "green")
    assert 0 < model.diagnoser(0).step({}).predicted("colour")[1] < 0.05


def test_rare_values_share_one_state_and_are_still_understood():
    rows = "".join(f"v{n % 60 if n % 2 else n % 4},d{n % 7}\n" + f"w{n % 45},d{n % 2}\n" for n in range(200))
    model = learned(table_of("column,diagnosis\n" + rows))
    states = model.findings["column"].states
    assert len(states) == 40
    assert model.names.values(model.findings["column"], states[-1].synonyms[0]) == ("(other)",)


def test_columns_named_stage_and_diagnosis_stay_findings():
    table = table_of("Stage,diagnosis,class\n" + "early,x,a\nlate,y,b\nlate,x,b\n" * 3)
    run = outcomes.LearningRun(lambda *_: None, compares=False)
    document = outcomes.from_scratch(table, "class", plans.propose(table, "class"), Settings(), False, run).document
    model = Compiled(document)
    assert (
        model.diagnoser().step(model.names.answers({"stage": "early", "diagnosis": "x"})).posteriors["diagnosis"][0]
        > 0.7
    )


def test_findings_that_go_unanswered_are_asked_later():
    signs = ["yes" if label == "Bitter rot" else "no" for label in LABELS]
    rows = "".join(f"{sign if n % 5 == 0 else ''},{sign},{LABELS[n]}\n" for n, sign in enumerate(signs))
    model = learned(table_of("rarely,always,diagnosis\n" + rows))
    assert [finding.answer_rate for finding in model.findings.values()] == pytest.approx([19 / 91, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("soft,diagnosis\n", "no cases"),
        ("soft,diagnosis\nyes,a\nno,a\n", "fewer than two"),
        ("soft,diagnoses\nyes,a\nno,b\n", "nearest are: diagnoses"),
        ("soft,diagnosis\nyes,a\nyes,b\n", "No column is left"),
        ("soft,diagnosis\n" + "".join(f"yes,case {n}\n" for n in range(40)), "40 different values in 40 cases"),
    ],
)
def test_tables_that_teach_nothing_are_refused(text, problem):
    with pytest.raises(InputError, match=problem):
        learned(table_of(text))


@pytest.mark.parametrize(("text", "cuts"), [("18, 40,65", [18, 40, 65]), ("0,5; 1,5", [0.5, 1.5]), ("", [])])
def test_typed_cuts(text, cuts):
    assert plans.read_cuts(text, "age") == cuts


@pytest.mark.parametrize("text", ["40, 18", "1, 1", "old", "1e999"])
def test_bad_cuts(text):
    with pytest.raises(InputError, match="rising numbers"):
        plans.read_cuts(text, "age")


@pytest.mark.parametrize("unit", ["", " mg"])
def test_grouped_digits_are_one_number(unit):
    cells = ["1 240", "1\u202f240,5", "1'240.5", "1,240.5", "1.240,5", "1,240,000", "\u22121\xa0240", "1 24", "1.240.5"]
    table = table_of("column;diagnosis\n" + "".join(f"{cell}{unit};a\n" for cell in cells))
    expected = [1240, 1240.5, 1240.5, 1240.5, 1240.5, 1_240_000, -1240, np.nan, np.nan]
    np.testing.assert_array_equal(table.column("column").numbers, expected)
