"""Grids as people write them when nobody has shown them the manual."""

import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from knowledge.core.document import Document, Settings, State, Variable
from knowledge.core.tables import network_of
from knowledge.files.exporting import template_workbook, write_base
from tests import bases
from tests.files.reading import chances, imported, problems, xlsx, zipped


def column(*texts):
    return "diagnosis,f\n" + "".join(f'{name},"{text}"\n' for name, text in zip("abcdef", texts, strict=False))


def values(content, **options):
    return {v.key: v.state_keys for v in imported(content, **options).document.variables if v.askable}


def likelihoods(content, key="f", **options):
    return network_of(imported(content, **options).document).dense(key)[:, 0].tolist()


def test_counts_are_frequencies():
    assert chances(imported(column("8/10", "3/10")).document, {"f": "yes"})["a"] == approx(0.7273, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("8 of 10", 0.8),
        ("1 in 2,000", 0.0005),
        ("80-99%", 0.895),
        ("5% – 29%", 0.17),
        ("<5%", 0.025),
        (">90 %", 0.95),
        ("yes", 0.999),
        ("absent", 0.001),
        ('""present""', 0.999),
        ('""often""', 0.6),
        ("n/a", 0.3),
    ],
)
def test_a_frequency_in_another_form(text, share):
    assert likelihoods(column(text, "sometimes")) == approx([share, 0.3], abs=1e-5)


def test_a_quoted_value_of_a_yes_no_finding():
    assert likelihoods(column('""present""', '""absent""')) == approx([0.999, 0.001], abs=1e-5)


def test_a_value_that_looks_like_a_count_stays_a_value():
    states = [State(key="1/3"), State(key="normal", normal=True)]
    finding = Variable(key="f", states=states, parents=["diagnosis"], table={"cells": {"a": "1/3", "b": "normal"}})
    network = network_of(Document(variables=[bases.diagnosis("a", "b"), finding]))
    assert network.dense("f")[:, 0] == approx([0.999, 0.001], abs=1e-5)


@pytest.mark.parametrize(
    "texts",
    [("very frequent", "occasional"), ("+++", "-"), ("usually", "never"), ("12/10", "3/10"), ("often (60%)", "~5%")],
)
def test_words_that_the_scale_lacks_are_refused_by_cell(texts):
    found = problems(imported, column(*texts))
    assert f"(B2): “{texts[0]}” is not a" in found
    assert "scale sheet" in found or "(" in texts[0]


def test_a_scale_gives_plus_signs_their_numbers():
    sheets = {"grid.csv": column("+++", "+", "-"), "scale.csv": "word,value\n+++,.9\n+,.2\n-,.01\n"}
    assert likelihoods(zipped(sheets), name="b.zip") == approx([0.9, 0.2, 0.01])


def test_an_initial_of_two_words_names_both():
    sheets = {"grid.csv": column("o", "never"), "scale.csv": "word,value\noften,.6\noccasionally,.2\nnever,0\n"}
    assert "(B2): “o” could be “often” or “occasionally”" in problems(imported, zipped(sheets), "b.zip")


@pytest.mark.parametrize("texts", [("normal", "frequent"), ("S", "M", "L"), ("1+", "2+", "3+"), ("120/80", "90/60")])
def test_values_that_resemble_frequencies_stay_values(texts):
    (finding,) = imported(column(*texts)).document.with_role("finding")
    assert (finding.state_keys, finding.numeric) == (list(texts), False)


def test_a_prior_that_may_be_thousands_is_refused_beside_a_decimal_comma():
    assert "(B3): Beside “2,5”, the prior “1.500”" in problems(imported, "diagnosis;prior;f\na;2,5;x\nb;1.500;\n")


def test_letter_case_tells_genotypes_apart():
    assert values(column("AA", "Aa", "aa")) == {"f": ["AA", "Aa", "aa"]}
    assert likelihoods(column("AA", "Aa", "aa")) == approx([1, 0, 0], abs=0.003)


def test_what_a_spreadsheet_turned_into_a_date_is_refused():
    book = xlsx({"grid": [["diagnosis", "f"], ["a", datetime.date(2026, 8, 10)], ["b", "13/20"]]})
    assert "(B2): “2026-08-10” is a date" in problems(imported, book, "b.xlsx")
    assert problems(imported, column("10-Aug", "Jul-30", "03/10/2026", "35-150")).count("is a date") == 3


@pytest.mark.parametrize(
    ("tick", "other"), [("x", ""), ("X", "-"), ("✓", ""), ("✔", "x"), ("+", "-"), ("yes", ""), ("1", "")]
)
def test_a_tick_is_present(tick, other):
    content = f"diagnosis,f,g,h\na,{tick},{other},{other}\nb,{other},{tick},{other}\n"
    for key, expected in {"f": [1, 0], "g": [0, 1], "h": [0, 0]}.items():
        assert likelihoods(content, key) == approx(expected, abs=0.0011)


def test_a_blank_is_not_known_where_absence_has_its_own_mark():
    assert likelihoods("diagnosis,f\na,+\nb,-\nc,\n") == approx([0.999, 0.001, 0.5], abs=1e-5)


def test_ticks_beside_frequencies():
    assert likelihoods(column("x", "sometimes", "")) == approx([0.999, 0.3, 0.001], abs=1e-5)
    assert problems(imported, column("+", "-", "±")).count("is not a frequency") == 1


def test_any_value_is_every_value():
    assert likelihoods(column("red", "any", "blue")) == approx([0.999, 0.5, 0.001], abs=1e-5)


def test_whole_numbers_are_named_as_such():
    assert values(column("5", "5-7", "7-12"))["f"][:6] == ["0 to 3", "4", "5", "6", "7", "8"]


def test_only_a_ticked_cause_is_linked():
    document = imported("diagnosis,f,g\na,x,\nb,x,x\n", several=True).document
    assert [variable.parents for variable in document.with_role("finding")] == [["a", "b"], ["b"]]


def test_a_misspelt_value_is_pointed_out():
    (notice,) = imported(column("brown", "grey, ((browm))", "brown, green")).notices
    assert "(B3): “browm” is written only here, and is very like “brown”" in notice
    assert imported(column("type A", "type B", "grade 1", "grade 2")).notices == []


@pytest.mark.parametrize(
    ("texts", "winners"),
    [
        (("7-30", "35-150"), {25: "a", 7: "a", 30: "a", 35: "b", 150: "b"}),
        (("<5", "5-10", ">10"), {4.9: "a", 5: "b", 10: "b", 10.1: "c"}),
        (("<30", "30-59", "60+"), {59.5: "b", 60: "c"}),
        (("0-10", "10-20"), {10: "b", 20: "b"}),
        (("7-30 cm", "20-25 cm", "28-150 cm"), {10: "a", 22: "b", "29 cm": "a", 150: "c"}),
        (("0,5-1,5", "1,2-4"), {1: "a", 3: "b"}),
        (("4", "5", "5-8"), {4: "a", 5: "b", 8: "c"}),
        (("(5-)7-30(-40)", "35-50"), {6: "a", 32: "a", 37: "b"}),
        (("absent", "2-4", "3-9"), {"absent": "a", 2: "b", 8: "c"}),
        (("5-15", "15-25", "any"), {10: "a", 20: "b", 70: "c"}),
        (("<5", "<20", ">10"), {2: "a", 7: "b", 400: "c"}),
    ],
)
def test_ranges_make_a_number(texts, winners):
    document = imported(column(*texts)).document
    for number, winner in winners.items():
        found = chances(document, {"f": number})
        assert max(found, key=found.get) == winner, number
    again = imported(write_base(document, ".xlsx").data, "b.xlsx").document
    assert again == document


def test_the_narrower_range_is_the_likelier():
    assert 0.55 < chances(imported(column("0-40", "10-20")).document, {"f": 15})["b"] < 0.8


@given(st.lists(st.tuples(st.integers(2, 300), st.integers(1, 200)), min_size=2, max_size=20))
def test_every_number_of_a_range_speaks_for_its_diagnosis(spans):
    rows = "".join(f"d{i},{low} to {low + width}\n" for i, (low, width) in enumerate(spans))
    document = imported(f"diagnosis,f\n{rows}").document
    assert len(document.by_key()["f"].states) <= 62
    for i, (low, width) in enumerate(spans):
        assert chances(document, {"f": low + width / 2})[f"d{i}"] > 0.002 / len(spans)


def test_ranges_are_spread_over_the_values_that_a_sheet_gives():
    sheets = {
        "grid.csv": column("0-40", "large"),
        "values.csv": "finding,value,from,below\nf,small,0,10\nf,large,10,\n",
    }
    sheets["findings.csv"] = 'finding,values\nf,"small, large"\n'
    assert likelihoods(zipped(sheets), name="b.zip") == approx([0.25, 0.001], abs=0.001)


@pytest.mark.parametrize(
    ("text", "problem"), [("30-7", "is not a range"), ("large", "is not a range"), ("2-4 mm", "is not in cm")]
)
def test_a_faulty_range_is_refused_by_cell(text, problem):
    assert f"(B4): “{text}” {problem}" in problems(imported, column("7-30 cm", "35-150 cm", text))


@pytest.mark.parametrize(
    "content",
    [
        "Disease,Symptom_1,Symptom_2\nflu,fever, cough\nflu,cough,\ncold,sneezing,cough\n",
        "diagnosis,symptoms\nflu,fever; cough\nflu,cough; fever=no\ncold,sneezing; cough\n",
        "condition,findings\nflu,\"['fever', 'cough']\"\nflu,['cough']\ncold,\"['sneezing', 'cough']\"\n",
        'diagnosis,signs\nflu,"fever (50%), cough"\ncold,"sneezing, cough"\n',
    ],
)
def test_lists_of_symptoms(content):
    assert list(values(content)) == ["fever", "cough", "sneezing"]
    assert likelihoods(content, "fever") == approx([0.5, 0.001])
    assert likelihoods(content, "cough") == approx([0.999, 0.999], abs=1e-5)


def test_a_list_beside_other_columns():
    document = imported("diagnosis,prior,symptoms,age\nflu,3,fever; cough,20-60\ncroup,1,cough,1-5\n").document
    assert chances(document, {"cough": "yes"})["flu"] == approx(0.75)
    assert chances(document, {"age": 3})["croup"] > 0.99


def test_numbered_findings_are_no_list():
    content = "diagnosis,symptom 1,symptom 2,feature 1,feature 2\na,often,never,red,big\nb,never,often,blue,small\n"
    assert len(values(content)) == 4


def test_findings_may_be_the_rows():
    content = "Sign,flu,cold\nfever,8/10,3/10\nonset,sudden,slow\n"
    assert chances(imported(content).document, {"fever": "yes"})["flu"] == approx(0.7273, abs=1e-4)
    assert "row 2, “fever” (C2): “oftn”" in problems(imported, content.replace("3/10", "oftn"))


def overwritten(rows):
    book = openpyxl.load_workbook(io.BytesIO(template_workbook()))
    book["grid"].delete_rows(1, 10)
    for number, row in enumerate(rows, 1):
        for position, text in enumerate(row, 1):
            book["grid"].cell(number, position, text)
    book.save(file := io.BytesIO())
    return imported(file.getvalue(), "mine.xlsx").document


def test_the_template_with_only_its_grid_overwritten():
    document = overwritten([["diagnosis", "fever", "texture"], ["flu", "often", "dry"], ["cold", "rarely", "wet"]])
    assert document == imported("diagnosis,fever,texture\nflu,often,dry\ncold,rarely,wet\n").document


def test_the_template_keeps_what_it_says_of_rows_that_stay():
    document = overwritten([["diagnosis", "texture"], ["Blue mould", "soft"], ["Scald", "firm"]])
    assert document.by_key()["texture"].question == "How does the rot feel?"
    assert [state.advice for state in document.variables[0].states] == ["Remove the fruit.", ""]


@pytest.mark.parametrize(("length", "fits"), [(32_761, True), (32_762, False)])
def test_a_long_cell_is_exported_whole_or_refused(length, fits):
    document = imported(column("often", "never")).document
    document.settings = Settings(description="_x0041_".ljust(length, "z"))
    if fits:
        assert imported(write_base(document, ".xlsx").data, "b.xlsx").document.settings == document.settings
    else:
        assert "more than a workbook can hold" in problems(write_base, document, ".xlsx")


def test_what_stands_around_a_grid_is_no_part_of_it():
    text = "No.,Disease,Species,Fever\n1,Orf,sheep,x\n2,Rot,cattle,\nTotal,,,1\nx = sign present,,,\n"
    assert values(text) == {"Species": ["sheep", "cattle"], "Fever": ["yes", "no"]}
    assert list(chances(imported(text).document)) == ["Orf", "Rot"]


def test_a_row_that_may_be_a_heading_is_pointed_out():
    notices = imported("diagnosis,f,g\nSkin diseases,,\nOrf,x,\nPox,x,x\n").notices
    assert any("“Skin diseases” has nothing filled in" in notice for notice in notices)


def test_alternatives_are_values_only_if_each_stands_elsewhere():
    found = values(column("yellow, (white)", "yellow/white", "white or yellow", "black/blue"))
    assert found == {"f": ["yellow", "white", "black/blue"]}


def test_a_frequency_may_be_given_twice_if_the_two_agree():
    assert likelihoods(column("8/10 (80%)", "33% (1/3)", "20% (n=15)")) == approx([0.8, 0.33, 0.2])
    assert "is not a frequency" in problems(imported, column("8/10 (50%)", "1/10"))
    assert "“(x)” is not a frequency" in problems(imported, column("x", "(x)", ""))


def test_lists_with_bullets_denials_and_fillers():
    text = 'disease,symptoms\na,"- fever\n- no appetite"\nb,no fever; itch\n'
    assert list(values(text)) == ["fever", "no appetite", "itch"]
    assert likelihoods(text, "fever") == approx([0.999, 0.001], abs=1e-4)
    spread = "disease,Sign 1,Sign 2,Sign 3\na,fever,itch,limp\nb,itch,fever,-\nc,limp,n/a,none\n"
    assert list(values(spread)) == ["fever", "itch", "limp"]
    assert "“rare” is not a frequency" in problems(imported, "disease,symptoms\na,fever (rare); itch\nb,itch\n")
