"""The joint states of everything but the leaves, for networks in which those are few enough to list."""

import math

import numpy as np

from engine.arrays import Floats, Ints, log_of, normalised
from engine.inference.layout import ValueLayout
from engine.model import CausalTable


def core_names(layout: ValueLayout) -> list[str]:
    """The diagnosis variables come first, so that the states of one diagnosis are a contiguous block."""
    others = [name for name in layout.hidden + layout.findings if not layout.is_leaf(name)]
    return [*layout.diagnoses, *others]


def core_size(layout: ValueLayout) -> int:
    return math.prod(map(layout.size, core_names(layout)))


class JointStates:
    def __init__(self, layout: ValueLayout, names: list[str]) -> None:
        self.layout = layout
        self.size = stride = math.prod(map(layout.size, names))
        self.states: dict[str, Ints] = {}  # each variable's state in each joint state
        for name in names:
            stride //= layout.size(name)
            self.states[name] = np.arange(self.size) // stride % layout.size(name)
        self.log_prior = np.zeros(self.size)
        for name in names:
            self.log_prior += log_of(self._own_entries(name))

    def parent_states(self, name: str) -> Ints:
        """(joint states, parents)"""
        parents = self.layout.network[name].parents
        return np.array([self.states[parent] for parent in parents], dtype=np.intp).reshape(-1, self.size).T

    def rows(self, name: str) -> Floats:
        """A variable's own table: (joint states, its states)."""
        network = self.layout.network
        return network[name].table.rows(self.parent_states(name), network.parent_sizes(name))

    def table(self, name: str) -> Floats:
        """P(value | joint state), (values, joint states). For a member of the core it is 0 or 1."""
        if name in self.states:
            return (np.arange(self.layout.size(name))[:, None] == self.states[name]).astype(np.float64)
        return self.rows(name).T

    def by_diagnosis(self, weights: Floats) -> Floats:
        """With one diagnosis variable: the last axis, of joint states, split into (diagnoses, the rest)."""
        return weights.reshape(*weights.shape[:-1], self.layout.column_count, self.size // self.layout.column_count)

    def posteriors(self, weights: Floats) -> Floats:
        """With one diagnosis variable: the last axis summed down to the diagnoses."""
        return weights if self.size == self.layout.column_count else self.by_diagnosis(weights).sum(axis=-1)

    def given(self, weights: Floats, column: int | None) -> Floats:
        """Weights given the diagnosis at a place on the diagnosis axis, if any."""
        if column is None:
            return weights
        variable, state = self.layout.diagnosis_at(column)
        return normalised(weights * (self.states[self.layout.diagnoses[variable]] == state))

    def reweighted(self, weights: Floats, before: Floats, after: Floats) -> Floats:
        """Weights whose one diagnosis variable has the posterior `after`, with all else given it unchanged."""
        return (self.by_diagnosis(weights) / np.where(before > 0, before, 1)[:, None] * after[:, None]).ravel()

    def _own_entries(self, name: str) -> Floats:
        """P(a member's state | its parents' states) in each joint state."""
        network = self.layout.network
        if isinstance(network[name].table, CausalTable):
            return self.rows(name)[np.arange(self.size), self.states[name]]
        # Whole rows would square the memory of a variable with thousands of states.
        return network.dense(name)[(*self.parent_states(name).T, self.states[name])]
