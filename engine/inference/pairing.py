"""Choosing which factors to multiply with which: a binary tree over them, whose cost is the time of its products.

An elimination order gives the first tree. It keeps cliques small, but knows nothing of which products are quick, so the
tree is then improved by simulated annealing over rotations (Kalachev, Panteleev and Yung 2021).
"""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from engine.inference.factors import Scope
from engine.inference.products import ROW, nanoseconds

# Nodes are numbered: the factors, and then the products in turn.
Pairing = list[tuple[int, int, set[int]]]  # for each product: its two nodes, and the variables that it keeps

_PAIRS_COMPARED = 8  # the smallest factors among which the next pair is sought, to keep planning linear
_BITS_TO_DOUBLE = 8  # see `_Annealing`; sizes come out within 5% for each variable
_ROTATION_NANOSECONDS = 5_000  # to try one
_PLANNING_SHARE = 0.1  # of the time that the runs would take
_SWEEPS = (10, 1_000)  # tries for each product: fewer find nothing, and more find nothing further
_MAX_ROTATIONS = 150_000  # under a second
_FIRST_TEMPERATURE = 0.25  # as a share of what the two products of a rotation cost


def paired(
    scopes: Sequence[Scope], sizes: Mapping[int, int], order: Sequence[int], wanted: Collection[int], runs: float
) -> Pairing:
    """Every variable but ROW must be in two scopes at least. The more `runs` are expected, the longer the search.

    The same input gives the same pairing.
    """
    first = _Buckets(scopes, sizes, order, wanted).pairing
    tree = _Annealing(scopes, sizes, wanted, first)
    before, (fewest, most) = sum(tree.costs), (sweeps * len(first) for sweeps in _SWEEPS)
    rotations = int(min(_PLANNING_SHARE * runs * before / _ROTATION_NANOSECONDS, most, _MAX_ROTATIONS))
    if len(first) < 2 or rotations < fewest:
        return first
    tree.anneal(rotations)
    return tree.pairing() if sum(tree.costs) < before else first


class _Buckets:
    """For each variable in turn, the nodes that hold it are multiplied, the pair with the smallest result first."""

    def __init__(
        self, scopes: Sequence[Scope], sizes: Mapping[int, int], order: Sequence[int], wanted: Collection[int]
    ) -> None:
        self.pairing: Pairing = []
        self._sizes, self._on_path = sizes, set(wanted)  # from a wanted factor up to the total
        self._scopes: list[set[int]] = []
        self._holders: dict[int, set[int]] = {}  # for each variable, the unused nodes that hold it
        self._unused: set[int] = set()
        for scope in scopes:
            self._offer(set(scope))
        for variable in order:
            self._multiply_all(self._holders.get(variable, set()))
        self._multiply_all(self._unused)

    def _offer(self, scope: set[int]) -> None:
        self._unused.add(node := len(self._scopes))
        self._scopes.append(scope)
        for variable in scope - {ROW}:
            self._holders.setdefault(variable, set()).add(node)

    def _multiply_all(self, nodes: set[int]) -> None:
        waiting = sorted(nodes, key=lambda node: (*self._cost(node), sorted(self._scopes[node]), node))
        while len(waiting) > 1:
            pair = min(combinations(waiting[:_PAIRS_COMPARED], 2), key=lambda two: self._cost(*two))
            self._multiply(*pair)
            waiting = [len(self._scopes) - 1, *(node for node in waiting if node not in pair)]

    def _kept(self, *nodes: int) -> set[int]:
        variables = {variable for node in nodes for variable in self._scopes[node]}
        return {variable for variable in variables if variable == ROW or not self._holders[variable] <= {*nodes}}

    def _cost(self, *nodes: int) -> tuple[int, bool]:
        """Among equals, wanted factors join last, which keeps the way back to them short."""
        return math.prod(map(self._sizes.__getitem__, self._kept(*nodes))), not self._on_path.isdisjoint(nodes)

    def _multiply(self, left: int, right: int) -> None:
        kept = self._kept(left, right)
        self.pairing.append((left, right, kept))
        for node in (left, right):
            self._unused.remove(node)
            for variable in self._scopes[node] - {ROW}:
                self._holders[variable].remove(node)
        if not self._on_path.isdisjoint((left, right)):
            self._on_path.add(len(self._scopes))
        self._offer(kept)


class _Annealing:
    """A rotation turns (a b) c into (a c) b, which changes only two products.

    A scope is an integer in which each variable has bits in proportion to the logarithm of its size, so that counting
    bits gives the scope's size. The lowest bit marks the nodes that the reverse pass visits.
    """

    def __init__(
        self, scopes: Sequence[Scope], sizes: Mapping[int, int], wanted: Collection[int], first: Pairing
    ) -> None:
        every = [*scopes, *(kept for _, _, kept in first)]
        self.bits, used = {}, 1
        for variable in sorted({ROW}.union(*scopes)):
            count = max(1, round(_BITS_TO_DOUBLE * math.log2(sizes[variable])))
            self.bits[variable], used = (2**count - 1) << used, used + count
        self.rows = sizes[ROW]
        self.row = self.bits[ROW] if any(ROW in scope for scope in scopes) else 0
        self.scopes = [sum(map(self.bits.__getitem__, scope)) for scope in every]
        self.factor_count, self.costs = len(scopes), [0.0] * len(scopes)
        self.children = {node: (left, right) for node, (left, right, _) in enumerate(first, len(scopes))}
        for node in wanted:
            self.scopes[node] |= 1
        for node, (left, right) in self.children.items():
            self.scopes[node] |= (self.scopes[left] | self.scopes[right]) & 1
            self.costs.append(self._cost(self.scopes[left], self.scopes[right], self.scopes[node]))

    def anneal(self, rotations: int) -> None:
        children, scopes, costs, draw = self.children, self.scopes, self.costs, random.Random(0).random
        for turn in range(rotations):
            while True:  # until a product is drawn with a product below it
                outer = self.factor_count + int(draw() * len(children))
                inner, c = children[outer] if draw() < 0.5 else children[outer][::-1]
                if inner in children:
                    break
            a, b = children[inner] if draw() < 0.5 else children[inner][::-1]
            scope = (scopes[a] | scopes[c]) & (scopes[b] | scopes[outer])
            costs_after = self._cost(scopes[a], scopes[c], scope), self._cost(scope, scopes[b], scopes[outer])
            temperature = _FIRST_TEMPERATURE * (1 - turn / rotations) ** 2
            if sum(costs_after) <= (costs[inner] + costs[outer]) * (1 - draw()) ** -temperature:
                children[inner], children[outer], scopes[inner] = (a, c), (inner, b), scope
                costs[inner], costs[outer] = costs_after

    def pairing(self) -> Pairing:
        """Depth first, so that few products wait in memory at a time."""
        waiting, products = [len(self.scopes) - 1], []
        while waiting:
            if (node := waiting.pop()) in self.children:
                products.append(node)
                waiting += self.children[node]
        numbers = {node: number for number, node in enumerate(reversed(products), self.factor_count)}
        return [
            (numbers.get(left, left), numbers.get(right, right), self._variables(self.scopes[node]))
            for node in numbers
            for left, right in [self.children[node]]
        ]

    def _variables(self, scope: int) -> set[int]:
        return {variable for variable, bits in self.bits.items() if scope & bits}

    def _cost(self, left: int, right: int, result: int) -> float:
        """Of a product, and of the way back through it."""
        cost = self._time(left, right, result)
        if left & 1:
            cost += self._time(result | self.row, right, left | self.row)
        if right & 1:
            cost += self._time(result | self.row, left, right | self.row)
        return cost

    def _time(self, left: int, right: int, result: int) -> float:
        return nanoseconds(
            2 ** ((left | right).bit_count() / _BITS_TO_DOUBLE),
            2 ** (left.bit_count() / _BITS_TO_DOUBLE),
            2 ** (right.bit_count() / _BITS_TO_DOUBLE),
            2 ** (result.bit_count() / _BITS_TO_DOUBLE),
            self.rows if left & right & self.row else 1,
        )
