"""Variable elimination for factors that differ from case to case.

Learning needs two things that a Diagnoser does not give: the posterior of every family, and a different table for
each case (leave-one-out). Cases lie on the last axis, so that every inner loop runs over them.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.inference import eliminate
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES

Names = tuple[str, ...]

CHUNK_ENTRIES = 2_000_000  # cases are taken in chunks whose factors hold this many numbers
# No factor is below 1e-12, so this many can be multiplied without underflow.
RESCALE_EVERY = 16


class BucketTree:
    """Bucket elimination (Dechter 1999), up and down. A bucket's axes follow the order of elimination."""

    def __init__(self, scopes: Sequence[Names], sizes: Mapping[str, int]) -> None:
        self.scopes, self.sizes = scopes, sizes
        names = list(dict.fromkeys(name for scope in scopes for name in scope))
        number = {name: position for position, name in enumerate(names)}
        numbered = [tuple(number[name] for name in scope) for scope in dict.fromkeys(scopes)]
        plan = eliminate(numbered, [sizes[name] for name in names])
        entries = sum(math.prod(sizes[name] for name in scope) for scope in scopes) + (plan.entries if plan else 0)
        if plan is None or entries > MAX_TABLE_ENTRIES:
            raise InputError(
                _(
                    "Too many linked variables have missing cells for them to be inferred. "
                    "Fill in more cells, or read missing cells as the normal value."
                )
            )
        self.rank = {names[variable]: rank for rank, variable in enumerate(plan.order)}
        cliques = ({names[variable] for variable in clique} for clique in plan.cliques)
        self.buckets = dict(zip(self.rank, map(self._sorted, cliques), strict=True))
        self.cases_at_once = max(1, CHUNK_ENTRIES // max(entries, 1))

    def beliefs(self, factors: Sequence[Floats]) -> dict[str, Floats]:
        """Each bucket's posterior, given a factor of shape (*sizes, cases) for each scope."""
        held: dict[str, list[Floats]] = {name: [] for name in self.buckets}
        for scope, factor in zip(self.scopes, factors, strict=True):
            self._place(scope, factor, held)
        beliefs = {}
        for name, bucket in self.buckets.items():
            product = _product(held[name])
            message = product.sum(axis=0)
            beliefs[name] = product / np.where(message > 0, message, 1.0)
            if len(bucket) > 1:
                self._place(bucket[1:], _rescaled(message), held)
        for name, bucket in reversed(self.buckets.items()):
            if len(bucket) > 1:
                beliefs[name] *= self.marginal(beliefs, bucket[1:])
        return beliefs

    def marginal(self, beliefs: Mapping[str, Floats], scope: Names) -> Floats:
        """The posterior of a scope that lies within one bucket: (*sizes, cases)."""
        ordered = self._sorted(scope)
        bucket = self.buckets[ordered[0]]
        summed = beliefs[ordered[0]].sum(axis=tuple(axis for axis, name in enumerate(bucket) if name not in scope))
        return summed.transpose(*map(ordered.index, scope), len(scope))

    def _place(self, scope: Names, factor: Floats, held: dict[str, list[Floats]]) -> None:
        ordered = self._sorted(scope)
        shape = [self.sizes[name] if name in scope else 1 for name in self.buckets[ordered[0]]]
        held[ordered[0]].append(factor.transpose(*map(scope.index, ordered), len(scope)).reshape(*shape, -1))

    def _sorted(self, names: Names | set[str]) -> Names:
        return tuple(sorted(names, key=self.rank.__getitem__))


def _product(factors: list[Floats]) -> Floats:
    product, *rest = sorted(factors, key=np.size)
    for count, factor in enumerate(rest, start=1):
        product = product * factor
        if count % RESCALE_EVERY == 0:
            product = _rescaled(product)
    return product


def _rescaled(factor: Floats) -> Floats:
    largest = factor.reshape(-1, factor.shape[-1]).max(axis=0)
    return factor / np.where(largest > 0, largest, 1.0)
