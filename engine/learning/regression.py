"""A main-effects softmax regression of a variable on its parents, for several fits and L2 penalties at once.

Two things keep Newton's method cheap. With an L2 penalty the coefficients sum to zero over the states, and over each
parent's states too, so it works in orthonormal bases of such contrasts. And no row has two states of one parent, so
the Hessian is block diagonal in the parent with most states, which a Schur complement then takes out (Boyd and
Vandenberghe 2004, C.4).

That parent's states are the `groups`, and the combinations of the rest the `others`. Arrays begin with their short axes
of states or contrasts, then have the others or their features, and end with the axes of a `_Batch`.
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
    schur: Floats  # (rest, rest, …): what is left of the Hessian, not yet inverted


class _Batch:
    """The last axes: the penalties, then the groups and the fits, of which the more numerous go innermost.

    What all groups share has one group.
    """

    def __init__(self, groups: int, fits: int) -> None:
        self.groups, self.fits = (-2, -1) if fits > groups else (-1, -2)

    def arranged(self, values: Floats) -> Floats:
        """A view from (…, groups, fits), or back to that."""
        return values if self.fits == -1 else values.mT

    def summed(self, values: Floats) -> Floats:
        """Over the groups. A product is several times quicker than `sum`."""
        ones = np.ones(values.shape[self.groups])
        if self.groups == -2:
            return (ones @ values)[..., None, :]
        return (values.reshape(-1, len(ones)) @ ones).reshape(*values.shape[:-1], 1)

    def stacked(self, blocks: Floats) -> Floats:
        """From (rows, columns, …) to (penalties, fits, columns, rows × groups), for BLAS."""
        each = np.ascontiguousarray(blocks.transpose(2, self.fits, 1, 0, self.groups))
        return each.reshape(*each.shape[:3], -1)

    def unstacked(self, matrices: Floats, rows: int) -> Floats:
        """The reverse of `stacked`."""
        each = matrices.reshape(*matrices.shape[:3], rows, -1).transpose(3, 2, 0, 4, 1)
        return np.ascontiguousarray(self.arranged(each))


class SoftmaxRegression:
    """It keeps its coefficients, so that a fit to slightly different counts takes a single step."""

    def __init__(self, tally: FamilyCounts, penalties: Floats) -> None:
        _rows, fits, states = tally.counts.shape
        self._penalties, self._basis = penalties[:, None, None], scipy.linalg.helmert(states).T  # (states, contrasts)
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
        self._batch = batch = _Batch(len(self._groups), fits)
        self._main = batch.arranged(np.zeros((states - 1, len(penalties), len(self._groups), fits))).copy()
        self._rest = batch.arranged(np.zeros((states - 1, design.shape[1], len(penalties), 1, fits))).copy()

    def fit(self, tally: FamilyCounts, rounds: int = NEWTON_ROUNDS) -> None:
        """To counts in the same rows as at first."""
        counts, batch = self._laid_out(tally), self._batch
        support, observed = counts.sum(axis=0), times(self._basis.T, counts)
        moving = np.ones(self._rest.shape[-2:], dtype=np.bool_)  # a fit that has converged stays as it would alone
        for _ in range(rounds):
            fitted = self._fitted()
            residuals = observed - support * times(self._basis.T, fitted)
            main, rest = self._newton_step(
                self._curvature(self._information(fitted, support)),
                residuals.sum(axis=1) - self._penalties * self._main,
                times(self._design.T, batch.summed(residuals), 1) - self._penalties * self._rest,
            )
            longest = np.maximum(
                np.abs(times(self._basis, main)).max(axis=0).max(axis=batch.groups, keepdims=True),
                np.abs(times(self._features, times(self._basis, rest), 1)).max(axis=(0, 1)),
            )
            # Far from the optimum a full step overshoots, and may never return.
            lengths = moving / np.maximum(longest, 1.0)
            self._main += main * lengths
            self._rest += rest * lengths
            moving &= longest.max(axis=0) >= NEWTON_TOLERANCE
            if not moving.any():
                break

    def means(self) -> Floats:
        """(states, penalties, every row, fits)"""
        seen, rest = map(self._batch.arranged, self._odds(self._whole_design))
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
        return np.asarray(self._batch.arranged(chances)[:, self._other_of, :, self._group_of])

    def _laid_out(self, tally: FamilyCounts) -> Floats:
        """(states, others, …), with one penalty."""
        _rows, fits, states = tally.counts.shape
        counts = np.zeros((states, len(self._design), 1, len(self._groups), fits))
        counts[:, self._other_of, 0, self._group_of] = tally.counts[self.reached].transpose(2, 0, 1)
        return np.ascontiguousarray(self._batch.arranged(counts))

    def _odds(self, design: Floats) -> tuple[Floats, Floats]:
        """The factors of each group, and of each row of a design. The penalty keeps them far from overflowing."""
        return np.exp(times(self._basis, self._main)), np.exp(times(design, times(self._basis, self._rest), 1))

    def _fitted(self) -> Floats:
        main, rest = self._odds(self._design)
        weights = main[:, None] * rest
        weights /= weights.sum(axis=0)
        return weights

    def _information(self, fitted: Floats, records: Floats) -> Floats:
        """Of so many records in each row, each diag p - ppᵀ, as (contrasts, contrasts, …)."""
        projected = times(self._basis.T, fitted)
        information = times(self._squares, fitted * records).reshape(len(projected), *projected.shape)
        information -= (projected * records)[:, None] * projected
        return information

    def _curvature(self, information: Floats) -> _Curvature:
        (contrasts, features, *shared), batch = self._rest.shape, self._batch
        rest, beside = contrasts * features, times(self._design.T, information, 2)
        main = inverse(beside[:, :, INTERCEPT] / self._design[0, INTERCEPT] + self._penalty(contrasts))
        beside = beside.reshape(contrasts, rest, *main.shape[2:])
        coupling = product(main, beside)
        corner = times(self._pairs.T, batch.summed(information), 2).reshape(
            contrasts, contrasts, features, features, -1
        )
        schur = corner.swapaxes(1, 2).reshape(rest, rest, *shared) + self._penalty(rest)
        schur -= batch.unstacked(batch.stacked(beside) @ batch.stacked(coupling).mT, rest)
        return _Curvature(main, coupling, schur)

    def _penalty(self, size: int) -> Floats:
        return np.eye(size)[:, :, None, None, None] * self._penalties

    def _newton_step(self, curvature: _Curvature, main: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """From the gradients of both sets of coefficients."""
        through_main = self._batch.summed(np.einsum("ir...,i...->r...", curvature.coupling, main))
        step = solve(curvature.schur, rest.reshape(through_main.shape) - through_main)
        alone = np.einsum("ij...,j...->i...", curvature.main, main)
        return alone - np.einsum("ir...,r...->i...", curvature.coupling, step), step.reshape(rest.shape)

    def _covariance(self, curvature: _Curvature) -> Floats:
        """Of each row's contrasts: through its group's coefficients, through the rest, and between the two."""
        (main, coupling, schur), batch = curvature, self._batch
        (contrasts, features, *shared), of_rest = self._rest.shape, inverse(schur)
        between = batch.unstacked(batch.stacked(of_rest) @ batch.stacked(coupling), contrasts)
        of_group = main + product(between, coupling.swapaxes(0, 1))
        mixed = times(self._design, between.reshape(contrasts, contrasts, features, *main.shape[2:]), 2)
        of_rest = of_rest.reshape(contrasts, features, contrasts, features, -1).swapaxes(1, 2)
        of_others = times(self._pairs, of_rest.reshape(contrasts, contrasts, -1, *shared), 2)
        return of_group[:, :, None] + of_others - mixed - mixed.swapaxes(0, 1)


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
