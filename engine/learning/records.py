"""Cases as integer codes, the form that every learner takes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints, normalised
from engine.lazy import cached_property
from engine.model import Network

MISSING = -1


@dataclass(frozen=True, eq=False)
class Column:
    """What the cases say of one variable.

    A code below `states` is a state's position. A higher one picks a row of `vague`, which weighs the states: it
    stands for "one of these", or for a report that may be mistaken.
    """

    codes: Ints  # (cases,), MISSING where nothing is known
    vague: Floats  # (further codes, states)

    @classmethod
    def plain(cls, codes: Ints, states: int) -> "Column":
        return cls(np.asarray(codes, dtype=np.intp), np.empty((0, states)))

    @classmethod
    def of(cls, cells: Iterable[tuple[int, ...]], states: int) -> "Column":
        """From the positions that each case ticks; none means missing."""
        several: dict[tuple[int, ...], int] = {}

        def code(cell: tuple[int, ...]) -> int:
            return states + several.setdefault(cell, len(several)) if len(cell) > 1 else cell[0] if cell else MISSING

        codes = np.fromiter(map(code, cells), np.intp)
        vague = np.zeros((len(several), states))
        for cell, row in several.items():
            vague[row, list(cell)] = 1.0
        return cls(codes, vague)

    @property
    def states(self) -> int:
        return int(self.vague.shape[1])

    @cached_property
    def ticks(self) -> Floats:
        """(codes, states). It grows with the square of the states, so it suits findings and not diagnoses."""
        return np.vstack([np.eye(self.states), self.vague])

    @cached_property
    def answered(self) -> Bools:
        return self.codes != MISSING

    @cached_property
    def exact(self) -> Bools:
        return self.answered & (self.codes < self.states)

    def take(self, cases: Ints | Bools | slice) -> "Column":
        return Column(self.codes[cases], self.vague)

    def likelihoods(self) -> Floats:
        """(cases, states); a missing cell favours no state."""
        return self._weights(self.vague) + ~self.answered[:, None]

    def shares(self) -> Floats:
        """(cases, states): each case as one count, split over what it ticks; a missing cell counts nothing."""
        return self._weights(normalised(self.vague))

    def _weights(self, vague: Floats) -> Floats:
        weights = (self.codes[:, None] == np.arange(self.states)).astype(np.float64)
        unsure = self.codes >= self.states
        weights[unsure] = vague[self.codes[unsure] - self.states]
        return weights

    def counts_by(self, groups: Ints, count: int) -> Floats:
        """(groups, states): the sum of the shares in each group."""
        codes = len(self.ticks)
        cells = (groups * codes + self.codes)[self.answered]
        return np.bincount(cells, minlength=count * codes).reshape(count, codes) @ normalised(self.ticks)

    def misreported(self, confusion: Floats, cases: Bools | bool = True) -> "Column":
        """These cases' answers taken as reports, where `confusion` is P(reported | true)."""
        codes = np.where(self.answered & cases, self.codes + len(self.ticks), self.codes)
        return Column(codes, np.vstack([self.vague, self.ticks @ confusion.T]))


@dataclass(frozen=True, eq=False)
class Records:
    """A table of cases. A variable with no column is missing in all of them."""

    columns: Mapping[str, Column]
    count: int
    openings: Sequence[Collection[str]] = ()  # for each case, if any has one: the findings that it said unasked

    @classmethod
    def from_answers(cls, network: Network, cases: Sequence[Mapping[str, str | Sequence[str]]]) -> "Records":
        columns = {}
        for name in dict.fromkeys(name for case in cases for name in case):
            index = network[name].index
            columns[name] = Column.of((_positions(case.get(name, ()), index) for case in cases), len(index))
        return cls(columns, len(cases))

    def __len__(self) -> int:
        return self.count

    def take(self, cases: Ints | Bools) -> "Records":
        if cases.dtype == np.bool_ and cases.all():
            return self
        rows = np.arange(self.count)[cases]
        openings = [self.openings[row] for row in rows.tolist()] if self.openings else ()
        return Records({name: column.take(cases) for name, column in self.columns.items()}, len(rows), openings)

    def only(self, names: Collection[str]) -> "Records":
        return replace(self, columns={name: self.columns[name] for name in names if name in self.columns})

    def without(self, names: Collection[str]) -> "Records":
        return self.only([name for name in self.columns if name not in names])

    def replacing(self, columns: Mapping[str, Column]) -> "Records":
        return replace(self, columns={**self.columns, **columns})

    def filled(self, states: Mapping[str, int]) -> "Records":
        """With the missing cells of these variables read as the given state."""
        known = {name: self.columns[name] for name in states if name in self.columns}
        return self.replacing(
            {name: Column(np.where(old.answered, old.codes, states[name]), old.vague) for name, old in known.items()}
        )

    def answers(self, network: Network) -> list[dict[str, tuple[str, ...]]]:
        """The cases as `Diagnoser.batch` takes them."""
        cases: list[dict[str, tuple[str, ...]]] = [{} for _ in range(self.count)]
        for name, column in self.columns.items():
            states = network[name].states
            values: list[tuple[str, ...]] = [(state,) for state in states]
            values += [tuple(states[state] for state in np.flatnonzero(row)) for row in column.vague]
            for case in np.flatnonzero(column.answered).tolist():
                cases[case][name] = values[column.codes[case]]
        return cases


def _positions(values: str | Sequence[str], index: Mapping[str, int]) -> tuple[int, ...]:
    return (index[values],) if isinstance(values, str) else tuple(sorted({index[value] for value in values}))
