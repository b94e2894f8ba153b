"""What makes learning quick must not change what it learns."""

import numpy as np
import pytest
import scipy

from engine import Diagnoser, FullTable, Network, Variable
from engine.learning import (
    Column,
    Recipe,
    Records,
    cross_validate,
    cross_validate_and_learn,
    expectation,
    learn_each,
    learn_tables,
    small_matrices,
    tables,
)
from engine.learning.families import Families, FamilyCounts, every_row
from engine.learning.regression import SoftmaxRegression
from engine.learning.stacks import TableStack
from engine.sampling import sample
from engine.trials import TableRow, likeliest_state, predicted_posteriors, with_odds_scaled
from tests.engine.oracle import random_network
from tests.learning.coded import coded_records
from tests.learning.test_families import ragged_cases

PENALTIES = np.array([4.0, 0.25])
RECIPES = [
    Recipe("shrink"),
    Recipe("counts", pooling="maximum"),
    Recipe("threshold", threshold=0.1, pooling="average"),
    Recipe("noisy"),
    Recipe("noisy", source="expert"),
    Recipe("expert", keep_priors=True),
]


def ragged(seed, count):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 6)
    cases = ragged_cases(rng, network, count)
    for case in cases[1:]:  # so that one fold never sees this variable
        case.pop("v5", None)
    cases[0]["v5"] = "s0"
    return network, Records.from_answers(network, cases)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.method)
@pytest.mark.parametrize("seed", range(2))
def test_folds_learned_together_end_as_they_would_alone(recipe, seed):
    network, records = ragged(seed, 24)
    folds, diagnoses = np.arange(24) % 4, ["v0", "v1"]
    normal = {name: ["s0"] for name in diagnoses}
    training, shares = folds[:, None] != np.arange(4), []
    batches = list(learn_each(network, records, training, recipe, diagnoses, normal, shares.append))
    found = cross_validate(network, records, recipe, diagnoses, normal, folds)
    assert sorted(fit for fits in batches for fit in fits.numbers) == [0, 1, 2, 3]
    assert 1 < len(batches) < 4
    assert shares == sorted(shares)
    for fits in batches:
        for place, fit in enumerate(fits.numbers):
            together = fits.learned(place)
            alone = learn_tables(network, records.take(training[:, fit]), recipe, diagnoses, normal)
            assert (together.changed, together.replaced) == (alone.changed, alone.replaced)
            for name in network.order:
                assert together.network.dense(name) == pytest.approx(alone.network.dense(name), abs=1e-6)
            cases = records.take(folds == fit).without(diagnoses).answers(network)
            expected = Diagnoser(together.network, diagnoses).batch(cases)
            possible = ~expected.conflicts
            assert found["v0"][folds == fit][possible] == pytest.approx(expected.posteriors["v0"][possible], abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_cases_that_share_their_entries_count_as_they_would_apart(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 8)
    cases = ragged_cases(rng, network, 40)
    families = Families(network, Records.from_answers(network, cases + cases[:20]))
    start = {family.name: TableStack.of(network[family.name].table) for family in families.uncertain}
    trainings, counts = rng.random((2, 60, 3)) < 0.7, []
    for listing_cost in (0, np.inf):
        monkeypatch.setattr(expectation, "LISTING_COST", listing_cost)
        step = expectation.Expectation(families)
        tallies = [tally for training in trainings for tally in step.uncertain(start, training).values()]
        counts.append(np.concatenate([tally.counts.ravel() for tally in tallies]))
        assert isinstance(next(step._chunks(3)), expectation._SharedChunk) == (listing_cost == 0)
    assert counts[0] == pytest.approx(counts[1], abs=1e-9)


def test_what_is_learned_beside_the_folds_is_what_all_the_records_give():
    (network, records), folds = ragged(0, 24), np.arange(24) % 4
    posteriors, beside = cross_validate_and_learn(network, records, RECIPES[2], ["v0"], {}, folds)
    alone = learn_tables(network, records, RECIPES[2], ["v0"])
    assert beside.replaced == alone.replaced > 0
    assert all(beside.network.dense(name) == pytest.approx(alone.network.dense(name)) for name in network.order)
    assert posteriors["v0"] == pytest.approx(cross_validate(network, records, RECIPES[2], ["v0"], folds=folds)["v0"])


def test_folds_part_over_a_commonest_state_only_where_it_stands_in_for_a_normal_one():
    causes = [Variable(name, ("a", "b"), (), FullTable([0.5, 0.5])) for name in "xy"]
    network = Network([*causes, Variable("z", ("a", "b"), ("x", "y"), FullTable(np.full((2, 2, 2), 0.5)))])
    records = Records.from_answers(network, [{"x": state, "y": "a", "z": "a"} for state in "aabb"])
    training = ~np.eye(4, dtype=bool)
    tried = [(Recipe("noisy"), {}), (Recipe("noisy"), {"x": ["a"]}), (Recipe("counts"), {})]
    assert [len(list(learn_each(network, records, training, recipe, [], own))) for recipe, own in tried] == [2, 1, 1]


def test_limits_on_memory_change_nothing(monkeypatch):
    network, records = ragged(3, 20)
    folds = np.arange(20) % 3
    free = cross_validate(network, records, Recipe("counts"), ["v0"], folds=folds)
    monkeypatch.setattr(tables, "ENTRIES_AT_ONCE", 1)
    monkeypatch.setattr(expectation, "CHUNK_ENTRIES", 2000)
    monkeypatch.setattr(expectation, "KEPT_ENTRIES", 500)
    assert cross_validate(network, records, Recipe("counts"), ["v0"], folds=folds)["v0"] == pytest.approx(free["v0"])


def test_weighing_the_priors_in_some_rounds_only_reaches_the_same_tables(monkeypatch):
    rng = np.random.default_rng(0)
    network = random_network(rng, 7, kinds=("full",))
    codes = {name: np.where(rng.random(300) < 0.3, -1, own) for name, own in sample(network, 300, rng).items()}
    quick = learn_tables(network, coded_records(network, codes)).network
    monkeypatch.setattr(tables, "THOROUGH_ROUNDS", range(tables.EM_ROUNDS))
    thorough = learn_tables(network, coded_records(network, codes)).network
    for name in network.order:
        assert quick.dense(name) == pytest.approx(thorough.dense(name), abs=0.02)


def test_a_wide_network_is_filled_in_by_what_each_case_leaves_open():
    """A table of 15 parents has 65,536 cells, and a case that lacks two of them may be in four."""
    rng = np.random.default_rng(0)
    causes = [Variable(f"c{n}", ("a", "b"), (), FullTable([0.5, 0.5])) for n in range(15)]
    table = FullTable(rng.dirichlet([1, 1], (2,) * 15))
    network = Network([*causes, Variable("effect", ("a", "b"), tuple(each.name for each in causes), table)])
    codes = sample(network, 15, rng)
    for case in range(15):
        codes[f"c{case}"][case] = codes[f"c{(case + 1) % 15}"][case] = -1
    tally = expectation.expected_counts(network, coded_records(network, codes))["effect"]
    assert (np.count_nonzero(tally.counts), tally.counts.sum()) == (15 * 4, pytest.approx(15))


def test_reports_that_no_state_could_give_count_for_nothing():
    coin = Network([Variable("side", ("heads", "tails", "edge"), (), FullTable([0.5, 0.4, 0.1]))])
    never_tails = np.array([[1.0, 0, 0], [0.5, 0, 0.5], [0, 0, 1]])
    reports = Column.plain(np.array([0, 1]), 3).misreported(never_tails)
    counts = expectation.expected_counts(coin, Records({"side": reports}, 2))["side"].counts
    assert counts[0] == pytest.approx([5 / 7, 2 / 7, 0])


@pytest.mark.parametrize("size", [1, 2, 5, small_matrices.SMALL + 1])
def test_small_matrices_match_lapack(size):
    rng = np.random.default_rng(size)
    roots, vectors = rng.normal(size=(3, 2, size, size)), rng.normal(size=(3, 2, size, 1))
    matrices = roots @ roots.mT + np.eye(size)

    def leading(array):
        return array.transpose(2, 3, 0, 1)

    assert small_matrices.inverse(leading(matrices)) == pytest.approx(leading(np.linalg.inv(matrices)))
    assert small_matrices.product(leading(matrices), leading(roots)) == pytest.approx(leading(matrices @ roots))
    solved = small_matrices.solve(leading(matrices), leading(vectors)[:, 0])
    assert solved == pytest.approx(leading(np.linalg.solve(matrices, vectors))[:, 0])


def plain_regression(given, sizes, counts, penalty):
    """The fitted rows, by a general optimiser on every coefficient."""
    design = np.column_stack(
        [np.ones(len(given)), *(np.eye(size)[own] for own, size in zip(given.T, sizes, strict=True))]
    )

    def loss(flat):
        logs = scipy.special.log_softmax(design @ flat.reshape(design.shape[1], -1), axis=1)
        gradient = design.T @ (counts.sum(axis=1, keepdims=True) * np.exp(logs) - counts)
        return penalty * flat @ flat / 2 - (counts * logs).sum(), gradient.ravel() + penalty * flat

    best = scipy.optimize.minimize(loss, np.zeros(design.shape[1] * counts.shape[1]), jac=True).x
    return scipy.special.softmax(design @ best.reshape(design.shape[1], -1), axis=1)


@pytest.mark.parametrize(("sizes", "states"), [((5,), 2), ((2, 4), 3), ((3, 4, 2), 4)])
def test_the_regression_and_its_left_out_records_match_a_general_optimiser(sizes, states):
    rng, given = np.random.default_rng(0), every_row(sizes)
    counts = rng.poisson(3, (len(given), 2, states)) + 1.0
    counts[-1] = 0  # and that row is not listed
    tally = FamilyCounts(given[:-1], counts[:-1], sizes)
    regression = SoftmaxRegression(tally, PENALTIES)
    regression.fit(tally)
    means, left_out = regression.means().transpose(2, 3, 1, 0), regression.left_out(tally)
    for fit, place in np.ndindex(2, len(PENALTIES)):
        own = counts[:, fit].copy()
        assert means[:, fit, place] == pytest.approx(plain_regression(given, sizes, own, PENALTIES[place]), abs=1e-3)
        own[1, 0] -= 1
        fall = means[1, fit, place, 0] - plain_regression(given, sizes, own, PENALTIES[place])[1, 0]
        assert means[1, fit, place, 0] - left_out[1, 0, place, fit] == pytest.approx(fall, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_without_slips_a_changed_row_has_exactly_its_predicted_effect(seed):
    rng = np.random.default_rng(seed)
    network, diagnoses = random_network(rng, 6), ["v0", "v1"][: 1 + seed % 2]
    cases = coded_records(network, sample(network, 6, rng)).only(["v3", "v4", "v5"]).answers(network)
    del cases[0]["v5"]
    rows = [TableRow(variable.name, len(variable.table.parameters) - 1) for variable in network]
    predicted = predicted_posteriors(Diagnoser(network, diagnoses), cases, rows, [3.0])
    for place, row in enumerate(rows):
        changed = with_odds_scaled(network, row, likeliest_state(network, row), 3.0)
        for name, posteriors in Diagnoser(changed, diagnoses).batch(cases).posteriors.items():
            assert predicted[name][place, 0] == pytest.approx(posteriors, abs=1e-6)
