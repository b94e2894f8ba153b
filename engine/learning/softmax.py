"""Shrinking tables towards a main-effects softmax: each parent state adds its own amount to each state's log-odds.

It has few parameters, like a noisy-MAX, but needs no order of states and lets a parent work in either direction.
Heavy smoothing suits weak risk factors and ruins a table that is nearly a rule. So each table is an average over
penalties and strengths, weighed by how well they predict its records when left out, and those of the other tables.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from engine.arrays import Floats, Ints, normalised
from engine.learning.families import Tally, every_row
from engine.learning.shrinkage import shrunk, towards_pooled

PENALTIES = (16.0, 4.0, 1.0, 0.25)  # L2, on the effects of the parents
STRENGTHS = np.array([1.0, 2.0, 8.0, 32.0, 128.0])  # pseudo-cases for each row
INTERCEPT_PENALTY = 0.25
MAX_PARAMETERS = 800  # beyond this the fit is slow, and the pooled table stands in for it
NEWTON_ROUNDS = 25
WEIGHT_ROUNDS = 10


def smoothed(tallies: Mapping[str, Tally]) -> dict[str, Floats]:
    """Each table as (every row, states)."""
    fits = {name: _Candidates(tally) for name, tally in tallies.items() if _fits(tally)}
    weights = _weights(np.array([fit.scores for fit in fits.values()])) if fits else np.empty(0)
    averaged = {name: fit.average(weight) for (name, fit), weight in zip(fits.items(), weights, strict=True)}
    return averaged | {name: _pooled(tally) for name, tally in tallies.items() if name not in fits}


def _fits(tally: Tally) -> bool:
    return bool(tally.sizes) and (1 + sum(tally.sizes)) * tally.counts.shape[1] <= MAX_PARAMETERS


def _pooled(tally: Tally) -> Floats:
    return shrunk(tally.dense(), *towards_pooled(tally.counts)) if tally.sizes else normalised(tally.counts + 1)


def _weights(scores: Floats) -> Floats:
    """(tables, centres, strengths): each table's posterior over the candidates, under a prior that all share."""
    likelihoods = np.exp(scores - scores.max(axis=(1, 2), keepdims=True))
    weights = np.zeros_like(likelihoods)
    for _ in range(WEIGHT_ROUNDS):
        weights = likelihoods * (weights.sum(axis=0) + 1 / likelihoods[0].size)
        weights /= weights.sum(axis=(1, 2), keepdims=True)
    return weights


class _Candidates:
    """For one table: a softmax for each penalty and, last, the uniform row, each scored at every strength."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.design = _design(tally.given, tally.sizes)
        effects = np.zeros((self.design.shape[1], tally.counts.shape[1]))
        self.effects, unseen = [], []
        for penalty in PENALTIES:
            effects, covariance = self._fit(effects, penalty)
            self.effects.append(effects)
            unseen.append(self._left_out(effects, covariance))
        self.effects.append(np.zeros_like(effects))
        unseen.append(_softmax(np.zeros_like(tally.counts)))
        self.scores = self._scores(np.array(unseen))

    def average(self, weights: Floats) -> Floats:
        counts, design = self.tally.dense(), _design(every_row(self.tally.sizes), self.tally.sizes)
        rows = np.zeros_like(counts)
        for effects, by_strength in zip(self.effects, weights, strict=True):
            shares = by_strength / (counts.sum(axis=1, keepdims=True) + STRENGTHS)
            rows += (
                counts * shares.sum(axis=1, keepdims=True) + _softmax(design @ effects) * (shares @ STRENGTHS)[:, None]
            )
        return rows

    def _fit(self, effects: Floats, penalty: float) -> tuple[Floats, Floats]:
        """The effects (features, states) by Newton's method, and their covariance."""
        penalties = np.full_like(effects, penalty)
        penalties[0] = INTERCEPT_PENALTY
        for _ in range(NEWTON_ROUNDS):
            fitted = _softmax(self.design @ effects)
            gradient = self.design.T @ (self.tally.counts - self.tally.support[:, None] * fitted) - penalties * effects
            root = scipy.linalg.cho_factor(self._curvature(fitted) + np.diag(penalties.ravel()), check_finite=False)
            step = scipy.linalg.cho_solve(root, gradient.ravel(), check_finite=False).reshape(effects.shape)
            # Far from the optimum a full step overshoots, and may never return.
            effects = effects + step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 0.02:
                break
        covariance = scipy.linalg.cho_solve(root, np.eye(effects.size), check_finite=False)
        return effects, covariance.reshape(*effects.shape, *effects.shape)

    def _curvature(self, fitted: Floats) -> Floats:
        """The negative Hessian of the log-likelihood, over the effects in one flat row."""
        features, states = self.design.shape[1], fitted.shape[1]
        spread = (self.design[:, :, None] * fitted[:, None, :]).reshape(len(fitted), features * states)
        weighted = spread * self.tally.support[:, None]
        curvature = -(weighted.T @ spread).reshape(features, states, features, states)
        same = np.arange(states)
        curvature[:, same, :, same] += (self.design.T @ weighted).reshape(features, features, -1).transpose(2, 0, 1)
        return curvature.reshape(features * states, -1)

    def _left_out(self, effects: Floats, covariance: Floats) -> Floats:
        """(rows, states): the fitted probability of each cell had one of its records been left out, by one step."""
        scores = self.design @ effects
        fitted, same = _softmax(scores), np.eye(scores.shape[1])
        reach = np.einsum("rkgl,rg->rkl", np.tensordot(self.design, covariance, 1), self.design)
        residuals = same - fitted[:, :, None]  # [row, score, the state left out]
        own_curvature = residuals * fitted[:, None, :] * np.minimum(self.tally.support, 1)[:, None, None]
        moved = scores[:, :, None] - np.linalg.solve(same - reach @ own_curvature, reach @ residuals)
        return _softmax(moved).diagonal(axis1=1, axis2=2)

    def _scores(self, unseen: Floats) -> Floats:
        """(centres, strengths): the log-probability of the records, each predicted without itself."""
        counts, strengths = self.tally.counts, STRENGTHS[:, None, None]
        own = np.minimum(counts, 1)
        predicted = (counts - own + strengths * unseen[:, None]) / (self.tally.support[:, None] - own + strengths)
        return np.asarray((counts * np.log(np.maximum(predicted, 1e-12))).sum(axis=(2, 3)))


def _design(given: Ints, sizes: tuple[int, ...]) -> Floats:
    """(rows, features): 1 for the intercept and for the state of each parent."""
    design = np.zeros((len(given), 1 + sum(sizes)))
    design[:, 0] = 1.0
    np.put_along_axis(design, given + np.cumsum([1, *sizes[:-1]]), 1.0, axis=1)
    return design


def _softmax(scores: Floats) -> Floats:
    return normalised(np.exp(scores - scores.max(axis=1, keepdims=True)), axis=1)
