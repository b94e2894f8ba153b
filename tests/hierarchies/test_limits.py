"""The limits of docs/limits.md that hold for hierarchies, and what is done beyond them."""

import pytest

from engine import Diagnoser, FullTable, Network, Variable
from engine.inference import refinements, remainders
from engine.model import passed_up
from knowledge.core import rolling_up
from knowledge.core.compiled import Compiled
from tests.files.reading import problems
from tests.hierarchies.skin import skin
from tests.hierarchies.test_rule import BROADER, NORMAL, YES_NO, both, diagnoser, flat_network


def test_a_hierarchy_is_bounded_in_depth():
    def under(levels):
        chain = "".join(f"\nlevel {n},level {n + 1},,," for n in range(1, levels))
        findings = f"finding,is a,ask if,values,label\nhives,level 1,,,{chain}\nlevel {levels},,,,"
        return skin(findings=findings, values="finding,value")

    assert "level 49" in under(49).by_key()
    assert "more than 50 levels deep" in problems(under, 51)


def flat(own):
    return Diagnoser(own.network, own.diagnoses, slip=0.05)


@pytest.mark.parametrize("shape", ["full", "sparse"])
def test_in_a_large_base_a_broad_yes_is_still_a_yes_to_the_kinds_that_are_not_denied(monkeypatch, shape):
    said = {"skin": "yes", "hives": "no"}
    expected = diagnoser(shape).step(said)
    monkeypatch.setattr(remainders, "MOST_ENTRIES", 10)
    step = diagnoser(shape).step(said)
    assert [*step.posterior_array, step.log_evidence] == pytest.approx(
        [*expected.posterior_array, expected.log_evidence]
    )
    assert not step.approximate


def test_in_a_large_base_that_yes_is_flagged_if_it_depends_on_stages(monkeypatch):
    flat_base, said = flat_network("full"), {"rash": "yes", "hives": "no"}
    stage = Variable("stage", ("early", "late"), (), FullTable([0.5, 0.5]))
    hives = Variable("hives", YES_NO, ("disease", "stage"), FullTable(both([[0.1, 0.9]] * 4)))
    options = {"hidden": ["stage"], "normal": NORMAL, "broader": BROADER}
    network = Network([stage, *(hives if each.name == "hives" else each for each in flat_base)])
    own = Diagnoser(
        passed_up(network, Diagnoser(network, ["disease"], **options).follow_ups, {}), ["disease"], **options
    )
    assert not own.step(said).approximate
    monkeypatch.setattr(remainders, "MOST_ENTRIES", 10)
    assert own.step(said).approximate


@pytest.mark.parametrize(("shape", "limit"), [("full", "MOST_ENTRIES"), ("several", "MOST_CAUSES")])
def test_in_a_large_base_the_gain_of_a_kind_is_as_if_it_stood_alone(monkeypatch, shape, limit):
    alone = pytest.approx(flat(diagnoser(shape)).step({"rash": "yes"}).gains["hives"])
    assert diagnoser(shape).step({"rash": "yes"}).gains["hives"] != alone
    monkeypatch.setattr(refinements, limit, 2)
    assert diagnoser(shape).step({"rash": "yes"}).gains["hives"] == alone


def test_with_several_causes_only_the_likeliest_broader_diagnoses_get_a_probability(monkeypatch):
    base, answers = Compiled(skin("several")), {"fever": ("yes",)}
    step = base.diagnoser().step(answers)
    chances = base.probabilities(step.posteriors)
    likeliest, _next = rolling_up.rolled_up(base, chances, lambda: step)
    monkeypatch.setattr(rolling_up, "MOST_INFERRED", 1)
    assert rolling_up.rolled_up(base, chances, lambda: step) == [likeliest]
