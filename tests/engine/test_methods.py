"""Every exact algorithm against enumeration, on random networks."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine import FullTable, Network, Variable
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.factors import Factorisation
from engine.inference.layout import ValueLayout
from engine.inference.ordering import Elimination, eliminate, refined
from engine.inference.pairing import paired
from engine.inference.products import ROW
from engine.inference.selection import Selection
from engine.inference.sparse import SparseInference, SparseLinks
from engine.inference.tree import CliqueTree, TreePropagation
from engine.sampling import sample_cases
from tests.engine.agreement import assert_agrees, diagnoser_using
from tests.engine.oracle import Oracle, random_network, some_of

seeds = given(seed=st.integers(0, 2**32))
examples = settings(max_examples=50, deadline=None, derandomize=True, database=None)


def enumeration(layout):
    return Selection(Enumeration, lambda: JointTable(layout))


def tree(layout):
    graph = Factorisation(layout)
    carried = graph.readouts[-1].scope if layout.single else ()
    order = refined(eliminate(graph.scopes(carried), graph.sizes), graph.scopes(carried), graph.sizes)
    return Selection(TreePropagation, lambda: CliqueTree(graph, order, carried))


def dense_tree(layout):
    with (
        mock.patch("engine.inference.tree._MAX_JUNCTION_WORK", -1),
        mock.patch("engine.inference.dense._LARGEST_MERGED", 8),
    ):
        structure = tree(layout).build()
    return Selection(TreePropagation, lambda: structure)


def deep_tree(layout):
    with mock.patch("engine.inference.junction._ENTRIES_WORTH_A_MERGE", 0):
        structure = tree(layout).build()
    return Selection(TreePropagation, lambda: structure)


def thinned_tree(layout):
    """However small the tree, and however many entries the answers leave."""
    structure = deep_tree(layout).build()
    with mock.patch("engine.inference.survivors._LEAST_WORK", 0):
        assert not layout.findings or structure.survivors or structure.fast is structure.dense
    return Selection(TreePropagation, lambda: structure)


def sparse(layout):
    return Selection(SparseInference, lambda: SparseLinks(layout))


@examples
@seeds
def test_batches_with_findings_cut_out(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 11, max_parents=4, kinds=["full"], zeros=rng.choice([0, 0.3]))
    diagnoser = diagnoser_using(tree, network, some_of(rng, list(network.order), 3, least=1))
    cases = sample_cases(diagnoser, 200, rng, missing=0.2).answers()
    with mock.patch.multiple(
        "engine.inference.batches", cutset=cut_at_random(rng), _WORTH_CONDITIONING=rng.choice([0, 2])
    ):
        batch = diagnoser.batch(cases)
    oracle, name = Oracle(network), diagnoser.diagnoses[0]
    assert_allclose(batch[name][:5], [oracle.posterior(case, name) for case in cases[:5]], atol=1e-9)
    assert_allclose(np.exp(batch.log_evidence[:5]), [oracle.evidence(case) for case in cases[:5]])


def test_refining_finds_the_order_that_adds_no_edge():
    """A star costs least with its centre last."""
    sizes, scopes = [10] * 4, [(0, leaf) for leaf in (1, 2, 3)]
    centre_first = Elimination([0, 1, 2, 3], [frozenset(range(first, 4)) for first in range(4)], 11_110)
    assert refined(centre_first, scopes, sizes).entries == 310


def cut_at_random(rng):
    def cutset(graph, scopes, elimination, rows_each, cases):
        cut = some_of(rng, list(rows_each), 4)
        return cut, eliminate([tuple(set(scope) - set(cut)) for scope in scopes], graph.sizes)

    return cutset


@examples
@seeds
@example(seed=276259)  # A value of probability 0 whose background is not.
def test_sparse_links(seed):
    rng = np.random.default_rng(seed)
    kinds = ("sparse", "sparse", "full")
    network = random_network(rng, rng.integers(3, 8), sizes=(2, 3, 4), kinds=kinds, zeros=rng.choice([0, 0.4]))
    names = some_of(rng, [variable.name for variable in network], 2, least=1)
    assert_agrees(sparse, rng, network, names[:1], names[1:])


@pytest.mark.parametrize("choose", [enumeration, tree, deep_tree, thinned_tree, dense_tree])
@examples
@seeds
def test_any_network(choose, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, rng.integers(1, 10), max_parents=5, sizes=(1, 2, 2, 3, 3), zeros=rng.choice([0, 0.4]))
    names = some_of(rng, [variable.name for variable in network], 4, least=1)
    split = rng.integers(1, len(names) + 1)
    with mock.patch("engine.inference.survivors._FEW", 2):
        assert_agrees(choose, rng, network, names[:split], names[split:])


@settings(examples, max_examples=20)
@seeds
def test_rows_in_turns_and_every_kind_of_product(seed):
    """What only large networks would call for."""
    rng = np.random.default_rng(seed)
    network = random_network(rng, 9, max_parents=4, sizes=(2, 3), zeros=rng.choice([0, 0.4]))
    with (
        mock.patch("engine.inference.tree._ENTRIES_AT_ONCE", rng.choice([1, 1000])),
        mock.patch.multiple("engine.inference.pairing", _PLANNING_SHARE=1e9, _SWEEPS=(0, 20)),
        mock.patch.multiple("engine.inference.products", _WORTH_JOINING=1, _TINY=rng.choice([0, 256])),
        mock.patch("engine.inference.batches._ROWS_AT_ONCE", (1, rng.choice([8, 64]))),
    ):
        assert_agrees(dense_tree, rng, network, some_of(rng, list(network.order), 3, least=1))


def test_annealing_improves_on_a_poor_order():
    """A chain of matrices that ends in a vector is cheapest from that end, and the order starts at the other."""
    scopes, sizes = [(0, ROW), (0, 1), (1, 2), (2, 3), (3,)], {ROW: 500, **dict.fromkeys(range(4), 100)}
    first, improved = (paired(scopes, sizes, range(4), (), runs) for runs in (0, 1e6))
    assert [kept for _, _, kept in first] == [{1, ROW}, {2, ROW}, {3, ROW}, {ROW}]
    assert [kept for _, _, kept in improved] == [{2}, {1}, {0}, {ROW}]


def test_states_that_cannot_occur_are_dropped_and_can_still_be_reported():
    states = ("low", "middle", "high")
    network = Network(
        [
            Variable("start", states, (), FullTable([0, 1, 0])),
            Variable("fault", ("no", "yes"), (), FullTable([0.8, 0.2])),
            Variable(
                "level",
                states,
                ("start", "fault"),
                FullTable([[[1, 0, 0]] * 2, [[0, 0.9, 0.1], [0, 0.3, 0.7]], [[0, 0, 1]] * 2]),
            ),
            Variable("gauge", states, ("level",), FullTable(0.1 + 0.7 * np.eye(3))),
        ]
    )
    diagnoser = diagnoser_using(dense_tree, network, ["fault"])
    assert Factorisation(ValueLayout(network, ("fault",))).sizes == [1, 2, 2, 3]
    assert_allclose(diagnoser.step({"level": "high"}).posteriors["fault"], np.array([0.08, 0.14]) / 0.22)
    assert diagnoser.step({"level": "low"}).conflict == ("level",)
    assert diagnoser.batch([{"level": "low"}, {"level": "high"}] * 40).conflicts.tolist() == [True, False] * 40
