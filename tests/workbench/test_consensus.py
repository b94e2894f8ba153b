import pytest

from engine import InputError
from knowledge.core.document import State, Table, row_key
from knowledge.workbench import states, structure
from knowledge.workbench.consensus import consensus
from tests.workbench.bases import clinic, joint, moulds, staged


@pytest.mark.parametrize("make", [moulds, staged, clinic])
def test_a_base_merged_with_itself_keeps_its_words(make):
    merged, comparison = consensus(make(), make())
    assert (merged, comparison.disagreements) == (make(), [])


def test_numbers_are_averaged_by_weight_and_the_widest_gap_comes_first():
    other = moulds()
    other.variables[1].table.cells = {"blue": "often", "grey": "always"}
    merged, comparison = consensus(moulds(), other, weight=0.75)
    assert joint(merged, "soft", diagnosis="blue")[0] == pytest.approx(0.75)
    assert [(each.row, each.first, each.second, round(each.distance, 3)) for each in comparison.disagreements] == [
        ("grey", "sometimes", "always", 0.699),
        ("blue", "very often", "often", 0.2),
    ]


def test_things_are_matched_by_name_and_synonym_in_any_order():
    other = moulds()
    diagnosis, soft, size = other.variables
    diagnosis.key, soft.parents, size.parents = "Disease", ["Disease"], ["Disease"]
    diagnosis.states = [State(key="GREY"), State(key="Penicillium", synonyms=["blue"])]
    soft.key, soft.states = "Soft", [State(key="absent", normal=True), State(key="present")]
    soft.table = Table(cells={"GREY": [0.7, 0.3], "Penicillium": "80%"})
    size.states.reverse()
    size.table = Table(cells={"Penicillium": "small, (medium)", "GREY": "large, (medium), ((small))"})
    merged, comparison = consensus(moulds(), other)
    assert joint(merged, "diagnosis", "soft", "size") == pytest.approx(joint(moulds(), "diagnosis", "soft", "size"))
    assert (comparison.only_first, comparison.only_second, comparison.disagreements) == ([], [], [])


def test_what_only_one_expert_covers_is_taken_from_her():
    other = moulds()
    states.add_state(other, other.variables[0], "bitter")
    other.variables[1].table.cells["bitter"] = "rarely"
    structure.add_variable(other, "smell", "finding").table.cells["blue"] = "always"
    first = moulds()
    first.variables[1].table.kind = other.variables[1].table.kind = "sparse"
    merged, comparison = consensus(first, other)
    assert merged.variables[1].table.cells["bitter"] == "rarely"
    assert merged.variables[3].table.cells == {"blue": "always"}
    assert comparison.only_second == ["bitter", "smell"]


def test_the_same_word_on_another_scale_is_another_number():
    other = moulds()
    other.settings.scale.words[1].value = 0.9
    assert joint(consensus(moulds(), other)[0], "soft", diagnosis="blue")[0] == pytest.approx(0.85)


def test_a_base_without_stages_speaks_for_every_stage():
    plain = staged()
    structure.remove_variable(plain, "stage")
    plain.variables[1].table.cells["blue"] = "50%"
    merged, _ = consensus(plain, staged())
    assert joint(merged, "spores", diagnosis="blue", stage="early")[0] == pytest.approx(0.4)
    assert joint(merged, "spores", diagnosis="grey", stage="late")[0] == pytest.approx(0.6)


def test_a_link_that_one_expert_left_out_counts_as_no_effect():
    other = clinic()
    structure.remove_parent(other, other.variables[2], "cold")
    merged, comparison = consensus(clinic(), other)
    assert merged.variables[2].table.cells[row_key("cold", "present")] == pytest.approx([0.1, 0.9])
    assert [each.row for each in comparison.disagreements] == ["cold"]


def test_different_kinds_of_table_are_averaged_row_by_row():
    other = clinic()
    structure.change_kind(other, other.variables[2], "explained")
    rows = [joint(each, "fever", flu="present", cold="absent") for each in (clinic(), other)]
    assert joint(consensus(clinic(), other)[0], "fever", flu="present", cold="absent") == pytest.approx(sum(rows) / 2)


def test_one_diagnosis_and_several_causes_do_not_merge():
    with pytest.raises(InputError, match="Split"):
        consensus(moulds(), clinic())
