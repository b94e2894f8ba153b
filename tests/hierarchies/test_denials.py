"""A broad yes with kinds denied, where the causes are too many to list, against listing them all the same."""

from dataclasses import replace

import numpy as np
import pytest

from engine import Diagnoser, Explained, FullTable, Network, NoisyMax, Variable
from engine.inference import compilation
from engine.inference.causes import denials
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.selection import Selection
from engine.model import passed_up
from tests.hierarchies.test_rule import ALGORITHMS, YES_NO, both

CAUSES = list("abcdef")
BROADER = {"hives": ["rash"], "spots": ["rash"], "blisters": ["rash"], "wheeze": ["noise"], "stridor": ["noise"]}
CASES = [
    {"rash": "yes", "hives": "no"},
    {"rash": "yes", "hives": "no", "spots": "no", "fever": "yes", "season": "yes"},
    {"rash": "yes", "hives": "no", "noise": "yes", "wheeze": "no", "fever": "no"},
]
GROUP = [[("a", "yes"), ("c", "yes"), ("d", "yes")]]


def network(explained=False):
    rng = np.random.default_rng(3)
    variables = [Variable("season", YES_NO, (), FullTable([0.4, 0.6]))]
    variables += [Variable(name, YES_NO, ("season",), FullTable(both(rng.uniform(0.05, 0.4, 2)))) for name in CAUSES]
    for name in [*BROADER, "rash", "noise", "fever"]:
        parents = tuple(rng.choice(CAUSES, 3, replace=False).tolist())
        table = NoisyMax(tuple(both([rng.uniform(0.3, 0.9), 0]) for _ in parents), both(0.02), (1, 0))
        if explained and name == "hives":
            table = Explained(([True, False],) * 3, both(0.7), both(0.02))
        variables.append(Variable(name, YES_NO, parents, table))
    return Network(variables)


@pytest.fixture
def pair(monkeypatch):
    """Makes a diagnoser that lists the joint states, and one that may not."""

    def make(flat, algorithm, slip, broader=BROADER, written=None):
        options = {
            "normal": {variable.name: ("no",) for variable in flat},
            "broader": broader,
            "context": ["season"],
            "slip": slip,
        }
        rule = Diagnoser(flat, CAUSES, **options).follow_ups
        monkeypatch.setattr(compilation, "choose", lambda layout, _: Selection(Enumeration, lambda: JointTable(layout)))
        listed = Diagnoser(passed_up(flat, rule, written or {}), CAUSES, **options)
        monkeypatch.setattr(compilation, "choose", ALGORITHMS[algorithm])
        monkeypatch.setattr(denials, "MOST_ENTRIES", 0)
        return listed, Diagnoser(passed_up(flat, rule, written or {}), CAUSES, **options)

    return make


@pytest.mark.parametrize("slip", [0, 0.08])
@pytest.mark.parametrize("explained", [False, True])
@pytest.mark.parametrize("algorithm", ["tree", "sweep"])
def test_the_posteriors_are_those_of_listing(pair, algorithm, explained, slip):
    listed, own = pair(network(explained), algorithm, slip)
    batch = own.batch(CASES)
    for row, said in enumerate(CASES):
        step, expected = own.step(said), listed.step(said)
        assert not step.approximate
        assert step.posterior_array == pytest.approx(expected.posterior_array)
        assert [step.log_evidence, batch.log_evidence[row]] == pytest.approx([expected.log_evidence] * 2)
        # These rest on the stand-in alone.
        near = 0.03 if slip or explained else 1e-9
        assert step.chances_of_any(GROUP) == pytest.approx(expected.chances_of_any(GROUP), abs=near)
        (best,), (expected_best,) = own.explanations(said, 1), listed.explanations(said, 1)
        assert best.causes == expected_best.causes
        assert best.probability == pytest.approx(expected_best.probability, abs=near)


def test_with_every_kind_denied_and_no_slip_the_yes_says_nothing(pair):
    _, own = pair(network(), "sweep", 0)
    noes = {"wheeze": "no", "stridor": "no"}
    assert own.step(noes | {"noise": "yes"}).posterior_array == pytest.approx(own.step(noes).posterior_array)


def flagged_and_near(listed, own, said):
    independent = Diagnoser(own.network, CAUSES, context=["season"], slip=own.slip).step(said)
    step, expected = own.step(said), listed.step(said).posterior_array
    assert step.approximate
    assert own.batch([{}, said]).approximate.tolist() == [False, True]
    assert abs(step.posterior_array - expected).max() < abs(independent.posterior_array - expected).max() / 3


def test_more_yeses_than_the_sum_takes_are_flagged(pair, monkeypatch):
    monkeypatch.setattr(denials, "MOST_YESES", 1)
    flagged_and_near(*pair(network(), "sweep", 0.08), CASES[2])


def test_a_kind_under_two_yeses_is_flagged(pair):
    said = {"rash": "yes", "noise": "yes", "hives": "no"}
    flagged_and_near(*pair(network(), "sweep", 0.08, BROADER | {"hives": ["rash", "noise"]}), said)


def test_a_broader_finding_written_rarer_than_its_denied_kinds_is_flagged(pair):
    flat = network()
    rare = NoisyMax((both([0.05, 0]),) * len(CAUSES), both(0.02), (1, 0))
    flat = flat.replacing([Variable("rash", YES_NO, tuple(CAUSES), rare)])
    flagged_and_near(*pair(flat, "sweep", 0.08, written={"rash": np.ones(13, dtype=bool)}), CASES[1])


def test_a_base_that_is_not_two_layers_has_the_posteriors_of_listing_and_is_flagged(pair):
    flat = network()
    listed, own = pair(flat.replacing([replace(flat["b"], parents=("a",))]), "tree", 0.08)
    step = own.step(CASES[1])
    assert step.posterior_array == pytest.approx(listed.step(CASES[1]).posterior_array)
    assert step.approximate
