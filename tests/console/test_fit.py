import numpy as np
import pytest

from benchmarks.fit import CaseSet, scores
from engine import Diagnoser, FullTable, Network, Variable
from engine.analysis.goodness_of_fit import THRESHOLD, GoodnessOfFit
from engine.sampling import sample_cases
from tests.engine.oracle import KINDS, random_network, random_variable


def two_diseases(count):
    """The first disease has the even findings and the second the odd ones."""
    rows = [[0.9, 0.1], [0.002, 0.998]]
    findings = [Variable(f"f{n}", ("yes", "no"), ("d",), FullTable(np.roll(rows, n, axis=0))) for n in range(count)]
    return Diagnoser(Network([Variable("d", ("even", "odd"), (), FullTable([0.5, 0.5])), *findings]), ["d"])


def judged(diagnoser, answers, volunteered=()):
    return GoodnessOfFit(diagnoser).judge(diagnoser.step(answers), volunteered)


def test_half_of_each_disease_fits_neither():
    diagnoser = two_diseases(12)
    assert not judged(diagnoser, {}).poor
    assert not judged(diagnoser, {f"f{n}": "no" if n % 2 else "yes" for n in range(12)}).poor
    assert judged(diagnoser, {f"f{n}": "yes" for n in range(12)}).poor


def test_a_striking_finding_counts_for_less_when_it_was_picked_from_many():
    diagnoser, answers = two_diseases(200), dict.fromkeys(["f0", "f2", "f4", "f6", "f1", "f3"], "yes")
    assert judged(diagnoser, answers).poor and not judged(diagnoser, answers, answers).poor
    everything = {f"f{n}": "yes" for n in range(12)}
    assert judged(two_diseases(12), everything, everything) == judged(two_diseases(12), everything)


def test_ticking_every_value_says_nothing():
    assert judged(two_diseases(12), {f"f{n}": ("yes", "no") for n in range(12)}).score < 0.5


def layered(rng, kind, causes, stage):
    tops = [random_variable(rng, f"v{n}", 3, []) for n in range(causes)]
    tops += [random_variable(rng, "stage", 3, tops)] if stage else []
    return Network([*tops, *(random_variable(rng, f"f{n}", 3, tops, kind, zeros=0.3) for n in range(15))])


@pytest.mark.parametrize("slip", [0, 0.08])
@pytest.mark.parametrize("shape", [*KINDS, "stages", "any network"])
def test_flags_few_of_a_models_own_cases_and_scores_random_answers_worse(shape, slip):
    rng = np.random.default_rng(1)
    diagnoses = ["v0", "v1", "v2"] if shape in ("noisy", "explained") else ["v0"]
    if shape == "any network":
        network = random_network(rng, 16, zeros=0.3)
    else:
        network = layered(rng, "full" if shape == "stages" else shape, len(diagnoses), shape == "stages")
    diagnoser = Diagnoser(network, diagnoses, hidden=["stage"] * (shape == "stages"), slip=slip)
    own = scores(diagnoser, sample_cases(diagnoser, 200, rng, missing=0.2).answers())
    foreign = scores(diagnoser, [{f: rng.choice(network[f].states) for f in diagnoser.findings} for _ in range(30)])
    assert np.mean(own > THRESHOLD) <= 0.05
    assert np.median(foreign) > np.quantile(own, 0.85)


def test_spots_a_soybean_disease_that_was_left_out(reference):
    area, inside, _ = CaseSet(reference / "cases" / "soybean.csv").leave_each_out(subtypes=False)
    assert area >= 0.93 and np.mean(inside > THRESHOLD) <= 0.05
