import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine.arrays import top
from engine.decisions.plan import BIT_WORTH
from engine.decisions.questions import Interviewer


def network(prior=(0.5, 0.5), **findings):
    """Each finding is P(yes) under the two diagnoses."""
    leaves = [
        engine.Variable(name, ("yes", "no"), ("d",), engine.FullTable([[p, 1 - p] for p in rates]))
        for name, rates in findings.items()
    ]
    return engine.Network([engine.Variable("d", ("a", "b"), (), engine.FullTable(prior)), *leaves])


def plan(net, answers=None, skipped=(), gates=None, context=(), **options):
    diagnoser = engine.Diagnoser(net, ["d"], gates=gates or {}, context=context)
    return Interviewer(diagnoser, **options).plan(diagnoser.step(answers or {}), skipped)


def order(*args, **kwargs):
    return [question.finding for question in plan(*args, **kwargs).questions]


THREE = network(weak=(0.6, 0.4), strong=(0.9, 0.1), fair=(0.8, 0.2))
GATED = network(gate=(0.9, 0.9), colour=(0.95, 0.05), fair=(0.7, 0.3))
GATES = {"colour": engine.Gate("gate", ("yes",))}


def test_questions_are_ranked_by_worth_times_answer_rate_over_cost():
    assert order(THREE) == ["strong", "fair", "weak"]
    assert order(THREE, costs={"strong": 3}) == ["fair", "strong", "weak"]
    assert order(THREE, answer_rates={"strong": 0.4}) == ["fair", "strong", "weak"]
    best = plan(THREE, costs={"strong": 1.25}).questions[0]
    assert (best.gain, best.score) == pytest.approx((0.531004, (0.4 + BIT_WORTH * 0.531004) / 1.25), abs=1e-6)


def test_answered_and_skipped_findings_are_not_asked_again():
    assert order(THREE, {"weak": "yes"}, skipped=["strong"]) == ["fair"]


def test_context_comes_first():
    assert order(THREE, context=["weak"]) == ["weak", "strong", "fair"]


def test_a_gate_that_tells_nothing_is_asked_for_its_follow_up():
    first = plan(GATED, gates=GATES).questions[0]
    assert first.finding == "gate"
    assert first.gain == pytest.approx(0, abs=1e-9)
    assert first.score == pytest.approx(0.9 * (0.45 + BIT_WORTH * 0.713603) / 1.9, abs=1e-6)


@pytest.mark.parametrize(
    ("answers", "skipped", "expected"),
    [
        ({}, [], ["gate", "fair"]),
        ({"gate": "yes"}, [], ["colour", "fair"]),
        ({"gate": "no"}, [], ["fair"]),
        ({}, ["gate"], ["fair"]),
        ({"colour": "yes"}, [], ["fair"]),
    ],
)
def test_a_follow_up_is_asked_only_when_its_gate_is_open(answers, skipped, expected):
    assert order(GATED, answers, skipped, gates=GATES) == expected


def test_a_late_group_comes_late_and_then_together():
    net = network(inside=(0.85, 0.15), core=(0.65, 0.35), skin=(0.8, 0.2))
    late = {"inside": "cut", "core": "cut"}
    assert order(net, late=late) == ["skin", "inside", "core"]
    assert order(net, {"inside": "yes"}, late=late) == ["core", "skin"]


def test_stops_when_the_leader_is_sure_or_nothing_is_worth_asking():
    assert not plan(THREE, {"strong": "yes"}).stop
    assert plan(THREE, {"strong": "yes", "fair": "yes"}).stop
    assert plan(network(weak=(0.55, 0.45))).stop
    assert not plan(network(weak=(0.55, 0.45)), least_gain=0.005).stop


def test_with_several_causes_a_sure_leader_does_not_stop_and_nor_does_finding_nothing():
    def cause(name, prior):
        return engine.Variable(name, ("yes", "no"), (), engine.FullTable([prior, 1 - prior]))

    def sign(name, parent):
        return engine.Variable(name, ("yes", "no"), (parent,), engine.FullTable([[0.9, 0.1], [1e-4, 1 - 1e-4]]))

    def stops(arm_prior, answers):
        net = engine.Network([cause("flu", 0.1), cause("arm", arm_prior), sign("fever", "flu"), sign("pain", "arm")])
        diagnoser = engine.Diagnoser(net, ["flu", "arm"], normal={variable.name: ["no"] for variable in net})
        return Interviewer(diagnoser).plan(diagnoser.step(answers)).stop

    assert not stops(0.05, {"fever": "yes"})
    assert not stops(0.001, {"fever": "no"})
    assert stops(0.001, {"fever": "yes"})


def test_an_interview_runs_to_its_stop_or_for_a_number_of_questions():
    interviewer = Interviewer(engine.Diagnoser(THREE, ["d"]))
    assert [turn.finding for turn in interviewer.interview(lambda finding: "yes")] == ["strong", "fair"]
    turns = interviewer.interview({"fair": "no", "weak": "no"}.get, limit=5)
    assert [(turn.finding, turn.values) for turn in turns] == [("strong", ()), ("fair", ("no",)), ("weak", ("no",))]


@given(st.integers(0, 10**6), st.integers(1, 600), st.integers(0, 700))
def test_the_top_few_are_the_start_of_a_stable_sort(seed, size, limit):
    scores = np.random.default_rng(seed).integers(0, 20, size).astype(float)
    assert top(scores, limit).tolist() == sorted(range(size), key=lambda i: -scores[i])[:limit]
