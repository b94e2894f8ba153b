"""Entries that cases share, so that a round of EM works out once what many of them leave open in the same way.

What a case answers cuts the tree of buckets into small pieces, each around a few of its missing cells. The same piece
turns up in many cases. A posterior is linear in its weight, so one copy serves them all, with their weights summed.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from engine.arrays import Floats, Ints, summing_matrix
from engine.learning.entries import Entries, Names, PossibleEntries


class _Map(NamedTuple):
    """From some entries to the coarser ones that they belong to."""

    targets: Ints
    sums: Any

    @classmethod
    def of(cls, targets: Ints, count: int) -> "_Map":
        return cls(targets, summing_matrix(targets, count))


class SharedEntries(Entries):
    """For each bucket, the possible entries of one case of each kind.

    Two cases are of a kind if they leave the same states open, and get the same factors and messages there. The
    `signatures` of a bucket's factors are (cases,) each, and equal where a factor is the same or is only a constant.
    """

    def __init__(
        self, listed: PossibleEntries, buckets: Mapping[str, Names], signatures: Mapping[str, Sequence[Ints]]
    ) -> None:
        self.cases = listed.cases
        self.kept: dict[Names, Ints] = {}  # for each bucket, the places of its entries among those listed
        self._own: dict[tuple[Names, Names], _Map] = {}  # to a bucket's separator, and to its kinds
        self._from_parent: dict[Names, _Map] = {}  # to a bucket's message, or past its end where the tree is cut
        self._roots: dict[Names, Any] = {}  # (a bucket's message, cases), for the pieces that end there
        self._weights, self._ending = np.empty(0), dict[Names, Floats]()
        below: dict[str, list[tuple[Names, Ints, int]]] = defaultdict(list)
        for name, bucket in buckets.items():
            traits = [*map(listed.openness, bucket), *signatures[name], *(starts for _, starts, _ in below[name])]
            examples, kinds = _distinct(traits)
            cases = listed.grid(bucket).cases - self.cases[0]
            kept = self.kept[bucket] = np.flatnonzero(examples[kinds[cases]] == cases)
            cases, (within, sizes) = cases[kept], listed.within(bucket, separator := bucket[1:])
            length, starts = int(sizes[examples].sum()), (sizes[examples].cumsum() - sizes[examples])[kinds]
            self._own[bucket, separator] = _Map.of(starts[cases] + within[kept], length)
            self._own[bucket, ()] = _Map.of(kinds[cases], len(examples))
            ends = np.flatnonzero((sizes == 1) & (listed.openness(name) >= 0))
            roots = (np.ones(len(ends)), (starts[ends], ends))
            self._roots[bucket] = scipy.sparse.csr_array(roots, shape=(length, len(self.cases)))
            if separator:
                below[separator[0]].append((bucket, np.where(sizes > 1, starts, length), length))
            for child, own, past in below.pop(name, []):
                targets = own[cases] + listed.within(bucket, child[1:])[0][kept]
                self._from_parent[child] = _Map.of(targets, past + 1)

    def summed(self, values: Floats, scope: Names, part: Names) -> Floats:
        return values if part == scope else self._own[scope, part].sums @ values

    def spread(self, values: Floats, part: Names, scope: Names) -> Floats:
        return values if part == scope else values.take(self._own[scope, part].targets, axis=0)

    def passed_up(self, message: Floats, bucket: Names, parent: Names) -> Floats:
        return np.concatenate([message, np.ones_like(message[:1])]).take(self._from_parent[bucket].targets, axis=0)

    def passed_down(self, above: Floats | None, bucket: Names, parent: Names, weights: Floats) -> Floats:
        if weights is not self._weights:  # they stay the same from round to round
            self._weights, self._ending = weights, {each: roots @ weights for each, roots in self._roots.items()}
        wanted = self._ending[bucket]
        return wanted if above is None else wanted + (self._from_parent[bucket].sums @ above)[:-1]


def _distinct(traits: Sequence[Ints]) -> tuple[Ints, Ints]:
    """The first case with each combination of traits, and the combination that each case has."""
    kinds = np.zeros_like(traits[0])
    for trait in traits:
        _, examples, kinds = np.unique(kinds * (trait.max() + 2) + trait, return_index=True, return_inverse=True)
    return examples, kinds
