"""Variable elimination as a tree of pairwise products, with a reverse pass for the marginals (Darwiche 2003)."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.inference.factors import Scope
from engine.inference.products import ROW, FactorProduct

_PAIRS_COMPARED = 8  # the smallest factors among which the next pair is sought, to keep planning linear


class Contraction:
    """Sums the product of some factors over all their variables but ROW, and differentiates that total.

    A factor times the derivative with respect to it is the unnormalised marginal of its scope.
    """

    def __init__(
        self, scopes: Sequence[Scope], sizes: Sequence[int], order: Sequence[int], wanted: Collection[int], rows: int
    ) -> None:
        self.sizes = {**dict(enumerate(sizes)), ROW: rows}
        self.scopes = list(scopes)  # of every node: the factors, their partners, and then the products
        self.wanted = list(wanted)
        self._holders: dict[int, set[int]] = {}  # for each variable, the unused nodes that hold it
        self._unused: set[int] = set()
        self._on_path = set(wanted)  # from a wanted factor up to the total
        for node in range(len(scopes)):
            self._offer(node)
        self._partners = self._add_partners()
        self.forward: list[tuple[int, int, FactorProduct]] = []
        for variable in order:
            self._multiply_all(self._holders.get(variable, set()))
        self._multiply_all(self._unused)
        self.backward: list[tuple[int, int, int, FactorProduct]] = []
        self.gradient_scopes = {len(self.scopes) - 1: self.scopes[-1]}
        self._plan_backward()

    def run(self, factors: Sequence[Floats], in_logs: bool = False) -> tuple[Floats, list[Floats]]:
        """The total, and its derivative for each wanted factor: that factor's axes, then ROW if there is one."""
        multiply = FactorProduct.in_logs if in_logs else FactorProduct.__call__
        ones = np.zeros if in_logs else np.ones
        nodes: list[Any] = [*factors, *(ones([factors[n].shape[a] for a in axes]) for n, axes in self._partners)]
        for left, right, product in self.forward:
            nodes.append(multiply(product, nodes[left], nodes[right]))
            if left not in self._needed_again:
                nodes[left] = None
            if right not in self._needed_again:
                nodes[right] = None
        total = nodes[-1]
        gradients = {len(nodes) - 1: np.full(total.shape, 0.0 if in_logs else 1.0)}
        for node, parent, sibling, product in self.backward:
            gradients[node] = multiply(product, gradients[parent], nodes[sibling])
            nodes[sibling] = None
            if self._last_use[parent] == node:
                del gradients[parent]
        return total, [gradients[node].transpose(axes) for node, axes in zip(self.wanted, self._axes, strict=True)]

    def _offer(self, node: int) -> None:
        self._unused.add(node)
        for variable in set(self.scopes[node]) - {ROW}:
            self._holders.setdefault(variable, set()).add(node)

    def _add_partners(self) -> list[tuple[int, list[int]]]:
        """A product sums only over variables that both sides hold, so a factor's private ones get a partner of ones."""
        partners = []
        for node, scope in enumerate(list(self.scopes)):
            if axes := [axis for axis, variable in enumerate(scope) if self._holders.get(variable) == {node}]:
                partners.append((node, axes))
                self.scopes.append(tuple(scope[axis] for axis in axes))
                self._offer(len(self.scopes) - 1)
        return partners

    def _multiply_all(self, nodes: set[int]) -> None:
        """Greedily, the pair with the smallest result first."""
        waiting = sorted(nodes, key=lambda node: (*self._cost(node), sorted(self.scopes[node]), node))
        while len(waiting) > 1:
            pair = min(combinations(waiting[:_PAIRS_COMPARED], 2), key=lambda two: self._cost(*two))
            self._multiply(*pair)
            waiting = [len(self.scopes) - 1, *(node for node in waiting if node not in pair)]

    def _kept(self, *nodes: int) -> set[int]:
        variables = {variable for node in nodes for variable in self.scopes[node]}
        return {variable for variable in variables if variable == ROW or not self._holders[variable] <= {*nodes}}

    def _cost(self, *nodes: int) -> tuple[int, bool]:
        """Among equals, wanted factors join last, which keeps the way back to them short."""
        return self._size(self._kept(*nodes)), not self._on_path.isdisjoint(nodes)

    def _size(self, variables: Collection[int]) -> int:
        return math.prod(self.sizes[variable] for variable in variables)

    def _multiply(self, left: int, right: int) -> None:
        product = FactorProduct(self.scopes[left], self.scopes[right], self._kept(left, right), self.sizes)
        for node in (left, right):
            self._unused.remove(node)
            for variable in set(self.scopes[node]) - {ROW}:
                self._holders[variable].remove(node)
        self.forward.append((left, right, product))
        if not self._on_path.isdisjoint((left, right)):
            self._on_path.add(len(self.scopes))
        self.scopes.append(product.scope)
        self._offer(len(self.scopes) - 1)

    def _plan_backward(self) -> None:
        """Only the paths from the total down to the wanted factors are walked."""
        steps = list(enumerate(self.forward, len(self.scopes) - len(self.forward)))
        for parent, (left, right, _) in reversed(steps):
            for node, sibling in ((left, right), (right, left)):
                if node in self._on_path:
                    keep = {*self.scopes[node], ROW}
                    product = FactorProduct(self.gradient_scopes[parent], self.scopes[sibling], keep, self.sizes)
                    self.gradient_scopes[node] = product.scope
                    self.backward.append((node, parent, sibling, product))
        self._needed_again = {sibling for _, _, sibling, _ in self.backward}
        self._last_use = {parent: node for node, parent, _, _ in self.backward}
        self._axes = [
            [self.gradient_scopes[node].index(v) for v in dict.fromkeys((*self.scopes[node], ROW)) if v in gradient]
            for node in self.wanted
            for gradient in [self.gradient_scopes[node]]
        ]
