"""The E step of EM: expected sufficient statistics for each family (Koller and Friedman 2009, section 19.2.2)."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints, chunks
from engine.errors import InputError
from engine.learning.elimination import BucketTree
from engine.learning.records import MISSING, Column, Records
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES, Network, Table, row_numbers

# A case that a table rules out is just the case to learn from, so it must keep a posterior.
FLOOR = 1e-12
NEGLIGIBLE = 1e-6  # an expected count up to this is only the floor's doing
MAX_KEY = 2**32  # combinations of parents are renumbered before their keys can overflow
MAX_KEYS_A_CASE = 8  # up to here a slot for every combination of parents is quicker than sorting the cases

CellProbabilities = Callable[[Ints, slice], Floats]  # of the `Family.cells` of a chunk of cases


@dataclass(frozen=True, eq=False)
class FamilyCounts:
    """A family's expected counts, in the rows that cases reach. Causal and sparse tables have too many to list all."""

    given: Ints  # (rows, parents)
    counts: Floats  # (rows, states)
    sizes: tuple[int, ...]

    @cached_property
    def support(self) -> Floats:
        """The records behind each listed row."""
        return self.counts.sum(axis=1)

    def dense(self) -> Floats:
        """(every row, states), the last parent varying fastest."""
        counts = np.zeros((math.prod(self.sizes), self.counts.shape[1]))
        counts[row_numbers(self.given, self.sizes)] = self.counts
        return counts


class Family:
    """A variable and its parents. Its `scope` is the members that some case leaves uncertain; the rest pick rows."""

    def __init__(self, network: Network, name: str, columns: Mapping[str, Column], uncertain: Collection[str]) -> None:
        parents = network[name].parents
        self.name, self.column, self.sizes = name, columns[name], network.parent_sizes(name)
        self.scope = tuple(member for member in (*parents, name) if member in uncertain)
        self.shape = tuple(columns[member].states for member in self.scope)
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

    def cells(self, chunk: slice) -> Ints:
        """The flat positions, in (rows of `given`, states), that each case may fall in: (*shape, cases)."""
        rows = self.pattern[chunk] * self.combinations + np.arange(self.combinations)[:, None]
        own = np.arange(self.column.states)[:, None] if self.name in self.scope else _positions(self.column.take(chunk))
        return (rows[:, None] * self.column.states + own).reshape(*self.shape, -1)

    def lookup(self, table: Table) -> CellProbabilities:
        flat = table.rows(self.given, self.sizes).ravel()
        return lambda cells, chunk: flat[cells]

    def factor(self, probabilities: Floats, chunk: slice, informed: Bools) -> Floats:
        """The probabilities found at `cells`, with the case's own evidence multiplied in."""
        evidence = self.column.take(chunk).likelihoods().T if self.name in self.scope else 1.0
        return np.where(informed[chunk], np.maximum(probabilities, FLOOR) * evidence, 1.0)

    def count(self, cells: Ints, weights: Floats | Bools) -> Floats:
        states = self.column.states
        counts = np.bincount(cells.ravel(), weights.ravel(), len(self.given) * states)
        return np.asarray(counts, dtype=np.float64).reshape(-1, states)


class Families:
    """The families of `network` that `records` say something about. `wanted` variables are always inferred."""

    def __init__(self, network: Network, records: Records, wanted: Collection[str] = ()) -> None:
        self.count = len(records)
        self.informed = _informed(network, records, wanted)
        nothing = np.full(self.count, MISSING)
        self.columns = {
            name: records.columns.get(name) or Column.plain(nothing, len(network[name].states))
            for name in self.informed
        }
        uncertain = {name for name, column in self.columns.items() if (self.informed[name] & ~column.exact).any()}
        self.all = [Family(network, name, self.columns, uncertain) for name in self.informed]
        self.uncertain = [family for family in self.all if family.scope]
        self._certain = {
            family.name: family.count(family.cells(slice(None)), self.informed[family.name])
            for family in self.all
            if not family.scope
        }

    @cached_property
    def _tree(self) -> BucketTree:
        sizes = {name: column.states for name, column in self.columns.items()}
        return BucketTree([family.scope for family in self.uncertain], sizes)

    def tallies(self, network: Network) -> dict[str, FamilyCounts]:
        """Each family's counts, with what the cases leave uncertain weighed by its posterior under `network`."""
        counts = dict(self._certain)
        for chunk, cells, beliefs in self._passes(self._lookups(network)):
            for family, found in zip(self.uncertain, cells, strict=True):
                weights = self._tree.marginal(beliefs, family.scope) * self.informed[family.name][chunk]
                counts[family.name] = counts.get(family.name, 0) + family.count(found, weights)
        return {family.name: FamilyCounts(family.given, counts[family.name], family.sizes) for family in self.all}

    def posteriors(self, network: Network, names: Collection[str]) -> dict[str, Floats]:
        """(cases, states) for each of these variables, which must be wanted or uncertain."""
        return self.posteriors_from(self._lookups(network), names)

    def posteriors_from(self, lookups: list[CellProbabilities], names: Collection[str]) -> dict[str, Floats]:
        """The same, with a table for each uncertain family that may differ from case to case."""
        posteriors = {name: np.empty((self.count, self.columns[name].states)) for name in names}
        for chunk, _cells, beliefs in self._passes(lookups):
            for name, posterior in posteriors.items():
                posterior[chunk] = self._tree.marginal(beliefs, (name,)).T
        return posteriors

    def _lookups(self, network: Network) -> list[CellProbabilities]:
        return [family.lookup(network[family.name].table) for family in self.uncertain]

    def _passes(self, lookups: list[CellProbabilities]) -> Iterator[tuple[slice, list[Ints], dict[str, Floats]]]:
        """For each chunk of cases: the cells of the uncertain families, and the beliefs."""
        for chunk in chunks(self.count, self._tree.cases_at_once):
            cells = [family.cells(chunk) for family in self.uncertain]
            factors = [
                family.factor(lookup(found, chunk), chunk, self.informed[family.name])
                for family, lookup, found in zip(self.uncertain, lookups, cells, strict=True)
            ]
            yield chunk, cells, self._tree.beliefs(factors)


def every_row(sizes: tuple[int, ...]) -> Ints:
    """(rows, parents): every combination of states, the last varying fastest."""
    return np.indices(sizes).reshape(len(sizes), math.prod(sizes)).T


def sums_by(groups: Ints, rows: Floats, count: int) -> Floats:
    """(count, states): the sum of the `rows`, (…, states), that `groups`, (…), puts in each group."""
    sums = np.zeros((count, rows.shape[-1]))
    np.add.at(sums, groups, rows)
    return sums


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
