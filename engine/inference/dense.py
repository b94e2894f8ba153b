"""Propagation by dense products: for large cliques, and in logarithms for evidence too unlikely for a float."""

from collections.abc import Mapping
from math import prod

import numpy as np

from engine.arrays import Floats, log_of
from engine.inference.contraction import Contraction
from engine.inference.factors import Factorisation, Scope, joined
from engine.inference.potentials import Clamps, CliquePotentials, maximal
from engine.inference.products import ROW

Fixed = Mapping[int, int]  # the variables that answers leave one state, and that state
Windows = dict[int, tuple[slice, ...]]  # for a clique with fixed variables, the part of it that can be nonzero

_STEPS_PLANNED_FOR = 1000  # some dozens of interviews
_LARGEST_MERGED = 1000  # entries, which cost about as much as the NumPy calls that a merge saves


class DenseTree:
    """The axis of a fixed variable is cut down to its one state, so every answer shrinks the cliques that hold it."""

    def __init__(self, graph: Factorisation, order: list[int], carried: Scope, rows: int) -> None:
        self.cliques = cliques = CliquePotentials(graph, _merged(graph, carried, order), carried)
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

    def entries(self, fixed: Fixed) -> int:
        """About how many numbers one row holds at a time."""
        sizes = {**self.contraction.sizes, **dict.fromkeys((ROW, *fixed), 1)}
        return len(self.cliques.potentials) + sum(prod(map(sizes.__getitem__, own)) for own in self.contraction.scopes)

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


def _merged(graph: Factorisation, carried: Scope, order: list[int]) -> list[Scope]:
    """The tables' scopes, with small ones joined where eliminating in this order would multiply them anyway."""
    turn = {variable: number for number, variable in enumerate(order)}
    buckets: list[list[Scope]] = [[] for _ in range(len(order) + 1)]

    def pass_on(scope: Scope, after: int) -> None:
        buckets[min((turn[v] for v in scope if turn[v] > after), default=len(order))].append(scope)

    for scope in maximal(graph.scopes(carried)):
        pass_on(scope, -1)
    merged, held = buckets[-1], set[int]()
    for number, bucket in enumerate(buckets[:-1]):
        groups: list[Scope] = []
        for scope in sorted(bucket, key=graph.size):
            if groups and graph.size(both := joined(scope, groups[-1])) <= _LARGEST_MERGED:
                groups[-1] = both
            else:
                groups.append(scope)
        # Where another scope holds the variable too, growing this one further would widen its clique.
        if len(groups) == 1 and order[number] not in held:
            pass_on(groups[0], number)
        else:
            merged += groups
            held.update(*groups)
    return maximal(merged)
