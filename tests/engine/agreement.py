"""Checking everything that a Diagnoser returns against the oracle."""

from unittest import mock

import numpy as np
from numpy.testing import assert_allclose

from engine import Diagnoser, Gate, Network
from engine.inference.causes.algorithm import TwoLayerInference
from tests.engine.oracle import Oracle, distributions, some_of


def diagnoser_using(choose, network, diagnoses, **options):
    """A Diagnoser made to use the algorithm that `choose` gives, on a copy so that no compiled model is reused."""
    with mock.patch("engine.inference.compilation.choose", lambda layout, _ontology: choose(layout)):
        return Diagnoser(Network(network), diagnoses, **options)


def random_answers(rng, network, findings):
    answers = {}
    for name in some_of(rng, findings, len(findings)):
        values = some_of(rng, network[name].states, 2 if rng.random() < 0.3 else 1, least=1)
        answers[name] = values[0] if len(values) == 1 else values
    return answers


def random_gates(rng, network, findings):
    """Chains and siblings: about half the findings follow up on some values of an earlier one."""
    openers = {name: findings[rng.integers(i)] for i, name in enumerate(findings) if i and rng.random() < 0.5}
    return {name: Gate(o, tuple(some_of(rng, network[o].states, 2, least=1))) for name, o in openers.items()}


def random_reporting(rng, network, findings):
    confused = some_of(rng, findings, 2 if rng.random() < 0.3 else 0)
    return {
        "slip": rng.choice([0, 0, 0.1]),
        "context": some_of(rng, findings, 1),
        "confusion": {name: distributions(rng, [len(network[name].states)] * 2) for name in confused},
        "gates": random_gates(rng, network, findings) if rng.random() < 0.5 else {},
        "temperature": rng.choice([1, 1, 0.7, 2.5]),
    }


def assert_agrees(choose, rng, network, diagnoses, hidden=()):
    findings = [variable.name for variable in network if variable.name not in (*diagnoses, *hidden)]
    reporting = random_reporting(rng, network, findings)
    normal = {name: some_of(rng, network[name].states, 2) for name in diagnoses}
    diagnoser = diagnoser_using(choose, network, diagnoses, hidden=hidden, normal=normal, **reporting)
    oracle = Oracle(network, **reporting)
    cases = [random_answers(rng, network, findings) for _ in range(3)]
    batch = diagnoser.batch(cases + [random_answers(rng, network, findings) for _ in range(rng.choice([0, 0, 80]))])
    for row, answers in enumerate(cases):
        step = diagnoser.step(answers)
        assert bool(step.conflict) == batch.conflicts[row] == (oracle.evidence(answers) == 0)
        assert_allclose(batch.log_evidence[row], step.log_evidence, atol=1e-9)
        for name in diagnoses:
            assert_allclose(batch[name][row], step.posteriors[name], atol=1e-9)
            assert_allclose(step.posteriors[name].sum(), 1)
        if step.conflict:
            assert oracle.evidence({name: answers[name] for name in step.conflict}) == 0
            assert np.isfinite(step.gain_array).all()
        else:
            _assert_step_agrees(diagnoser, step, oracle, answers)
            _assert_explanations_agree(diagnoser, oracle, answers)


def _assert_step_agrees(diagnoser, step, oracle, answers):
    assert not step.approximate
    assert_allclose(step.log_evidence, np.log(oracle.evidence(answers)), atol=1e-9)
    assert {name: set(values) for name, values in step.answers.items()} == oracle.in_force(answers)
    for name in diagnoser.diagnoses:
        assert_allclose(step.posteriors[name], oracle.tempered(answers, name), atol=1e-9)
    for name in diagnoser.hidden:
        joint = oracle.following(answers, diagnoser.diagnoses, diagnoser.diagnoses[0], name)
        assert_allclose(step.posteriors[name], joint.sum(axis=0), atol=1e-9)
    _assert_forecasts_agree(diagnoser, step, oracle, answers)
    assert set(step.gains) == set(diagnoser.findings) - set(oracle.in_force(answers))
    for finding, gain in step.gains.items():
        assert_allclose(gain, oracle.gain(answers, finding, diagnoser.diagnoses), atol=1e-9)
        joint = oracle.joint(answers, finding, diagnoser.diagnoses[-1], diagnoser.diagnoses)
        assert_allclose(step.joint(finding, diagnoser.diagnoses[-1]), joint, atol=1e-9)
        assert_allclose(step.predicted(finding), joint.sum(axis=0), atol=1e-9)


def _assert_forecasts_agree(diagnoser, step, oracle, answers):
    variable = diagnoser.diagnoses[0]
    place = step.posteriors[variable].argmax()
    state = oracle.network[variable].states[place]
    for name in diagnoser.diagnoses[1:] + diagnoser.hidden:
        weights = oracle.weights(answers, variable, name)[place]
        assert_allclose(step.given(variable, state)[name], weights / weights.sum(), atol=1e-9)
    if not isinstance(diagnoser._algorithm, TwoLayerInference) or not answers:
        forecasts = np.split(step.forecast(variable, state), diagnoser.value_starts[1:])
        for finding in step.gains:
            weights = oracle.joint(answers, finding, variable)[place]
            assert_allclose(forecasts[diagnoser.findings.index(finding)], weights / weights.sum(), atol=1e-9)


def _assert_explanations_agree(diagnoser, oracle, answers):
    expected = {}
    first, *others = diagnoser.diagnoses
    posterior = oracle.posterior(answers, first, *others) if others else oracle.tempered(answers, first)
    for states, probability in np.ndenumerate(posterior):
        named = [(name, oracle.network[name].states[i]) for name, i in zip(diagnoser.diagnoses, states, strict=True)]
        causes = tuple((name, state) for name, state in named if state not in diagnoser.normal[name])
        expected[causes] = expected.get(causes, 0) + probability
    found = diagnoser.explanations(answers, limit=3)
    best = sorted((probability for probability in expected.values() if probability > 0), reverse=True)[:3]
    assert_allclose([explanation.probability for explanation in found], best, atol=1e-9)
    assert_allclose([expected[explanation.causes] for explanation in found], best, atol=1e-9)
