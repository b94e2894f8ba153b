"""The E step and leave-one-out, against the joint distribution written out in full."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Diagnoser, FullTable, InputError, Network, NoisyMax, Variable
from engine.learning import expectation
from engine.learning.expectation import expected_counts, posteriors
from engine.learning.recipes import Recipe
from engine.learning.records import Records
from engine.learning.tables import learn_tables
from engine.learning.validation import cross_validate
from engine.sampling import sample
from tests.engine.oracle import random_network
from tests.learning.coded import coded_records

seeds = st.integers(0, 2**32)


def ragged_cases(rng, network, count):
    """With missing cells, cells that tick two values, and one variable that no case has."""
    codes = sample(network, count, rng)
    cases = [{} for _ in range(count)]
    for variable in network.variables[:2] + network.variables[3:]:
        for case, code, luck in zip(cases, codes[variable.name], rng.random(count), strict=True):
            if luck > 0.25:
                case[variable.name] = (
                    (variable.states[code], variable.states[0]) if luck > 0.9 else variable.states[code]
                )
    return cases


def posterior_joint(network, case):
    axes = {variable.name: axis for axis, variable in enumerate(network)}
    operands = []
    for variable in network:
        ticked = np.isin(variable.states, case.get(variable.name, variable.states))
        operands += [network.dense(variable.name) * ticked, [axes[n] for n in (*variable.parents, variable.name)]]
    joint = np.einsum(*operands, list(axes.values()))
    return joint / joint.sum(), axes


def says_something(network, case, name):
    return name in case or any(says_something(network, case, child) for child in network.children[name])


@pytest.fixture(params=[0, 1e9], ids=["listed", "dense"], scope="class")
def either_layout(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expectation, "LISTING_COST", request.param)
        yield


@given(seeds)
def test_expected_counts_match_enumeration(either_layout, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 6)
    cases = ragged_cases(rng, network, 8)
    tallies = expected_counts(network, Records.from_answers(network, cases))
    joints = [posterior_joint(network, case) for case in cases]
    for variable in network:
        family = (*variable.parents, variable.name)
        parts = [
            np.einsum(joint, list(axes.values()), [axes[name] for name in family])
            for case, (joint, axes) in zip(cases, joints, strict=True)
            if says_something(network, case, variable.name)
        ]
        assert (variable.name in tallies) == bool(parts)
        if parts:
            assert tallies[variable.name].dense().ravel() == pytest.approx(sum(parts).ravel(), abs=1e-8)


def test_chunks_change_nothing(either_layout, monkeypatch):
    rng = np.random.default_rng(0)
    network = random_network(rng)
    records = Records.from_answers(network, ragged_cases(rng, network, 30))
    whole = expected_counts(network, records)
    monkeypatch.setattr(expectation, "CHUNK_ENTRIES", 500)
    for name, tally in expected_counts(network, records).items():
        assert tally.counts == pytest.approx(whole[name].counts)


def test_two_thousand_findings_do_not_underflow():
    cause = Variable("cause", ("a", "b"), (), FullTable([0.5, 0.5]))
    tables = [[[0.002 if n == 0 else 0.001, 0.998 if n == 0 else 0.999], [0.001, 0.999]] for n in range(2000)]
    findings = [Variable(f"f{n}", ("yes", "no"), ("cause",), FullTable(table)) for n, table in enumerate(tables)]
    network = Network([cause, *findings])
    records = Records.from_answers(network, [{finding.name: "yes" for finding in findings}])
    assert posteriors(network, records, ["cause"])["cause"][0] == pytest.approx([2 / 3, 1 / 3])


def noisy_or_of_many(count):
    causes = [Variable(f"c{n}", ("no", "yes"), (), FullTable([0.95, 0.05])) for n in range(count)]
    gate = NoisyMax(tuple(np.array([[1, 0], [0.3, 0.7]]) for _ in causes), [0.9, 0.1], (0, 1))
    return Network([*causes, Variable("effect", ("no", "yes"), tuple(c.name for c in causes), gate)])


def test_a_noisy_or_with_a_hundred_parents_is_never_written_out():
    network = noisy_or_of_many(100)
    records = coded_records(network, sample(network, 200, np.random.default_rng(0)))
    for method in ("shrink", "expert", "counts", "threshold"):
        learned = learn_tables(network, records, Recipe(method))
        assert isinstance(learned.network["effect"].table, NoisyMax)
        assert learned.tallies["effect"].support.sum() == 200


def test_too_many_unknown_parents_are_refused():
    network = noisy_or_of_many(100)
    with pytest.raises(InputError, match="Too many parents of “effect”"):
        learn_tables(network, Records.from_answers(network, [{"effect": "yes"}]))


@given(seeds, st.sampled_from([1.0, 0.5]))
def test_subtracting_counts_equals_learning_again(seed, pseudo):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 5, kinds=("full",))
    codes = sample(network, 8, rng)
    codes["v3"][:3] = codes["v4"][2:5] = -1
    normal, recipe = {"v3": ["s0"], "v4": ["s1"]}, Recipe("counts", missing="normal", pseudo=pseudo)
    records = coded_records(network, codes)
    found = cross_validate(network, records, recipe, ["v0", "v1"], normal)
    for case, answers in enumerate(records.without(["v0", "v1"]).answers(network)):
        others = learn_tables(network, records.take(np.arange(8) != case), recipe, normal=normal).network
        step = Diagnoser(others, ["v0", "v1"]).step(answers)
        for name in found:
            assert found[name][case] == pytest.approx(step.posteriors[name])


def test_folds_of_one_case_are_leave_one_out():
    rng = np.random.default_rng(1)
    network = random_network(rng, 5, kinds=("full",))
    records = coded_records(network, sample(network, 12, rng))
    by_folds = cross_validate(network, records, Recipe("counts"), ["v0"], folds=np.arange(12))
    assert by_folds["v0"] == pytest.approx(cross_validate(network, records, Recipe("counts"), ["v0"])["v0"])
