"""Variable elimination for factors that differ from case to case.

Learning needs two things that a Diagnoser does not give: the posterior of every family, and different tables for
each fold or case.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY, Floats
from engine.errors import InputError
from engine.inference import eliminate
from engine.learning.entries import Entries, Names
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES

# No factor is below 1e-12, so this many can be multiplied without underflow.
RESCALE_EVERY = 16
MOST_IN_A_MESSAGE = 8  # factors; one with more is rescaled, so that a product never holds over 23
KEPT_TREES = 8  # cross-validation asks for the same few again and again


class _Term(NamedTuple):
    values: Floats
    factors: int  # that were multiplied into it since it was last rescaled
    writable: bool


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
        self, entries: Entries, factors_in: Callable[[str], list[tuple[Names, Floats]]], weights: Floats
    ) -> dict[str, Floats]:
        """Each bucket's posterior, times each case's `weights`, (cases, fits).

        `factors_in` a bucket are those whose ordered scopes begin with its variable. Each bucket's are made only when
        they are needed, and are written over, so that they are still in the processor's cache.
        """
        passed: dict[str, list[_Term]] = {name: [] for name in self.buckets}
        beliefs, messages = {}, {}
        for name, bucket in self.buckets.items():
            own = [_Term(entries.spread(factor, scope, bucket), 1, True) for scope, factor in factors_in(name)]
            belief, count, _writable = _product(entries, own + passed.pop(name), bucket)
            if count > MOST_IN_A_MESSAGE and bucket[1:]:
                belief, count = _rescaled(entries, belief, bucket), 1
            beliefs[name], messages[name] = belief, entries.summed(belief, bucket, separator := bucket[1:])
            if separator:
                spread = entries.passed_up(messages[name], bucket, self.buckets[separator[0]])
                passed[separator[0]].append(_Term(spread, count, not np.may_share_memory(spread, messages[name])))
        for name, bucket in reversed(self.buckets.items()):
            above, parent = (beliefs[bucket[1]], self.buckets[bucket[1]]) if bucket[1:] else (None, ())
            wanted = entries.passed_down(above, bucket, parent, weights)
            beliefs[name] *= entries.spread(wanted / _nonzero(messages.pop(name)), bucket[1:], bucket)
        return beliefs

    def marginal(self, entries: Entries, beliefs: Mapping[str, Floats], scope: Names) -> Floats:
        """The posterior of an ordered scope that lies within one bucket."""
        return entries.summed(beliefs[scope[0]], self.buckets[scope[0]], scope)


@lru_cache(KEPT_TREES)
def bucket_tree(scopes: tuple[Names, ...], sizes: tuple[tuple[str, int], ...]) -> BucketTree:
    return BucketTree(scopes, dict(sizes))


def _product(entries: Entries, terms: list[_Term], bucket: Names) -> _Term:
    """It may be written over."""
    (product, count, writable), *rest = sorted(terms, key=lambda term: term.values.size)
    for values, factors, _writable in rest:
        in_place = writable and np.broadcast_shapes(product.shape, values.shape) == product.shape
        product, count, writable = (
            np.multiply(product, values, out=product if in_place else None),
            count + factors,
            True,
        )
        if count >= RESCALE_EVERY:
            product, count = _rescaled(entries, product, bucket), 1
    return _Term(product if writable else product.copy(), count, True)


def _rescaled(entries: Entries, factor: Floats, scope: Names) -> Floats:
    return factor / entries.spread(_nonzero(entries.summed(factor, scope, ())), (), scope)


def _nonzero(divisors: Floats) -> Floats:
    return np.maximum(divisors, TINY)
