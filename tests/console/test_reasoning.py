"""Weights of evidence, pursuit and values of information, against the whole joint distribution."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Diagnoser, FullTable, Gate, Network, Variable, decisions
from engine.analysis.pursuit import Pursuit
from engine.analysis.weight_of_evidence import WeightOfEvidence
from tests.engine.oracle import Oracle, mutual_information, random_network


class Target(NamedTuple):
    variable: str
    state: str


FIRST, SECOND = Target("v0", "s1"), Target("v0", "s0")
BLUE, GREY, BLACK = (Target("mould", name) for name in ("blue", "grey", "black"))
shapes = given(st.integers(0, 10_000), st.sampled_from([("v0",), ("v0", "v1")]), st.sampled_from([0.0, 0.08]))


def problem(seed, diagnoses, slip):
    network = random_network(np.random.default_rng(seed), 8)
    answers = {"v3": ("s1",), "v5": ("s0",), "v7": network["v7"].states[1:]}
    return Diagnoser(network, diagnoses, slip=slip), Oracle(network, slip=slip), answers


def moulds(**findings):
    """Each finding is given as its chance of "yes" under blue, grey and black."""
    variables = [Variable("mould", ("blue", "grey", "black"), (), FullTable(np.ones(3) / 3))]
    for name, chances in findings.items():
        variables.append(Variable(name, ("yes", "no"), ("mould",), FullTable([[p, 1 - p] for p in chances])))
    return Network(variables)


def all_yes(*findings):
    return dict.fromkeys(findings, ("yes",))


@shapes
def test_a_weight_is_the_log_likelihood_ratio_given_the_other_answers(seed, diagnoses, slip):
    diagnoser, oracle, answers = problem(seed, diagnoses, slip)
    evidence, everything = WeightOfEvidence(diagnoser, answers), oracle.weights(answers, "v0")
    for finding in answers:
        rest = oracle.weights({key: answers[key] for key in answers if key != finding}, "v0")
        likelihoods = everything / rest
        otherwise = np.delete(everything, 1).sum() / np.delete(rest, 1).sum()
        assert evidence.weights(FIRST)[finding] == pytest.approx(math.log2(likelihoods[1] / otherwise), abs=1e-9)
        between = math.log2(likelihoods[1] / likelihoods[0])
        assert evidence.weights(FIRST, SECOND)[finding] == pytest.approx(between, abs=1e-9)


def test_weights_come_heaviest_first_and_carry_the_temperature():
    diagnoser = Diagnoser(moulds(soft=(0.8, 0.4, 0.5), wet=(0.1, 0.8, 0.5)), ["mould"], temperature=2)
    weights = WeightOfEvidence(diagnoser, all_yes("soft", "wet")).weights(BLUE, GREY)
    assert list(weights.items()) == [("wet", pytest.approx(-1.5)), ("soft", pytest.approx(0.5))]


def test_weights_survive_a_posterior_that_rounds_to_one():
    findings = {f"f{number}": (0.8, 0.1, 0.1) for number in range(40)}
    weights = WeightOfEvidence(Diagnoser(moulds(**findings), ["mould"]), all_yes(*findings)).weights(BLUE)
    assert list(weights.values()) == pytest.approx([3] * 40)


def test_a_gate_keeps_its_weight_when_its_follow_up_implies_it():
    network = moulds(spores=(0.8, 0.2, 0.5), green=(0.6, 0.3, 0.5))
    diagnoser = Diagnoser(network, ["mould"], gates={"green": Gate("spores", ("yes",))})
    assert WeightOfEvidence(diagnoser, all_yes("spores", "green")).weights(BLUE, GREY) == pytest.approx(
        {"spores": 2, "green": 1}
    )


def test_names_what_ruled_a_diagnosis_out():
    network = moulds(soft=(0.8, 0, 0), wet=(0.5, 0.5, 0), big=(0.5, 0.4, 0.3))
    evidence = WeightOfEvidence(Diagnoser(network, ["mould"]), all_yes("soft", "wet", "big"))
    assert [evidence.ruled_out_by(each) for each in (BLUE, GREY, BLACK)] == [(), ("soft",), ("soft", "wet")]
    assert evidence.weights(GREY) == {"soft": -math.inf}


@given(st.integers(0, 10_000))
def test_the_suspect_is_the_answer_most_likely_to_differ_from_the_truth(seed):
    rng = np.random.default_rng(seed)
    network = moulds(**{name: rng.uniform(0.02, 0.98, 3) for name in "abcde"})
    answers, oracle = all_yes(*"abcde"), Oracle(network, slip=0.05)
    wrong = {finding: oracle.posterior(answers, finding)[1] for finding in answers}
    named = WeightOfEvidence(Diagnoser(network, ["mould"], slip=0.05), answers).suspect()
    assert wrong[named] == pytest.approx(max(wrong.values()))


def test_in_a_conflict_the_suspect_is_the_odd_one_out():
    network = moulds(odd=(0, 0.9, 0.9), soft=(0.9, 0, 0), wet=(0.9, 0.05, 0.05), big=(0.9, 0.05, 0.05))
    diagnoser, answers = Diagnoser(network, ["mould"]), all_yes("odd", "soft", "wet", "big")
    assert WeightOfEvidence(diagnoser, answers).suspect(diagnoser.step(answers).conflict) == "odd"
    assert WeightOfEvidence(diagnoser, {}).suspect() is None


@shapes
def test_pursuit_matches_enumeration(seed, diagnoses, slip):
    diagnoser, oracle, answers = problem(seed, diagnoses, slip)
    step, pursuit = diagnoser.step(answers), Pursuit(diagnoser)
    for finding in ("v2", "v4", "v6"):
        place, joint = diagnoser.findings.index(finding), oracle.joint(answers, finding, "v0")
        one_against_all = np.array([joint[1], joint.sum(axis=0) - joint[1]])
        assert pursuit.gains(step, FIRST)[place] == pytest.approx(mutual_information(one_against_all), abs=1e-9)
        even = joint[:2] / joint[:2].sum(axis=1, keepdims=True) / 2
        assert pursuit.separations(step, FIRST, SECOND)[place] == pytest.approx(mutual_information(even), abs=1e-9)


@pytest.mark.parametrize("temperature", [1, 1.7])
@shapes
def test_what_an_answer_would_do_is_what_it_then_does(temperature, seed, diagnoses, slip):
    plain, _, answers = problem(seed, diagnoses, slip)
    diagnoser = Diagnoser(plain.network, diagnoses, slip=slip, temperature=temperature)
    after = diagnoser.step(answers).posteriors_after("v6", "v0")
    for value, posterior in zip(diagnoser.network["v6"].states, after, strict=True):
        assert posterior == pytest.approx(diagnoser.step(answers | {"v6": value}).posteriors["v0"])


def test_expected_findings_are_typical_unusual_and_unchecked():
    network = moulds(soft=(0.9, 0.1, 0.1), wet=(0.6, 0.1, 0.1), round=(0.9, 0.9, 0.9), dry=(0.1, 0.9, 0.9))
    diagnoser = Diagnoser(network, ["mould"], normal={name: ["no"] for name in ("soft", "wet", "round", "dry")})
    pursuit, step = Pursuit(diagnoser), diagnoser.step({})
    soft, wet = ("soft", "yes", pytest.approx(0.9)), ("wet", "yes", pytest.approx(0.6))
    assert pursuit.expected(step, BLUE, np.arange(4), 5) == [soft, wet]
    assert pursuit.expected(step, BLUE, np.arange(1, 4), 5) == [wet]


@shapes
def test_the_value_of_information_is_the_fall_in_expected_loss(seed, diagnoses, slip):
    diagnoser, oracle, answers = problem(seed, diagnoses, slip)
    step = diagnoser.step(answers)
    targets = [(name, state) for name in diagnoses for state in diagnoser.network[name].states]
    losses = np.random.default_rng(seed).random((len(targets), 3))
    values = decisions.values_of_information(diagnoser, step, losses, np.arange(len(diagnoser.findings)))

    def least_loss(known):
        return (np.concatenate([oracle.posterior(known, name) for name in diagnoses]) @ losses).min()

    for finding in ("v2", "v4", "v6"):
        futures = [answers | {finding: value} for value in diagnoser.network[finding].states]
        after = sum(oracle.evidence(future) * least_loss(future) for future in futures) / oracle.evidence(answers)
        assert values[diagnoser.findings.index(finding)] == pytest.approx(least_loss(answers) - after, abs=1e-8)


def test_ties_in_worth_go_to_the_greater_gain():
    assert decisions.by_worth(np.array([0, -1, 0, 2.0]), np.array([0.1, 0.9, 0.3, 0])).tolist() == [3, 2, 0, 1]
