"""Each variable with its parents: the cells of its table that a case may fall in, and the counts there."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints, summing_matrix
from engine.errors import InputError
from engine.lazy import cached_property
from engine.learning.dirichlet import row_totals
from engine.learning.entries import Grid
from engine.learning.records import MISSING, Column, Records
from engine.learning.stacks import TableStack
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES, Network, row_numbers

# A case that a table rules out is just the case to learn from, so it must keep a posterior.
FLOOR = 1e-12
NEGLIGIBLE = 1e-6  # an expected count up to this is only the floor's doing
MAX_KEY = 2**32  # combinations of parents are renumbered before their keys can overflow
MAX_KEYS_A_CASE = 8  # up to here a slot for every combination of parents is quicker than sorting the cases


@dataclass(frozen=True, eq=False)
class FamilyCounts:
    """A family's expected counts, in the rows that cases reach. Causal and sparse tables have too many to list all."""

    given: Ints  # (rows, parents)
    counts: Floats  # (rows, states), or while several fits are learned together (rows, fits, states)
    sizes: tuple[int, ...]

    @cached_property
    def support(self) -> Floats:
        """The records behind each listed row."""
        return row_totals(self.counts)[..., 0]

    def dense(self) -> Floats:
        """(every row, …), the last parent varying fastest."""
        counts = np.zeros_like(self.counts, shape=(math.prod(self.sizes), *self.counts.shape[1:]))
        counts[row_numbers(self.given, self.sizes)] = self.counts
        return counts

    def of_fit(self, fit: int) -> "FamilyCounts":
        return replace(self, counts=self.counts[:, fit])


class Family:
    """A variable and its parents. Its `scope` is the members that some case leaves uncertain; the rest pick rows."""

    def __init__(
        self, network: Network, name: str, columns: Mapping[str, Column], uncertain: Collection[str], informed: Bools
    ) -> None:
        parents, self.informed = network[name].parents, informed
        self.name, self.column, self.sizes = name, columns[name], network.parent_sizes(name)
        self.scope = tuple(member for member in (*parents, name) if member in uncertain)
        observed = {axis: columns[parent] for axis, parent in enumerate(parents) if parent not in uncertain}
        unobserved = {axis: size for axis, size in enumerate(self.sizes) if axis not in observed}
        self.combinations = math.prod(unobserved.values())
        examples, self.pattern = _patterns(list(observed.values()), len(self.column.codes))
        rows = len(examples) * self.combinations
        if rows * max(len(parents), self.column.states) > MAX_TABLE_ENTRIES:
            raise InputError(
                _("Too many parents of “{}” have missing cells. Fill them in, or read them as normal.", name)
            )
        # The parent states of each row: every pattern of observed parents, by every combination of the others.
        given = np.empty((len(examples), self.combinations, len(parents)), dtype=np.intp)
        for axis, column in observed.items():
            given[:, :, axis] = _positions(column)[examples, None]
        given[:, :, list(unobserved)] = every_row(tuple(unobserved.values()))
        self.given = given.reshape(rows, len(parents))
        self.cell_count = rows * self.column.states
        # Whether some answer weighs the states, and does not just allow or exclude them.
        self.graded = not (np.isin(self.column.vague, (0, 1)).all() and self.column.vague.any(axis=1).all())
        self._sizes = {member: columns[member].states for member in self.scope}

    def cells(self, grid: Grid) -> Ints:
        """Each entry's flat position in (rows of `given`, states). Where the family is barren, one past the last."""
        cells = self.pattern[grid.cases]
        for member, size in self._sizes.items():
            cells = cells * size + grid.states[member]
        if self.name not in self.scope:
            cells = cells * self.column.states + self.column.codes[grid.cases]
        return np.where(self.informed[grid.cases], cells, self.cell_count)

    def possible(self, cases: Ints | slice) -> Bools:
        """(cases, states): what the variable may be. Where it is barren, or nothing fits, any one state serves."""
        possible = (self.column.take(cases).likelihoods() > 0) & self.informed[cases, None]
        possible[:, 0] |= ~possible.any(axis=1)
        return possible

    def flattened(self, tables: TableStack, fits: int, floor: float = FLOOR) -> Floats:
        """(cells + 1, fits): the probability at each position that `cells` gives."""
        flat = np.ones((self.cell_count + 1, fits))
        rows = tables.rows(self.given, self.sizes)[:, :fits].transpose(0, 2, 1)
        np.maximum(rows, floor, out=flat[:-1].reshape(len(self.given), -1, fits))
        return flat

    def tally(self, flat: Floats) -> FamilyCounts:
        """From counts laid out as in `flattened`. The fits stay innermost in memory, as the states are too few."""
        counts = flat[:-1].reshape(len(self.given), self.column.states, -1).transpose(0, 2, 1)
        return FamilyCounts(self.given, counts, self.sizes)


class Families:
    """The families of `network` that `records` say something about. `wanted` variables are always inferred."""

    def __init__(self, network: Network, records: Records, wanted: Collection[str] = ()) -> None:
        self.count, informed = len(records), _informed(network, records, wanted)
        self.sizes = {name: len(network[name].states) for name in informed}
        nothing = np.full(self.count, MISSING)
        columns = {name: records.columns.get(name) or Column.plain(nothing, size) for name, size in self.sizes.items()}
        uncertain = {name for name, column in columns.items() if (informed[name] & ~column.exact).any()}
        self.named = {name: Family(network, name, columns, uncertain, cases) for name, cases in informed.items()}
        self.all = list(self.named.values())
        self.uncertain = [family for family in self.all if family.scope]


def every_row(sizes: tuple[int, ...]) -> Ints:
    """(rows, parents): every combination of states, the last varying fastest."""
    return np.indices(sizes).reshape(len(sizes), math.prod(sizes)).T


def sums_by(groups: Ints, rows: Floats, count: int) -> Floats:
    """(count, …): the sum of the `rows`, (*groups.shape, …), that `groups` puts in each group."""
    rest = rows.shape[groups.ndim :]
    return (summing_matrix(groups.ravel(), count) @ rows.reshape(groups.size, math.prod(rest))).reshape(count, *rest)


def _informed(network: Network, records: Records, wanted: Collection[str]) -> dict[str, Bools]:
    """The cases that answer a variable or one below it. In the others it is barren, and would only slow EM."""
    informed: dict[str, Bools] = {}
    for name in reversed(network.order):
        sources = [informed[child] for child in network.children[name] if child in informed]
        if name in records.columns:
            sources.append(records.columns[name].answered)
        if name in wanted:
            sources.append(np.ones(len(records), dtype=np.bool_))
        if sources and (cases := np.logical_or.reduce(sources)).any():
            informed[name] = cases
    return dict(reversed(informed.items()))


def _positions(column: Column) -> Ints:
    """State positions. Cases with none are masked out later, so any position serves for them."""
    return np.where(column.exact, column.codes, 0)


def _patterns(columns: list[Column], cases: int) -> tuple[Ints, Ints]:
    """One case for each distinct combination of the columns, and the combination that each case has."""
    keys, span = np.zeros(cases, dtype=np.intp), 1
    for column in columns:
        if span > MAX_KEY:
            keys, span = np.unique(keys, return_inverse=True)[1], cases
        keys, span = keys * column.states + _positions(column), span * column.states
    if span > MAX_KEYS_A_CASE * cases:
        keys, span = np.unique(keys, return_inverse=True)[1], cases
    example = np.full(span, -1)
    example[keys] = np.arange(cases)
    return example[example >= 0], (np.cumsum(example >= 0) - 1)[keys]
