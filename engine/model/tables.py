"""The four kinds of conditional probability table (CPT).

A table does not know its variable. So its methods take `sizes`, the number of states of each parent, and name parent
states by their positions.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from engine.arrays import Bools, Floats, Ints, frozen

Sizes = tuple[int, ...]
# What one of a table's distributions is for: (parent, state) pairs, or a case that no one parent state describes.
Condition = list[tuple[int, int]] | Literal["background", "explained"]


def row_numbers(given: Ints, sizes: Sizes) -> Ints:
    """The flat position of each combination of parent states, (n, parents). The last parent varies fastest."""
    if not sizes:
        return np.zeros(len(given), dtype=np.intp)
    return np.asarray(np.ravel_multi_index(tuple(given.T), sizes))


class Table(ABC):
    """P(a variable | its parents). Never changed once made."""

    @abstractmethod
    def rows(self, given: Ints, sizes: Sizes) -> Floats:
        """The variable's distribution, (n, states), for each combination of parent states in `given`, (n, parents)."""

    @property
    @abstractmethod
    def parameters(self) -> Floats:
        """Every distribution that defines the table, (n, states). A leak or background comes last."""

    @abstractmethod
    def with_parameters(self, parameters: Floats) -> Self:
        """A table of the same kind and shape, with other `parameters`."""

    @abstractmethod
    def condition(self, parameter: int, sizes: Sizes) -> Condition:
        """What a row of `parameters` is for."""

    @abstractmethod
    def influences(self, sizes: Sizes) -> list[float]:
        """For each parent, the most by which its state changes any probability."""

    def dense(self, sizes: Sizes) -> Floats:
        """The table written out in full: (*sizes, states)."""
        given = np.indices(sizes).reshape(len(sizes), math.prod(sizes)).T
        return self.rows(given, sizes).reshape(*sizes, -1)

    def rows_needed(self, sizes: Sizes) -> int:
        """The number of distributions that inference has to hold for it."""
        return math.prod(sizes)

    def marginal(self, parents: Sequence[Floats]) -> Floats:
        """The variable's distribution, (n, states), if its parents are independent with these, each (n, its states)."""
        mixed = self.dense(tuple(parent.shape[1] for parent in parents)).reshape(1, -1)
        for parent in parents:
            mixed = (parent[:, None] @ mixed.reshape(len(mixed), parent.shape[1], -1))[:, 0]
        return mixed

    def upper_bound(self, states: Sequence[int]) -> float:
        """A probability of being in one of these states that no parents' states can exceed."""
        return float(self.parameters[:, list(states)].sum(axis=1).max())


@dataclass(frozen=True, eq=False)
class FullTable(Table):
    """One distribution for every combination of parent states."""

    probabilities: Floats  # (*parent sizes, states)

    def __post_init__(self) -> None:
        object.__setattr__(self, "probabilities", frozen(self.probabilities))

    def rows(self, given: Ints, sizes: Sizes) -> Floats:
        return self.parameters[row_numbers(given, sizes)]

    @property
    def parameters(self) -> Floats:
        return self.probabilities.reshape(-1, self.probabilities.shape[-1])

    def with_parameters(self, parameters: Floats) -> Self:
        return replace(self, probabilities=parameters.reshape(self.probabilities.shape))

    def condition(self, parameter: int, sizes: Sizes) -> Condition:
        return list(enumerate(map(int, np.unravel_index(parameter, sizes))))

    def influences(self, sizes: Sizes) -> list[float]:
        return [np.ptp(self.probabilities, axis=parent).max() for parent in range(len(sizes))]

    def dense(self, sizes: Sizes) -> Floats:
        return self.probabilities


@dataclass(frozen=True, eq=False)
class SparseTable(Table):
    """A background distribution, and the few rows that differ from it."""

    background: Floats  # (states,)
    listed: Ints  # (k,) row numbers, ascending
    probabilities: Floats  # (k, states)

    def __post_init__(self) -> None:
        object.__setattr__(self, "background", frozen(self.background))
        object.__setattr__(self, "listed", frozen(self.listed, np.intp))
        object.__setattr__(self, "probabilities", frozen(self.probabilities).reshape(-1, len(self.background)))

    def rows(self, given: Ints, sizes: Sizes) -> Floats:
        wanted = row_numbers(given, sizes)
        place = np.searchsorted(self.listed, wanted)
        found = np.append(self.listed, -1)[place] == wanted
        return self.parameters[np.where(found, place, -1)]

    @property
    def parameters(self) -> Floats:
        return np.vstack([self.probabilities, self.background])

    def with_parameters(self, parameters: Floats) -> Self:
        return replace(self, probabilities=parameters[:-1], background=parameters[-1])

    def condition(self, parameter: int, sizes: Sizes) -> Condition:
        if parameter == len(self.listed):
            return "background"
        return list(enumerate(map(int, np.unravel_index(self.listed[parameter], sizes))))

    def influences(self, sizes: Sizes) -> list[float]:
        return [np.abs(self.probabilities - self.background).max(initial=0)] * len(sizes)


class MaxModel(NamedTuple):
    """Each parent, alone, raises the variable to some level, and the highest level sets its distribution."""

    levels: list[Floats]  # per parent: P(level | parent state), (parent states, levels), lowest level first
    outcome: Floats  # P(state | highest level), (levels, states), with the leak included


def max_transition(levels: Floats) -> Floats:
    """From one parent's levels, (…, levels), to P(highest level after it | highest before): (…, before, after)."""
    count = levels.shape[-1]
    return levels[..., None, :] * np.tri(count, k=-1).T + levels.cumsum(axis=-1)[..., None] * np.eye(count)


class CausalTable(Table):
    """Independence of causal influence (Heckerman and Breese 1996): it grows with the sum of the parents' sizes."""

    @abstractmethod
    def max_model(self) -> MaxModel:
        """The one form in which inference takes every such table."""

    @abstractmethod
    def effects(self) -> Sequence[Floats]:
        """For each parent, the variable's distribution if it acts alone: (parent states, states)."""

    def influences(self, sizes: Sizes) -> list[float]:
        return [np.ptp(effect, axis=0).max() for effect in self.effects()]

    def rows_needed(self, sizes: Sizes) -> int:
        return 1 + sum(sizes)

    def marginal(self, parents: Sequence[Floats]) -> Floats:
        levels, outcome = self.max_model()
        at_most = np.ones((1, len(outcome)))
        for parent, own in zip(parents, levels, strict=True):
            at_most = at_most * (parent @ own.cumsum(axis=1))
        return np.diff(at_most, axis=1, prepend=0.0).clip(0) @ outcome


@dataclass(frozen=True, eq=False)
class NoisyMax(CausalTable):
    """Each parent, and the leak, produces some state by itself, and the strongest of those wins (Díez 1993).

    Noisy-OR is the two-state case. The strengths are Díez's: what a parent does alone, without the leak.
    """

    strengths: tuple[Floats, ...]  # per parent: (parent states, states); a harmless state has 1 at order[0]
    leak: Floats  # (states,)
    order: tuple[int, ...]  # the states, from weakest (absent) to strongest

    def __post_init__(self) -> None:
        object.__setattr__(self, "strengths", tuple(frozen(strength) for strength in self.strengths))
        object.__setattr__(self, "leak", frozen(self.leak))

    def henrion(self) -> tuple[Floats, ...]:
        """The strengths in Henrion's parameters. For noisy-OR, p = p' + (1 - p') leak."""
        return tuple(self.from_at_most(self.at_most(strength) * self.at_most(self.leak)) for strength in self.strengths)

    def at_most(self, distributions: Floats) -> Floats:
        """Distributions along the last axis as cumulative ones, in the order of strength."""
        return np.cumsum(distributions[..., list(self.order)], axis=-1)

    def from_at_most(self, at_most: Floats) -> Floats:
        """The reverse of `at_most`."""
        return np.diff(at_most, axis=-1, prepend=0.0)[..., np.argsort(self.order)]

    def rows(self, given: Ints, sizes: Sizes) -> Floats:
        at_most = np.tile(self.at_most(self.leak), (len(given), 1))
        for column, strength in zip(given.T, self.strengths, strict=True):
            at_most *= self.at_most(strength)[column]
        return self.from_at_most(at_most)

    @property
    def parameters(self) -> Floats:
        return np.vstack([*self.strengths, self.leak])

    def with_parameters(self, parameters: Floats) -> Self:
        ends = np.cumsum([len(strength) for strength in self.strengths], dtype=np.intp)
        return replace(self, strengths=tuple(np.split(parameters, ends)[:-1]), leak=parameters[-1])

    def condition(self, parameter: int, sizes: Sizes) -> Condition:
        causes = [(parent, state) for parent, size in enumerate(sizes) for state in range(size)]
        return causes[parameter : parameter + 1] or "background"

    def upper_bound(self, states: Sequence[int]) -> float:
        return min(
            1.0, sum(float(rows[:, list(states)].sum(axis=1).max()) for rows in (*self.strengths, self.leak[None]))
        )

    def max_model(self) -> MaxModel:
        order = list(self.order)
        outcome = max_transition(self.leak[order])[:, np.argsort(order)]
        return MaxModel([strength[:, order] for strength in self.strengths], outcome)

    def effects(self) -> Sequence[Floats]:
        return self.strengths


@dataclass(frozen=True, eq=False)
class Explained(CausalTable):
    """One distribution if any cause is present and another if none is (Perry and Van Allen 2005)."""

    causes: tuple[Bools, ...]  # per parent: (parent states,), true for the states that explain the finding
    explained: Floats  # (states,); p1 at the present state
    unexplained: Floats  # (states,); p2 at the present state

    def __post_init__(self) -> None:
        object.__setattr__(self, "causes", tuple(frozen(cause, np.bool_) for cause in self.causes))
        object.__setattr__(self, "explained", frozen(self.explained))
        object.__setattr__(self, "unexplained", frozen(self.unexplained))

    def rows(self, given: Ints, sizes: Sizes) -> Floats:
        any_cause = np.zeros(len(given), dtype=np.bool_)
        for column, cause in zip(given.T, self.causes, strict=True):
            any_cause |= cause[column]
        return np.where(any_cause[:, None], self.explained, self.unexplained)

    @property
    def parameters(self) -> Floats:
        return np.vstack([self.explained, self.unexplained])

    def with_parameters(self, parameters: Floats) -> Self:
        return replace(self, explained=parameters[0], unexplained=parameters[1])

    def condition(self, parameter: int, sizes: Sizes) -> Condition:
        return "background" if parameter else "explained"

    def max_model(self) -> MaxModel:
        levels = [np.column_stack([~cause, cause]).astype(np.float64) for cause in self.causes]
        return MaxModel(levels, np.array([self.unexplained, self.explained]))

    def effects(self) -> Sequence[Floats]:
        return [np.where(cause[:, None], self.explained, self.unexplained) for cause in self.causes]
