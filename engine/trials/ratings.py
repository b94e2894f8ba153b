"""Rating inference methods against a gold standard, and testing the differences (Heckerman 1988, sections 4 to 7)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from engine.arrays import ROUNDING, Floats, Ints, normalised
from engine.trials.scoring import Label

PERMUTATIONS = 10_000
MAX_EXACT_PAIRS = 50  # SciPy's own limit for the exact signed-rank test


class Spread(NamedTuple):
    mean: float
    sd: float


def case_weights(prior: Floats, labels: Sequence[Label]) -> Floats:
    """(cases,): the `prior`, (diagnoses,), of each case's true diagnosis, normalised.

    The paper took one case of each diagnosis. Where a diagnosis has several, they share its prior.
    """
    counts = Counter(labels)
    weights = np.array([prior[list(label)].sum() / counts[label] for label in labels])
    return normalised(weights if weights.any() else np.ones(len(labels)))


def spread(values: Floats, weights: Floats) -> Spread:
    """The weighted mean and standard deviation. `weights` sum to 1."""
    mean = float(weights @ values)
    return Spread(mean, float(np.sqrt(weights @ np.square(values - mean))))


def rated(gold: Floats, losses: Floats, chosen: Ints) -> Floats:
    """Each case's expected loss for its `chosen` diagnosis. `gold` is (cases, true) and `losses` (true, diagnosed)."""
    return (gold * losses.T[chosen]).sum(axis=1)


def permutation_test(differences: Floats, weights: Floats, rng: np.random.Generator) -> float:
    """The two-sided significance of a weighted mean difference, from swapping the methods at random in each case."""
    terms = differences * weights
    means = rng.choice([-1.0, 1.0], size=(PERMUTATIONS, len(terms))) @ terms
    as_extreme = np.abs(means) >= abs(terms.sum()) - ROUNDING * np.abs(terms).sum()
    return (int(as_extreme.sum()) + 1) / (PERMUTATIONS + 1)


def wilcoxon_tests(first: Floats, second: Floats) -> tuple[float, float]:
    """Two-sided significance by the two-sample rank test, which the paper used, and by the paired signed-rank test."""
    if np.array_equal(first, second):
        return 1.0, 1.0
    # With ties, SciPy's own choice for few cases is a permutation test that takes seconds.
    gaps = np.abs(first - second)
    method = "exact" if gaps.all() and len(set(gaps)) == len(gaps) <= MAX_EXACT_PAIRS else "asymptotic"
    rank_sum, signed_rank = scipy.stats.mannwhitneyu(first, second), scipy.stats.wilcoxon(first, second, method=method)
    return float(rank_sum.pvalue), float(signed_rank.pvalue)
