"""A network as factors over numbered variables, with its leaves set apart and its large causal tables as chains."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.inference.layout import ValueLayout
from engine.model import CausalTable, MaxModel, max_transition

Scope = tuple[int, ...]

_LARGEST_CAUSAL_TABLE_IN_FULL = 32  # rows


class Factor(NamedTuple):
    """The table of the last variable of its scope."""

    scope: Scope
    values: Floats  # an axis for each variable of the scope


class Readout(NamedTuple):
    """How a variable's distribution is read from the joint of a scope, and how an answer about it weighs that scope."""

    scope: Scope
    table: Floats  # (values, joint states of the scope)


class Factorisation:
    """A variable keeps only the states that can occur, and one that is left with a single state appears in no scope.

    Diagnosis variables keep all theirs, so that they line up with the diagnosis axis.
    """

    def __init__(self, layout: ValueLayout) -> None:
        self.layout, network = layout, layout.network
        self.number = {variable.name: number for number, variable in enumerate(network)}
        self.sizes = [len(variable.states) for variable in network]
        self.factors: list[Factor] = []
        self._kept: dict[int, Ints] = {}  # the states of each variable that has lost some
        readouts = {name: self._add(name) for name in network.order}
        self.readouts = [readouts[name] for name in layout.spans]  # in the order of the value axis

    def size(self, scope: Sequence[int] | frozenset[int] | set[int]) -> int:
        return math.prod(self.sizes[variable] for variable in scope)

    def shape(self, scope: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.sizes[variable] for variable in scope)

    def scopes(self, carried: Scope = ()) -> list[Scope]:
        """Every set of variables that must meet in one clique. The `carried` ones join each readout."""
        families = [joined(carried, readout.scope) for readout in self.readouts]
        return list(dict.fromkeys([factor.scope for factor in self.factors] + families))

    def _add(self, name: str) -> Readout:
        own, size = self.number[name], self.layout.size(name)
        parents, table = self._conditional(name)
        if self.layout.is_leaf(name):
            order = np.argsort(parents).tolist()  # Sorted, so that leaves with the same parents share a scope.
            by_value = np.ascontiguousarray(table.transpose(len(parents), *order).reshape(size, -1))
            return Readout(self._varying(sorted(parents)), by_value)
        states = np.eye(size)
        if name not in self.layout.columns and not (occurs := table.reshape(-1, size).any(axis=0)).all():
            self._kept[own], self.sizes[own] = np.flatnonzero(occurs), int(occurs.sum())
            table, states = table[..., occurs], states[:, occurs]
        self._add_factor([*parents, own], table)
        return Readout(self._varying([own]), states)

    def _conditional(self, name: str) -> tuple[list[int], Floats]:
        network = self.layout.network
        table, parents = network[name].table, [self.number[parent] for parent in network[name].parents]
        rows = math.prod(network.parent_sizes(name))
        if isinstance(table, CausalTable) and len(parents) > 2 and rows > _LARGEST_CAUSAL_TABLE_IN_FULL:
            return self._chain(parents, table.max_model())
        return parents, self._given_kept(parents, network.dense(name))

    def _given_kept(self, parents: list[int], table: Floats) -> Floats:
        for axis, parent in enumerate(parents):
            if parent in self._kept:
                table = table.take(self._kept[parent], axis=axis)
        return table

    def _chain(self, parents: list[int], model: MaxModel) -> tuple[list[int], Floats]:
        """A new variable after each parent holds the highest level so far (Heckerman 1993).

        All chains take their parents in the network's order, so that those over the same causes run side by side.
        """
        previous: list[int] = []
        for position in np.argsort(parents):
            strength, link = self._given_kept([parents[position]], model.levels[position]), len(self.sizes)
            self.sizes.append(len(model.outcome))
            step = max_transition(strength).swapaxes(0, 1) if previous else strength
            self._add_factor([*previous, parents[position], link], step)
            previous = [link]
        return previous, model.outcome

    def _add_factor(self, variables: list[int], values: Floats) -> None:
        scope = self._varying(variables)
        if self.sizes[variables[-1]] > 1:
            self.factors.append(Factor(scope, values.reshape(self.shape(scope))))

    def _varying(self, variables: list[int]) -> Scope:
        return tuple(variable for variable in variables if self.sizes[variable] > 1)


def joined(first: Scope, second: Scope) -> Scope:
    return first + tuple(variable for variable in second if variable not in first)
