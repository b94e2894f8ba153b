"""Tables for a given network: hand calculations, and recovery of the network that the cases came from."""

import doctest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import dirichlet_multinomial, power_divergence

from benchmarks.learning_tables import Truth
from engine import Explained, FullTable, InputError, Network, NoisyMax, SparseTable, Variable, read_network, sampling
from engine.learning import subtypes, tables
from engine.learning.dirichlet import log_marginal_likelihood
from engine.learning.disagreement import disagreements
from engine.learning.expectation import expected_counts
from engine.learning.recipes import Recipe
from engine.learning.records import Records
from engine.learning.tables import learn_tables
from engine.sampling import sample
from tests.engine.oracle import random_network
from tests.learning.coded import coded_records

NORMAL = {name: ["no"] for name in "abe"}
NOISY_OR = NoisyMax((np.array([[1, 0], [0.4, 0.6]]), np.array([[1, 0], [0.7, 0.3]])), [0.9, 0.1], (0, 1))
EVEN = FullTable(np.full((2, 2, 2), 0.5))


def two_causes(table=EVEN):
    causes = [Variable(name, ("no", "yes"), (), FullTable([0.5, 0.5])) for name in "ab"]
    return Network([*causes, Variable("e", ("no", "yes"), ("a", "b"), table)])


def records_of(counts):
    """From {(a, b, e): number of records}, with -1 for a missing cell."""
    rows = np.repeat(list(counts), list(counts.values()), axis=0)
    return coded_records(two_causes(), dict(zip("abe", rows.T, strict=True)))


def present(network, records, recipe, diagnoses=()):
    return learn_tables(network, records, recipe, diagnoses, NORMAL).network.dense("e")[..., 1]


# Alone, a shows the effect in 64% and b in 37%; with neither it is 10%. No record has both.
ONE_EACH = records_of({(0, 0, 0): 900, (0, 0, 1): 100, (1, 0, 0): 360, (1, 0, 1): 640, (0, 1, 0): 126, (0, 1, 1): 74})


def test_plain_counts():
    assert present(two_causes(), ONE_EACH, Recipe("counts", pseudo=0)).ravel() == pytest.approx([0.1, 0.37, 0.64, 0.5])
    assert present(two_causes(), ONE_EACH, Recipe("counts"))[0, 1] == pytest.approx(75 / 202)


def test_the_papers_rule_replaces_only_rows_under_the_threshold():
    learned = learn_tables(two_causes(), ONE_EACH, Recipe("threshold", threshold=0.01, pseudo=0), normal=NORMAL)
    both = 1 - 0.9 * (0.36 / 0.9) * (0.63 / 0.9)
    assert learned.network.dense("e")[..., 1].ravel() == pytest.approx([0.1, 0.37, 0.64, both], abs=0.002)
    assert learned.replaced == 0.25
    assert learn_tables(two_causes(), ONE_EACH, Recipe("threshold", threshold=0.1), normal=NORMAL).replaced == 0.5
    assert learn_tables(two_causes(), ONE_EACH, Recipe("threshold", gates=[]), normal=NORMAL).replaced == 0


def test_pure_noisy_or_holds_diez_strengths():
    gate = learn_tables(two_causes(), ONE_EACH, Recipe("noisy"), normal=NORMAL).network["e"].table
    assert [gate.leak[1], *(strength[1, 1] for strength in gate.strengths)] == pytest.approx([0.1, 0.6, 0.3], abs=0.003)


@pytest.mark.parametrize("table", [NOISY_OR, FullTable(two_causes(NOISY_OR).dense("e"))])
def test_strengths_from_the_expert(table):
    records = records_of({(0, 0, 1): 50, (1, 0, 0): 50})
    found = present(two_causes(table), records, Recipe("threshold", source="expert", pseudo=0))
    assert found.ravel() == pytest.approx([1, 0.37, 0, 1 - 0.9 * 0.4 * 0.7])


@pytest.mark.parametrize(("pooling", "both"), [("average", 714 / 1200), ("maximum", 0.64)])
def test_records_of_one_disorder_feed_the_row_for_two(pooling, both):
    found = present(two_causes(), ONE_EACH, Recipe("counts", pseudo=0, pooling=pooling), ["a", "b"])
    assert found.ravel() == pytest.approx([0.1, 0.37, 0.64, both])


@pytest.mark.parametrize("method", ["counts", "shrink"])
def test_records_of_one_disorder_do_not_make_disorders_exclusive(method):
    a, b, e = two_causes()
    network = Network([a, Variable("b", b.states, ("a",), FullTable(np.full((2, 2), 0.5))), e])
    learned = learn_tables(network, ONE_EACH, Recipe(method, pooling="average"), ["a", "b"], NORMAL).network
    assert learned.dense("b")[:, 1] == pytest.approx([200 / 2200] * 2, abs=0.002)


def test_missing_cells_as_normal_or_unknown():
    records = records_of({(0, 0, 1): 3, (0, 0, 0): 1, (0, 0, -1): 4})
    assert present(two_causes(), records, Recipe("counts", pseudo=0, missing="normal"))[0, 0] == pytest.approx(3 / 8)
    assert present(two_causes(), records, Recipe("counts", pseudo=0))[0, 0] == pytest.approx(3 / 4)


def test_em_undoes_the_bias_of_cells_that_are_missing_for_a_reason():
    rng, truth = np.random.default_rng(0), two_causes(NOISY_OR)
    codes = sample(truth, 20_000, rng)
    codes["a"][(codes["e"] == 0) & (rng.random(20_000) < 0.7)] = -1
    assert codes["a"][codes["a"] >= 0].mean() > 0.6
    learned = learn_tables(two_causes(), coded_records(truth, codes), Recipe("counts")).network
    assert learned.dense("a")[1] == pytest.approx(0.5, abs=0.02)
    assert learned.dense("e") == pytest.approx(truth.dense("e"), abs=0.03)


def test_an_experts_row_counts_as_its_worth():
    records = records_of({(1, 0, 1): 2, (1, 0, 0): 8})
    found = present(two_causes(FullTable(two_causes(NOISY_OR).dense("e"))), records, Recipe("expert", worth=30))
    assert found.ravel() == pytest.approx([0.1, 0.37, (30 * 0.64 + 2) / 40, 0.748])


def test_priors_can_be_kept():
    learned = learn_tables(two_causes(), ONE_EACH, Recipe("expert", keep_priors=True), ["a", "b"])
    assert learned.changed == ("e",)


def test_a_hidden_stage_is_shared_out_by_em():
    stage = Variable("stage", ("early", "late"), (), FullTable([0.5, 0.5]))
    signs = [Variable(name, ("no", "yes"), ("stage",), FullTable([[0.7, 0.3], [0.3, 0.7]])) for name in "xyz"]
    sharp = [Variable(name, ("no", "yes"), ("stage",), FullTable([[0.95, 0.05], [0.1, 0.9]])) for name in "xyz"]
    expert, truth = Network([stage, *signs]), Network([stage, *sharp])
    records = coded_records(truth, sample(truth, 5000, np.random.default_rng(0))).without(["stage"])
    learned = learn_tables(expert, records, Recipe("expert")).network
    assert learned.dense("x") == pytest.approx(truth.dense("x"), abs=0.025)


@pytest.mark.parametrize("method", ["expert", "shrink"])
def test_a_noisy_max_is_recovered_and_keeps_its_kind(method):
    strengths = (np.array([[0, 1, 0], [0.5, 0.2, 0.3]]), np.array([[0, 1, 0], [0.1, 0.5, 0.4]]))
    vague = (np.array([[0, 1, 0], [0.3, 0.4, 0.3]]),) * 2
    truth, start = (
        Network([*two_causes().variables[:2], Variable("e", ("high", "no", "low"), ("a", "b"), gate)])
        for gate in (NoisyMax(strengths, [0.05, 0.85, 0.1], (1, 2, 0)), NoisyMax(vague, [0.2, 0.6, 0.2], (1, 2, 0)))
    )
    records = coded_records(truth, sample(truth, 20_000, np.random.default_rng(0)))
    gate = learn_tables(start, records, Recipe(method)).network["e"].table
    assert np.array(gate.strengths) == pytest.approx(np.array(strengths), abs=0.025)


def test_sparse_and_explained_tables_keep_their_kind():
    records = records_of({(1, 0, 1): 10})
    sparse = SparseTable([0.99, 0.01], [1], [[0.4, 0.6]])
    learned = learn_tables(two_causes(sparse), records, Recipe("expert")).network["e"].table
    assert learned.listed.tolist() == [1, 2]
    assert learned.probabilities[:, 1] == pytest.approx([0.6, 0.505])
    explained = Explained(([False, True], [False, True]), [0.2, 0.8], [0.9, 0.1])
    assert present(two_causes(explained), records, Recipe("expert")).ravel() == pytest.approx([0.1, 0.9, 0.9, 0.9])


@pytest.mark.parametrize("method", ["expert", "shrink", "counts"])
def test_a_hundred_thousand_diagnoses_need_no_dense_table(method):
    names = tuple(map(str, range(100_000)))
    sign = Variable("sign", ("no", "yes"), ("d",), SparseTable([0.99, 0.01], [7], [[0.2, 0.8]]))
    network = Network([Variable("d", names, (), FullTable(np.full(len(names), 1e-5))), sign])
    records = Records.from_answers(network, [{"d": "5", "sign": "yes"}, {"d": "7", "sign": "no"}])
    assert learn_tables(network, records, Recipe(method)).network["sign"].table.listed.tolist() == [5, 7]


@given(st.integers(0, 2**32), st.sampled_from(["shrink", "counts", "threshold", "noisy", "expert"]), st.integers(1, 12))
def test_every_method_gives_distributions_for_every_kind_of_table(seed, method, count):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 4, zeros=0.2)
    codes = {v.name: rng.integers(-1, len(v.states), count) for v in network}
    learned = learn_tables(network, coded_records(network, codes), Recipe(method)).network
    for variable in learned:
        assert learned.dense(variable.name).min() >= -1e-12
        assert learned.dense(variable.name).sum(axis=-1) == pytest.approx(1)


@pytest.mark.parametrize(("name", "most"), [("hepar2", 0.72), ("alarm", 0.85)])
def test_the_default_beats_laplace_on_soft_and_on_sharp_networks(reference, name, most):
    truth = Truth(read_network(reference / "networks" / f"{name}.bif"), np.random.default_rng(5))
    samples = [truth.draw(100) for _ in range(3)]
    assert truth.distance(samples, Recipe()) < most * truth.distance(samples, Recipe("counts"))


def test_the_marginal_likelihood_matches_scipy():
    counts, towards = np.array([[3.0, 0, 5], [1, 1, 0]]), np.array([0.2, 0.3, 0.5])
    expected = [dirichlet_multinomial.logpmf(counts, s * towards, counts.sum(axis=1)).sum() for s in (1, 16)]
    assert np.diff(log_marginal_likelihood(counts, towards, np.array([1.0, 16]))) == pytest.approx(np.diff(expected))


def test_the_worst_disagreement_comes_first_with_its_g_test():
    network = two_causes(NOISY_OR)
    records = records_of({(0, 0, 0): 18, (0, 0, 1): 2, (1, 0, 0): 17, (1, 0, 1): 3, (0, 1, 0): 12, (0, 1, 1): 8})
    tally = expected_counts(network, records)["e"]
    (row, chance), *_ = disagreements(network, {"e": tally}, (), 3)
    assert row.given == (("a", 1), ("b", 0))
    assert chance == pytest.approx(power_divergence([17, 3], [7.2, 12.8], lambda_=0).pvalue)


@pytest.mark.parametrize("fields", [{"worth": 0}, {"worth": float("nan")}, {"threshold": 5}, {"pseudo": -1}])
def test_senseless_recipes_are_refused(fields):
    with pytest.raises(InputError):
        Recipe(**fields)


@pytest.mark.parametrize("module", [sampling, subtypes, tables])
def test_the_examples_in_docstrings_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
