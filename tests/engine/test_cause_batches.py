"""Batches on many causes, against enumeration and against the sweep of one case at a time."""

from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.networks import syndromes
from engine import Diagnoser, FullTable, Network, NoisyMax, Variable
from engine.inference.causes.algorithm import TwoLayerInference
from engine.inference.causes.shortcuts import CausesFirst
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.selection import Selection
from engine.sampling import sample_cases
from tests.engine.agreement import diagnoser_using, random_answers
from tests.engine.oracle import random_variable, some_of
from tests.engine.test_causes import sweep

ALGORITHM = "engine.inference.causes.algorithm"


def listing(layout):
    return Selection(Enumeration, lambda: JointTable(layout))


def columns(batch):
    return np.hstack([batch[name] for name in batch])


def assert_same(batch, expected):
    assert not batch.approximate.any()
    assert (batch.conflicts == expected.conflicts).all()
    assert_allclose(batch.log_evidence, expected.log_evidence, atol=1e-9)
    assert_allclose(columns(batch), columns(expected), atol=1e-11)


def tangled(rng):
    """Graded causes and findings of every kind, under a context that also acts on findings."""
    zeros = rng.choice([0, 0.2])
    context = [random_variable(rng, "season", 3, [])]
    causes = [random_variable(rng, f"c{n}", rng.choice([2, 2, 2, 3]), some_of(rng, context, 1)) for n in range(7)]
    findings = []
    for number in range(10):
        kind = rng.choice(["noisy", "noisy", "explained", "full"])
        parents = some_of(rng, causes + context, 1 if kind == "full" else 5)
        findings.append(random_variable(rng, f"f{number}", rng.choice([2, 2, 3]), parents, kind, zeros))
    return Network(context + causes + findings), [cause.name for cause in causes]


@pytest.mark.parametrize("seed", range(20))
def test_a_batch_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    (network, causes), slip = tangled(rng), rng.choice([0, 0.08])
    swept, listed = (diagnoser_using(way, network, causes, slip=slip) for way in (sweep, listing))
    cases = [random_answers(rng, network, swept.findings) for _ in range(40)] + [{}]
    assert_same(swept.batch(cases), listed.batch(cases))


@pytest.mark.parametrize("blanks", ["unknown", "normal"])
def test_records_of_many_causes_get_their_steps_figures_without_a_step_each(blanks):
    diagnoser = Diagnoser(*syndromes(3, 200)[1:])
    sample = sample_cases(diagnoser, 60, np.random.default_rng(0))
    if blanks == "unknown":
        sample.codes[sample.codes == 0] = -1
    with mock.patch.object(TwoLayerInference, "infer", side_effect=AssertionError):
        batch = diagnoser.batch_codes(sample.codes)
    steps = list(map(diagnoser.step, sample.answers()))
    assert not batch.approximate.any()
    assert_allclose(columns(batch), [step.posterior_array for step in steps], atol=1e-12)
    assert_allclose(batch.log_evidence, [step.log_evidence for step in steps], atol=1e-9)


def test_cases_too_wide_for_a_batch_stay_exact():
    diagnoser = Diagnoser(*syndromes(3, 60)[1:])
    codes = sample_cases(diagnoser, 30, np.random.default_rng(0)).codes
    expected = diagnoser.batch_codes(codes)
    with mock.patch(f"{ALGORITHM}.MAX_COMPONENT_WORK", 50):
        assert_same(diagnoser.batch_codes(codes), expected)


@pytest.mark.parametrize(("causes", "explained"), [(13, 0), (18, 0.3)])
def test_a_base_of_middling_size_takes_the_shortcut(causes, explained):
    _, network, names = syndromes(1, causes, explained)
    diagnoser = Diagnoser(network, names)
    assert isinstance(diagnoser._algorithm, CausesFirst)
    sample = sample_cases(diagnoser, 16, np.random.default_rng(0))
    steps = [diagnoser.step(case).posterior_array for case in sample.answers()[:5]]
    assert_allclose(columns(diagnoser.batch_codes(sample.codes))[:5], steps, atol=1e-11)


def everything_too_wide():
    return mock.patch.multiple(TwoLayerInference, _too_wide=lambda _, findings: np.ones(len(findings), dtype=bool))


@pytest.mark.parametrize(("explained", "slip"), [(1, 0), (0.5, 0), (0, 0.08)])
def test_folding_weak_answers_is_close_and_says_that_it_is_approximate(explained, slip):
    _, network, causes = syndromes(2, 14, explained)
    swept, listed = (diagnoser_using(way, network, causes, slip=slip) for way in (sweep, listing))
    codes = sample_cases(listed, 100, np.random.default_rng(0)).codes
    with everything_too_wide(), mock.patch(f"{ALGORITHM}._MANY_WEAK", 0):
        batch, alone = swept.batch_codes(codes), swept.batch_codes(codes[:1])
    assert batch.approximate.all()
    assert_allclose(columns(batch), columns(listed.batch_codes(codes)), atol=0.0005)
    assert_allclose(columns(alone)[0], columns(batch)[0], atol=1e-12)


@pytest.mark.parametrize("work", [0, 1e7])
@pytest.mark.parametrize("seed", range(6))
def test_folding_copes_with_context_and_grades(monkeypatch, seed, work):
    monkeypatch.setattr("engine.inference.causes.batches._MAX_FOLDED_WORK", [work])
    rng = np.random.default_rng(seed)
    network, causes = tangled(rng)
    swept, listed = (diagnoser_using(way, network, causes, slip=0.08) for way in (sweep, listing))
    cases = [random_answers(rng, network, swept.findings) for _ in range(30)]
    with everything_too_wide(), mock.patch(f"{ALGORITHM}._MANY_WEAK", 0):
        assert_allclose(columns(swept.batch(cases)), columns(listed.batch(cases)), atol=0.0005)


@pytest.mark.parametrize("summed", [True, False])
def test_folding_is_close_in_records_with_many_causes_at_once(summed):
    _, network, causes = syndromes(4, 14, 1)
    swept, listed = (diagnoser_using(way, network, causes) for way in (sweep, listing))
    codes = sample_cases(listed, 2000, np.random.default_rng(0)).codes
    codes = codes[np.argsort(-codes.sum(axis=1))[:20]]
    work = mock.patch("engine.inference.causes.batches._MAX_FOLDED_WORK", [1e7 * summed])
    with everything_too_wide(), mock.patch(f"{ALGORITHM}._MANY_WEAK", 0), work:
        batch, expected = swept.batch_codes(codes), listed.batch_codes(codes)
    assert batch.approximate.all()
    assert_allclose(columns(batch), columns(expected), atol=0.003)
    assert_allclose(batch.log_evidence, expected.log_evidence, atol=0.003)


def test_the_search_alone_rules_out_neither_more_nor_less_than_enumeration(monkeypatch):
    monkeypatch.setattr("engine.inference.causes.batches._MAX_FOLDED_WORK", [0])
    causes = [
        Variable(name, ("no", "yes"), (), FullTable([1 - p, p]))
        for name, p in zip("abc", (0.5, 0.5, 1e-9), strict=True)
    ]
    no_leak = NoisyMax(([[1, 0], [0, 1]],) * 3, [1, 0], (0, 1))
    network = Network(causes + [Variable(name, ("no", "yes"), tuple("abc"), no_leak) for name in "xyz"])
    cases = [{"x": "yes", "y": "yes"}, {"x": "yes", "y": "yes", "z": "no"}]
    with everything_too_wide(), mock.patch(f"{ALGORITHM}._MANY_WEAK", -1):
        batch = diagnoser_using(sweep, network, list("abc")).batch(cases)
    assert batch.conflicts.tolist() == [False, True]
    assert batch.approximate[0]
    assert batch["c"][0, 1] == pytest.approx(1e-9, rel=0.5)


def test_answers_whose_chance_underflows_are_no_conflict():
    causes = [Variable(name, ("no", "yes"), (), FullTable([0.5, 0.5])) for name in "ab"]
    faint = NoisyMax(([[1, 0], [1 - 1e-9, 1e-9]],) * 2, [1 - 1e-9, 1e-9], (0, 1))
    network = Network(causes + [Variable(f"f{number}", ("no", "yes"), ("a", "b"), faint) for number in range(60)])
    cases = [{f"f{number}": "yes" for number in range(count)} for count in range(20, 60, 2)]
    with mock.patch("engine.inference.causes.sweep.MAX_WORK", 0):
        batch = diagnoser_using(sweep, network, ["a", "b"]).batch(cases)
    assert not batch.conflicts.any()
    assert_allclose(batch.log_evidence, Diagnoser(network, ["a", "b"]).batch(cases).log_evidence, rtol=1e-6)
