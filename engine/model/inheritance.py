"""The table of a broader finding, from those of the narrower ones.

Where its own table says nothing, it is present if any of them is, and they arise independently: a noisy-OR. Where its
table does speak, that stands, except that it is never rarer than one of them. All the work is on chances of absence.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY, Bools, Floats, Ints
from engine.lazy import cached_property
from engine.model.follow_ups import FollowUps
from engine.model.hierarchy import Hierarchy
from engine.model.network import Network, Variable
from engine.model.tables import CausalTable, FullTable, NoisyMax, SparseTable, Table

# A table is written in full up to this many rows, or this many times those of its largest source. Then it is noisy-OR.
_FEW_ROWS, _MOST_GROWTH = 1024, 8


class _Source(NamedTuple):
    variable: Variable
    values: tuple[int, ...]  # that deny the finding
    opener: "_Source | None" = None  # of a follow-up, with the values that open it


def passed_up(network: Network, relations: FollowUps[str, str], written: Mapping[str, Bools]) -> Network:
    """The network with new tables for its broader findings.

    `written` marks the rows of a broader finding's `parameters` that an expert gave. One with none is left out of it.
    """
    return _Inheritance(network, relations, written).network() if relations.terms else network


def most_harmless(
    network: Network, variable: Variable, values: tuple[int, ...], denying: bool = True
) -> dict[str, int]:
    """For each parent, its state that makes these values likeliest if they deny the finding, and else least likely."""
    table = variable.table
    if isinstance(table, CausalTable):
        effects = list(table.effects())
    else:
        dense = table.dense(tuple(len(network[parent].states) for parent in variable.parents))
        effects = [
            np.moveaxis(dense, i, 0).reshape(n, -1, dense.shape[-1]).mean(1) for i, n in enumerate(dense.shape[:-1])
        ]
    chances = (effect[:, values].sum(axis=1) for effect in effects)
    return {p: int(own.argmax() if denying else own.argmin()) for p, own in zip(variable.parents, chances, strict=True)}


class _Inheritance:
    def __init__(self, network: Network, relations: FollowUps[str, str], written: Mapping[str, Bools]) -> None:
        self._network, self._relations, self._written = network, relations, written
        self._new: dict[str, Variable] = {}

    def network(self) -> Network:
        hierarchy, stated = self._relations.hierarchy, dict[str, set[str]]()
        for name in reversed(hierarchy.order):
            if name not in hierarchy.children:
                stated[name] = {name}
                continue
            # Each is taken once, though several paths may lead to it.
            under = set().union(*(stated[child] for child in hierarchy.children[name]))
            stated[name] = {name} if name in self._written else under
            # Where narrower findings depend on this one, the network itself says how they go together.
            if not self._network.children[name] or under.isdisjoint(self._dependencies.below(name)):
                tops = (each for each in under if under.isdisjoint(hierarchy.above(each)))
                sources = [self._source(each, name) for each in sorted(tops, key=hierarchy.rank.__getitem__)]
                self._new[name] = self._variable(name, sources)
        return self._network.replacing(self._new.values())

    @cached_property
    def _dependencies(self) -> Hierarchy[str]:
        return Hierarchy({variable.name: variable.parents for variable in self._network})

    def _source(self, name: str, broader: str) -> _Source:
        variable, gate = self._new.get(name) or self._network[name], self._relations.gates.get(name)
        opener = None
        if gate and gate.finding != broader:
            opening = self._new.get(gate.finding) or self._network[gate.finding]
            opener = _Source(opening, opening.positions(gate.values))
        return _Source(variable, variable.positions(self._relations.terms[name].absent), opener)

    def _variable(self, name: str, sources: list[_Source]) -> Variable:
        old = self._network[name]
        own = _Source(old, old.positions(self._relations.terms[name].absent))
        # The table of one of its own follow-ups holds given it, and so cannot overrule what was said of it.
        said, gates = name in self._written, self._relations.gates
        sources = [s for s in sources if not (said and s.variable.name in gates and s.opener is None)]
        if not sources:
            return old
        used = [each.variable for each in [own] * said + sources + [s.opener for s in sources if s.opener]]
        parents = tuple(dict.fromkeys(parent for variable in used for parent in variable.parents))
        most = max(_FEW_ROWS, _MOST_GROWTH * max(math.prod(self._sizes(variable.parents)) for variable in used))
        if all(isinstance(v.table, SparseTable) and v.parents == parents for v in used):
            table: Table = self._sparse(own, sources, used)
        elif any(isinstance(v.table, CausalTable) for v in used) or math.prod(self._sizes(parents)) > most:
            table = self._noisy_or(own, sources, parents)
        else:
            sizes = self._sizes(parents)
            given = dict(zip(parents, np.indices(sizes).reshape(len(sizes), math.prod(sizes)), strict=True))
            table = FullTable(_rows(own, self._combined(own, sources, given)).reshape(*sizes, 2))
        return Variable(name, old.states, parents, table)

    def _sparse(self, own: _Source, sources: list[_Source], used: list[Variable]) -> SparseTable:
        listed = np.unique(np.concatenate([v.table.listed for v in used if isinstance(v.table, SparseTable)]))
        parents, sizes = used[0].parents, self._sizes(used[0].parents)
        unlisted = np.setdiff1d(np.arange(min(len(listed) + 1, math.prod(sizes))), listed)[:1]
        given = dict(zip(parents, np.unravel_index(np.append(listed, unlisted), sizes), strict=True))
        rows = _rows(own, self._combined(own, sources, given))
        return SparseTable(rows[-1], listed, rows[: len(listed)])

    def _combined(self, own: _Source, sources: list[_Source], given: Mapping[str, Ints]) -> Floats:
        none, rarest = np.ones(1), np.ones(1)
        for source in sources:
            absent = self._absent(source, given)
            none, rarest = none * absent, np.minimum(rarest, absent)
        if (marks := self._written.get(own.variable.name)) is None:
            return none
        table, said = own.variable.table, self._absent(own, given)
        if isinstance(table, SparseTable):
            marks = np.append(marks[:-1], False)
        written = self._table_rows(own.variable, table.with_parameters(np.column_stack([marks, marks])), given)[:, 0]
        # A sparse table's background is what it says of the rest, and a floor. A full table's blank says nothing.
        inherited = np.minimum(none, said) if isinstance(table, SparseTable) else none
        return np.where(written > 0, np.minimum(said, rarest), inherited)

    def _noisy_or(self, own: _Source, sources: list[_Source], parents: tuple[str, ...]) -> NoisyMax:
        """Exact where the sources are noisy-ORs. Of other tables, it keeps what each parent does alone."""
        none = {parent: np.ones(len(self._network[parent].states)) for parent in parents}
        rarest, no_leak = {parent: ones.copy() for parent, ones in none.items()}, 1.0
        for source in sources:
            at_rest, ratios = self._each_alone(source)
            no_leak *= at_rest
            for parent, ratio in ratios.items():
                none[parent] *= ratio
                rarest[parent] = np.minimum(rarest[parent], ratio)
        if own.variable.name in self._written:
            at_rest, ratios = self._each_alone(own)
            no_leak = min(no_leak, at_rest)
            none |= {p: np.where(r < 1, np.minimum(r, rarest[p]), none[p]) for p, r in ratios.items()}
        strengths = tuple(_rows(own, none[parent]) for parent in parents)
        return NoisyMax(strengths, _rows(own, np.array([no_leak]))[0], (own.values[0], 1 - own.values[0]))

    def _each_alone(self, source: _Source) -> tuple[float, dict[str, Floats]]:
        """The chance of absence with every parent at its most harmless, and each parent's states' factors on it."""
        variables = [each.variable for each in (source, source.opener) if each]
        parents = tuple(dict.fromkeys(parent for variable in variables for parent in variable.parents))
        if not parents:
            return float(self._absent(source, {})[0]), {}
        ends = np.cumsum(self._sizes(parents))
        states = np.concatenate([np.arange(size) for size in self._sizes(parents)])
        owners = np.repeat(np.arange(len(parents)), self._sizes(parents))

        def alone(rest: Mapping[str, int]) -> list[Floats]:
            given = {parent: np.where(owners == i, states, rest[parent]) for i, parent in enumerate(parents)}
            return np.split(self._absent(source, given), ends[:-1])

        rest = dict.fromkeys(parents, 0)
        for each in filter(None, (source.opener, source)):
            rest |= most_harmless(self._network, each.variable, each.values, each is source)
        absent = alone(rest)
        at_rest = float(absent[0][rest[parents[0]]])
        return at_rest, {p: np.minimum(own / max(at_rest, TINY), 1) for p, own in zip(parents, absent, strict=True)}

    def _absent(self, source: _Source, given: Mapping[str, Ints]) -> Floats:
        if source.variable.name in given:  # Another of the narrower findings depends on it.
            absent = np.isin(given[source.variable.name], source.values).astype(np.float64)
        else:
            absent = self._table_rows(source.variable, source.variable.table, given)[:, source.values].sum(axis=1)
        return 1 - (1 - absent) * self._absent(source.opener, given) if source.opener else absent

    def _table_rows(self, variable: Variable, table: Table, given: Mapping[str, Ints]) -> Floats:
        count = len(next(iter(given.values()))) if given else 1
        states = np.array([given[parent] for parent in variable.parents], dtype=np.intp)
        return table.rows(states.reshape(len(variable.parents), count).T, self._sizes(variable.parents))

    def _sizes(self, names: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(len(self._network[name].states) for name in names)


def _rows(finding: _Source, absent: Floats) -> Floats:
    absent = absent.clip(0, 1)
    return np.column_stack([1 - absent, absent] if finding.values[0] else [absent, 1 - absent])
