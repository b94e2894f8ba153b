"""The E step of EM: expected sufficient statistics for each family (Koller and Friedman 2009, section 19.2.2)."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from operator import iadd
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints, chunks, summing_matrix
from engine.errors import InputError
from engine.lazy import cached_property
from engine.learning.elimination import BucketTree, bucket_tree
from engine.learning.entries import AllEntries, CaseEntries, Entries, Grid, Names, PossibleEntries
from engine.learning.families import FLOOR, Families, Family, FamilyCounts, sums_by
from engine.learning.records import Records
from engine.learning.sharing import SharedEntries
from engine.learning.stacks import TableStack
from engine.model import Network

CHUNK_ENTRIES = 2_000_000  # cases are taken in chunks whose factors hold about this many numbers
KEPT_ENTRIES = 10_000_000  # the indices of this many are kept from round to round: some 300 MB at most
SHARED_CHUNKS = 16  # are taken as one where cases share their entries: the more cases, the more is shared
LISTING_COST = 2  # of a listed entry, against one that needs no index

CellProbabilities = Callable[[Ints, Ints], Floats]  # of some `Family.cells`, in the cases that they belong to


class _Factor:
    """Where a family's table and its evidence go among the entries of a chunk."""

    def __init__(self, family: Family, tree: BucketTree, entries: CaseEntries) -> None:
        scope = tree.ordered(family.scope)
        self.family, self.scope = family, entries.home(scope, tree.buckets[scope[0]])
        grid = entries.grid(self.scope)
        self.cells = family.cells(grid)
        self.evidence: Floats | None = None
        if family.name in family.scope and (family.graded or isinstance(entries, AllEntries)):
            likelihoods = family.column.take(entries.cases).likelihoods()
            self.evidence = likelihoods[grid.cases - entries.cases[0], grid.states[family.name]][..., None]

    def weighed(self, probabilities: Floats) -> tuple[Names, Floats]:
        return self.scope, probabilities if self.evidence is None else probabilities * self.evidence

    @cached_property
    def counter(self) -> Any:
        return summing_matrix(self.cells.ravel(), self.family.cell_count + 1)


class _Chunk:
    def __init__(self, families: Families, tree: BucketTree, entries: CaseEntries) -> None:
        self.entries: Entries = entries
        self.factors = [_Factor(family, tree, entries) for family in families.uncertain]
        self._tree, self._places = tree, defaultdict[str, list[int]](list)
        for place, factor in enumerate(self.factors):
            self._places[factor.scope[0]].append(place)

    def beliefs(self, look_up: Callable[[int, Ints], Floats], weights: Floats) -> dict[str, Floats]:
        """`look_up` takes an uncertain family's place and its cells, and gives a new array of their probabilities."""

        def factors_in(bucket: str) -> list[tuple[Names, Floats]]:
            own = ((place, self.factors[place]) for place in self._places[bucket])
            return [factor.weighed(look_up(place, factor.cells)) for place, factor in own]

        return self._tree.beliefs(self.entries, factors_in, weights)

    def counts(self, flat: Sequence[Floats], weights: Floats) -> list[Floats]:
        """For each uncertain family, laid out as its table is in `flat`. `weights` are (cases, fits)."""
        beliefs = self.beliefs(lambda place, cells: flat[place].take(cells, axis=0), weights)
        posteriors = (self._tree.marginal(self.entries, beliefs, factor.scope) for factor in self.factors)
        pairs = zip(self.factors, posteriors, strict=True)
        return [factor.counter @ posterior.reshape(-1, weights.shape[1]) for factor, posterior in pairs]


class _SharedChunk(_Chunk):
    """Where a case leaves a family one cell, that is counted as it stands and is no factor. See sharing.py."""

    def __init__(self, families: Families, tree: BucketTree, listed: PossibleEntries) -> None:
        super().__init__(families, tree, listed)
        self._settled, signatures = [], defaultdict(list)
        for factor in self.factors:
            cases, none = listed.grid(factor.scope).cases - listed.cases[0], factor.family.cell_count
            first = factor.cells[cases.searchsorted(np.arange(len(listed.cases)))]
            varies = np.bincount(cases, factor.cells != first[cases]) > 0
            signatures[factor.scope[0]].append(np.where(varies, first, -1))
            self._settled.append(np.where(varies, none, first))
            factor.cells = np.where(varies[cases], factor.cells, none)
        self.entries = shared = SharedEntries(listed, tree.buckets, signatures)
        for factor in self.factors:
            factor.cells = factor.cells[shared.kept[factor.scope]]
        self._weights, self._counted = np.empty(0), list[Floats]()

    def counts(self, flat: Sequence[Floats], weights: Floats) -> list[Floats]:
        if not np.array_equal(weights, self._weights):
            pairs = zip(self._settled, flat, strict=True)
            self._weights, self._counted = weights, [sums_by(cells, weights, len(table)) for cells, table in pairs]
        return list(map(iadd, super().counts(flat, self._weights), self._counted))


class Expectation:
    """Expected counts for several fits at once, each of which learns from some of the cases.

    What does not depend on the tables is worked out once, so a round of EM is a few lookups and sums for each family.
    """

    def __init__(self, families: Families) -> None:
        self.families, self._tree = families, _tree_of(families)
        self._costs = np.full(families.count, float(self._tree.entries))  # entries, for each case
        listed = self._listed_costs()
        self._lists = bool(LISTING_COST * listed.sum() < self._costs.sum())
        self._costs = listed if self._lists else self._costs
        self._kept: dict[tuple[int, int], _Chunk] = {}
        self._certain = {
            family.name: family.cells(Grid(np.arange(families.count), {}))
            for family in families.all
            if not family.scope
        }

    @property
    def entries_a_fit(self) -> int:
        """The numbers that each further fit adds to the least memory that a round can do with."""
        return int(self._costs.max(initial=0)) + sum(family.cell_count for family in self.families.all)

    def certain(self, training: Bools) -> dict[str, FamilyCounts]:
        """The counts of the families that no case leaves uncertain. `training` is (cases, fits)."""
        weights = training.astype(np.float64)
        return {
            family.name: family.tally(summing_matrix(self._certain[family.name], family.cell_count + 1) @ weights)
            for family in self.families.all
            if not family.scope
        }

    def uncertain(self, tables: Mapping[str, TableStack], training: Bools) -> dict[str, FamilyCounts]:
        """Those of the others, with what the cases leave uncertain weighed by its posterior under each fit's tables."""
        families, fits = self.families.uncertain, training.shape[1]
        flat = [family.flattened(tables[family.name], fits) for family in families]
        counts: list[Floats] = []
        for chunk in self._chunks(fits) if families else ():
            own = chunk.counts(flat, training[chunk.entries.cases].astype(np.float64))
            counts = list(map(iadd, counts, own)) if counts else own
        return {family.name: family.tally(total) for family, total in zip(families, counts, strict=True)}

    def _listed_costs(self) -> Floats:
        """For each case, the entries that it leaves possible in the buckets, and in the factors that they hold."""
        tree, costs = self._tree, np.zeros(self.families.count)
        held = Counter(tree.ordered(family.scope)[0] for family in self.families.uncertain)
        states = {name: self.families.named[name].possible(slice(None)).sum(axis=1) for name in tree.buckets}
        for name, bucket in tree.buckets.items():
            costs += (1 + held[name]) * np.prod([states[member] for member in bucket], axis=0, dtype=np.float64)
        return costs

    def _chunks(self, fits: int) -> Iterator[_Chunk]:
        totals, most = self._costs.cumsum(), max(1, CHUNK_ENTRIES // fits)
        # Sharing takes longer than a round to work out, so it is for what is kept.
        shares = self._lists and totals[-1] <= KEPT_ENTRIES and not any(f.graded for f in self.families.uncertain)
        if shares:
            most = min(CHUNK_ENTRIES, most * SHARED_CHUNKS)
        starts = np.flatnonzero(np.diff(totals // most, prepend=-1)).tolist()
        spans = list(zip(starts, [*starts[1:], len(totals)], strict=True))
        self._kept = {span: self._kept[span] for span in spans if span in self._kept}
        for span in spans:
            chunk = self._kept.get(span) or self._chunk(np.arange(*span), shares)
            if totals[span[1] - 1] <= KEPT_ENTRIES:
                self._kept[span] = chunk
            yield chunk

    def _chunk(self, cases: Ints, shares: bool) -> _Chunk:
        families, tree = self.families, self._tree
        if not self._lists:
            return _Chunk(families, tree, AllEntries(cases, families.sizes))
        listed = PossibleEntries(cases, {name: families.named[name].possible(cases) for name in tree.buckets})
        return _SharedChunk(families, tree, listed) if shares else _Chunk(families, tree, listed)


def expected_counts(network: Network, records: Records) -> dict[str, FamilyCounts]:
    """Each family's counts, with what the cases leave uncertain weighed by its posterior under `network`."""
    families, everyone = Families(network, records), np.ones((len(records), 1), dtype=np.bool_)
    step, tables = Expectation(families), {f.name: TableStack.of(network[f.name].table) for f in families.uncertain}
    tallies = step.certain(everyone) | step.uncertain(tables, everyone)
    return {name: tallies[name].of_fit(0) for name in families.named}


def posteriors(network: Network, records: Records, names: Collection[str]) -> dict[str, Floats]:
    """(cases, states) for each of these variables."""
    families = Families(network, records, names)
    return posteriors_from(families, _lookups(network, families), names)


def family_posteriors(
    network: Network, records: Records, names: Collection[str], most: int
) -> dict[str, Floats] | None:
    """(cases, every row × states) for each of these variables. None if a case would take over `most` entries."""
    # As reports, even sure answers leave their variable in the scope, so every family has all its cells.
    reports = {name: column.misreported(np.eye(column.states)) for name, column in records.columns.items()}
    if (families := families_within(network, records.replacing(reports), names, most)) is None:
        return None
    found = _joints(families, _lookups(network, families), {name: families.named[name].scope for name in names})
    return {name: joint.reshape(len(records), -1) for name, joint in found.items()}


def families_within(network: Network, records: Records, wanted: Collection[str], most: int) -> Families | None:
    """None if the tables in full, or the posteriors of one case, would take over `most` entries."""
    if sum(math.prod(network.parent_sizes(v.name)) * len(v.states) for v in network) > most:
        return None
    try:
        families = Families(network, records, wanted)
        return families if _tree_of(families).entries <= most else None
    except InputError:
        return None


def _lookups(network: Network, families: Families) -> list[CellProbabilities]:
    fits = np.zeros(families.count, dtype=np.intp)
    return [lookup_in(TableStack.of(network[family.name].table), family, fits) for family in families.uncertain]


def lookup_in(tables: TableStack, family: Family, fits: Ints, floor: float = FLOOR) -> CellProbabilities:
    """Each case looks in the table of its own fit, (cases,)."""
    count = int(fits.max(initial=0)) + 1
    flat = family.flattened(tables, count, floor).ravel()
    return lambda cells, cases: flat.take(cells * count + fits[cases])


def posteriors_from(
    families: Families, lookups: Sequence[CellProbabilities], names: Collection[str]
) -> dict[str, Floats]:
    """As `posteriors`, for wanted variables, with a table for each uncertain family that may differ by the case."""
    return _joints(families, lookups, {name: (name,) for name in names})


def _joints(families: Families, lookups: Sequence[CellProbabilities], scopes: Mapping[str, Names]) -> dict[str, Floats]:
    """(cases, *sizes) for each scope. A single pass would not repay listing the entries."""
    tree, sizes = _tree_of(families), families.sizes
    found = {name: np.empty((families.count, *map(sizes.__getitem__, scope))) for name, scope in scopes.items()}

    def look_up(cases: Ints, place: int, cells: Ints) -> Floats:
        return lookups[place](cells, cases)[..., None]

    for span in chunks(families.count, max(1, CHUNK_ENTRIES // max(tree.entries, 1))):
        entries = AllEntries(np.arange(span.start, span.stop), families.sizes)
        beliefs = _Chunk(families, tree, entries).beliefs(partial(look_up, entries.cases), np.ones((1, 1)))
        for name, scope in scopes.items():
            ordered = tree.ordered(scope)
            joint = tree.marginal(entries, beliefs, ordered)[..., 0]
            found[name][span] = joint.transpose(len(scope), *map(ordered.index, scope))
    return found


def _tree_of(families: Families) -> BucketTree:
    return bucket_tree(tuple(family.scope for family in families.uncertain), tuple(families.sizes.items()))
