"""Several causes at once: the sweep, the beam and the gains."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from benchmarks.causes import chances, diagnoser_of, patients
from engine import Diagnoser, FullTable, Network, NoisyMax, Variable
from engine.inference.causes.algorithm import TwoLayerInference
from engine.inference.causes.two_layers import TwoLayers, is_layered
from engine.inference.selection import Selection
from engine.sampling import sample_cases
from tests.engine.agreement import assert_agrees, diagnoser_using, random_answers
from tests.engine.oracle import Oracle, mutual_information, random_variable, some_of, table_row

seeds = given(seed=st.integers(0, 2**32))
examples = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def sweep(layout):
    assert is_layered(layout)
    return Selection(TwoLayerInference, lambda: TwoLayers(layout))


def random_layers(rng):
    zeros, context = rng.choice([0, 0.3]), []
    for number in range(rng.integers(3)):
        context.append(random_variable(rng, f"x{number}", rng.choice([2, 3]), some_of(rng, context, 1), zeros=zeros))
    causes = [
        random_variable(rng, f"c{number}", rng.choice([1, 2, 2, 2, 3]), some_of(rng, context, 2), zeros=zeros)
        for number in range(rng.integers(2, 6))
    ]
    findings = []
    for number in range(rng.integers(1, 7)):
        kind = rng.choice(["noisy", "noisy", "explained", "full"])
        parents = some_of(rng, causes + context[:1], 1 if kind == "full" else 4)
        findings.append(random_variable(rng, f"f{number}", rng.choice([2, 2, 3]), parents, kind, zeros))
    return Network(context + causes + findings), [cause.name for cause in causes]


@examples
@seeds
def test_the_sweep_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    assert_agrees(sweep, rng, *random_layers(rng))


@examples
@seeds
def test_a_beam_that_drops_nothing_is_exact(seed):
    rng = np.random.default_rng(seed)
    network, causes = random_layers(rng)
    diagnoser, oracle = diagnoser_using(sweep, network, causes, slip=0.1), Oracle(network, slip=0.1)
    answers = random_answers(rng, network, diagnoser.findings)
    with mock.patch("engine.inference.causes.sweep.MAX_WORK", 0):
        step = diagnoser.step(answers)
    assert not step.approximate
    assert bool(step.conflict) == (oracle.evidence(answers) == 0)
    for cause in causes if not step.conflict else ():
        assert_allclose(step.posteriors[cause], oracle.posterior(answers, cause), atol=1e-9)


@pytest.fixture(scope="module")
def large():
    return diagnoser_of(150, 600, 4000)


def test_many_positives_keep_their_accuracy():
    """Quickscore's alternating sum has no correct digit left here."""
    causes = [Variable(name, ("no", "yes"), (), FullTable([1 - 1e-6, 1e-6])) for name in "abc"]
    model = NoisyMax(([[1, 0], [0.7, 0.3]], [[1, 0], [0.8, 0.2]], [[1, 0], [0.9, 0.1]]), [1 - 1e-9, 1e-9], (0, 1))
    network = Network(causes + [Variable(f"f{number}", ("no", "yes"), ("a", "b", "c"), model) for number in range(15)])
    answers = {f"f{number}": "yes" for number in range(15)}
    step, oracle = diagnoser_using(sweep, network, list("abc")).step(answers), Oracle(network)
    for name in "abc":
        assert_allclose(step.posteriors[name], oracle.posterior(answers, name), rtol=1e-6)


def test_the_fallback_is_close_and_says_that_it_is_approximate(large):
    case = patients(large, 1, 15)[0]
    exact = chances(large, case)
    assert not large.step(case).approximate
    with mock.patch.multiple("engine.inference.causes.algorithm", MAX_WORK=0, _FALLBACK_WORK=0):
        assert large.step(case).approximate and large.batch([case]).approximate[0]
        assert_allclose(chances(large, case), exact, atol=0.1)


def test_hundreds_of_slipping_answers_fall_back(large):
    slipping = Diagnoser(large.network, large.diagnoses, normal=large.normal, slip=0.05)
    sample = sample_cases(slipping, 1, np.random.default_rng(0), given={"c0": 1})
    step = slipping.step(sample.answers()[0])
    assert step.approximate and not step.conflict
    assert step.posteriors["c0"][1] > 0.9


def test_a_large_base_leads_with_an_exact_best_question(large):
    step = large.step(patients(large, 1, 8)[0])
    best = max(step.gains, key=step.gains.get)
    assert step.gains[best] == pytest.approx(sum(mutual_information(step.joint(best, c)) for c in large.diagnoses))


def test_explanations_on_a_large_base_are_exact_probabilities(large):
    case = patients(large, 1, 8)[0]
    found, network = large.explanations(case), large.network
    assert [one.probability for one in found] == sorted((one.probability for one in found), reverse=True)
    for explanation in found:
        states = {name: int((name, "present") in explanation.causes) for name in large.diagnoses}
        states |= {name: network[name].index[value] for name, value in case.items()}
        rows = [table_row(network[n].table, tuple(states[p] for p in network[n].parents), ()) for n in states]
        joint = np.prod([row[state] for row, state in zip(rows, states.values(), strict=True)])
        assert explanation.probability == pytest.approx(joint / np.exp(large.step(case).log_evidence))


def test_a_thousand_answers_against_a_cause_and_a_thousand_for_it():
    causes = [Variable(name, ("no", "yes"), (), FullTable([0.5, 0.5])) for name in "ab"]
    model = NoisyMax(
        ([[1, 0], [0.1, 0.9]], [[1, 0], [1, 0]]), [10 / 11, 1 / 11], (0, 1)
    )  # likelihood ratios 10 and 0.1
    network = Network(causes + [Variable(f"f{number}", ("no", "yes"), ("a", "b"), model) for number in range(2000)])
    answers = {f"f{number}": "yes" if number % 2 else "no" for number in range(2000)}
    for diagnoser in (Diagnoser(network, ["a", "b"]), diagnoser_using(sweep, network, ["a", "b"])):
        assert_allclose(diagnoser.step(answers).posteriors["a"], [0.5, 0.5])
