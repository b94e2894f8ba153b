import numpy as np
import pytest

from engine import InputError
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import AskIf, State, Table, Utilities, UtilityClass, Variable, row_key, yes_no_states
from knowledge.core.keys import keys_kept
from knowledge.workbench import merging, splitting
from tests.workbench.bases import clinic, joint, moulds, staged, values


def merge_findings(base, *names):
    merged = base.model_copy(deep=True)
    merging.merge_findings(merged, *names)
    return merged


def split_diagnoses(base, **normal):
    with keys_kept(base):
        splitting.split_diagnoses(base, normal)
    return base


def test_merged_findings_have_the_joint_distribution_of_the_two():
    merged = merge_findings(moulds(), "soft", "size")
    assert [state.key for state in merged.variables[1].states][2:4] == ["soft and large", "no soft and small"]
    expected = joint(moulds(), "diagnosis", "soft", "size").reshape(2, 6)
    assert joint(merged, "diagnosis", "soft and size") == pytest.approx(expected)


def test_merging_keeps_a_dependence_between_the_two_and_relinks_their_children():
    base = moulds()
    base.variables[2].parents = ["soft"]
    base.variables[2].table = Table(cells={"yes": "large", "no": "small, medium"})
    smell = Table(cells={"small": "rarely", "medium": "often", "large": "always"})
    ask_if = AskIf(finding="size", values=["large"])
    base.variables.append(Variable(key="smell", states=yes_no_states(), parents=["size"], table=smell, ask_if=ask_if))
    merged = merge_findings(base, "soft", "size", "look")
    expected = joint(base, "diagnosis", "soft", "size", "smell").reshape(2, 6, 2)
    assert joint(merged, "diagnosis", "look", "smell") == pytest.approx(expected)
    assert merged.variables[-1].ask_if == AskIf(finding="look", values=["soft and large", "no soft and large"])


def test_a_follow_up_is_crossed_only_with_the_values_that_open_it():
    merged = merge_findings(staged(), "colour", "spores").variables[-1]
    assert [state.key for state in merged.states] == ["spores and green", "spores and white", "no spores"]
    assert merged.table.cells[row_key("grey", "late")] == pytest.approx([0.6 * 0.001 / 1.002, 0.6 * 1.001 / 1.002, 0.4])


@pytest.mark.parametrize("pair", [("soft", "soft"), ("soft", "diagnosis"), ("soft", "gone")])
def test_only_two_findings_can_be_merged(pair):
    with pytest.raises(InputError):
        merge_findings(moulds(), *pair)


def test_each_disorder_alone_gives_what_it_gave_before_the_split():
    split = split_diagnoses(staged(), colour="white")
    assert [diagnosis.key for diagnosis in diagnoses_of(split)] == ["blue", "grey"]
    assert joint(split, "blue")[0] == pytest.approx(4 / 7)
    for finding in ("spores", "colour"):
        before = joint(staged(), finding, diagnosis="blue")
        assert joint(split, finding, blue="present", grey="absent") == pytest.approx(before, abs=2e-3)


def test_a_healthy_state_becomes_the_leak_and_risk_factors_stay():
    base = moulds()
    diagnosis = base.variables[0]
    diagnosis.states.append(State(key="sound", normal=True))
    diagnosis.parents, diagnosis.table = ["season"], Table(cells={"wet": [2, 1, 1], "dry": [1, 1, 8]})
    base.variables[1].table.cells["sound"] = "10%"
    base.variables.append(Variable(key="season", role="context", states=values("wet", "dry")))
    classes = [UtilityClass(name="rot", members=["blue", "grey"]), UtilityClass(name="none", members=["sound"])]
    base.settings.utilities = Utilities(unit="€", classes=classes, losses=[[0, 1], [1, 0]])
    split = split_diagnoses(base, size="small")
    assert joint(split, "blue", season="wet")[0] == pytest.approx(0.5)
    assert joint(split, "soft", blue="absent", grey="absent")[0] == pytest.approx(0.1)
    assert joint(split, "soft", blue="present", grey="absent")[0] == pytest.approx(0.8)
    assert joint(split, "soft", blue="present", grey="present")[0] == pytest.approx(1 - 0.2 * 0.7 / 0.9)
    assert [group.members for group in split.settings.utilities.classes] == [["blue", "grey"], []]
    assert np.isfinite(joint(split, "size")).all()


def test_a_base_of_several_causes_cannot_be_split_again():
    with pytest.raises(InputError, match="one diagnosis at a time"):
        split_diagnoses(clinic())
