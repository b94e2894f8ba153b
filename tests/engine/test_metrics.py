import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from engine import metrics


@pytest.fixture
def forecasts():
    rng = np.random.default_rng(1)
    probabilities = rng.dirichlet(np.ones(6), size=400)
    return probabilities, np.array([rng.choice(6, p=row) for row in probabilities])


@pytest.mark.parametrize("k", [1, 2, 3])
def test_recall_matches_scikit_learn(forecasts, k):
    probabilities, truth = forecasts
    assert metrics.recall_at(probabilities, truth, k) == pytest.approx(
        sk.top_k_accuracy_score(truth, probabilities, k=k)
    )


def test_log_loss_and_brier_match_scikit_learn(forecasts):
    probabilities, truth = forecasts
    probabilities[0] = np.eye(6)[(truth[0] + 1) % 6]
    assert metrics.surprises(probabilities, truth).mean() == pytest.approx(sk.log_loss(truth, probabilities))
    assert metrics.squared_errors(probabilities, truth).mean() == pytest.approx(
        sk.brier_score_loss(truth, probabilities)
    )


def test_relative_entropy_matches_scipy(forecasts):
    reference, other = forecasts[0][:200], forecasts[0][200:]
    reference[0] = [1, 0, 0, 0, 0, 0]
    assert metrics.relative_entropy(reference, other) == pytest.approx(stats.entropy(reference, other, axis=1))


def test_calibration_matches_scikit_learn(forecasts):
    probabilities, truth = forecasts
    top, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    observed, forecast = calibration_curve(right, top, n_bins=10)
    curve = metrics.calibration(top, right)
    assert curve.observed == pytest.approx(observed)
    assert curve.forecast == pytest.approx(forecast)


def test_calibration_error_by_hand():
    curve = metrics.calibration(np.array([0.95, 0.95, 0.95, 0.25]), np.array([1, 1, 0, 0]))
    assert curve.error == pytest.approx((3 * (0.95 - 2 / 3) + 0.25) / 4)


@pytest.mark.parametrize(("right", "count"), [(0, 10), (19, 21), (21, 21), (64, 131)])
def test_intervals_match_scipy(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert metrics.wilson(right / count, count) == pytest.approx((expected.low, expected.high))


@given(st.lists(st.integers(1, 3), min_size=2, max_size=5))
def test_a_tie_earns_the_mean_over_every_order(weights):
    size = len(weights)
    places = [sorted(order, key=lambda d: -weights[d]).index(0) for order in itertools.permutations(range(size))]
    expected = [np.mean([place < k for place in places]) for k in range(1, size + 1)]
    assert metrics.hits(np.array([weights]) / sum(weights), np.array([0]), size)[0] == pytest.approx(expected)


def test_a_truth_that_was_ruled_out_is_never_recalled():
    assert metrics.recall_at(np.array([[1.0, 0.0], [0.0, 0.0]]), np.array([1, 1]), 2) == 0


def test_several_causes_do_not_compete_and_healthy_cases_are_left_out():
    probabilities = np.array([[0.9, 0.8, 0.1], [0.9, 0.5, 0.6], [0.1, 0.1, 0.1]])
    truth = np.array([[True, True, False], [True, True, False], [False, False, False]])
    assert metrics.recall_at(probabilities, truth, 1) == pytest.approx(0.75)
    assert np.nanmean(metrics.surprises(probabilities, truth)) == pytest.approx(-np.log([0.9, 0.8, 0.9, 0.5]).mean())


def test_zero_r_gives_the_apple_papers_column():
    assert metrics.zero_r(np.full(7, 3.0), 3) == pytest.approx([0.143, 0.286, 0.429], abs=5e-4)
    assert metrics.zero_r(np.array([1.0, 3.0]), 3) == pytest.approx([0.75, 1, 1])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.integers(2, 10))
def test_folds_are_even_in_size_and_in_every_label(labels, k):
    labels = np.array(labels)
    folds = metrics.stratified_folds(labels, k, np.random.default_rng(0))
    for chosen in [folds, *(folds[labels == label] for label in set(labels))]:
        assert np.ptp(np.bincount(chosen, minlength=k)) <= 1
