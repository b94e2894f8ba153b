"""Dirichlet priors on the rows of a table (Koller and Friedman 2009, sections 17.3 and 18.3).

A prior is given as its mean and its equivalent sample size: the number of cases that it counts as.
"""

import numpy as np
import scipy

from engine.arrays import Floats, normalised

SAMPLE_SIZES = np.array([0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256])  # those that empirical Bayes chooses from
# With one case a row all sizes are equally likely. This log-prior, too slight to matter otherwise, then chooses 2.
TIE_BREAK = -0.01 * np.log2(SAMPLE_SIZES / 2) ** 2


def posterior_mean(counts: Floats, prior_mean: Floats, sample_size: float | Floats) -> Floats:
    """(counts + size × mean) / (total + size) along the last axis, or the prior mean where that is 0 / 0."""
    weights = counts + sample_size * prior_mean
    totals = row_totals(weights)
    return weights / totals if totals.all() else np.where(totals > 0, normalised(weights), prior_mean)


def row_totals(counts: Floats) -> Floats:
    """Sums along the last axis, which is kept. Over so short an axis a product is many times quicker than `sum`."""
    states = counts.shape[-1]
    return (counts.reshape(-1, states) @ np.ones(states)).reshape(*counts.shape[:-1], 1)


def laplace(counts: Floats, pseudo_count: float = 1.0) -> Floats:
    """Additive smoothing along the last axis."""
    states = counts.shape[-1]
    return posterior_mean(counts, np.full(states, 1 / states), pseudo_count * states)


def log_marginal_likelihood(counts: Floats, prior_mean: Floats, sample_sizes: Floats) -> Floats:
    """The Dirichlet-multinomial log-probability of (rows, states) counts in a given order, for each sample size."""
    seen, sizes, log_gamma = counts > 0, sample_sizes[:, None], scipy.special.gammaln
    pseudo_counts = sizes * np.broadcast_to(prior_mean, counts.shape)[seen]
    cells = log_gamma(pseudo_counts + counts[seen]) - log_gamma(pseudo_counts)
    rows = log_gamma(sizes) - log_gamma(sizes + counts.sum(axis=1))
    return np.asarray(cells.sum(axis=1) + rows.sum(axis=1))


def empirical_bayes(counts: Floats) -> tuple[Floats, float]:
    """The prior that the rows of (rows, states) counts share: their pooled distribution, and the likeliest size."""
    pooled = laplace(counts.sum(axis=0))
    return pooled, float(SAMPLE_SIZES[np.argmax(log_marginal_likelihood(counts, pooled, SAMPLE_SIZES) + TIE_BREAK)])


def empirical_bayes_each(counts: Floats) -> tuple[Floats, Floats]:
    """The same for (rows, fits, states): the distributions, (fits, states), and the sizes, (fits, 1)."""
    pooled, sizes = zip(*map(empirical_bayes, counts.swapaxes(0, 1)), strict=True)
    return np.array(pooled), np.array(sizes)[:, None]
