"""A main-effects softmax regression of a variable on its parents, for several fits and L2 penalties at once.

Two things keep Newton's method cheap. With an L2 penalty each feature's coefficients sum to zero over the states, so
it works in an orthonormal basis of such contrasts. And no row has two states of one parent, so the Hessian is block
diagonal in the parent with most states, which a Schur complement then takes out (Boyd and Vandenberghe 2004, C.4).

The axes are: fits, penalties, the states of that main parent, and the combinations of the other parents.
"""

from typing import NamedTuple

import numpy as np
import scipy

from engine.arrays import Floats, Ints
from engine.learning.dirichlet import row_totals
from engine.learning.families import FamilyCounts, every_row
from engine.model import row_numbers

NEWTON_ROUNDS, NEWTON_TOLERANCE = 25, 0.02  # in log-odds; the mean of a prior needs no more precision


class _Curvature(NamedTuple):
    """The inverse of the negative Hessian, in factors. `rest` stands for the other features × the contrasts."""

    main: Floats  # (…, main states, contrasts, contrasts): the inverse of each diagonal block
    coupling: Floats  # (…, main states, contrasts, rest): that inverse times the block beside it
    schur: Floats  # (…, rest, rest): what is left of the Hessian, not yet inverted


class SoftmaxRegression:
    """It keeps its coefficients, so that a fit to slightly different counts takes a single step."""

    def __init__(self, tally: FamilyCounts, penalties: Floats) -> None:
        _rows, fits, states = tally.counts.shape
        self.sizes, self._penalties = tally.sizes, penalties[:, None, None]
        self._axis = int(np.argmax(self.sizes))
        self._other_sizes = self.sizes[: self._axis] + self.sizes[self._axis + 1 :]
        others = np.delete(tally.given, self._axis, axis=1)
        _, first, combination = np.unique(
            row_numbers(others, self._other_sizes), return_index=True, return_inverse=True
        )
        self._places = tally.given[:, self._axis], combination
        self._design = _design_matrix(others[first], self._other_sizes)
        self._basis = scipy.linalg.helmert(states).T  # (states, contrasts)
        self._main = np.zeros((fits, len(penalties), self.sizes[self._axis], states - 1))
        self._rest = np.zeros((fits, len(penalties), self._design.shape[1], states - 1))

    def fit(self, tally: FamilyCounts, rounds: int = NEWTON_ROUNDS) -> None:
        """To counts in the same rows as at first."""
        counts = self._on_grid(tally.counts)
        support = row_totals(counts)
        for _ in range(rounds):
            fitted = _softmax(self._logits(self._design))
            residuals = _times(counts - support * fitted, self._basis)
            main, rest = self._newton_step(
                self._curvature(fitted, support),
                np.ones(len(self._design)) @ residuals - self._penalties * self._main,
                self._design.T @ residuals.sum(axis=2) - self._penalties * self._rest,
            )
            longest = np.abs(_times(np.concatenate([main, rest], axis=2), self._basis.T)).max(
                axis=(2, 3), keepdims=True
            )
            # Far from the optimum a full step overshoots, and may never return.
            self._main += main / np.maximum(longest, 1.0)
            self._rest += rest / np.maximum(longest, 1.0)
            if longest.max() < NEWTON_TOLERANCE:
                break

    def means(self) -> Floats:
        """(every row, fits, penalties, states)"""
        fitted = _softmax(self._logits(_design_matrix(every_row(self._other_sizes), self._other_sizes)))
        table = fitted.transpose(2, 3, 0, 1, 4).reshape(-1, *self._other_sizes, *fitted.shape[:2], fitted.shape[-1])
        return np.moveaxis(table, 0, self._axis).reshape(-1, *table.shape[-3:])

    def left_out(self, tally: FamilyCounts) -> Floats:
        """(fits, penalties, rows, states): each cell's probability without one of its records, by one Newton step."""
        logits, basis = self._logits(self._design), self._basis
        fitted, support = _softmax(logits), row_totals(self._on_grid(tally.counts))
        main, coupling, schur = self._curvature(fitted, support)
        # How each row's logits move with the rest of the coefficients, once the main ones have followed.
        moves = np.kron(self._design[:, None], np.eye(basis.shape[1])) - coupling[:, :, :, None]
        spread = (moves.reshape(*schur.shape[:2], -1, schur.shape[-1]) @ np.linalg.inv(schur)).reshape(moves.shape)
        covariance = main[:, :, :, None] + spread @ moves.mT
        own_information = self._information(fitted, np.minimum(support, 1))
        residuals = basis.T - _times(fitted, basis)[..., None]  # (…, contrasts, the state left out)
        steps = _inverse(np.eye(basis.shape[1]) - covariance @ own_information) @ (covariance @ residuals)
        moved = logits[..., None, :] - _times(steps.mT, basis.T)  # (…, the state left out, states)
        return _softmax(moved).diagonal(axis1=-2, axis2=-1)[:, :, *self._places]

    def _on_grid(self, counts: Floats) -> Floats:
        grid = np.zeros((counts.shape[1], 1, self._main.shape[2], len(self._design), counts.shape[2]))
        grid[:, 0][:, *self._places] = counts.transpose(1, 0, 2)
        return grid

    def _logits(self, design: Floats) -> Floats:
        main, rest = (_times(each, self._basis.T) for each in (self._main, design @ self._rest))
        return main[:, :, :, None] + rest[:, :, None]

    def _information(self, fitted: Floats, support: Floats) -> Floats:
        """n (diag p - ppᵀ) for each row, as (…, contrasts, contrasts)."""
        basis, projected = self._basis, _times(fitted, self._basis)
        first, second = np.indices((basis.shape[1],) * 2).reshape(2, -1)
        flat = _times(fitted, basis[:, first] * basis[:, second]) - projected[..., first] * projected[..., second]
        return (flat * support).reshape(*projected.shape, -1)

    def _curvature(self, fitted: Floats, support: Floats) -> _Curvature:
        information, design = self._information(fitted, support), self._design
        *batch, groups, combinations, contrasts, _ = information.shape
        features, flat = design.shape[1], information.reshape(*batch, groups, combinations, -1)
        rest = features * contrasts
        beside = (design.T @ flat).reshape(*batch, groups, features, contrasts, contrasts)
        # The first feature is the intercept, so its block is the sum over the rows.
        main = _inverse(beside[:, :, :, 0] + self._penalties[:, None] * np.eye(contrasts))
        beside = beside.reshape(*batch, groups, rest, contrasts).mT
        coupling = main @ beside
        pairs = (design[:, :, None] * design[:, None]).reshape(combinations, -1)
        corner = (pairs.T @ flat.sum(axis=2)).reshape(*batch, features, features, contrasts, contrasts)
        corner = corner.swapaxes(3, 4).reshape(*batch, rest, rest) + self._penalties * np.eye(rest)
        return _Curvature(
            main, coupling, corner - beside.reshape(*batch, -1, rest).mT @ coupling.reshape(*batch, -1, rest)
        )

    def _newton_step(self, curvature: _Curvature, main: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """From the gradients of both sets of coefficients."""
        batch = main.shape[:2]
        coupling = curvature.coupling.reshape(*batch, -1, curvature.schur.shape[-1])
        reduced = rest.reshape(*batch, -1, 1) - coupling.mT @ main.reshape(*batch, -1, 1)
        step = np.linalg.solve(curvature.schur, reduced)
        alone = (curvature.main @ main[..., None])[..., 0]
        return alone - (coupling @ step).reshape(main.shape), step.reshape(rest.shape)


def _design_matrix(given: Ints, sizes: tuple[int, ...]) -> Floats:
    """(rows, features): 1 for the intercept and for the state of each parent."""
    design = np.zeros((len(given), 1 + sum(sizes)))
    design[:, 0] = 1.0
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
    return 1 / matrices if matrices.shape[-1] == 1 else np.linalg.inv(matrices)
