"""Ways to lay out a factor that differs from case to case. Each has a last axis for the fits that share it.

A scope is a tuple of variables, always in the order of elimination.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, summing_matrix

Names = tuple[str, ...]


class Grid(NamedTuple):
    """The case of each entry, and the state of each variable in it. They broadcast together."""

    cases: Ints
    states: Mapping[str, Ints]


class Entries(ABC):
    """The layout of some `cases`, which are positions among all the records."""

    cases: Ints

    @abstractmethod
    def summed(self, values: Floats, scope: Names, part: Names) -> Floats:
        """From a scope to a part of it."""

    @abstractmethod
    def spread(self, values: Floats, part: Names, scope: Names) -> Floats:
        """From a part of a scope to what can be multiplied with values over all of it."""

    def passed_up(self, message: Floats, bucket: Names, parent: Names) -> Floats:
        """From a bucket's separator to the bucket above it."""
        return self.spread(message, bucket[1:], parent)

    def passed_down(self, above: Floats | None, bucket: Names, parent: Names, weights: Floats) -> Floats:
        """The weighted posterior of a bucket's separator, from that of the bucket `above` it if there is one."""
        return weights if above is None else self.summed(above, parent, bucket[1:])


class CaseEntries(Entries):
    """Each case has entries of its own."""

    @abstractmethod
    def home(self, scope: Names, bucket: Names) -> Names:
        """The scope over which it is cheapest to hold a factor of this bucket."""

    @abstractmethod
    def grid(self, scope: Names) -> Grid: ...


class AllEntries(CaseEntries):
    """Every combination of states: (*sizes, cases, fits). It needs no indices, so it suits what is mostly unknown."""

    def __init__(self, cases: Ints, sizes: Mapping[str, int]) -> None:
        self.cases, self.sizes = cases, sizes

    def home(self, scope: Names, bucket: Names) -> Names:
        return scope

    def grid(self, scope: Names) -> Grid:
        *states, cases = np.ix_(*(np.arange(self.sizes[name]) for name in scope), self.cases)
        return Grid(cases, dict(zip(scope, states, strict=True)))

    def summed(self, values: Floats, scope: Names, part: Names) -> Floats:
        axes = tuple(axis for axis, name in enumerate(scope) if name not in part)
        return values.sum(axis=axes) if axes else values

    def spread(self, values: Floats, part: Names, scope: Names) -> Floats:
        return values[tuple(slice(None) if name in part else None for name in scope)]


class PossibleEntries(CaseEntries):
    """Only the combinations that each case leaves possible: (entries, fits), case by case, the first variable fastest.

    With three cells in ten missing, a bucket of 17 yes/no variables has about 90 such entries out of 131,072.
    """

    def __init__(self, cases: Ints, possible: Mapping[str, Bools]) -> None:
        """`possible` is (cases, states) for each variable, with a state at least in every case."""
        self.cases, self._possible = cases, possible
        self._listings: dict[Names, Grid] = {(): Grid(np.arange(len(cases)), {})}
        self._projections: dict[tuple[Names, Names], tuple[Ints, Any]] = {}
        self._openness: dict[str, Ints] = {}

    def home(self, scope: Names, bucket: Names) -> Names:
        return bucket

    def grid(self, scope: Names) -> Grid:
        places, states = self._listing(scope)
        return Grid(self.cases[places], states)

    def summed(self, values: Floats, scope: Names, part: Names) -> Floats:
        return values if part == scope else self._projection(scope, part)[1] @ values

    def spread(self, values: Floats, part: Names, scope: Names) -> Floats:
        return values if part == scope else values.take(self._projection(scope, part)[0], axis=0)

    def openness(self, name: str) -> Ints:
        """For each case, a number for the states that it leaves a variable; -1 if there is but one."""
        if name not in self._openness:
            packed = np.packbits(possible := self._possible[name], axis=1)
            sets = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
            self._openness[name] = np.where(possible.sum(axis=1) > 1, sets, -1)
        return self._openness[name]

    def within(self, scope: Names, part: Names) -> tuple[Ints, Ints]:
        """For each entry of a scope, its place among its case's entries of a part; and each case's number of those."""
        places, states = self._listing(scope)
        within, sizes = np.zeros_like(places), np.ones_like(self.cases)
        for name in part:
            ranks = self._possible[name].cumsum(axis=1)
            within += ((ranks - 1) * sizes[:, None])[places, states[name]]
            sizes = sizes * ranks[:, -1]
        return within, sizes

    def _listing(self, scope: Names) -> Grid:
        if scope not in self._listings:
            places, states = self._listings[()].cases, dict[str, Ints]()
            for name in reversed(scope):
                entries, own = np.nonzero(self._possible[name][places])
                places, states = places[entries], {other: each[entries] for other, each in states.items()}
                states[name] = own.astype(np.min_scalar_type(self._possible[name].shape[1]))
            self._listings[scope] = Grid(places, states)
        return self._listings[scope]

    def _projection(self, scope: Names, part: Names) -> tuple[Ints, Any]:
        """The part's entry for each entry of the scope, and the matrix that sums them so."""
        if (scope, part) not in self._projections:
            within, sizes = self.within(scope, part)
            targets = (sizes.cumsum() - sizes)[self._listing(scope).cases] + within
            self._projections[scope, part] = targets, summing_matrix(targets, int(sizes.sum()))
        return self._projections[scope, part]
