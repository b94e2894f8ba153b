"""A main-effects softmax regression of a variable on its parents, for several fits and L2 penalties at once.

Two things keep Newton's method cheap. With an L2 penalty the coefficients sum to zero over the states, and over each
parent's states too, so it works in orthonormal bases of such contrasts. And no row has two states of one parent, so
the Hessian is block diagonal in the parent with most states, which a Schur complement then takes out (Boyd and
Vandenberghe 2004, C.4).

That parent's states are the `groups`, and the combinations of the rest the `others`. Arrays begin with their short axes
of states or contrasts, and end with (others or features, penalties, groups, fits), or those of them that they have.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from engine.arrays import Floats
from engine.learning.families import FamilyCounts, every_row
from engine.learning.small_matrices import inverse, product, solve, times
from engine.model import row_numbers

NEWTON_ROUNDS, NEWTON_TOLERANCE = 25, 0.02  # in log-odds; the mean of a prior needs no more precision
INTERCEPT = 0  # among the features


class _Curvature(NamedTuple):
    """The inverse of the negative Hessian, in factors. `rest` stands for the contrasts × the other features."""

    main: Floats  # (contrasts, contrasts, …): the inverse of each group's diagonal block
    coupling: Floats  # (contrasts, rest, …): that inverse times the block beside it
    schur: Floats  # (rest, rest, penalties, fits): what is left of the Hessian, not yet inverted


class SoftmaxRegression:
    """It keeps its coefficients, so that a fit to slightly different counts takes a single step."""

    def __init__(self, tally: FamilyCounts, penalties: Floats) -> None:
        _rows, fits, states = tally.counts.shape
        self._penalties, self._basis = penalties[:, None], scipy.linalg.helmert(states).T  # (states, contrasts)
        self._squares = (self._basis.T[:, None] * self._basis.T).reshape(-1, states)
        self._axis, self._sizes = int(np.argmax(tally.sizes)), tally.sizes
        other_sizes = self._sizes[: self._axis] + self._sizes[self._axis + 1 :]
        # Missing cells list many rows that no case can be in, whatever the tables.
        self.reached = np.flatnonzero(tally.support.any(axis=1))
        given = tally.given[self.reached]
        self._groups, self._group_of = np.unique(given[:, self._axis], return_inverse=True)
        numbers = row_numbers(np.delete(given, self._axis, axis=1), other_sizes)
        others, self._other_of = np.unique(numbers, return_inverse=True)
        self._features = _feature_basis(other_sizes)
        self._whole_design = _indicators(other_sizes) @ self._features
        self._design = design = self._whole_design[others]
        self._pairs = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
        self._main = np.zeros((states - 1, len(penalties), len(self._groups), fits))
        self._rest = np.zeros((states - 1, design.shape[1], len(penalties), fits))

    def fit(self, tally: FamilyCounts, rounds: int = NEWTON_ROUNDS) -> None:
        """To counts in the same rows as at first."""
        counts = self._laid_out(tally)
        support, observed = counts.sum(axis=0), times(self._basis.T, counts)
        moving = np.ones(counts.shape[-1], dtype=np.bool_)  # a fit that has converged stays as it would alone
        for _ in range(rounds):
            fitted = self._fitted()
            residuals = observed - support * times(self._basis.T, fitted)
            main, rest = _newton_step(
                self._curvature(self._information(fitted, support)),
                residuals.sum(axis=1) - self._penalties[:, None] * self._main,
                times(self._design.T, _over_groups(residuals), 1) - self._penalties * self._rest,
            )
            longest = np.maximum(
                np.abs(times(self._basis, main)).max(axis=0).max(axis=1),
                np.abs(times(self._features, times(self._basis, rest), 1)).max(axis=(0, 1)),
            )
            # Far from the optimum a full step overshoots, and may never return.
            lengths = moving / np.maximum(longest, 1.0)
            self._main += main * lengths[:, None]
            self._rest += rest * lengths
            moving &= longest.max(axis=0) >= NEWTON_TOLERANCE
            if not moving.any():
                break

    def means(self) -> Floats:
        """(states, penalties, every row, fits)"""
        seen, rest = self._odds(self._whole_design)
        states, penalties, _groups, fits = seen.shape
        main = np.ones((states, penalties, self._sizes[self._axis], fits))
        main[:, :, self._groups] = seen
        rest = rest.swapaxes(1, 2).reshape(states, penalties, math.prod(self._sizes[: self._axis]), 1, -1, fits)
        weights = (rest * main[:, :, None, :, None]).reshape(states, penalties, -1, fits)
        return np.asarray(weights / weights.sum(axis=0))

    def left_out(self, tally: FamilyCounts) -> Floats:
        """(reached rows, states, penalties, fits): each cell's probability without one of its records, by one step."""
        fitted, support = self._fitted(), self._laid_out(tally).sum(axis=0)
        covariance = self._covariance(self._curvature(self._information(fitted, support)))
        covariance = inverse(inverse(covariance) - self._information(fitted, np.minimum(support, 1)))
        # Leaving out a record of the state s moves the logit of t by (covariance @ fitted)[t] - covariance[t, s].
        covariance = times(self._basis, times(self._basis, covariance), 1)
        weights = np.exp(np.einsum("ts...,s...->t...", covariance, fitted)[:, None] - covariance)
        weights *= fitted[:, None]
        chances = np.einsum("ss...->s...", weights) / weights.sum(axis=0)
        return np.asarray(chances[:, self._other_of, :, self._group_of])

    def _laid_out(self, tally: FamilyCounts) -> Floats:
        """(states, others, 1, groups, fits)"""
        _rows, fits, states = tally.counts.shape
        counts = np.zeros((states, len(self._design), 1, len(self._groups), fits))
        counts[:, self._other_of, 0, self._group_of] = tally.counts[self.reached].transpose(2, 0, 1)
        return counts

    def _odds(self, design: Floats) -> tuple[Floats, Floats]:
        """The factors of each group, and of each row of a design. The penalty keeps them far from overflowing."""
        return np.exp(times(self._basis, self._main)), np.exp(times(design, times(self._basis, self._rest), 1))

    def _fitted(self) -> Floats:
        main, rest = self._odds(self._design)
        weights = main[:, None] * rest[:, :, :, None]
        weights /= weights.sum(axis=0)
        return weights

    def _information(self, fitted: Floats, records: Floats) -> Floats:
        """Of so many records in each row, each diag p - ppᵀ, as (contrasts, contrasts, …)."""
        projected = times(self._basis.T, fitted)
        information = times(self._squares, fitted * records).reshape(len(projected), *projected.shape)
        information -= (projected * records)[:, None] * projected
        return information

    def _curvature(self, information: Floats) -> _Curvature:
        contrasts, features, *batch = self._rest.shape
        rest, beside = contrasts * features, times(self._design.T, information, 2)
        blocks = beside[:, :, INTERCEPT] / self._design[0, INTERCEPT]
        main = inverse(blocks + np.eye(contrasts)[:, :, None, None, None] * self._penalties[:, None])
        beside = beside.reshape(contrasts, rest, *main.shape[2:])
        coupling = product(main, beside)
        corner = times(self._pairs.T, _over_groups(information), 2).reshape(
            contrasts, contrasts, features, features, -1
        )
        schur = corner.swapaxes(1, 2).reshape(rest, rest, *batch) + np.eye(rest)[:, :, None, None] * self._penalties
        schur -= (_by_fit(beside).mT @ _by_fit(coupling)).transpose(2, 3, 0, 1)
        return _Curvature(main, coupling, schur)

    def _covariance(self, curvature: _Curvature) -> Floats:
        """Of each row's contrasts: through its group's coefficients, through the rest, and between the two."""
        main, coupling, schur = curvature
        (contrasts, features, penalties, fits), of_rest = self._rest.shape, inverse(schur)
        between = _by_fit(coupling) @ np.ascontiguousarray(of_rest.transpose(2, 3, 0, 1))
        between = np.ascontiguousarray(
            between.reshape(penalties, fits, contrasts, -1, len(schur)).transpose(2, 4, 0, 3, 1)
        )
        of_group = main + product(between, coupling.swapaxes(0, 1))
        mixed = times(self._design, between.reshape(contrasts, contrasts, features, *main.shape[2:]), 2)
        of_rest = of_rest.reshape(contrasts, features, contrasts, features, -1).swapaxes(1, 2)
        of_others = times(self._pairs, of_rest.reshape(contrasts, contrasts, -1, penalties, 1, fits), 2)
        return of_group[:, :, None] + of_others - mixed - mixed.swapaxes(0, 1)


def _newton_step(curvature: _Curvature, main: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """From the gradients of both sets of coefficients."""
    coupling = curvature.coupling
    step = solve(curvature.schur, rest.reshape(-1, *rest.shape[2:]) - np.einsum("irpgf,ipgf->rpf", coupling, main))
    alone = np.einsum("ij...,j...->i...", curvature.main, main)
    return alone - np.einsum("irpgf,rpf->ipgf", coupling, step), step.reshape(rest.shape)


def _over_groups(values: Floats) -> Floats:
    """With few fits, this is several times quicker than `sum`."""
    return np.asarray(np.ones(values.shape[-2]) @ values)


def _by_fit(blocks: Floats) -> Floats:
    """From (contrasts, rest, penalties, groups, fits) to one matrix for each penalty and fit, with `rest` across."""
    _contrasts, rest, penalties, _groups, fits = blocks.shape
    return np.ascontiguousarray(blocks.transpose(2, 4, 0, 3, 1)).reshape(penalties, fits, -1, rest)


def _indicators(sizes: tuple[int, ...]) -> Floats:
    """(every row, indicators): 1 for the intercept and for the state of each parent."""
    given = every_row(sizes)
    indicators = np.zeros((len(given), 1 + sum(sizes)))
    indicators[:, INTERCEPT] = 1.0
    indicators[np.arange(len(given))[:, None], given + np.cumsum([1, *sizes])[:-1]] = 1.0
    return indicators


def _feature_basis(sizes: tuple[int, ...]) -> Floats:
    """(indicators, features): an orthonormal basis of the indicators' rows. Their mean comes first."""
    basis = scipy.linalg.block_diag([[1.0]], *(scipy.linalg.helmert(size).T for size in sizes))
    mean = np.concatenate([[1.0], *(np.full(size, 1 / size) for size in sizes)])
    basis[:, INTERCEPT] = mean / np.linalg.norm(mean)
    return np.asarray(basis)
