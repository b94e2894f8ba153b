import numpy as np
import pytest

from benchmarks.fit import scores
from engine import Diagnoser, FullTable, Network, Variable
from engine.analysis.goodness_of_fit import USUAL_THRESHOLD, GoodnessOfFit
from engine.learning import sampled_threshold, scores_with_slips
from engine.sampling import sample_cases
from tests.engine.oracle import KINDS, random_network, random_variable


def two_diseases(count):
    """The first disease has the even findings and the second the odd ones."""
    rows = [[0.9, 0.1], [0.002, 0.998]]
    findings = [Variable(f"f{n}", ("yes", "no"), ("d",), FullTable(np.roll(rows, n, axis=0))) for n in range(count)]
    return Diagnoser(Network([Variable("d", ("even", "odd"), (), FullTable([0.5, 0.5])), *findings]), ["d"])


def score(diagnoser, answers, volunteered=()):
    return GoodnessOfFit(diagnoser).score(diagnoser.step(answers, volunteered))


def test_half_of_each_disease_fits_neither():
    diagnoser = two_diseases(12)
    assert score(diagnoser, {}) == 0
    assert score(diagnoser, {f"f{n}": "no" if n % 2 else "yes" for n in range(12)}) < 0
    assert score(diagnoser, {f"f{n}": "yes" for n in range(12)}) > USUAL_THRESHOLD


def test_a_striking_finding_counts_for_less_when_it_was_picked_from_many():
    diagnoser, answers = two_diseases(200), dict.fromkeys(["f0", "f2", "f4", "f6", "f1", "f3"], "yes")
    assert score(diagnoser, answers) > USUAL_THRESHOLD > score(diagnoser, answers, answers)
    everything = {f"f{n}": "yes" for n in range(12)}
    assert score(two_diseases(12), everything, everything) == score(two_diseases(12), everything)


def test_ticking_every_value_says_nothing():
    assert score(two_diseases(12), {f"f{n}": ("yes", "no") for n in range(12)}) < 0.5


def layered(rng, kind, causes, stage):
    tops = [random_variable(rng, f"v{n}", 3, []) for n in range(causes)]
    tops += [random_variable(rng, "stage", 3, tops)] if stage else []
    return Network([*tops, *(random_variable(rng, f"f{n}", 3, tops, kind, zeros=0.3) for n in range(15))])


@pytest.mark.parametrize("slip", [0, 0.08])
@pytest.mark.parametrize("shape", [*KINDS, "stages", "any network"])
def test_flags_a_twentieth_of_a_models_own_cases_and_scores_random_answers_worse(shape, slip):
    rng = np.random.default_rng(1)
    diagnoses = ["v0", "v1", "v2"] if shape in ("noisy", "explained") else ["v0"]
    if shape == "any network":
        network = random_network(rng, 16, zeros=0.3)
    else:
        network = layered(rng, "full" if shape == "stages" else shape, len(diagnoses), shape == "stages")
    diagnoser = Diagnoser(network, diagnoses, hidden=["stage"] * (shape == "stages"), slip=slip)
    own = scores(diagnoser, sample_cases(diagnoser, 300, rng).answers())
    foreign = scores(diagnoser, [{f: rng.choice(network[f].states) for f in diagnoser.findings} for _ in range(30)])
    assert 0.01 <= np.mean(own > sampled_threshold(diagnoser)) <= 0.1  # 5%, within the error of two samples of 300
    assert np.median(foreign) > np.quantile(own, 0.85)


def test_real_cases_are_scored_with_the_slips_that_users_would_add():
    rows = [[0.99, 0.01], [0.01, 0.99]]
    network = two_diseases(12).network
    network = Network([network["d"], *(Variable(f"f{n}", ("yes", "no"), ("d",), FullTable(rows)) for n in range(12))])
    typical, rng = [({f"f{n}": ("yes",) for n in range(12)}, ())] * 400, np.random.default_rng(0)
    assert len(set(scores_with_slips(Diagnoser(network, ["d"]), typical, rng))) == 1
    slipped = np.array(scores_with_slips(Diagnoser(network, ["d"], slip=0.1), typical, rng))
    assert np.mean(slipped < slipped.min() + 1e-9) == pytest.approx(0.95**12, abs=0.07)  # half the slips change nothing
