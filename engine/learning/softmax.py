"""Shrinking tables towards a main-effects softmax: each parent state adds its own amount to each state's log-odds.

It has few parameters, like a noisy-MAX, but needs no order of states and lets a parent work in either direction.
Heavy smoothing suits weak risk factors and ruins a table that is nearly a rule. So each table is an average over
Dirichlet priors, weighed by how well they predict its records when left out, and those of the other tables.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from engine.arrays import Floats, Ints, softmax_rows
from engine.learning.dirichlet import empirical_bayes, laplace, posterior_mean
from engine.learning.families import FLOOR, FamilyCounts, every_row

PENALTIES = (16.0, 4.0, 1.0, 0.25)  # L2: each gives one regression, as the mean of a prior
SAMPLE_SIZES = np.array([1.0, 2.0, 8.0, 32.0, 128.0])  # at which each mean is tried
MAX_COEFFICIENTS = 800  # beyond this the fit is slow, and the pooled distribution stands in for it
NEWTON_ROUNDS, NEWTON_TOLERANCE = 25, 0.02  # in log-odds; the mean of a prior needs no more precision
HYPERPRIOR_ROUNDS = 10


def shrunk_to_softmax(tallies: Mapping[str, FamilyCounts]) -> dict[str, Floats]:
    """Each family's table, (every row, states)."""
    tables, candidates = {}, {}
    for name, tally in tallies.items():
        if not tally.sizes:
            tables[name] = laplace(tally.counts)
        elif (1 + sum(tally.sizes)) * tally.counts.shape[1] > MAX_COEFFICIENTS:
            tables[name] = posterior_mean(tally.dense(), *empirical_bayes(tally.counts))
        else:
            candidates[name] = _CandidatePriors(tally)
    weights = _posterior_weights(np.array([each.scores for each in candidates.values()])) if candidates else ()
    return tables | {name: candidates[name].average(own) for name, own in zip(candidates, weights, strict=True)}


def _posterior_weights(scores: Floats) -> Floats:
    """(tables, means, sample sizes): each table's posterior over the candidates, by EM on a shared hyperprior."""
    likelihoods = np.exp(scores - scores.max(axis=(1, 2), keepdims=True))
    weights = np.zeros_like(likelihoods)
    for _ in range(HYPERPRIOR_ROUNDS):
        weights = likelihoods * (weights.sum(axis=0) + 1 / likelihoods[0].size)
        weights /= weights.sum(axis=(1, 2), keepdims=True)
    return weights


class _CandidatePriors:
    """For one table: a regression for each penalty and, last, the uniform row, each scored at every sample size."""

    def __init__(self, tally: FamilyCounts) -> None:
        self.tally, self.design = tally, _design_matrix(tally.given, tally.sizes)
        coefficients = np.zeros((self.design.shape[1], tally.counts.shape[1]))
        self.coefficients, left_out = [], []
        for penalty in PENALTIES:
            coefficients, covariance = self._fit(coefficients, penalty)
            self.coefficients.append(coefficients)
            left_out.append(self._leave_one_out(coefficients, covariance))
        self.coefficients.append(np.zeros_like(coefficients))
        left_out.append(np.full_like(tally.counts, 1 / tally.counts.shape[1]))
        self.scores = self._scores(np.array(left_out))

    def average(self, weights: Floats) -> Floats:
        """The weighted mean of (counts + size × mean) / (total + size) over the candidates."""
        counts, design = self.tally.dense(), _design_matrix(every_row(self.tally.sizes), self.tally.sizes)
        rows = np.zeros_like(counts)
        for coefficients, by_size in zip(self.coefficients, weights, strict=True):
            mean = softmax_rows(design @ coefficients)[0]
            shares = by_size / (counts.sum(axis=1, keepdims=True) + SAMPLE_SIZES)
            rows += counts * shares.sum(axis=1, keepdims=True) + mean * (shares @ SAMPLE_SIZES)[:, None]
        return rows

    def _fit(self, coefficients: Floats, penalty: float) -> tuple[Floats, Floats]:
        """The coefficients (features, states) by Newton's method from a start, and their covariance."""
        identity = np.eye(coefficients.size)
        for _ in range(NEWTON_ROUNDS):
            fitted = softmax_rows(self.design @ coefficients)[0]
            residuals = self.tally.counts - self.tally.support[:, None] * fitted
            gradient = self.design.T @ residuals - penalty * coefficients
            cholesky = scipy.linalg.cho_factor(self._information(fitted) + penalty * identity, check_finite=False)
            step = scipy.linalg.cho_solve(cholesky, gradient.ravel(), check_finite=False).reshape(coefficients.shape)
            # Far from the optimum a full step overshoots, and may never return.
            coefficients = coefficients + step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < NEWTON_TOLERANCE:
                break
        covariance = scipy.linalg.cho_solve(cholesky, identity, check_finite=False)
        return coefficients, covariance.reshape(*coefficients.shape, *coefficients.shape)

    def _information(self, fitted: Floats) -> Floats:
        """The negative Hessian of the log-likelihood, Σ n xxᵀ ⊗ (diag p - ppᵀ), over the flattened coefficients."""
        features, states = self.design.shape[1], fitted.shape[1]
        outer = (self.design[:, :, None] * fitted[:, None, :]).reshape(len(fitted), features * states)
        weighted = outer * self.tally.support[:, None]
        information = -(weighted.T @ outer).reshape(features, states, features, states)
        same = np.arange(states)
        information[:, same, :, same] += (self.design.T @ weighted).reshape(features, features, -1).transpose(2, 0, 1)
        return information.reshape(features * states, -1)

    def _leave_one_out(self, coefficients: Floats, covariance: Floats) -> Floats:
        """(rows, states): each cell's fitted probability without one of its records, by one Newton step."""
        logits = self.design @ coefficients
        fitted, identity = softmax_rows(logits)[0], np.eye(logits.shape[1])
        logit_covariance = np.einsum("rkgl,rg->rkl", np.tensordot(self.design, covariance, 1), self.design)
        residuals = identity - fitted[:, :, None]  # (rows, logits, the state left out)
        own_information = residuals * fitted[:, None, :] * np.minimum(self.tally.support, 1)[:, None, None]
        step = np.linalg.solve(identity - logit_covariance @ own_information, logit_covariance @ residuals)
        moved = logits[:, None, :] - step.transpose(0, 2, 1)  # (rows, the state left out, logits)
        return softmax_rows(moved.reshape(-1, len(identity)))[0].reshape(moved.shape).diagonal(axis1=1, axis2=2)

    def _scores(self, left_out: Floats) -> Floats:
        """(means, sample sizes): the log-probability of the records, each predicted without itself."""
        counts, sizes = self.tally.counts, SAMPLE_SIZES[:, None, None]
        own = np.minimum(counts, 1)
        predicted = (counts - own + sizes * left_out[:, None]) / (self.tally.support[:, None] - own + sizes)
        return np.asarray((counts * np.log(np.maximum(predicted, FLOOR))).sum(axis=(2, 3)))


def _design_matrix(given: Ints, sizes: tuple[int, ...]) -> Floats:
    """(rows, features): 1 for the intercept and for the state of each parent."""
    design = np.zeros((len(given), 1 + sum(sizes)))
    design[:, 0] = 1.0
    np.put_along_axis(design, given + np.cumsum([1, *sizes[:-1]]), 1.0, axis=1)
    return design
