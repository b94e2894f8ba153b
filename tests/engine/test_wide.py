"""Gates with many parents, and networks too wide for exact inference."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.networks import banded
from engine import Diagnoser, Explained, FullTable, Network, NoisyMax, Variable, read_network
from engine.inference.factors import Factorisation
from engine.inference.loopy import FactorGraph, LoopyPropagation
from engine.inference.selection import Selection, too_wide
from tests.engine.agreement import diagnoser_using, random_answers
from tests.engine.oracle import Oracle, random_network

OFF_ON = ("off", "on")


def loopy(layout, ontology=None):
    return Selection(LoopyPropagation, lambda: FactorGraph(Factorisation(layout)))


@pytest.mark.parametrize(
    ("gate", "on_without", "on_with"),
    [
        (NoisyMax(([[1, 0], [0.3, 0.7]],) * 50, [0.99, 0.01], (0, 1)), 1 - 0.99 * 0.986**49, 1 - 0.297 * 0.986**49),
        (Explained(([False, True],) * 50, [0.1, 0.9], [0.95, 0.05]), 0.9 - 0.85 * 0.98**49, 0.9),
    ],
)
def test_a_gate_with_fifty_parents_inside_a_network(gate, on_without, on_with):
    causes = [Variable(f"c{number}", OFF_ON, (), FullTable([0.98, 0.02])) for number in range(50)]
    middle = Variable("gate", OFF_ON, tuple(cause.name for cause in causes), gate)
    diagnoser = Diagnoser(Network([*causes, middle, Variable("lamp", OFF_ON, ("gate",), FullTable(np.eye(2)))]), ["c7"])
    step = diagnoser.step({"lamp": "on"})
    assert step.posteriors["c7"][1] == pytest.approx(0.02 * on_with / (0.02 * on_with + 0.98 * on_without))
    assert not step.approximate
    assert diagnoser.nbytes < 3_000_000


@pytest.mark.parametrize("seed", range(25))
def test_loopy_propagation_is_exact_on_trees(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 8, max_parents=1, zeros=0.3)
    diagnoser, oracle = diagnoser_using(loopy, network, ["v0", "v3"]), Oracle(network)
    answers = random_answers(rng, network, diagnoser.findings)
    step, batch = diagnoser.step(answers), diagnoser.batch([answers, {}])
    assert step.approximate and batch.approximate.all()
    assert bool(step.conflict) == (oracle.evidence(answers) == 0)
    assert_allclose(batch["v3"][0], step.posteriors["v3"], atol=1e-6)
    if not step.conflict:
        assert_allclose(step.posteriors["v3"], oracle.posterior(answers, "v3"), atol=1e-6)
        assert step.log_evidence == pytest.approx(np.log(oracle.evidence(answers)), abs=1e-6)
        assert_allclose(
            list(step.gains.values()), [oracle.gain(answers, f, ["v0", "v3"]) for f in step.gains], atol=1e-6
        )
        assert diagnoser.explanations(answers)[0].probability == pytest.approx(
            oracle.posterior(answers, "v0", "v3").max()
        )


def test_a_loopy_result_does_not_depend_on_the_other_cases_of_its_batch():
    rng = np.random.default_rng(0)
    _name, network, diagnoses = banded("loops", 0, count=20, parents=3, reach=8, states=(2, 3), diagnoses=1)
    diagnoser = diagnoser_using(loopy, network, diagnoses)
    cases = [random_answers(rng, network, diagnoser.findings) for _ in range(12)]
    alone = [diagnoser.step(case).posterior_array for case in cases]
    assert_allclose(diagnoser.batch(cases)[diagnoses[0]], alone, rtol=0, atol=1e-13)


def test_a_wide_network_is_recognised_without_allocating():
    _, network, diagnoses = banded("", 0, count=150, parents=4, reach=150, states=(2, 3), diagnoses=2)
    tracemalloc.start()
    verdict, peak = too_wide(network, diagnoses), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict and peak < 10_000_000
    step = Diagnoser(network, diagnoses).step({"v149": "s0"})
    assert step.approximate and not step.exact_gains
    assert step.posteriors[diagnoses[0]].sum() == pytest.approx(1)


def test_munin_is_too_wide_and_pathfinder_is_not(reference):
    assert too_wide(read_network(reference / "networks/munin1.bif"), ["DIFFN_TYPE"])
    assert not too_wide(read_network(reference / "networks/pathfinder.bif"), ["Fault"])


def test_a_large_clique_with_many_neighbours_is_not_laid_out_entry_by_entry():
    rng = np.random.default_rng(0)

    def child(name, parents):
        return Variable(name, OFF_ON, tuple(parents), FullTable(rng.dirichlet([1, 1], (2,) * len(parents))))

    roots = [f"r{number}" for number in range(18)]
    middles = [child(f"m{number}", rng.choice(roots, 5, replace=False).tolist()) for number in range(80)]
    leaves = [child(f"leaf of {middle.name}", [middle.name]) for middle in middles]
    network = Network([*(child(name, []) for name in roots), *middles, *leaves])
    tracemalloc.start()
    diagnoser = Diagnoser(network, ["r0"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not diagnoser.approximate
    assert peak < 150_000_000
