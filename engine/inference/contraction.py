"""Variable elimination as a tree of pairwise products, with a reverse pass for the marginals (Darwiche 2003)."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.inference.factors import Scope
from engine.inference.pairing import paired
from engine.inference.products import ROW, FactorProduct

_MOVES_KEPT = 2_000_000  # 16 MB
_RUNS_WORTH_AN_INDEX = 10  # making it takes as long as two or three


class Contraction:
    """Sums the product of some factors over all their variables but ROW, and differentiates that total.

    A factor times the derivative with respect to it is the unnormalised marginal of its scope.
    """

    def __init__(
        self,
        scopes: Sequence[Scope],
        sizes: Sequence[int],
        order: Sequence[int],
        wanted: Collection[int],
        rows: int,
        runs: float,
    ) -> None:
        """`runs` is how often it is likely to be run, which sets how much planning is worth while."""
        self.sizes = {**dict(enumerate(sizes)), ROW: rows}
        self.scopes = list(scopes)  # of every node: the factors, their partners, and then the products
        self.wanted = list(wanted)
        self._on_path = set(wanted)  # from a wanted factor up to the total
        self._partners = self._add_partners()
        self.forward: list[tuple[int, int, FactorProduct]] = []
        pairing = paired(self.scopes, self.sizes, order, wanted, runs)
        kept_next = {node: kept for left, right, kept in pairing for node in (left, right)}
        for left, right, kept in pairing:
            self._multiply(left, right, kept, kept - kept_next.get(len(self.scopes), kept))
        self.backward: list[tuple[int, int, int, FactorProduct]] = []
        self.gradient_scopes = {len(self.scopes) - 1: self.scopes[-1]}
        self._plan_backward()
        room = _MOVES_KEPT if runs >= _RUNS_WORTH_AN_INDEX else 0
        for product in [step[2] for step in self.forward] + [step[3] for step in self.backward]:
            room = product.index_moves(room)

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

    def _add_partners(self) -> list[tuple[int, list[int]]]:
        """A product sums only over variables that both sides hold, so a factor's private ones get a partner of ones."""
        partners, holders = [], Counter(chain(*self.scopes))
        for node, scope in enumerate(list(self.scopes)):
            if axes := [axis for axis, variable in enumerate(scope) if variable != ROW and holders[variable] == 1]:
                partners.append((node, axes))
                self.scopes.append(tuple(scope[axis] for axis in axes))
        return partners

    def _multiply(self, left: int, right: int, kept: set[int], summed_next: set[int]) -> None:
        product = FactorProduct(self.scopes[left], self.scopes[right], kept, self.sizes, summed_next)
        self.forward.append((left, right, product))
        if not self._on_path.isdisjoint((left, right)):
            self._on_path.add(len(self.scopes))
        self.scopes.append(product.scope)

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
