"""Shrinking tables towards a main-effects softmax: each parent state adds its own amount to each state's log-odds.

It has few parameters, like a noisy-MAX, but needs no order of states and lets a parent work in either direction.
Heavy smoothing suits weak risk factors and ruins a table that is nearly a rule. So each table is an average over
Dirichlet priors, weighed by how well they predict its records when left out, and those of the other tables.
"""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.learning.dirichlet import empirical_bayes_each, laplace, posterior_mean, row_totals
from engine.learning.families import FLOOR, FamilyCounts
from engine.learning.regression import SoftmaxRegression

PENALTIES = np.array([16.0, 4.0, 1.0, 0.25])  # L2: each gives one regression, as the mean of a prior
SAMPLE_SIZES = np.array([1.0, 2.0, 8.0, 32.0, 128.0])  # at which each mean is tried
MAX_COEFFICIENTS = 800  # beyond this the fit is slow, and the pooled distribution stands in for it
HYPERPRIOR_ROUNDS = 10


class Shrinkage:
    """The full tables of a network through the rounds of EM. They are learned together, as they share a hyperprior."""

    def __init__(self) -> None:
        self._candidates: dict[str, _CandidatePriors] = {}
        self._weights: dict[str, Floats] = {}

    def tables(self, tallies: Mapping[str, FamilyCounts], thorough: bool) -> dict[str, Floats]:
        """Each family's table, (every row, fits, states). The first call must be `thorough`, and name them all.

        Otherwise each regression takes one Newton step, and the priors keep their weights. That has the same fixed
        point (Lange 1995), and spares leaving out every record, which costs most and changes least.
        """
        tables = {}
        for name, tally in tallies.items():
            states = tally.counts.shape[-1]
            if not tally.sizes or states == 1 or not tally.counts.any():
                tables[name] = laplace(tally.dense())
            elif (1 + sum(tally.sizes)) * states > MAX_COEFFICIENTS:
                tables[name] = posterior_mean(tally.dense(), *empirical_bayes_each(tally.counts))
            else:
                self._candidates[name] = self._candidates.get(name) or _CandidatePriors(tally)
                self._candidates[name].follow(tally, thorough)
        if thorough and self._candidates:
            weights = _posterior_weights(np.array([each.scores for each in self._candidates.values()]))
            self._weights = dict(zip(self._candidates, weights, strict=True))
        averaged = tallies.keys() & self._candidates.keys()
        return tables | {name: self._candidates[name].average(self._weights[name]) for name in averaged}


def _posterior_weights(scores: Floats) -> Floats:
    """(tables, fits, means, sample sizes): each table's posterior over the candidates, by EM on a shared hyperprior."""
    likelihoods = np.exp(scores - scores.max(axis=(2, 3), keepdims=True))
    weights = np.zeros_like(likelihoods)
    for _ in range(HYPERPRIOR_ROUNDS):
        weights = likelihoods * (weights.sum(axis=0) + 1 / likelihoods[0, 0].size)
        weights /= weights.sum(axis=(2, 3), keepdims=True)
    return weights


class _CandidatePriors:
    """For one table: a regression for each penalty and, last, the uniform row, each scored at every sample size."""

    scores: Floats  # (fits, means, sample sizes): the log-probability of the records, each predicted without itself

    def __init__(self, tally: FamilyCounts) -> None:
        self._tally, self._regression = tally, SoftmaxRegression(tally, PENALTIES)
        self._scored: FamilyCounts | None = None

    def follow(self, tally: FamilyCounts, thorough: bool) -> None:
        self._tally = tally
        if tally is self._scored:
            return
        if not thorough:
            return self._regression.fit(tally, rounds=1)
        self._regression.fit(tally)
        self._scored, self.scores = tally, self._scores(self._regression.left_out(tally))

    def average(self, weights: Floats) -> Floats:
        """The weighted mean of (counts + size × mean) / (total + size) over the candidates."""
        counts = self._tally.dense()
        scales = 1 / (row_totals(counts) + SAMPLE_SIZES).transpose(1, 0, 2)  # (fits, rows, sample sizes)
        of_counts = (scales @ weights.sum(axis=1)[..., None]).transpose(1, 0, 2)
        of_means = np.ascontiguousarray((scales @ (weights * SAMPLE_SIZES).mT).T)  # (means, rows, fits)
        regressed = np.einsum("sprf,prf->srf", self._regression.means(), of_means[:-1])
        regressed += of_means[-1] / len(regressed)
        return np.asarray(counts * of_counts + regressed.transpose(1, 2, 0))

    def _scores(self, left_out: Floats) -> Floats:
        reached = self._regression.reached
        rows, states = np.nonzero(self._tally.counts[reached].any(axis=1))
        counts, support = self._tally.counts[reached[rows], :, states], self._tally.support[reached[rows]]
        means = np.full((1 + len(PENALTIES), *counts.shape), 1 / left_out.shape[1])  # (means, cells, fits)
        means[:-1] = left_out[rows, states].swapaxes(0, 1)
        own, scores = np.minimum(counts, 1), []
        for size in SAMPLE_SIZES:
            scale = 1 / (support - own + size)
            predicted = np.maximum(means * (size * scale) + (counts - own) * scale, FLOOR)
            scores.append(np.einsum("cf,mcf->fm", counts, np.log(predicted, out=predicted)))
        return np.stack(scores, axis=-1)
