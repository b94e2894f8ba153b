"""Choosing the order in which to sum variables out, which sets the size of the cliques."""

import heapq
import math
import random
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from engine.inference.factors import Scope

Neighbours = dict[int, set[int]]
Heuristic = Callable[[int, Neighbours, Sequence[int]], float]

MAX_ENTRIES = 60_000_000  # in all cliques together
_MAX_NEIGHBOURS = int(math.log2(MAX_ENTRIES))
# A further try at an order costs about as much, for each variable, as this many entries do over a few dozen steps.
_ENTRIES_WORTH_A_TRY = 60
_MAX_TRIES = 24  # six for each heuristic; further ones seldom find a better order
_MAX_TURNS = 20_000  # variables x tries, which keeps compiling a large network to a second or so
_MAX_REFINING_TURNS = 50_000  # variables x moves: about a tenth of a second, and for few entries a turn for each
_JITTER = 0.5  # how far a restart may raise a variable's score, to break ties in another way


class Elimination(NamedTuple):
    order: list[int]
    cliques: list[frozenset[int]]  # each variable with its neighbours at its turn
    entries: int


def eliminate(scopes: Iterable[Scope], sizes: Sequence[int], tries: int = _MAX_TRIES) -> Elimination | None:
    """An elimination order for factors over these scopes, where `sizes` counts each variable's states.

    It is the best of several greedy orders, or None if all pass MAX_ENTRIES. The same input gives the same order.
    """
    neighbours = _neighbours(scopes)
    best, rng = None, random.Random(0)
    for attempt in range(tries):
        heuristic = _HEURISTICS[attempt % len(_HEURISTICS)]
        noise = 0.0 if attempt < len(_HEURISTICS) else _JITTER
        jitter = {variable: 1 + noise * rng.random() for variable in neighbours}
        best = _greedy(neighbours, sizes, heuristic, jitter, best.entries if best else MAX_ENTRIES) or best
        worth = best.entries / (_ENTRIES_WORTH_A_TRY * (len(neighbours) + 1)) if best else 2 * len(_HEURISTICS)
        if attempt + 1 >= max(worth, len(_HEURISTICS)) or (attempt + 1) * len(neighbours) > _MAX_TURNS:
            break
    return best


def refined(elimination: Elimination, scopes: Iterable[Scope], sizes: Sequence[int]) -> Elimination:
    """Moves one variable at a time to another turn, and keeps the moves that add no entries.

    Greedy orders share their blind spots, so this finds up to a third fewer entries where further tries find nothing.
    """
    graph, rng, count = _neighbours(scopes), random.Random(0), len(elimination.order)
    for _ in range(min(elimination.entries, _MAX_REFINING_TURNS) // count if count else 0):
        order = list(elimination.order)
        order.insert(rng.randrange(count), order.pop(rng.randrange(count)))
        elimination = _in_order(graph, sizes, order, elimination.entries) or elimination
    return elimination


def _neighbours(scopes: Iterable[Scope]) -> Neighbours:
    neighbours: Neighbours = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(set(scope) - {variable})
    return neighbours


def _in_order(graph: Neighbours, sizes: Sequence[int], order: list[int], limit: int) -> Elimination | None:
    neighbours, cliques, entries = dict(graph), [], 0
    for variable in order:
        if (entries := entries + _weight(variable, neighbours, sizes)) > limit:
            return None
        around = neighbours.pop(variable)
        cliques.append(frozenset(around | {variable}))
        for other in around:
            neighbours[other] = (neighbours[other] | around) - {other, variable}
    return Elimination(order, cliques, entries)


def _greedy(
    graph: Neighbours, sizes: Sequence[int], heuristic: Heuristic, jitter: dict[int, float], limit: int
) -> Elimination | None:
    neighbours = {variable: set(around) for variable, around in graph.items()}

    def rank(variable: int) -> tuple[float, float, int]:
        if len(neighbours[variable]) > _MAX_NEIGHBOURS:
            return math.inf, math.inf, variable
        score = heuristic(variable, neighbours, sizes)
        return score * jitter[variable], _weight(variable, neighbours, sizes), variable

    ranks = {variable: rank(variable) for variable in neighbours}
    queue, order, cliques, entries = sorted(ranks.values()), [], [], 0
    while ranks:
        top = heapq.heappop(queue)
        if ranks.get(variable := top[2]) != top:
            continue
        entries += _weight(variable, neighbours, sizes)
        if entries > limit:
            return None
        del ranks[variable]
        order.append(variable)
        cliques.append(frozenset(neighbours[variable] | {variable}))
        for other in _remove(variable, neighbours):
            ranks[other] = rank(other)
            heapq.heappush(queue, ranks[other])
    return Elimination(order, cliques, entries)


def _remove(variable: int, neighbours: Neighbours) -> set[int]:
    """Join a variable's neighbours to each other. Returns those whose rank may have changed."""
    around = neighbours.pop(variable)
    changed = set(around)
    for one in around:
        neighbours[one].discard(variable)
        for other in around - neighbours[one] - {one}:
            changed |= neighbours[one] & neighbours[other]
            neighbours[one].add(other)
    return changed - {variable}


def _weight(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> int:
    return sizes[variable] * math.prod(map(sizes.__getitem__, neighbours[variable]))


def _fill(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> float:
    around = neighbours[variable]
    return sum(len(around - neighbours[one]) - 1 for one in around)


def _weighted_fill(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> float:
    around = neighbours[variable]
    return sum(sizes[one] * (sum(map(sizes.__getitem__, around - neighbours[one])) - sizes[one]) for one in around)


def _fill_by_neighbour(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> float:
    return _weighted_fill(variable, neighbours, sizes) / (len(neighbours[variable]) + 1)


_HEURISTICS: tuple[Heuristic, ...] = (_fill, _weighted_fill, _weight, _fill_by_neighbour)


def ending_at(elimination: Elimination, last: Collection[int], sizes: Sequence[int]) -> Elimination:
    """An order with the same largest cliques in which these variables go as late as they can.

    It is maximum cardinality search (Tarjan and Yannakakis 1984), read backwards.
    """
    neighbours: Neighbours = {variable: set() for variable in elimination.order}
    for variable, clique in zip(elimination.order, elimination.cliques, strict=True):
        for other in clique - {variable}:
            neighbours[variable].add(other)
            neighbours[other].add(variable)
    seen: dict[int, frozenset[int]] = {}
    counts = dict.fromkeys(neighbours, 0)
    queue = sorted((0, variable not in last, variable) for variable in neighbours)
    while queue:
        if (variable := heapq.heappop(queue)[2]) not in seen:
            seen[variable] = frozenset({variable, *(other for other in neighbours[variable] if other in seen)})
            for other in neighbours[variable] - seen[variable]:
                counts[other] += 1
                heapq.heappush(queue, (-counts[other], other not in last, other))
    cliques = list(reversed(seen.values()))
    return Elimination(list(reversed(seen)), cliques, sum(math.prod(sizes[v] for v in clique) for clique in cliques))
