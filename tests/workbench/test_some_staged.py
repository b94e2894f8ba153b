"""A base in which only one disease has stages stays so through files, learning and the list of changes."""

import io

import pytest

from engine import InputError
from engine.learning import Recipe, Records
from evaluation.learning.relearning import relearn
from knowledge.core.compiled import Compiled
from knowledge.core.tables import network_of
from knowledge.core.tabular.reading import read_table
from knowledge.files.exporting import write_base
from knowledge.files.sheets.reading import document_from_rows, read_sheets
from knowledge.files.sheets.writing import sheets_of
from knowledge.workbench import stages, states
from knowledge.workbench.diff import difference
from knowledge.workbench.operations import values_in
from tests.workbench.bases import joint, moulds

ONLY_BLUE = {"blue": ["early", "late"], "grey": ["early"]}
GRID = [
    ["diagnosis", "stage", "soft"],
    ["blue", "early", "rarely"],
    ["blue", "late", "always"],
    ["grey", "", "often"],
]


def blue_staged():
    base = moulds()
    stages.add_stages(base, ["early", "late"], only="blue")
    return base


def stages_in(base):
    return {key: [stage.key for stage in own] for key, own in stages.stages_by_diagnosis(base).items()}


def lines(old, new):
    return [(line.what, line.before, line.after) for part in difference(old, new).sections for line in part.lines]


def learned(base, method):
    model = Compiled(base)
    cases = [{"diagnosis": key, "soft": soft} for key in ("blue", "grey") for soft in ["yes"] * 9 + ["no"]]
    return relearn(model, Records.from_answers(model.network, cases), Recipe(method)).document


def test_a_diagnosis_whose_only_row_names_no_stage_has_none():
    base = document_from_rows({"grid": GRID})
    assert stages_in(base) == ONLY_BLUE
    assert joint(base, "diagnosis", soft="yes")[1] == pytest.approx(0.6 / (0.6 + (0.01 + 0.999) / 2))


def test_it_has_every_stage_where_the_stage_is_asked():
    base = document_from_rows({"grid": GRID, "findings": [["finding", "role"], ["stage", "finding"]]})
    assert network_of(base).dense("stage").tolist() == [[0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize("only", ["blue", ""])
def test_an_export_comes_back_with_the_same_stages(only):
    base = moulds()
    stages.add_stages(base, ["early", "late"], only)
    sheets = sheets_of(base)
    assert sum(row[0] == "grey" for row in sheets["grid"]) == (1 if only else 3)
    back = document_from_rows(sheets)
    assert (stages_in(back), lines(base, back)) == (stages_in(base), [])


def test_a_stage_that_a_diagnosis_lacks_has_no_blanks_to_point_out():
    text = b"diagnosis,stage,prior,soft\nblue,early,1,often\nblue,late,1,\ngrey,early,1,rarely\ngrey,late,0,\n"
    (notice,) = read_sheets({"grid": read_table(io.BytesIO(text), "moulds.csv")}).notices
    assert ("row 3" in notice, "row 5" in notice) == (True, False)


@pytest.mark.parametrize("method", ["expert", "shrink", "counts"])
def test_learning_gives_no_other_disease_stages(method):
    assert stages_in(learned(blue_staged(), method)) == ONLY_BLUE


def test_another_diseases_stages_do_not_make_the_expert_count_for_less():
    base = learned(blue_staged(), "expert")
    assert joint(base, "soft", diagnosis="grey")[0] == pytest.approx((10 * 0.3 + 9) / 20)


def test_the_changes_say_which_disease_got_stages_and_list_no_row_that_it_lacks():
    assert lines(moulds(), blue_staged()) == [("blue", "", "early, late")]
    changed = lines(blue_staged(), learned(blue_staged(), "expert"))
    assert [line for line in changed if line[0].startswith("grey")] == [("grey", "sometimes", "60%")]


def test_the_frequency_of_one_value_is_never_taken_for_a_values_name():
    base = moulds()
    states.add_state(base, base.variables[1], "slightly")
    table = read_table(io.BytesIO(write_base(base, ".csv").data), "moulds.csv")
    back = read_sheets({"grid": table}).document
    assert joint(back, "diagnosis", soft="yes") == pytest.approx(joint(base, "diagnosis", soft="yes"))
    with pytest.raises(InputError, match="frequency of one value"):
        document_from_rows({"grid": [["diagnosis", "soft"], ["blue", "yes: often"], ["grey", "yes: rarely"]]})


@pytest.mark.parametrize("text", ["soft, wet; firm", "soft, wet\nfirm"])
def test_values_may_be_typed_on_lines_or_with_semicolons(text):
    assert values_in(text) == ["soft, wet", "firm"]
