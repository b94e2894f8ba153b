"""Propagation on a junction tree of small or mostly impossible cliques, a whole level of the tree at a time.

On such trees the cost is the number of NumPy calls. So small cliques are merged, the root is the tree's centre, and
the cliques lie in one flat array in order of depth.
"""

import heapq
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY_OPERAND, Floats, Ints, sparse_matrix
from engine.inference.factors import Factorisation, Scope
from engine.inference.ordering import Elimination
from engine.inference.potentials import Clamps, CliquePotentials

Edges = dict[int, set[int]]

_ENTRIES_WORTH_A_MERGE = 400  # times rows: about the cost of the NumPy calls that a merge saves
_TERMS_WORTH_A_MATRIX = 1500  # SciPy's product is quicker for each term than `bincount`, but slower to call


class SeparatorSums:
    """Adds up some entries of cliques into the entries of separators."""

    def __init__(self, entries: Ints, separator_of: Ints, count: int) -> None:
        self.terms, self.count = len(entries), count
        self._matrix = sparse_matrix([(separator_of, entries, 1)], (count, entries.max(initial=-1) + 1))
        self._few = (entries, separator_of) if self.terms < _TERMS_WORTH_A_MATRIX else None

    def of(self, beliefs: Floats) -> Floats:
        """From (entries, …) to (separators' entries, …)."""
        if self._few and beliefs.ndim == 1:
            entries, separator_of = self._few
            each_once = len(beliefs) == self.terms  # and then they are in order
            return np.bincount(separator_of, beliefs if each_once else beliefs.take(entries), self.count)  # type: ignore[return-value]
        return self._matrix @ beliefs


class TreeLevel(NamedTuple):
    """The cliques at one depth, and their separators from the cliques above."""

    span: slice
    above: slice  # those of the cliques above that have children
    sum_own: SeparatorSums
    sum_above: SeparatorSums
    separator_of: Ints  # for each entry of this level
    # A level is sorted by number of children, so the cliques above that have an nth child are a run from its start.
    # For each n: that run, and for each of its entries the matching entry of the nth child's separator.
    inflows: list[tuple[slice, Ints]]


class TreeOutline(NamedTuple):
    """A junction tree before anything is allocated."""

    cliques: dict[int, frozenset[int]]
    edges: Edges
    work: int  # as `JunctionTree.work`, with the impossible entries still in


def outline_of(graph: Factorisation, elimination: Elimination, rows: int) -> TreeOutline:
    cliques, edges = _clique_tree(elimination)
    _merge(graph, cliques, edges, _ENTRIES_WORTH_A_MERGE // rows)
    return TreeOutline(cliques, edges, sum(graph.size(cliques[clique]) * len(edges[clique]) for clique in edges))


class JunctionTree:
    def __init__(self, graph: Factorisation, outline: TreeOutline, carried: Scope) -> None:
        cliques, edges = outline.cliques, outline.edges
        depths, parents = _rooted(edges, _centre(edges))
        order = sorted(edges, key=lambda clique: (depths[clique], -len(edges[clique])))
        place = {clique: position for position, clique in enumerate(order)}
        self._children = [sorted(place[other] for other in edges[c] if other != parents[c]) for c in order]
        self._depths = [depths[clique] for clique in order]
        scopes = [tuple(sorted(cliques[clique])) for clique in order]
        self._lay_out(CliquePotentials(graph, scopes, carried))
        possible = self.propagate(self.cliques.potentials.copy(), {}) > 0
        if not possible.all():
            self._lay_out(
                CliquePotentials(
                    graph, scopes, carried, [np.flatnonzero(possible[span]) for span in self.cliques.spans]
                )
            )

    @property
    def work(self) -> int:
        """Entries that one row's messages touch."""
        return sum(level.sum_own.terms + level.sum_above.terms for level in self.levels)

    def propagate(self, potentials: Floats, clamps: Clamps) -> Floats:
        """Each clique's unnormalised marginal: (entries, rows), or with no clamps (entries,), made in place."""
        beliefs = potentials
        if clamps:
            beliefs = potentials[:, None].repeat(next(iter(clamps.values())).shape[1], axis=1)
        for clique, clamp in clamps.items():
            part = beliefs[self.cliques.spans[clique]]
            part *= clamp
        sent = []
        for level in reversed(self.levels):
            sent.append(messages := level.sum_own.of(beliefs[level.span]))
            for run, separator_of in level.inflows:
                part = beliefs[run]
                part *= messages.take(separator_of, axis=0)
        for level in self.levels:
            ratios = level.sum_above.of(beliefs[level.above])
            ratios /= sent.pop() + TINY_OPERAND
            part = beliefs[level.span]
            part *= ratios.take(level.separator_of, axis=0)
        return beliefs

    def _lay_out(self, cliques: CliquePotentials) -> None:
        self.cliques = cliques
        by_depth = [list(group) for _, group in groupby(range(len(cliques.scopes)), self._depths.__getitem__)]
        self.levels = [self._level(above, own) for above, own in pairwise(by_depth)]

    def _level(self, above: list[int], own: list[int]) -> TreeLevel:
        spans, total = self.cliques.spans, 0
        span, span_above = (slice(spans[group[0]].start, spans[group[-1]].stop) for group in (own, above))
        of_child: dict[int, Ints] = {}
        of_parents: list[list[Ints]] = [[] for _ in self._children[above[0]]]
        for parent in above:
            for nth, child in enumerate(self._children[parent]):
                in_child, in_parent, count = self._separator(child, parent)
                of_child[child] = total + in_child
                of_parents[nth].append(total + in_parent)
                total += count
        separator_of, runs = np.concatenate([of_child[child] for child in own]), list(map(np.concatenate, of_parents))
        return TreeLevel(
            span,
            slice(span_above.start, span_above.start + len(runs[0])),
            SeparatorSums(np.arange(len(separator_of)), separator_of, total),
            SeparatorSums(np.concatenate([np.arange(len(run)) for run in runs]), np.concatenate(runs), total),
            separator_of,
            [(slice(span_above.start, span_above.start + len(run)), run) for run in runs],
        )

    def _separator(self, child: int, parent: int) -> tuple[Ints, Ints, int]:
        """Numbers the separator's entries that are in use: for each entry of the two cliques, and how many."""
        cliques = self.cliques
        shared = tuple(variable for variable in cliques.scopes[child] if variable in cliques.scopes[parent])
        in_child, in_parent = cliques.projection(child, shared), cliques.projection(parent, shared)
        used = np.zeros(cliques.graph.size(shared), dtype=np.bool_)
        used[in_child] = used[in_parent] = True
        numbers = used.cumsum() - 1
        return numbers[in_child], numbers[in_parent], int(used.sum())


def _clique_tree(elimination: Elimination) -> tuple[dict[int, frozenset[int]], Edges]:
    """A clique hangs from that of its next variable to go. Separate parts hang from one empty clique."""
    turn = {variable: number for number, variable in enumerate(elimination.order)}
    cliques = dict(enumerate([*elimination.cliques, frozenset()]))
    edges: Edges = {number: set() for number in cliques}
    for number, clique in enumerate(elimination.cliques):
        parent = min((turn[variable] for variable in clique if turn[variable] > number), default=len(turn))
        edges[number].add(parent)
        edges[parent].add(number)
    return cliques, edges


def _merge(graph: Factorisation, cliques: dict[int, frozenset[int]], edges: Edges, allowance: int) -> None:
    """Merge neighbours, cheapest first, while that adds few entries."""

    def growth(one: int, other: int) -> int:
        return graph.size(cliques[one] | cliques[other]) - graph.size(cliques[one]) - graph.size(cliques[other])

    queue = sorted((growth(one, other), one, other) for one in edges for other in edges[one] if one < other)
    while queue and queue[0][0] <= allowance:
        queued, one, other = heapq.heappop(queue)
        if other not in edges.get(one, ()):
            continue
        if (now := growth(one, other)) > queued:
            heapq.heappush(queue, (now, one, other))
            continue
        gone, kept = sorted((one, other), key=lambda clique: len(edges[clique]))
        cliques[kept] |= cliques.pop(gone)
        edges[kept].remove(gone)
        for neighbour in edges.pop(gone) - {kept}:
            edges[neighbour] ^= {gone, kept}
            edges[kept].add(neighbour)
            heapq.heappush(queue, (growth(kept, neighbour), kept, neighbour))


def _rooted(edges: Edges, root: int) -> tuple[dict[int, int], dict[int, int]]:
    """Each clique's depth and parent, shallowest first."""
    depths, parents, reached = {root: 0}, {root: root}, [root]
    for clique in reached:
        for child in edges[clique] - {parents[clique]}:
            depths[child], parents[child] = depths[clique] + 1, clique
            reached.append(child)
    return depths, parents


def _centre(edges: Edges) -> int:
    """The middle of a longest path."""
    depths, parents = _rooted(edges, list(_rooted(edges, min(edges))[0])[-1])
    clique = list(depths)[-1]
    for _ in range(depths[clique] // 2):
        clique = parents[clique]
    return clique
