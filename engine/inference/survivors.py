"""Propagation over only those entries of a junction tree that some answers leave possible.

An answer that cannot have slipped rules out most entries of the cliques that hold its finding, and a dozen leave about
one in fifty. What each answer leaves is worked out once, as a set of bits, so a step has only to intersect those sets.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.arrays import TINY, Floats, Ints
from engine.inference.junction import JunctionTree
from engine.inference.potentials import Clamps

_FEW = 0.12  # of the links; with more left, the whole tree's sparse products are quicker
_LEAST_WORK = 40_000  # links x rows; below it, the number of calls is all that counts
_MAX_BITS = 100_000_000  # kept, and the work of finding them: some tenths of a second


def worth_thinning(tree: JunctionTree, rows: int) -> bool:
    links = tree.work + tree.cliques.marginal_maps[0].nnz
    return bool(
        links * rows >= _LEAST_WORK and links * (tree.cliques.graph.layout.value_count + 64 * rows) <= _MAX_BITS
    )


class Survivors:
    """A *link* joins an entry to a slot that it is summed into: an entry of a separator, or of a family.

    The links lie end to end: every entry with the separator above it, then for each level the entries above with its
    separators, and last the families.
    """

    def __init__(self, tree: JunctionTree, clamps: Clamps, rows: int) -> None:
        cliques, count = tree.cliques, len(tree.cliques.potentials)
        to_families, self._to_values = cliques.marginal_maps
        upward = np.zeros(count, dtype=np.intp)
        for level in tree.levels:
            upward[level.span] = level.separator_of
        sums = [(level.sum_above.tocoo(), level.above.start) for level in tree.levels] + [(to_families.tocoo(), 0)]
        self._entries = np.concatenate([np.arange(count), *(matrix.col + start for matrix, start in sums)])
        self._slots = np.concatenate([upward, *(matrix.row for matrix, _ in sums)])
        ends = np.cumsum([count, *(matrix.nnz for matrix, _ in sums)])
        self._bounds = np.array([*(level.span.start for level in tree.levels), *ends])
        self._slot_counts = [matrix.shape[0] * rows for matrix, _ in sums]
        # Each row has its own copy of an entry or a slot. This gives their places in a flat array.
        self._places = np.arange(max(count * rows, *self._slot_counts)).reshape(-1, rows)
        self._allowed = np.ones((count, rows))
        for clique, clamp in clamps.items():
            self._allowed[cliques.spans[clique]] = clamp
        findings = range(len(cliques.graph.layout.findings))
        possible = (tree.propagate(cliques.potentials, cliques.each_value(finding)).T > 0 for finding in findings)
        self._left_by_value = np.vstack([np.packbits(own.take(self._entries, axis=1), axis=1) for own in possible])

    def links_left(self, values: Sequence[int]) -> Ints | None:
        """The links that these places on the value axis leave, or None if they are too many to gain by."""
        bits = np.bitwise_and.reduce(self._left_by_value.take(values, axis=0))
        left = np.unpackbits(bits).view(np.bool_)
        return left.nonzero()[0] if np.count_nonzero(left) < _FEW * len(left) else None

    def marginals(self, potentials: Floats, links: Ints) -> Floats:
        """As `JunctionTree.propagate` and then `CliquePotentials.marginals`: (value axis x carried states, rows)."""
        depth, rows = len(self._slot_counts) - 1, self._allowed.shape[1]
        bounds = (links.searchsorted(self._bounds) * rows).tolist()
        alive = links[: bounds[depth] // rows]
        rank = np.empty(len(potentials), dtype=np.intp)
        rank[alive] = np.arange(len(alive))
        entries, slots = rank.take(self._entries.take(links)), self._slots.take(links)
        if rows > 1:
            entries, slots = self._places.take(entries, axis=0).ravel(), self._places.take(slots, axis=0).ravel()
        beliefs = (self._allowed.take(alive, axis=0) * potentials.take(alive)[:, None]).ravel()
        spans = [slice(*ends) for ends in pairwise(bounds)]
        levels = [
            (beliefs[own], slots[own], entries[above], slots[above], count)
            for own, above, count in zip(spans[:depth], spans[depth:], self._slot_counts, strict=False)
        ]
        sent = []
        for own, own_slots, above, above_slots, count in reversed(levels):
            sent.append(messages := np.bincount(own_slots, own, count))
            np.multiply.at(beliefs, above, messages.take(above_slots))
        for own, own_slots, above, above_slots, count in levels:
            own /= sent.pop().take(own_slots) + TINY
            own *= np.bincount(above_slots, beliefs.take(above), count).take(own_slots)
        families = np.bincount(slots[spans[-1]], beliefs.take(entries[spans[-1]]), self._slot_counts[-1])
        return self._to_values @ families.reshape(-1, rows)
