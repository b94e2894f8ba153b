"""The same table means the same to `diagnose`, `evaluate`, `learn` and `ingest`."""

import csv
import io
import json

import pytest
from django.core.management import call_command

from evaluation.learning import sources
from evaluation.learning.casetable import read_case_table
from knowledge.core.cases import read_cases
from knowledge.core.caseset import known_answers
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.models import Record
from tests import bases

ANSWERS = [
    {"soft": ("yes",), "spores": ("yes",), "colour": ("green",)},
    {"soft": ("no",)},
    {"spores": ("yes",), "colour": ("green", "white")},
]
LAYOUTS = {
    "columns": ["Soft,spores,colour", "x,✓,green", "0,n/a,?", "Unknown,TRUE,green|white"],
    "list": ["findings", "soft; spores; colour=green", "soft=no; spores=?", "spores: x; colour=green|white"],
    "opening": ["opening,findings", "soft; colour,spores; colour=green", "soft,soft=no", "spores,colour=green|white"],
    "mixed": [
        "soft,findings,complaint",
        "yes,no soft; colour=green,spores",
        ",not soft,",
        "NA,soft;colour=green|white,spores",
    ],
}


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def cases_in(text, truth=None, document=None):
    return read_cases(Compiled(document or bases.moulds()), read_table(io.BytesIO(text.encode()), "c.csv"), truth)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_four_commands_read_the_same_answers(base, tmp_path, monkeypatch, layout):
    path, model = tmp_path / "cases.csv", compiled(base.current)
    starts = ["id,date,verdict", "a,2024-01-05,blue", "b,2024-01-05,grey", "c,2024-01-05,grey"]
    path.write_text("".join(f"{start},{rest}\n" for start, rest in zip(starts, LAYOUTS[layout], strict=True)))

    printed = list(csv.DictReader(io.StringIO(run("diagnose", "moulds", path)[0])))
    blue = [float(row["probability"]) for row in printed if row["state"] == "blue"]
    expected = model.probabilities(model.diagnoser().batch(ANSWERS))
    assert blue == pytest.approx(expected[:, 0]) and not any(row["note"] for row in printed)

    figures = json.loads(run("evaluate", "moulds", path, "--json")[0])
    assert figures["brier"] == pytest.approx(2 * ((expected[:, 0] - [1, 0, 0]) ** 2).mean())

    learned, from_file = [], sources.from_file
    monkeypatch.setattr(sources, "from_file", lambda *given: learned.append(from_file(*given)) or learned[0])
    assert "Unknown" not in run("learn", path, "--slug", "copy", "--from", "moulds")[1]
    assert (learned[0].answers, learned[0].labels.tolist()) == (ANSWERS, ["blue", "grey", "grey"])

    monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)
    assert "Left out" not in run("ingest", "moulds", path, "--source", "North")[1]
    stored = map(json.loads, Record.objects.order_by("reference").values_list("answers", flat=True))
    assert [{key: tuple(values) for key, values in each.items() if values} for each in stored] == ANSWERS


def test_a_findings_own_value_comes_before_a_tick_or_a_word_for_unknown():
    document = bases.moulds()
    document.by_key()["soft"].states[1].synonyms = ["x"]
    document.by_key()["colour"].state("white").synonyms = ["n/a", "?"]
    read = [case.answers for case in cases_in("soft,colour\nx,n/a\n+,?\n", document=document)]
    assert read == [{"soft": ("no",), "colour": ("white",)}, {"soft": ("yes",), "colour": ("white",)}]


def test_the_truth_and_the_id_are_found():
    file = cases_in("farm id,apple_id,soft,lab,Group\n1,a,yes,Blue,Novice\n1,b,no,grey,?\n1,c,no,,\n", "")
    assert [(case.id, case.label, case.group) for case in file] == [
        ("a", "Blue", "novice"),
        ("b", "grey", ""),
        ("c", "", ""),
    ]
    assert file.unknown_columns == ["farm id"]
    assert cases_in("soft,first,second\nyes,blue,grey\n", "").truth is None
    assert cases_in("soft,first,disease\nyes,blue,grey\n", "").truth == 2
    assert cases_in("soft,outcome\nyes,sold\n", "").truth is None


def test_a_column_for_each_cause_gives_the_label():
    text = "fever,Flu,Broken arm\nyes,x,1\nno,no,no\nno,,\n"
    labels = ["Flu|Broken arm", "none", ""]
    assert [case.label for case in cases_in(text, "", bases.ailments())] == labels
    cases = sources.from_file(Compiled(bases.ailments()), io.BytesIO(text.encode()), "c.csv")
    assert cases.labels.tolist() == labels[:2]


def test_an_answer_with_a_value_that_is_gone_is_dropped_whole():
    answers = {"soft": ["yes"], "colour": ["green", "pink"], "smell": ["sweet"]}
    assert known_answers(Compiled(bases.moulds()), answers) == {"soft": ("yes",)}


def test_a_new_base_is_learned_from_lists(db, tmp_path):
    rows = "Flu,fever,cough; rash=no; texture=soft\nFlu,,Fever; texture=firm\nPox,rash,texture=firm\n"
    (tmp_path / "c.csv").write_text("disease,opening,findings\n" + rows * 4)
    run("learn", tmp_path / "c.csv", "--slug", "new", "--diagnosis", "disease", "--missing", "normal")
    model = compiled(KnowledgeBase.objects.get().current)
    values = {key: model.network[key].states for key in model.findings}
    assert values == {
        "cough": ("yes", "no"),
        "rash": ("yes", "no"),
        "texture": ("firm", "soft"),
        "Fever": ("yes", "no"),
    }


def test_notes_under_the_heading_findings_are_no_list():
    text = "findings,soft\n" + "".join(f"seen on day {number},yes\n" for number in range(20))
    assert list(read_case_table(io.BytesIO(text.encode()), "c.csv").columns) == ["findings", "soft"]


@pytest.mark.parametrize("surveyed", [1, 2, 3, 1000])
def test_empty_rows_count_only_where_cases_go_by_their_number(monkeypatch, surveyed):
    monkeypatch.setattr("knowledge.core.cases.SURVEYED_ROWS", surveyed)
    rows = "a,yes\n,\n,\nb,no\n"
    assert [case.id for case in cases_in("id,soft\n" + rows)] == ["a", "b"]
    assert [case.id for case in cases_in("note,soft\n" + rows)] == ["1", "2", "3", "4"]
