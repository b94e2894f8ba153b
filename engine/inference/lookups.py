"""The part of a batch's work that can be done once for every pattern of answers, and then looked up for each case."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.inference.factors import Scope, joined
from engine.inference.ordering import Elimination
from engine.inference.products import ROW

_MAX_ENTRIES = 400_000  # in one look-up, so that reading it stays in the cache
_MAX_CODES = 12  # findings in one look-up, each an axis of its array
_HOSTS_TRIED = 50  # for each look-up to absorb, to keep planning linear
_SMALLEST_ENTRY = 1e-100  # Look-ups are multiplied as plain numbers, so their products must stay far from underflow.


@dataclass(frozen=True, eq=False)
class Lookup:
    """A factor that depends on the codes of some findings."""

    scope: Scope
    findings: tuple[int, ...]
    values: Floats  # an axis for each variable of the scope, then one for the codes of each finding

    @property
    def patterns(self) -> int:
        return math.prod(self.values.shape[len(self.scope) :])

    @property
    def axes(self) -> Scope:
        """Findings are numbered downwards from ROW, so as not to meet the numbers of variables."""
        return (*self.scope, *(ROW - 1 - finding for finding in self.findings))

    def for_cases(self, codes: NDArray[np.int32]) -> Floats:
        """From codes (findings, cases), a factor with the cases along its last axis."""
        if not self.findings:
            return self.values
        shape, pattern = self.values.shape, codes[self.findings[0]]
        for finding, size in zip(self.findings[1:], shape[len(self.scope) + 1 :], strict=True):
            pattern = pattern * size + codes[finding]
        return self.values.reshape(*shape[: len(self.scope)], -1).take(pattern, axis=-1)

    def observing(self, findings: Mapping[int, int]) -> "Lookup":
        """With some variables of the scope known in every case, from the codes of their findings."""
        known = [variable for variable in self.scope if variable in findings]
        scope = tuple(variable for variable in self.scope if variable not in findings)
        values = np.moveaxis(self.values, [self.scope.index(variable) for variable in known], range(-len(known), 0))
        return Lookup(scope, (*self.findings, *map(findings.__getitem__, known)), values.copy())


def folded(lookups: Iterable[Lookup], elimination: Elimination, keep: Collection[int], patterns: int) -> list[Lookup]:
    """Fewer look-ups with the same product, once the variables not to `keep` are summed out."""
    left = dict.fromkeys(lookups)
    holders: dict[int, dict[Lookup, None]] = {}  # Dictionaries as ordered sets, so that results repeat to the last bit.

    def hold(lookup: Lookup) -> None:
        left[lookup] = None
        for variable in lookup.scope:
            holders.setdefault(variable, {})[lookup] = None

    for lookup in list(left):
        hold(lookup)
    for variable, clique in zip(elimination.order, elimination.cliques, strict=True):
        bucket = [lookup for lookup in holders.get(variable, ()) if lookup in left]
        # Outside its clique lie variables that had to be passed over. Going ahead of those would widen the tree.
        if variable in keep or not bucket or not all(clique.issuperset(lookup.scope) for lookup in bucket):
            continue
        if _fit_together(bucket, patterns):
            product = reduce(_times, bucket)
            scope = tuple(other for other in product.scope if other != variable)
            hold(Lookup(scope, product.findings, product.values.sum(axis=product.scope.index(variable))))
            for lookup in bucket:
                del left[lookup]
    return _absorbed(list(left), patterns)


def _absorbed(lookups: list[Lookup], patterns: int) -> list[Lookup]:
    """Each goes into another that covers its scope. Those with no codes take none in: BLAS handles them better."""
    kept: list[Lookup] = []
    places: dict[int | None, list[int]] = {}
    for lookup in sorted(lookups, key=lambda one: (not one.findings, -len(one.scope), -one.patterns)):
        for place in reversed(places.get(lookup.scope[0] if lookup.scope else None, [])[-_HOSTS_TRIED:]):
            if set(lookup.scope) <= set(kept[place].scope) and _fit_together([kept[place], lookup], patterns):
                kept[place] = _times(kept[place], lookup)
                break
        else:
            for variable in (*lookup.scope, None) if lookup.findings else ():
                places.setdefault(variable, []).append(len(kept))
            kept.append(lookup)
    return kept


def _fit_together(lookups: list[Lookup], patterns: int) -> bool:
    sizes = {axis: size for lookup in lookups for axis, size in zip(lookup.axes, lookup.values.shape, strict=True)}
    codes = [size for axis, size in sizes.items() if axis < ROW]
    if len(codes) > _MAX_CODES or math.prod(codes) > patterns or math.prod(sizes.values()) > _MAX_ENTRIES:
        return False
    return math.prod(lookup.values.min(initial=1, where=lookup.values > 0) for lookup in lookups) > _SMALLEST_ENTRY


def _times(one: Lookup, other: Lookup) -> Lookup:
    scope, findings = joined(one.scope, other.scope), joined(one.findings, other.findings)
    axes = Lookup(scope, findings, one.values).axes
    return Lookup(scope, findings, np.asarray(np.multiply(_along(one, axes), _along(other, axes), order="C")))


def _along(lookup: Lookup, axes: Scope) -> Floats:
    """The values with these axes, of length 1 where the look-up has none."""
    own = dict(zip(lookup.axes, lookup.values.shape, strict=True))
    ordered = lookup.values.transpose([list(own).index(axis) for axis in axes if axis in own])
    return ordered.reshape([own.get(axis, 1) for axis in axes])
