"""The opening as evidence, and tempering by the number of answers, against their definitions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Diagnoser, InputError, Network
from engine.analysis import WeightOfEvidence
from engine.learning import Column, Records, fit_volunteering
from tests.engine.oracle import Oracle, random_variable

NAMES = ["f0", "f1", "f2", "f3"]


def opened(rng, **options):
    tops = [random_variable(rng, "d", 3, [])]
    tops.append(random_variable(rng, "stage", 2, tops))
    network = Network([*tops, *(random_variable(rng, name, 2, tops) for name in NAMES)])
    rates = {name: rng.uniform(0.05, 0.9, (2, 3)) for name in NAMES}
    return Diagnoser(network, ["d"], hidden=["stage"], volunteering=rates, **options), rates


def by_enumeration(network, rates, answers, volunteered):
    """Sums over the values of all findings, each with its chance of being said or not."""
    oracle, weights = Oracle(network), np.zeros(3)
    for values in product(*([answers[name]] if name in answers else network[name].states for name in NAMES)):
        case = dict(zip(NAMES, values, strict=True))
        said = [rates[name][network[name].index[case[name]]] for name in NAMES]
        heard = np.prod([m if name in volunteered else 1 - m for name, m in zip(NAMES, said, strict=True)], axis=0)
        weights += oracle.evidence(case) * oracle.posterior(case, "d") * heard
    return weights / weights.sum()


@given(st.integers(0, 10**6))
def test_what_was_said_and_what_was_not_are_both_evidence(seed):
    rng = np.random.default_rng(seed)
    diagnoser, rates = opened(rng)
    network = diagnoser.network
    answers = {name: str(rng.choice(network[name].states)) for name in NAMES[:3]}
    step = diagnoser.step(answers, ["f0", "f2"])
    assert step.posteriors["d"] == pytest.approx(by_enumeration(network, rates, answers, ["f0", "f2"]))
    futures = [by_enumeration(network, rates, answers | {"f3": value}, ["f0", "f2"]) for value in network["f3"].states]
    assert step.posteriors_after("f3", "d") == pytest.approx(np.array(futures))
    assert diagnoser.step(answers).posteriors["d"] == pytest.approx(Oracle(network).posterior(answers, "d"))


@given(st.integers(0, 10**6))
def test_a_batch_gives_each_case_what_its_step_gives(seed):
    rng = np.random.default_rng(seed)
    diagnoser, _ = opened(rng, slip=0.08, temperature=0.8, overlap=0.3)
    cases = [{n: str(rng.choice(diagnoser.network[n].states)) for n in NAMES if rng.random() < 0.7} for _ in range(8)]
    openings = [[name for name in case if rng.random() < 0.4] for case in cases]
    steps = [diagnoser.step(*each).posteriors["d"] for each in zip(cases, openings, strict=True)]
    assert diagnoser.batch(cases, openings)["d"] == pytest.approx(np.array(steps))


def test_three_answers_with_an_overlap_have_the_design_effect_as_their_temperature():
    network = opened(np.random.default_rng(0))[0].network
    answers = {name: network[name].states[0] for name in NAMES[:3]}
    step = Diagnoser(network, ["d"], hidden=["stage"], temperature=1.5, overlap=0.25).step(answers)
    assert step.posteriors["d"] == pytest.approx(Oracle(network, temperature=1.5 * 1.5).tempered(answers, "d"))


def test_a_complaint_is_weighed_against_silence():
    class First:
        variable = "d"

    diagnoser, rates = opened(np.random.default_rng(0))
    network = diagnoser.network
    First.state, value = network["d"].states[0], network["f0"].states[0]
    said, silent = (by_enumeration(network, rates, answers, answers)[0] for answers in ({"f0": value}, {}))
    weights = WeightOfEvidence(diagnoser, {"f0": (value,)}, volunteered=["f0"]).weights(First)
    assert weights["f0"] == pytest.approx(np.log2(said / (1 - said) / (silent / (1 - silent))))


def test_rates_are_learned_from_the_cases_that_had_an_opening():
    rng, count = np.random.default_rng(0), 20_000
    labels, present = rng.integers(2, size=count), rng.random(count) < 0.5
    opening = rng.random(count) < 0.8
    said = np.column_stack([opening & present & (rng.random(count) < np.where(labels, 0.2, 0.7)), opening])
    columns = {"sign": Column.plain((~present).astype(int), 2), "always": Column.plain(np.zeros(count, dtype=int), 2)}
    records = Records(columns, count, [[name for name, on in zip(columns, row, strict=True) if on] for row in said])
    rates, always = fit_volunteering(records, dict.fromkeys(columns, np.array([False, True])), labels, 2).values()
    assert rates.by_diagnosis == pytest.approx(np.array([[0.7, 0.2], [0, 0]]), abs=0.02)
    assert rates.by_diagnosis.min() > 0 and always.by_diagnosis.max() < 1


def test_a_rate_of_one_is_refused_by_name():
    network = opened(np.random.default_rng(0))[0].network
    with pytest.raises(InputError, match="“f0”"):
        Diagnoser(network, ["d"], hidden=["stage"], volunteering={"f0": np.ones((2, 3))})
