"""The order in which to pass the edges of many small graphs, found for all of them at once.

A node is open from its first edge to its last, and holds a *slot* meanwhile. The cost of a connected component is
exponential in its *width*, the most nodes that are ever open together.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from engine.arrays import Bools, Ints

MAX_NODES = 512  # in a component, since ordering them takes the square of their number
_FEWER_FIRST = 0.01  # for each neighbour still to come, which only breaks near ties


class Schedule(NamedTuple):
    """Component after component, and each in the order of passing. The two ends of an edge come first in a shape."""

    edges: Ints  # (edges,): their numbers as given
    opens: Bools  # (2, edges)
    closes: Bools  # (2, edges)
    starts: Ints  # (components,): where its edges begin
    lengths: Ints  # (components,)
    widths: Ints  # (components,)

    @classmethod
    def of(cls, ends: Ints, node_count: int) -> "Schedule":
        """`ends` is (2, edges), and not empty."""
        both = (ends.ravel(), ends[::-1].ravel())
        adjacent = scipy.sparse.csr_array((np.ones(ends.size), both), shape=(node_count, node_count))
        labels = scipy.sparse.csgraph.connected_components(adjacent, connection="strong")[1].astype(np.intp)
        turns = _turns(adjacent, labels)[ends]
        edges = np.argsort((labels[ends[0]] * MAX_NODES + turns.max(axis=0)) * MAX_NODES + turns.min(axis=0))
        nodes, positions = ends[:, edges], np.arange(len(edges))
        first, last = np.full(node_count, len(edges)), np.zeros(node_count, dtype=np.intp)
        for side in nodes:
            np.minimum.at(first, side, positions)
            np.maximum.at(last, side, positions)
        opens, closes = first[nodes] == positions, last[nodes] == positions
        open_nodes = (opens.sum(axis=0) - closes.sum(axis=0)).cumsum() + closes.sum(axis=0)
        starts = np.flatnonzero(np.diff(labels[nodes[0]], prepend=-1))
        lengths, widths = np.diff(starts, append=len(edges)), np.maximum.reduceat(open_nodes, starts)
        return cls(edges, opens, closes, starts, lengths, widths)

    def in_lockstep(self, components: Ints) -> tuple[Ints, list[slice]]:
        """The first edge of each component, then the second of each that has one, and so on; and each such tick.

        The longest component must come first.
        """
        lengths = self.lengths[components]
        ticks, rows = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
        ends = np.bincount(ticks).cumsum().tolist()
        return self.starts[components][rows] + ticks, list(map(slice, [0, *ends], ends))

    def slots(self, ends: Ints, components: Ints) -> Ints:
        """For each node of some components, the lowest slot that is free when it opens."""
        positions, ticks = self.in_lockstep(components[np.argsort(-self.lengths[components])])
        nodes, opens, closes = ends[:, self.edges[positions]], self.opens[:, positions], self.closes[:, positions]
        bits, taken = np.zeros(ends.max() + 1, dtype=np.intp), np.zeros(len(components), dtype=np.intp)
        for tick in ticks:
            own = taken[: tick.stop - tick.start]
            for side, opening in zip(nodes[:, tick], opens[:, tick], strict=True):
                lowest_free = (~own & (own + 1)) * opening
                bits[side] += lowest_free
                own += lowest_free
            own -= (bits[nodes[:, tick]] * closes[:, tick]).sum(axis=0)
        return np.frexp(bits)[1].astype(np.intp) - 1


def _turns(adjacent: Any, labels: Ints) -> Ints:
    """Each node's turn in its component. Components of about one size are laid out as the rows of one array."""
    sizes, turns = np.bincount(labels), np.zeros(len(labels), dtype=np.intp)
    spans = 2 ** np.ceil(np.log2(sizes)).astype(np.intp)
    by_label = np.argsort(labels, kind="stable")
    for span in np.unique(spans[(spans > 2) & (spans <= MAX_NODES)]).tolist():
        nodes, real = by_label[spans[labels[by_label]] == span], np.arange(span) < sizes[spans == span, None]
        cells, (rows, columns) = np.flatnonzero(real), adjacent[nodes][:, nodes].nonzero()
        padded = scipy.sparse.csr_array((np.ones(len(rows)), (cells[rows], cells[columns])), shape=(real.size,) * 2)
        turns[nodes] = _greedy(padded, real)[cells]
    return turns


def _greedy(adjacent: Any, real: Bools) -> Ints:
    """Next comes a node that need not stay open, or else the one that brings open nodes nearest to their close."""
    barred, placed = np.where(real, 0.0, np.inf).ravel(), np.zeros(real.size)
    turns, row_starts = np.zeros(real.size, dtype=np.intp), np.arange(0, real.size, real.shape[1])
    degrees, sizes = adjacent.sum(axis=1), real.sum(axis=1)
    for turn in range(sizes.max()):
        remaining = degrees - adjacent @ placed
        costs = barred + (remaining > 0) + _FEWER_FIRST * remaining - adjacent @ (placed / np.maximum(remaining, 1))
        chosen = (row_starts + costs.reshape(real.shape).argmin(axis=1))[sizes > turn]
        turns[chosen], placed[chosen], barred[chosen] = turn, 1, np.inf
    return turns
