"""A main-effects softmax regression of a variable on its parents, for several fits and L2 penalties at once.

Two things keep Newton's method cheap. With an L2 penalty each feature's coefficients sum to zero over the states, so
it works in an orthonormal basis of such contrasts. And no row has two states of one parent, so the Hessian is block
diagonal in the parent with most states, which a Schur complement then takes out (Boyd and Vandenberghe 2004, C.4).

Coefficients and their curvature begin with the axes (fits, penalties). What belongs to a row has the rows before those.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from engine.arrays import Floats, Ints, sparse_matrix
from engine.learning.dirichlet import row_totals
from engine.learning.families import FamilyCounts, every_row

NEWTON_ROUNDS, NEWTON_TOLERANCE = 25, 0.02  # in log-odds; the mean of a prior needs no more precision
INTERCEPT = 0  # among the features


class _Curvature(NamedTuple):
    """The inverse of the negative Hessian, in factors. `rest` stands for the other features × the contrasts."""

    main: Floats  # (…, main states, contrasts, contrasts): the inverse of each diagonal block
    coupling: Floats  # (…, main states, contrasts, rest): that inverse times the block beside it
    schur: Floats  # (…, rest, rest): what is left of the Hessian, not yet inverted


class SoftmaxRegression:
    """It keeps its coefficients, so that a fit to slightly different counts takes a single step."""

    def __init__(self, tally: FamilyCounts, penalties: Floats) -> None:
        _rows, fits, states = tally.counts.shape
        self._penalties, self._basis = penalties[:, None, None], scipy.linalg.helmert(states).T  # (states, contrasts)
        self._axis, sizes = int(np.argmax(tally.sizes)), tally.sizes
        self._other_sizes = sizes[: self._axis] + sizes[self._axis + 1 :]
        # Missing cells list many rows that no case can be in, whatever the tables.
        self.reached = np.flatnonzero(tally.support.any(axis=1))
        given = tally.given[self.reached]
        self._groups = given[:, self._axis]
        self._design = design = _design_matrix(np.delete(given, self._axis, axis=1), self._other_sizes)
        (rows, features), count = np.nonzero(design), design.shape[1]
        by_group = (self._groups[rows] * count + features, rows, 1)
        self._sums = sparse_matrix([by_group], (sizes[self._axis] * count, len(design)))
        self._main = np.zeros((fits, len(penalties), sizes[self._axis], states - 1))
        self._rest = np.zeros((fits, len(penalties), count, states - 1))

    def fit(self, tally: FamilyCounts, rounds: int = NEWTON_ROUNDS) -> None:
        """To counts in the same rows as at first."""
        counts = tally.counts[self.reached, :, None]
        support = row_totals(counts)
        for _ in range(rounds):
            fitted = _softmax(self._logits())
            gradients = self._by_group_and_feature(_times(counts - support * fitted, self._basis))
            main, rest = self._newton_step(
                self._curvature(self._information(fitted) * support[..., None]),
                gradients[:, :, :, INTERCEPT] - self._penalties * self._main,
                gradients.sum(axis=2) - self._penalties * self._rest,
            )
            steps = _times(np.concatenate([main, rest], axis=2), self._basis.T)
            longest = np.abs(steps).max(axis=(2, 3), keepdims=True)
            # Far from the optimum a full step overshoots, and may never return.
            self._main += main / np.maximum(longest, 1.0)
            self._rest += rest / np.maximum(longest, 1.0)
            if longest.max() < NEWTON_TOLERANCE:
                break

    def means(self) -> Floats:
        """(every row, fits, penalties, states)"""
        design = _design_matrix(every_row(self._other_sizes), self._other_sizes)
        main, rest = (np.exp(logits) for logits in self._effects(design))
        before = math.prod(self._other_sizes[: self._axis])
        weights = (rest.reshape(before, 1, -1, *rest.shape[1:]) * main[:, None]).reshape(-1, *main.shape[1:])
        return weights / row_totals(weights)

    def left_out(self, tally: FamilyCounts) -> Floats:
        """(fits, penalties, reached rows, states): each cell's probability without one of its records, by one step."""
        logits, basis, support = self._logits(), self._basis, tally.support[self.reached, :, None, None, None]
        fitted, identity = _softmax(logits), np.eye(basis.shape[1])
        information = self._information(fitted)
        main, coupling, schur = self._curvature(information * support)
        logits, fitted, own = (np.moveaxis(x, 0, 2) for x in (logits, fitted, information * np.minimum(support, 1)))
        # How each row's logits move with the rest of the coefficients, once the main ones have followed.
        moves = np.kron(self._design[:, None], identity) - coupling.take(self._groups, axis=2)
        spread = (moves.reshape(*schur.shape[:2], -1, schur.shape[-1]) @ np.linalg.inv(schur)).reshape(moves.shape)
        covariance = main.take(self._groups, axis=2) + spread @ moves.mT
        residuals = basis.T - _times(fitted, basis)[..., None]  # (…, contrasts, the state left out)
        steps = _inverse(identity - covariance @ own) @ (covariance @ residuals)
        moved = logits[..., None, :] - _times(steps.mT, basis.T)  # (…, the state left out, states)
        return _softmax(moved).diagonal(axis1=-2, axis2=-1)

    def _effects(self, design: Floats) -> tuple[Floats, Floats]:
        """The logits that each state of the main parent adds, and each row of a design of the others."""
        main, rest = (_times(each.transpose(2, 0, 1, 3), self._basis.T) for each in (self._main, self._rest))
        return main, (design @ rest.reshape(len(rest), -1)).reshape(-1, *rest.shape[1:])

    def _logits(self) -> Floats:
        main, rest = self._effects(self._design)
        return main.take(self._groups, axis=0) + rest

    def _by_group_and_feature(self, values: Floats) -> Floats:
        """From (rows, fits, penalties, …) to their sums: (fits, penalties, main states, features, …)."""
        sums = (self._sums @ values.reshape(len(values), -1)).reshape(self._main.shape[2], -1, *values.shape[1:])
        return sums.transpose(2, 3, 0, 1, *range(4, sums.ndim))

    def _information(self, fitted: Floats) -> Floats:
        """Of one record in each row, diag p - ppᵀ, as (…, contrasts, contrasts)."""
        basis, projected = self._basis, _times(fitted, self._basis)
        first, second = np.indices((basis.shape[1],) * 2).reshape(2, -1)
        flat = _times(fitted, basis[:, first] * basis[:, second]) - projected[..., first] * projected[..., second]
        return flat.reshape(*projected.shape, -1)

    def _curvature(self, information: Floats) -> _Curvature:
        beside, design = self._by_group_and_feature(information), self._design
        *batch, groups, features, contrasts, _ = beside.shape
        rest = features * contrasts
        main = _inverse(beside[:, :, :, INTERCEPT] + self._penalties[:, None] * np.eye(contrasts))
        beside = beside.reshape(*batch, groups, rest, contrasts).mT
        coupling = main @ beside
        pairs = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
        corner = (pairs.T @ information.reshape(len(design), -1)).reshape(features, features, *information.shape[1:])
        corner = corner.transpose(2, 3, 0, 4, 1, 5).reshape(*batch, rest, rest) + self._penalties * np.eye(rest)
        taken = beside.reshape(*batch, -1, rest).mT @ coupling.reshape(*batch, -1, rest)
        return _Curvature(main, coupling, corner - taken)

    def _newton_step(self, curvature: _Curvature, main: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """From the gradients of both sets of coefficients."""
        batch = main.shape[:2]
        coupling = curvature.coupling.reshape(*batch, -1, curvature.schur.shape[-1])
        reduced = rest.reshape(*batch, -1, 1) - coupling.mT @ main.reshape(*batch, -1, 1)
        step = np.asarray(np.linalg.solve(curvature.schur, reduced), dtype=np.float64)
        alone = (curvature.main @ main[..., None])[..., 0]
        return alone - (coupling @ step).reshape(main.shape), step.reshape(rest.shape)


def _design_matrix(given: Ints, sizes: tuple[int, ...]) -> Floats:
    """(rows, features): 1 for the intercept and for the state of each parent."""
    design = np.zeros((len(given), 1 + sum(sizes)))
    design[:, INTERCEPT] = 1.0
    design[np.arange(len(given))[:, None], given + np.cumsum([1, *sizes])[:-1]] = 1.0
    return design


def _softmax(logits: Floats) -> Floats:
    """The penalty keeps logits far too small to overflow."""
    weights = np.exp(logits)
    return weights / row_totals(weights)


def _times(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix` as one product, and not one for each small block."""
    return (rows.reshape(-1, len(matrix)) @ matrix).reshape(*rows.shape[:-1], -1)


def _inverse(matrices: Floats) -> Floats:
    """LAPACK takes longer to start on a tiny matrix than to invert it, so the commonest sizes go by their formulas."""
    if matrices.shape[-1] > 2:
        return np.asarray(np.linalg.inv(matrices), dtype=np.float64)
    if matrices.shape[-1] == 1:
        return 1 / matrices
    determinants = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] * matrices[..., 1, 0]
    return matrices[..., ::-1, ::-1].mT * np.array([[1, -1], [-1, 1]]) / determinants[..., None, None]
