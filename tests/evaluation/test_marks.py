"""Marks whose meaning depends on their column, read alike by whatever reads cases or records."""

import io
import json

import pytest
from django.http import QueryDict

from evaluation.learning import plans, sources
from knowledge.core.cases import read_cases
from knowledge.core.compiled import Compiled
from knowledge.core.marks import unflagged
from knowledge.core.tabular.reading import read_table
from surveillance.models import Delivery, Record, Source
from surveillance.pages.matching import Matching
from tests import bases
from tests.evaluation.test_one_reader import cases_in, run
from tests.learning.test_columns import learned, read, table_of, with_column


@pytest.fixture
def ingest(base, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)

    def ingest(heading, *rows):
        lines = [f"id,date,{heading}", *(f"{number},2024-01-05,{row}" for number, row in enumerate(rows))]
        (tmp_path / "r.csv").write_text("\n".join(lines), encoding="utf-8")
        run("ingest", "moulds", tmp_path / "r.csv", "--source", "North")
        return list(Record.objects.order_by("reference"))

    return ingest


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        ("✓ x ✓", "yes no yes"),
        ("+ - -", "yes no no"),
        ("x – x", "yes no yes"),
        ("pos NEG Positive", "yes no yes"),
        ("ja nein n/a", "yes no ?"),
        ("Y N -", "yes no ?"),
        ("☑ ☐ unk", "yes no ?"),
    ],
)
def test_cases_and_a_new_base_read_marks_alike(cells, meant):
    cells, meant = cells.split(), meant.split()
    cases = cases_in("soft\n" + "\n".join(cells))
    assert [case.answers.get("soft", "?")[0] for case in cases] == meant
    assert read(with_column(sorted(cells * 30))) == {value: 30 * meant.count(value) for value in ("yes", "no")}


def test_records_read_them_too_and_a_column_of_crosses_follows_the_others(ingest):
    stored = [json.loads(record.answers) for record in ingest("soft,spores", "✓,x", "x,x")]
    assert stored == [{"soft": ["yes"], "spores": ["no"]}, {"soft": ["no"], "spores": ["no"]}]


def test_a_tests_results_keep_their_names_and_take_other_spellings():
    model = learned(with_column(["positive", "negative"] * 45))
    cases = read_cases(model, read_table(io.BytesIO(b"column\nPOS\nno\n"), "c.csv"))
    assert [case.answers["column"] for case in cases] == [("positive",), ("negative",)]


def test_flags_and_a_common_word_leave_a_column_of_measurements_one():
    cells = [["n.d.", f"{n}.5 H", f"{n}.5*", f"{n}.5", f"{n}.5"][n % 5] for n in range(90)]
    table = with_column(cells)
    model = learned(table)
    assert model.findings["column"].numeric and sum(read(table).values()) == 72
    first, second = read_cases(model, read_table(io.BytesIO(b"column\n80.5 H\n80.5\n"), "c.csv"))
    assert first.answers == second.answers != {}
    assert unflagged("3 L", "ml") == "3 L"


def test_na_among_numbers_is_missing_throughout_the_file():
    table = table_of("grade,halo,diagnosis\n1,wide,a\nNA,NA,b\n2,thin,a\n")
    assert (read(table, "grade"), read(table, "halo")) == ({"1": 1, "2": 1}, {"thin": 1, "wide": 1})


def test_a_list_that_is_not_known_denies_nothing(ingest):
    text, model = b"findings,diagnosis\nsoft,blue\nunknown,grey\nnone,grey\n", Compiled(bases.moulds())
    expected = [("yes",), None, ("no",)]
    cases = read_cases(model, read_table(io.BytesIO(text), "c.csv"), missing="normal")
    assert [case.answers.get("soft") for case in cases] == expected
    cases = sources.from_file(model, io.BytesIO(text), "c.csv", missing="normal")
    assert [answers.get("soft") for answers in cases.answers] == expected
    assert read(table_of(text.decode()), "soft", normal=True) == {"yes": 1, "no": 1}
    assert [record.complete for record in ingest("findings", "soft", "unknown", "none")] == [True, False, True]


def test_a_denial_in_a_list_is_no_finding_of_its_own():
    table = table_of("findings,diagnosis\ncough; no appetite,a\nno cough,b\n")
    assert (set(table.columns), read(table, "cough")) == ({"diagnosis", "cough", "no appetite"}, {"yes": 1, "no": 1})


def test_a_stray_comma_is_noticed_before_a_blank_last_cell(ingest):
    records = ingest("findings,ward", "soft,A", "soft, spores,", "spores,")
    assert [record.reference for record in records] == ["0", "2"]
    assert len(list(cases_in("soft,spores\nyes,no,\nno,yes,\n"))) == 2


def test_a_receipt_quotes_an_unknown_word_but_not_a_name(ingest):
    ingest("findings", "soft; Smith", "slime")
    receipt = str(Delivery.objects.get().receipt)
    assert "Smith" not in receipt and "slime" in receipt


@pytest.mark.parametrize("form", ["{} Dec 2026", "December {}, 2026", "Sat {}-Dec-26", "{}DEC2026:10:00:00"])
def test_dates_with_the_names_of_months_are_not_learned(form):
    table = with_column([form.format(1 + day % 7) for day in range(90)])
    assert "dates" in plans.propose(table, "diagnosis")[0].note


def test_the_preview_of_records_suggests_findings_under_a_forms_headings(base):
    matching = Matching(Source(base=base, name="North"), QueryDict(), [])
    text = b"id,date,Soft?,has_spores,no colour\n1,2024-01-05,+,Y,green\n2,2024-01-05,-,N,white\n"
    rows = matching.understand(read_table(io.BytesIO(text), "r.csv")).rows
    assert [dict(row.answers) for row in rows] == [{"soft": "yes", "spores": "yes"}, {"soft": "no", "spores": "no"}]
