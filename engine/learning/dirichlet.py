"""Dirichlet priors on the rows of a table (Koller and Friedman 2009, sections 17.3 and 18.3).

A prior is given as its mean and its equivalent sample size: the number of cases that it counts as.
"""

import numpy as np
import scipy

from engine.arrays import Floats, Ints, normalised, summing_matrix

SAMPLE_SIZES = np.array([0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256])  # those that empirical Bayes chooses from
# With one case a row all sizes are equally likely. This log-prior, too slight to matter otherwise, then chooses 2.
TIE_BREAK = -0.01 * np.log2(SAMPLE_SIZES / 2) ** 2


def posterior_mean(counts: Floats, prior_mean: Floats, sample_size: float | Floats) -> Floats:
    """(counts + size × mean) / (total + size) along the last axis, or the prior mean where that is 0 / 0."""
    weights = counts + sample_size * prior_mean
    totals = row_totals(weights)
    return weights / totals if totals.all() else np.where(totals > 0, normalised(weights), prior_mean)


def row_totals(counts: Floats) -> Floats:
    """Sums along the last axis, which is kept. If that is innermost, a product is many times quicker than `sum`."""
    if not counts.flags.c_contiguous:
        return np.asarray(counts.sum(axis=-1, keepdims=True))
    states = counts.shape[-1]
    return (counts.reshape(-1, states) @ np.ones(states)).reshape(*counts.shape[:-1], 1)


def laplace(counts: Floats, pseudo_count: float = 1.0) -> Floats:
    """Additive smoothing along the last axis."""
    states = counts.shape[-1]
    return posterior_mean(counts, np.full(states, 1 / states), pseudo_count * states)


def log_marginal_likelihood(counts: Floats, prior_mean: Floats, sample_sizes: Floats) -> Floats:
    """The Dirichlet-multinomial log-probability of (rows, states) counts in a given order, for each sample size."""
    return _log_marginal_likelihoods(counts, np.array([counts.shape[1]]), prior_mean, sample_sizes)[0]


def _log_marginal_likelihoods(counts: Floats, states: Ints, prior_means: Floats, sample_sizes: Floats) -> Floats:
    """(tables, sample sizes), for tables side by side that have so many `states` each."""
    table_of, log_gamma = np.arange(len(states)).repeat(states), scipy.special.gammaln
    (rows, columns), pseudo_counts = np.nonzero(counts > 0), prior_means[:, None] * sample_sizes
    cells = log_gamma(pseudo_counts[columns] + counts[rows, columns][:, None]) - log_gamma(pseudo_counts)[columns]
    totals, which = np.unique(np.add.reduceat(counts, states.cumsum() - states, axis=1), return_inverse=True)
    of_totals = log_gamma(sample_sizes) - log_gamma(sample_sizes + totals[:, None])
    return np.asarray(summing_matrix(table_of[columns], len(states)) @ cells + of_totals[which].sum(axis=0))


def empirical_bayes(counts: Floats, states: Ints) -> tuple[Floats, Floats]:
    """The prior that the rows of a table share: their pooled distribution, and the likeliest sample size.

    `counts` is (rows, all states), for tables side by side with so many `states` each. The sizes are (tables,).
    """
    pooled = normalised_each(counts.sum(axis=0) + 1, states)
    scores = _log_marginal_likelihoods(counts, states, pooled, SAMPLE_SIZES) + TIE_BREAK
    return pooled, SAMPLE_SIZES[scores.argmax(axis=1)]


def empirical_bayes_each(counts: Floats) -> tuple[Floats, Floats]:
    """The same for (rows, fits, states): the distributions, (fits, states), and the sizes, (fits, 1)."""
    rows, fits, states = counts.shape
    pooled, sizes = empirical_bayes(counts.reshape(rows, fits * states), np.full(fits, states))
    return pooled.reshape(fits, states), sizes[:, None]


def normalised_each(weights: Floats, states: Ints) -> Floats:
    """Positive weights of distributions that lie side by side along the last axis, with so many `states` each."""
    return np.asarray(weights / np.add.reduceat(weights, states.cumsum() - states, axis=-1).repeat(states, axis=-1))
