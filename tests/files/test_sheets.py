import pytest
from pytest import approx

from engine import limits
from knowledge.core.compiled import Compiled
from knowledge.core.document import Scale
from knowledge.core.tables import network_of
from knowledge.files.exporting import template_workbook
from knowledge.files.sheets.reading import document_from_rows
from tests.files.reading import chances, imported, problems, xlsx

GRID = """diagnosis,stage,prior,spores,texture
Blue mould,early,2,sometimes,"soft, (spongy)"
Blue mould,late,2,always,soft
Grey mould,,3,60%,"firm, spongy, ((soft))"
"""
LINKS = """diagnosis,finding,frequency,prior
Flu,fever,very often,0.1
Flu,cough,0.6,
Cold,cough,50%,0.3
(background),fever,0.02,
"""
BASE = [["diagnosis", "soft"], ["blue", "0.8"], ["grey", "0.3"]]


def dense(content, key, **options):
    return network_of(imported(content, **options).document).dense(key)


def test_a_prior_weighs_its_row_and_a_blank_stage_is_every_stage():
    document = imported(GRID).document
    assert chances(document)["Blue mould"] == approx(4 / 7)
    blue = 2 * 0.3 + 2 * 0.999
    assert chances(document, {"spores": "yes"})["Blue mould"] == approx(blue / (blue + 3 * 0.6))
    assert document.settings.slip == 0.08
    assert document.by_key()["stage"].role == "hidden"


def test_without_priors_diagnoses_are_alike_however_many_stages_they_have():
    content = "diagnosis,stage,a\nblue,early,.1\n,late,.3\ngrey,late,.5\n"
    assert chances(imported(content).document) == approx({"blue": 0.5, "grey": 0.5})
    assert dense(content, "stage").tolist() == [[0.5, 0.5], [0, 1]]


def test_the_scales_of_the_paper():
    content = 'diagnosis,a,b\nx,VO,"p, (q), ((r))"\ny,0,s\nz,Rarely,s\n'
    assert dense(content, "a")[:, 0] == approx([0.8, 0, 0.01])
    assert dense(content, "b")[0] == approx([0.5707, 0.2856, 0.1431, 0.0006], abs=1e-4)


def test_a_european_spreadsheet():
    document = imported("\ufeffdiagnosis;soft\nblue;0,8\ngrey;0,3\n").document
    assert chances(document, {"soft": "yes"})["blue"] == approx(0.7273, abs=1e-4)
    assert dense('diagnosis;a\nx;"p=0,7; q=0,3"\n', "a")[0] == approx([0.7, 0.3])


def test_a_diagnosis_merged_over_its_stages_applies_to_all_three():
    rows = [["Diagnosis", "Stage", "soft"], ["blue", "a", 0.7], [None, "b", 0.8], [None, "c", 0.9], ["grey", None, 0.3]]
    document = imported(xlsx({"Sheet1": rows}, merges=["A2:A4"]), "b.xlsx").document
    assert chances(document, {"soft": "yes"})["blue"] == approx(0.7273, abs=1e-4)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 0, 2, 1), (2, 3, 1, 0)])
def test_rows_are_read_by_name(order):
    rows = [["blue", "early", ".3"], ["grey", "early", ".1"], ["blue", "late", ".8"], ["grey", "late", ".6"]]
    grid = [["diagnosis", "stage", "soft"], *(rows[i] for i in order)]
    document = document_from_rows({"grid": grid, "findings": [["finding", "role"], ["stage", "finding"]]})
    assert chances(document, {"stage": "late", "soft": "yes"})["blue"] == approx(0.5714, abs=1e-4)


def test_values_keep_their_order():
    states = imported('diagnosis,size\nx,"small, medium"\ny,"Large, Small"\n').document.by_key()["size"].states
    assert [state.key for state in states] == ["small", "medium", "Large"]


@pytest.mark.parametrize("column", [("S", "M", "L"), ("A", "B", "O"), ("never", "former", "current"), ("2", "1", "3")])
def test_values_that_resemble_frequencies_by_chance_are_values(column):
    content = "diagnosis,a\n" + "".join(f"d{i},{text}\n" for i, text in enumerate(column))
    assert tuple(state.key for state in imported(content).document.by_key()["a"].states) == column


@pytest.mark.parametrize("column", [("often", "somtimes"), ("0.5", "80"), ("70", "80"), ("o", "120%"), (".2", "-0.1")])
def test_frequencies_with_a_mistake_are_refused_by_cell(column):
    assert "(B3)" in problems(imported, f"diagnosis,a\nx,{column[0]}\ny,{column[1]}\n")


def test_the_findings_sheet_overrides_the_kind_of_a_column():
    grid = [["diagnosis", "smokes"], ["x", "never"], ["y", "often"]]
    document = document_from_rows({"grid": grid, "findings": [["finding", "values"], ["smokes", "often, never"]]})
    assert chances(document, {"smokes": "never"})["x"] == approx(0.999, abs=1e-4)


def test_rows_that_do_not_sum_to_one():
    assert dense('diagnosis,a\nx,"p=.333, q=.333, r=.333"\n', "a")[0] == approx([1 / 3] * 3)
    assert "row 2" in problems(imported, 'diagnosis,a\nx,"p=.5, q=.2, r=.1"\n')
    assert "“q=” has no number" in problems(imported, 'diagnosis,a\nx,"p=.8, q="\n')


def test_a_blank_is_the_average_and_is_reported():
    content = "diagnosis,a\nx,.8\ny,\nz,.2\n"
    assert dense(content, "a")[1, 0] == approx(0.5)
    assert "(B3)" in imported(content).notices[0]


def test_every_error_is_listed_at_once_by_cell():
    sheets = {
        "grid": [["diagnosis", "prior", "a", "b"], ["x", "lots", "often", "(p"], ["y", 1, 80, "q"], ["x", 1, "n", "p"]],
        "findings": [["finding", "cost", "ask if"], ["a", -1, "nothing"], ["typo"]],
        "diagnoses": [["diagnosis", "urgent"], ["y", "perhaps"], ["w"]],
        "about": [["setting", "value"], ["slip", 2]],
    }
    lines = problems(imported, xlsx(sheets), "b.xlsx").splitlines()
    found = {(line.split("”")[0].split("“")[1], line.split("(")[1].split(")")[0]) for line in lines}
    cells = {"grid": "B2 C3 D2 A4", "findings": "B2 C2 A3", "diagnoses": "B2 A3", "about": "B2"}
    assert found == {(sheet, cell) for sheet, names in cells.items() for cell in names.split()}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("thing,a\nx,.5\n", "Add a column named “diagnosis”"),
        ("diagnosis,a\n", "name no diagnosis"),
        ("diagnosis,prior,a\nx,1,.5\ny,,.5\n", "“y” has no prior"),
        ('diagnosis,prior,a\nx,"1,000",.5\ny,20,.5\n', "could be 1000 or 1.000"),
        ("diagnosis,prior,a\nx,0,.5\ny,0,.5\n", "Every prior is 0"),
        ("diagnosis,a\nx,#REF!\ny,soft\n", "spreadsheet's error"),
        (LINKS + "Flu,cough,0.7,\n", "also in row 3"),
        (LINKS + "Flu,rash,0.7,0.2\n", "already has the prior 0.1"),
        (LINKS + "Flu,rash,soft,\n", "(C6)"),
        (LINKS + "Mumps,rash,0.7,\n", "“Mumps” has no prior"),
    ],
)
def test_a_sheet_that_cannot_be_used_says_why(content, said):
    assert said in problems(imported, content)


def test_names_that_differ_by_a_stray_mark_are_pointed_out():
    result = imported("diagnosis,finding,frequency\nFlu,a,０．５\nＦＬＵ,b,.5\nFlu.,c,.5\n")
    assert list(chances(result.document)) == ["Flu", "Flu."]
    assert "“Flu” and “Flu.”" in result.notices[0]


def test_links_fall_back_on_the_background():
    assert dense(LINKS, "fever")[:, 0] == approx([0.8, 0.02])
    assert dense(LINKS + "Cold,rash,.4,\n", "rash")[:, 0] == approx([0.001, 0.4])
    assert chances(imported(LINKS).document) == approx({"Flu": 0.25, "Cold": 0.75})


def test_several_causes_are_noisy_or_with_a_leak():
    document = imported(LINKS, several=True).document
    assert document.settings.slip == 0
    assert chances(document) == approx({"Flu": 0.1, "Cold": 0.3})
    assert dense(LINKS, "fever", several=True)[:, 0] == approx([1 - 0.2 * 0.98, 0.02])
    assert dense(LINKS, "cough", several=True)[0, 0, 0] == approx(1 - 0.4 * 0.5 * 0.999)
    assert "not a probability" in problems(imported, LINKS.replace("0.3", "3"), several=True)
    grid = "diagnosis,prior,fever\nFlu,0.1,very often\nCold,.3,0\n(background),,0.02\n"
    assert dense(grid, "fever", several=True)[:, 0, 0] == approx([1 - 0.2 * 0.98, 0.02])


def test_the_template_fills_every_kind_of_field():
    result = imported(template_workbook(), "t.xlsx")
    variables, settings = result.document.by_key(), result.document.settings
    assert not result.notices
    assert variables["spore colour"].ask_if.values == ["yes"]
    assert (variables["texture"].cost, variables["width"].states[1].low) == (2, 25)
    assert variables["diagnosis"].states[1].urgent and settings.groups[0].late
    assert settings.utilities.losses == [[0, 20], [150, 0]]
    assert settings.scale == Scale()
    assert chances(result.document, {"width": 40, "texture": "mushy"})["Blue mould"] > 0.8


@pytest.mark.parametrize("tick", ["x", "X", "+", "✓", "✔"])
def test_a_tick_is_yes_as_in_a_table_of_cases(tick):
    grid = [["diagnosis", "fever"], ["Flu", "often"], ["Cold", "rarely"]]
    document = document_from_rows({"grid": grid, "diagnoses": [["diagnosis", "urgent"], ["Flu", tick]]})
    assert [state.urgent for state in document.sole_diagnosis.states] == [True, False]


def test_the_scale_can_be_replaced():
    grid = [["diagnosis", "soft"], ["blue", "meist"], ["grey", "selten"]]
    document = document_from_rows({"grid": grid, "scale": [["word", "value"], ["meist", "80%"], ["selten", "0,3"]]})
    assert chances(document, {"soft": "yes"})["blue"] == approx(0.7273, abs=1e-4)


def test_sheets_that_are_not_read_are_named():
    result = imported(xlsx({"About": [["Some notes"]], "Moulds": BASE, "Scratch": [["x", "y"]]}), "b.xlsx")
    assert list(result.document.by_key()) == ["diagnosis", "soft"]
    assert ["Scratch" in result.notices[0], "About" in result.notices[1]] == [True, True]


def test_a_cycle_in_the_tables_is_refused():
    findings = [["finding", "values", "parents"], ["a", "yes, no", "b"], ["b", "yes, no", "a"]]
    tables = [["variable", "given", "probabilities"], ["a", "b=yes", ".5"], ["b", "a=yes", ".5"]]
    assert "cycle" in problems(document_from_rows, {"grid": BASE, "findings": findings, "tables": tables})


@pytest.mark.parametrize("limit", ["BASE_ROWS", "CELLS", "VARIABLES", "STATES", "PROBABILITIES"])
def test_each_limit_is_kept(monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 2)
    assert "more than 2 " in problems(imported, GRID)


def test_henrions_strengths_include_the_background():
    def read(strength):
        links = [["Flu", "fever", strength, ".1"], ["Cold", "fever", ".5", ".2"], ["(background)", "fever", ".3", ""]]
        about = [["setting", "value"], ["several", "yes"], ["Henrion", "yes"]]
        return document_from_rows({"links": [["diagnosis", "finding", "frequency", "prior"], *links], "about": about})

    document = read("very often")
    fever = sorted(network_of(document).dense("fever")[..., 0].ravel())
    assert fever == approx([0.3, 0.5, 0.8, 1 - 0.2 * 0.5 / 0.7])
    assert len(document.by_key()["fever"].table.cells) == 2
    assert "“fever”: A cause cannot make a finding rarer" in problems(read, ".2")


def test_a_lone_cause_goes_by_its_own_name():
    base = Compiled(imported("diagnosis,finding,frequency,prior\nFlu,fever,.8,.1\n", several=True).document)
    assert {each.key: each.name for each in base.diagnoses} == {"Flu": "Flu", "absent": "Flu: absent"}
    assert base.names.diagnoses("present") == base.names.diagnoses("flu") == [base.positions["Flu"]]


def test_a_word_processors_punctuation_names_the_same_thing():
    base = Compiled(imported("diagnosis,soft\nBlue mould,.8\nBull's-eye rot,.3\n").document)
    assert base.names.diagnoses("Bull\u2019s\u2013eye rot") == [1]
