"""Propagation over only those entries of a junction tree that some answers leave possible.

An answer that cannot have slipped rules out most entries of the cliques that hold its finding, and a dozen leave about
one in twenty. What each answer leaves is worked out once, as a set of bits, so a step has only to intersect those sets.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY_OPERAND, Floats, Ints
from engine.inference.junction import JunctionTree
from engine.inference.potentials import Clamps

_FEW = 0.2  # of the bits; with more left, the whole tree's sparse products are quicker
_LEAST_WORK = 40_000  # entries touched x rows; below it, the number of calls is all that counts
_MAX_BITS = 100_000_000  # kept, and the work of finding them: some tenths of a second


def worth_thinning(tree: JunctionTree, rows: int) -> bool:
    touched = tree.work + tree.cliques.marginal_maps[0].nnz
    return bool(
        touched * rows >= _LEAST_WORK and touched * (tree.cliques.graph.layout.value_count + 64 * rows) <= _MAX_BITS
    )


class _Run(NamedTuple):
    """Consecutive entries, each of which meets one entry of a level's separators."""

    start: int  # places in `Survivors._bounds`
    stop: int
    separator_of: Ints  # by the entry's place in the whole tree


class Survivors:
    """A set has a bit for each entry of the tree, and then one for each term of the sums that give the families."""

    def __init__(self, tree: JunctionTree, clamps: Clamps, rows: int) -> None:
        cliques, count = tree.cliques, len(tree.cliques.potentials)
        to_families, self._to_values = cliques.marginal_maps
        terms = to_families.tocoo()
        self._term_entries, self._term_families = terms.col.astype(np.intp), terms.row.astype(np.intp)
        # For each level: its own entries, and then the runs of those above it.
        levels = [[(level.span, level.separator_of), *level.inflows] for level in tree.levels]
        bounds = sorted({count, *(end for runs in levels for span, _ in runs for end in (span.start, span.stop))})
        self._bounds, place = np.array(bounds), {bound: place for place, bound in enumerate(bounds)}
        self._levels = [
            [_Run(place[span.start], place[span.stop], np.pad(index, (span.start, 0))) for span, index in runs]
            for runs in levels
        ]
        self._rows, self._family_count = rows, to_families.shape[0] * rows
        self._separator_counts = [level.sum_own.count * rows for level in tree.levels]
        self._places = np.arange(max([self._family_count, *self._separator_counts])).reshape(-1, rows)
        self._allowed = np.ones((count, rows))
        for clique, clamp in clamps.items():
            self._allowed[cliques.spans[clique]] = clamp
        findings = range(len(cliques.graph.layout.findings))
        possible = (tree.propagate(cliques.potentials, cliques.each_value(finding)).T > 0 for finding in findings)
        entries = np.concatenate([np.arange(count), self._term_entries])
        packed = np.vstack([np.packbits(own.take(entries, axis=1), axis=1) for own in possible])
        self._left_by_value = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)

    def left_by(self, values: Sequence[int]) -> Ints | None:
        """The bits that these places on the value axis leave, or None if they are too many to gain by."""
        words = np.bitwise_and.reduce(self._left_by_value.take(values, axis=0))
        if int(np.add.reduce(np.bitwise_count(words))) >= _FEW * 64 * len(words):
            return None
        return np.unpackbits(words.view(np.uint8)).view(np.bool_).nonzero()[0]

    def marginals(self, potentials: Floats, left: Ints) -> Floats:
        """As `JunctionTree.propagate` and then `CliquePotentials.marginals`: (value axis x carried states, rows)."""
        rows, bounds = self._rows, left.searchsorted(self._bounds).tolist()
        entries, terms = left[: bounds[-1]], left[bounds[-1] :] - len(potentials)
        beliefs = potentials.take(entries)
        if rows > 1:
            beliefs = self._allowed.take(entries, axis=0) * beliefs[:, None]
        self._propagate(beliefs.ravel(), entries, bounds)
        rank = np.empty(len(potentials), dtype=np.intp)
        rank[entries] = np.arange(len(entries))
        summed = beliefs.take(rank.take(self._term_entries.take(terms)), axis=0).ravel()
        families = np.bincount(self._in_each_row(self._term_families.take(terms)), summed, self._family_count)
        return self._to_values @ families.reshape(-1, rows)

    def _propagate(self, beliefs: Floats, entries: Ints, bounds: list[int]) -> None:
        """In place. `beliefs` has the rows of each of the `entries` side by side."""
        rows, collected = self._rows, []
        for runs, count in zip(reversed(self._levels), reversed(self._separator_counts), strict=True):
            (own, separator_of), *above = [
                (
                    beliefs[bounds[start] * rows : bounds[stop] * rows],
                    self._in_each_row(index.take(entries[bounds[start] : bounds[stop]])),
                )
                for start, stop, index in runs
            ]
            messages = np.bincount(separator_of, own, count)
            for part, index in above:
                part *= messages.take(index)
            collected.append((own, separator_of, above, messages))
        for own, separator_of, above, messages in reversed(collected):
            (part, index), *further = above
            ratios = np.bincount(index, part, len(messages))
            for part, index in further:
                np.add.at(ratios, index, part)
            own *= (ratios / (messages + TINY_OPERAND)).take(separator_of)

    def _in_each_row(self, index: Ints) -> Ints:
        """Each row has its own copy of a sum. These are the copies' places in a flat array."""
        return self._places.take(index, axis=0).ravel() if self._rows > 1 else index
