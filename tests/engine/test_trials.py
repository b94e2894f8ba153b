import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine import Explained, FullTable, NoisyMax, SparseTable, Variable
from engine.trials import disorders, ratings, sensitivity, users
from engine.trials.scoring import NOTHING, CaseScores, Truths
from engine.trials.sharing import deal
from engine.trials.transfer import Looks, Transfer
from knowledge.core.compiled import Compiled
from tests import bases


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_shared_label_has_its_best_rank_and_is_summed_for_its_own_case():
    scores = Truths([[(0, 1)], [(2,)]], 3).score(np.array([[0.3, 0.3, 0.4]] * 2))
    assert scores.hits[:, :2].tolist() == [[0, 1], [1, 1]]
    assert scores.surprises == pytest.approx(-np.log([0.6, 0.4]))
    assert scores.squared_errors == pytest.approx([2 * 0.4**2, 0.6**2 + 2 * 0.3**2])


def test_a_finer_label_is_not_lost_in_the_sum():
    scores = Truths([[(0, 1)], [(0,)]], 3).score(np.array([[0.3, 0.3, 0.4]] * 2))
    assert scores.hits[1, :3].tolist() == [0, 0.5, 1]
    assert scores.surprises[1] == pytest.approx(-np.log(0.3))


def test_chunks_give_the_same_scores(rng):
    probabilities = rng.dirichlet(np.ones(4), 9)
    probabilities[8] = 0
    truths = Truths([[(case % 2,)] for case in range(8)] + [[(2, 3)]], 4)
    whole = truths.score(probabilities)
    parts = CaseScores.joined(truths.score(probabilities[rows], rows) for rows in (range(4), range(4, 9)))
    assert np.array_equal(whole.hits, parts.hits)
    assert parts.leaders[8] == NOTHING
    assert truths.recall_by_class(whole)[0] == pytest.approx(whole.hits[0:8:2, 0].mean())


def test_cases_share_the_prior_of_their_diagnosis():
    weights = ratings.case_weights(np.array([0.6, 0.1, 0.1, 0.2]), [(0,), (0,), (1, 2)])
    assert weights == pytest.approx([0.375, 0.375, 0.25])


def test_the_weighted_spread_matches_numpy(rng):
    values, weights = rng.random(9), rng.dirichlet(np.ones(9))
    expected = np.average(values, weights=weights), np.sqrt(np.cov(values, aweights=weights, ddof=0))
    assert ratings.spread(values, weights) == pytest.approx(expected)


def test_the_permutation_test_matches_scipys_exact_one(rng):
    differences, weights = rng.normal(0.6, 1, 10), rng.dirichlet(np.ones(10))
    exact = stats.permutation_test([differences * weights], np.sum, permutation_type="samples").pvalue
    assert ratings.permutation_test(differences, weights, rng) == pytest.approx(exact, abs=0.015)
    assert ratings.permutation_test(np.zeros(10), weights, rng) == 1


def test_wilcoxon_by_hand():
    # Complete separation: 2 of the C(8, 4) orders, and 2 of the 2^4 signs.
    assert ratings.wilcoxon_tests(np.array([7, 8, 9, 10]), np.array([6, 5, 4, 3])) == pytest.approx((2 / 70, 2 / 16))
    assert ratings.wilcoxon_tests(np.full(3, 5), np.full(3, 5)) == (1, 1)


@given(st.integers(1, 5), st.integers(1, 4), st.integers(1, 12), st.data())
def test_specimens_go_out_equally_often_and_never_twice_to_one_person(kinds, each, people, data):
    labels, rng = np.repeat(np.arange(kinds), each), np.random.default_rng(0)
    share = data.draw(st.integers(1, len(labels)))
    first = deal(labels, np.zeros_like(labels), people, share, rng)
    later = deal(labels, np.bincount(first.ravel(), minlength=len(labels)), 2, share, rng)
    hands = np.vstack([first, later])
    assert all(len(set(hand)) == share for hand in hands)
    assert np.ptp(np.bincount(hands.ravel(), minlength=len(labels))) <= 1


def test_the_papers_class_gets_one_apple_of_each_disease(rng):
    labels = np.repeat(np.arange(7), 3)
    hands = deal(labels, np.zeros_like(labels), 11, 7, rng)
    assert all(len(set(labels[hand])) == 7 for hand in hands)
    assert len({tuple(labels[hand]) for hand in hands}) > 5


MOULDS = Compiled(bases.moulds())
CASE = {"soft": ("yes",), "spores": ("yes",), "colour": ("green",)}


def test_a_user_errs_at_the_stated_rate_and_skips_closed_follow_ups(rng):
    reports = [users.SimulatedUser(0.3).reports(MOULDS.diagnoser(), CASE, rng) for _ in range(2000)]
    assert np.mean([report["soft"] == ("no",) for report in reports]) == pytest.approx(0.3, abs=0.03)
    assert all(("colour" in report) == (report["spores"] == ("yes",)) for report in reports)


def test_a_follow_up_waits_for_its_gate():
    blue = users.in_order(MOULDS.diagnoser(), CASE, ["colour", "soft", "spores"], 4)["diagnosis"][:, 0]
    last = 0.8 * 0.6 * 0.6 / (0.8 * 0.6 * 0.6 + 0.3 * 0.5 * 0.4)
    assert blue == pytest.approx([0.5, 0.8 / 1.1, 0.48 / 0.63, last, last])
    chosen, asked = users.by_value_of_information(MOULDS.interviewer(), CASE, 4)
    assert chosen["diagnosis"][[1, 4], 0] == pytest.approx([0.8 / 1.1, last])
    assert 1 <= asked.screens == asked.findings <= 3


@pytest.mark.parametrize(
    "table",
    [
        FullTable(np.array([[0.2, 0.8], [0.5, 0.5]])),
        SparseTable(np.array([0.1, 0.9]), np.array([1]), np.array([[0.7, 0.3]])),
        NoisyMax((np.array([[0.8, 0.2], [0, 1]]),), np.array([0.1, 0.9]), (1, 0)),
        Explained((np.array([True, False]),), np.array([0.8, 0.2]), np.array([0.1, 0.9])),
    ],
)
def test_every_kind_of_table_can_be_shaken_and_keeps_its_zeros(table, rng):
    network = MOULDS.network.replacing([Variable("soft", ("yes", "no"), ("diagnosis",), table)])
    before = table.parameters
    assert sensitivity.with_noise(network, ["soft"], 0, rng).dense("soft") == pytest.approx(network.dense("soft"))
    after = sensitivity.with_noise(network, ["soft"], 1, rng)["soft"].table.parameters
    assert np.array_equal(after == 0, before == 0)
    assert after.sum(axis=1) == pytest.approx(1)
    assert not np.allclose(after[0], before[0])
    assert all(sensitivity.condition(network, sensitivity.TableRow("soft", row)) for row in range(len(before)))


def test_noise_has_the_stated_size_and_a_nudge_triples_the_odds(rng):
    draws = np.array([sensitivity.with_noise(MOULDS.network, ["soft"], 0.5, rng).dense("soft")[0] for _ in range(1000)])
    assert np.log(draws[:, 0] / draws[:, 1]).std() == pytest.approx(0.5, abs=0.04)
    with_odds_scaled = sensitivity.with_odds_scaled(MOULDS.network, sensitivity.TableRow("soft", 0), 0, 3)
    assert with_odds_scaled.dense("soft")[:, 0] == pytest.approx([12 / 13, 0.3])


def test_merging_and_splitting_keep_the_diagnoses_in_order():
    single = disorders.merged(disorders.Design.of(Compiled(bases.ailments()).diagnoser()))
    assert single.network["pain"].parents == single.diagnoses
    records = single.records([{"fever": "yes"}] * 3, [[(1,)], [], [(0,), (1,)]])
    assert records.columns[disorders.MERGED].shares().tolist() == [[0, 1, 0], [0, 0, 1], [0.5, 0.5, 0]]
    several = disorders.split(MOULDS.diagnoser())
    assert several.network["soft"].parents == several.diagnoses
    assert several.network["spores"].parents == ()
    truth = several.records([{}], [[(1,)]]).answers(several.network)[0]
    assert [truth[name] for name in several.diagnoses] == [("absent",), ("present",)]


def reversed_looks(people, specimens):
    """Soft means blue to the expert, and every participant says the opposite."""
    pairs = [(person, specimen) for person in range(people) for specimen in range(specimens)]
    return Looks(
        answers=[{"soft": ("yes" if specimen % 2 else "no",)} for _, specimen in pairs],
        references=[{"soft": ("no" if specimen % 2 else "yes",)} for _, specimen in pairs],
        truths=Truths([[(specimen % 2,)] for _, specimen in pairs], 2),
        participants=np.array(pairs)[:, 0],
        specimens=np.array(pairs)[:, 1],
    )


def test_corrections_are_never_tested_on_what_taught_them(rng):
    looks = reversed_looks(7, 8)
    blocks = list(Transfer(MOULDS.diagnoser(), looks).blocks(rng))
    assert sorted(np.concatenate([test for _, test in blocks])) == list(range(56))
    for train, test in blocks:
        assert set(looks.participants[train]).isdisjoint(looks.participants[test])
        assert set(looks.specimens[train]).isdisjoint(looks.specimens[test])


def test_likelihood_evidence_undoes_a_habit_that_everyone_shares(rng):
    hits = Transfer(MOULDS.diagnoser(), reversed_looks(7, 8)).corrected(rng).hits
    assert [hits[name][:, 0].mean() for name in ("plain", "likelihood", "trained")] == [0, 1, 1]
    assert Transfer(MOULDS.diagnoser(), reversed_looks(1, 8)).corrected(rng) is None
