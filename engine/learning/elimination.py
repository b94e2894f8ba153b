"""Variable elimination for factors that differ from case to case.

Learning needs two things that a Diagnoser does not give: the posterior of every family, and different tables for
each fold or case.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from engine.arrays import TINY, Floats
from engine.errors import InputError
from engine.inference import eliminate
from engine.learning.entries import Entries, Names
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES

# No factor is below 1e-12, so this many can be multiplied without underflow.
RESCALE_EVERY = 16
KEPT_TREES = 8  # cross-validation asks for the same few again and again


class BucketTree:
    """Bucket elimination (Dechter 1999), up and down."""

    def __init__(self, scopes: Sequence[Names], sizes: Mapping[str, int]) -> None:
        names = list(dict.fromkeys(name for scope in scopes for name in scope))
        number = {name: position for position, name in enumerate(names)}
        numbered = [tuple(number[name] for name in scope) for scope in dict.fromkeys(scopes)]
        plan = eliminate(numbered, [sizes[name] for name in names])
        self.entries = sum(math.prod(sizes[name] for name in scope) for scope in scopes) + (plan.entries if plan else 0)
        if plan is None or self.entries > MAX_TABLE_ENTRIES:
            raise InputError(
                _(
                    "Too many linked variables have missing cells for them to be inferred. "
                    "Fill in more cells, or read missing cells as the normal value."
                )
            )
        self._rank = {names[variable]: rank for rank, variable in enumerate(plan.order)}
        cliques = ({names[variable] for variable in clique} for clique in plan.cliques)
        self.buckets = dict(zip(self._rank, map(self.ordered, cliques), strict=True))

    def ordered(self, names: Iterable[str]) -> Names:
        return tuple(sorted(names, key=self._rank.__getitem__))

    def beliefs(
        self, entries: Entries, factors: Iterable[tuple[Names, Floats]], weights: Floats | float = 1.0
    ) -> dict[str, Floats]:
        """Each bucket's posterior, from factors over ordered scopes, times each case's `weights`, (cases, fits)."""
        held: dict[str, list[Floats]] = {name: [] for name in self.buckets}
        for scope, factor in factors:
            held[scope[0]].append(entries.spread(factor, scope, self.buckets[scope[0]]))
        beliefs, messages = {}, {}
        for name, bucket in self.buckets.items():
            beliefs[name] = _product(entries, held.pop(name), bucket)
            messages[name] = entries.summed(beliefs[name], bucket, separator := bucket[1:])
            if separator:
                message = _rescaled(entries, messages[name], separator)
                held[separator[0]].append(entries.spread(message, separator, self.buckets[separator[0]]))
        for name, bucket in reversed(self.buckets.items()):
            wanted = self.marginal(entries, beliefs, separator) if (separator := bucket[1:]) else weights
            beliefs[name] = beliefs[name] * entries.spread(wanted / _nonzero(messages[name]), separator, bucket)
        return beliefs

    def marginal(self, entries: Entries, beliefs: Mapping[str, Floats], scope: Names) -> Floats:
        """The posterior of an ordered scope that lies within one bucket."""
        return entries.summed(beliefs[scope[0]], self.buckets[scope[0]], scope)


@lru_cache(KEPT_TREES)
def bucket_tree(scopes: tuple[Names, ...], sizes: tuple[tuple[str, int], ...]) -> BucketTree:
    return BucketTree(scopes, dict(sizes))


def _product(entries: Entries, factors: list[Floats], bucket: Names) -> Floats:
    product, *rest = sorted(factors, key=np.size)
    for count, factor in enumerate(rest, start=1):
        product = product * factor
        if count % RESCALE_EVERY == 0:
            product = _rescaled(entries, product, bucket)
    return product


def _rescaled(entries: Entries, factor: Floats, scope: Names) -> Floats:
    return factor / entries.spread(_nonzero(entries.summed(factor, scope, ())), (), scope)


def _nonzero(divisors: Floats) -> Floats:
    return np.maximum(divisors, TINY)
