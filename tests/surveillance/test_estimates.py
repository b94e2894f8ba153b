"""Prevalence, predictors and the generator."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import betabinom

from benchmarks.predictors import PLANTED, TRUTH, conditions_found
from engine import InputError
from engine.outbreaks.generator import Curve, Scenario, StateCurve, generate
from engine.outbreaks.predictors import Candidates, log_marginal
from engine.outbreaks.prevalence import fitted_posteriors, sharpened
from engine.outbreaks.rules import Condition, leaf_share
from engine.outbreaks.scoring import Patterns, Scorer
from engine.sampling import sample_cases
from knowledge.core.compiled import Compiled
from tests import bases

AILMENTS = Compiled(bases.ailments()).diagnoser()


def prevalence(diagnoser, codes, counts):
    scorer, patterns = Scorer(diagnoser), Patterns(np.array(codes), {})
    return fitted_posteriors(scorer, patterns, scorer.score(patterns), counts).sums(counts) / counts.sum()


def test_scores_and_fitted_columns_do_not_depend_on_how_many_records_go_at_once():
    scorer, counts = Scorer(AILMENTS), np.arange(1.0, 10)
    codes = sample_cases(AILMENTS, 9, np.random.default_rng(0)).codes
    first = AILMENTS.findings[0]
    patterns = Patterns(codes, {key: {first: AILMENTS.network[first].states} for key in (1, 4, 8)})
    whole = scorer.score(patterns)
    scorer.chunk = 2
    parted = scorer.score(patterns)
    columns = range(len(scorer.causes))
    assert np.column_stack([*map(parted.watched_column, range(len(columns) + 1))]) == pytest.approx(whole.watched)
    fitted = fitted_posteriors(scorer, patterns, parted, counts)
    assert [counts @ fitted.column(at) for at in columns] == pytest.approx(fitted.sums(counts))


def test_em_undoes_the_pull_towards_the_prior():
    # 90% blue makes .9 x .8 + .1 x .3 = 75% soft.
    found = prevalence(Compiled(bases.moulds()).diagnoser(), [[0, -1, -1], [1, -1, -1]], np.array([7500.0, 2500.0]))
    assert found == pytest.approx([0.9, 0.1], abs=0.002)


def test_em_on_several_causes_reaches_the_maximum_likelihood():
    codes = np.array(list(product((0, 1), repeat=3)))
    counts = np.array([900.0, 1500, 60, 2400, 1000, 400, 150, 3600])

    def loss(shares):
        total = 0
        for flu, arm in product((0, 1), repeat=2):
            yes = 1 - 0.99 * np.array([0.1**flu, 0.7**flu * 0.1**arm, 0.1**arm])
            total += np.where([flu, arm], shares, 1 - shares).prod() * np.where(codes == 0, yes, 1 - yes).prod(axis=1)
        return -counts @ np.log(total)

    best = minimize(loss, [0.3, 0.3], bounds=[(0.01, 0.99)] * 2).x
    assert prevalence(AILMENTS, codes, counts) == pytest.approx(best, abs=0.002)


def test_one_of_these_adds_likelihoods_and_an_impossible_record_is_unexplained():
    scorer = Scorer(Compiled(bases.moulds()).diagnoser())
    scored = scorer.score(
        Patterns(np.array([[0, -1, -1], [0, -1, -1], [-1, 1, 0]]), {1: {"colour": ("green", "white")}})
    )
    assert scored.posteriors[:2, 0] == pytest.approx([0.8 / 1.1, 0.48 / 0.63])
    assert scored.unexplained.round(1).tolist() == [0, 0, 1]
    assert scored.watched[2].tolist() == [0, 0, 1]


def test_a_leaf_scores_its_beta_bernoulli_marginal_likelihood():
    # The beta-binomial counts the 120 orders of 3 cases in 10 records.
    assert log_marginal(np.array(3.0), np.array(10.0), 0.2) == pytest.approx(
        betabinom.logpmf(3, 10, 0.7, 1.3) - np.log(120)
    )


def test_the_planted_predictor_is_found_and_few_are_invented():
    scorer, rng = Scorer(TRUTH), np.random.default_rng(3)
    assert all(PLANTED in conditions_found(scorer, "Salmonellosis", 40, True, rng) for _ in range(5))
    assert sum(bool(conditions_found(scorer, "Salmonellosis", 40, False, rng)) for _ in range(12)) <= 1


def test_a_tree_splits_again_and_on_numbers():
    rng = np.random.default_rng(0)
    ages, there = rng.integers(0, 100, 1500), rng.random(1500) < 0.3
    labels = 1.0 * (rng.random(1500) < np.where(there & (ages >= 50), 0.7, 0.02))
    records = [{"age": str(age), **({"fair": "yes"} if at else {})} for age, at in zip(ages, there, strict=True)]
    first, second, *_ = rules = Candidates(records).rules(labels, rng)
    assert (first.condition, first.records) == (Condition("fair", "=", "yes"), there.sum())
    assert (second.condition.relation, second.within) == (">=", (first.condition,))
    assert abs(float(second.condition.value) - 50) < 5
    assert leaf_share(rules, {"Fair": "YES", "age": "80"}) == pytest.approx(0.7, abs=0.08)
    assert leaf_share(rules, {"age": "80"}) == pytest.approx(0.02, abs=0.02)


def test_sharpening_is_bayes_with_the_other_prior():
    assert sharpened(0.8 / 1.1, 0.5, 0.9) == pytest.approx(0.72 / 0.75)


def test_the_generator_follows_its_curves():
    scenario = Scenario(
        volume=Curve(((0, 2000), (2, 6000))),
        probabilities=(StateCurve("Flu", "present", Curve(((1, 0.6), (2, 0.0)))),),
        outbreaks=(StateCurve("Broken arm", "present", Curve(((3, 500),))),),
    )
    stream = generate(AILMENTS, scenario, np.arange(4), np.random.default_rng(0))
    counts = np.bincount(stream.days)
    assert counts == pytest.approx([2000, 4000, 6000, 6500], rel=0.06)
    flu = np.array([0.1, 0.6, 0, 0.1])
    assert np.bincount(stream.days, stream.truth["Flu"] == 0) / counts == pytest.approx(flu, abs=0.02)
    assert np.bincount(stream.days, stream.codes[:, 0] == 0) / counts == pytest.approx(0.01 + 0.891 * flu, abs=0.02)
    assert set(stream.days[stream.extra]) == {3}
    assert (stream.truth["Broken arm"][stream.extra] == 0).all()


def test_a_curve_never_overshoots_and_must_be_in_order():
    values = Curve(((0, 0), (5, 0), (6, 10), (20, 10)))(np.arange(30))
    assert (values.min(), values.max()) == (0, pytest.approx(10))
    with pytest.raises(InputError, match="in order"):
        Curve(((5, 1), (2, 1)))
