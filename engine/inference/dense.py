"""Propagation by dense products: for large cliques, and in logarithms for evidence too unlikely for a float."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, log_of
from engine.inference.contraction import Contraction
from engine.inference.factors import Factorisation, Scope
from engine.inference.potentials import Clamps, CliquePotentials, maximal
from engine.inference.products import ROW

Fixed = Mapping[int, int]  # the variables that answers leave one state, and that state
Windows = dict[int, tuple[slice, ...]]  # for a clique with fixed variables, the part of it that can be nonzero

_STEPS_PLANNED_FOR = 300  # a few dozen interviews


class DenseTree:
    """The axis of a fixed variable is cut down to its one state, so every answer shrinks the cliques that hold it."""

    def __init__(self, graph: Factorisation, order: list[int], carried: Scope, rows: int) -> None:
        self.cliques = cliques = CliquePotentials(graph, maximal(graph.scopes(carried)), carried)
        self._shapes = [graph.shape(scope) for scope in cliques.scopes]
        clamped = () if carried else cliques.clamps(np.ones((graph.layout.column_count, 1)))
        scopes = [(*scope, ROW) if clique in clamped else scope for clique, scope in enumerate(cliques.scopes)]
        self._read_from = sorted(set(cliques.readout_cliques))
        self.contraction = Contraction(scopes, graph.sizes, order, self._read_from, rows, _STEPS_PLANNED_FOR)

    def propagate(self, potentials: Floats, clamps: Clamps, fixed: Fixed) -> Floats:
        """Each clique's unnormalised marginal: (entries, rows), or (entries,) with no clamps."""
        windows = self._windows(fixed)
        factors = self._factors(potentials, clamps, windows, np.multiply)
        totals, gradients = self.contraction.run(factors)
        return self._fill(np.zeros((len(potentials), *totals.shape)), factors, gradients, windows, np.multiply)

    def propagate_logs(self, log_potentials: Floats, clamps: Clamps, fixed: Fixed) -> tuple[Floats, float]:
        """The same divided by the largest total of a row, and the logarithm of that total."""
        windows, log_clamps = self._windows(fixed), {clique: log_of(clamp) for clique, clamp in clamps.items()}
        factors = self._factors(log_potentials, log_clamps, windows, np.add)
        totals, gradients = self.contraction.run(factors, in_logs=True)
        logs = self._fill(np.full((len(log_potentials), *totals.shape), -np.inf), factors, gradients, windows, np.add)
        scale = float(totals.max())
        return np.exp(logs - scale if scale > -np.inf else logs), scale

    def _windows(self, fixed: Fixed) -> Windows:
        cuts, whole = {variable: slice(state, state + 1) for variable, state in fixed.items()}, slice(None)
        touched = {clique for variable in fixed for clique in self.cliques.index.holding((variable,))}
        return {
            clique: tuple(cuts.get(variable, whole) for variable in self.cliques.scopes[clique]) for clique in touched
        }

    def _factors(self, potentials: Floats, clamps: Clamps, windows: Windows, times: np.ufunc) -> list[Floats]:
        factors = [
            potentials[span].reshape(shape) for span, shape in zip(self.cliques.spans, self._shapes, strict=True)
        ]
        for clique, clamp in clamps.items():
            factors[clique] = times(factors[clique][..., None], clamp.reshape(*self._shapes[clique], -1))
        for clique, window in windows.items():
            factors[clique] = factors[clique][window]
        return factors

    def _fill(
        self, beliefs: Floats, factors: list[Floats], gradients: list[Floats], windows: Windows, times: np.ufunc
    ) -> Floats:
        rows = beliefs.shape[1:]
        for clique, gradient in zip(self._read_from, gradients, strict=True):
            factor = factors[clique] if factors[clique].ndim == gradient.ndim else factors[clique][..., None]
            into = beliefs[self.cliques.spans[clique]].reshape(self._shapes[clique] + rows)
            times(factor, gradient, out=into[windows[clique]] if clique in windows else into)
        return beliefs
