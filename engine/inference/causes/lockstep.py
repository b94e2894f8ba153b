"""Exact sums over many small graphs of causes and findings, each of its own shape, with one array operation a tick.

A component's state is the joint distribution of its slots. Passing an edge multiplies it by a small matrix along the
slots of the edge's two ends, which a gather brings to the front. So components need only have the same width to share
their arithmetic. As in the sweep, nothing is subtracted, and a reverse pass gives every posterior.
"""

from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import TINY, Floats, Ints, chunks
from engine.inference.causes.schedule import Schedule
from engine.model import max_transition

NO_LINK = -1
_MAX_STATE = 2**15  # entries; from there on, sweeping one case at a time costs no more
_STATES_AT_ONCE = 2**15  # entries, to stay in the processor's cache
_STORED_AT_ONCE = 4_000_000  # entries kept for the way back


class Graphs(NamedTuple):
    """A node is a finding, whose states are its levels, or a cause. Both are padded to the same number of states.

    An edge is a cause that acts on its two ends, through a link at each. If the cause is a node itself, it is the first
    end and has NO_LINK there.
    """

    sizes: Ints  # (nodes,): the states that it needs, and those of any cause that acts on it
    initial: Floats  # (states, nodes): a cause's prior, or a finding's lowest level
    final: Floats  # (states, nodes): the likelihood of each state, once all edges are passed
    ends: Ints  # (2, edges)
    links: Ints  # (2, edges)
    priors: Floats  # (states, edges): of the cause, or ones if it is a node
    strengths: Floats  # (the network's links, parent states, levels)


class Sums(NamedTuple):
    totals: Floats  # (nodes,): the total of a component at one of its nodes, and 1 at the others
    nodes: Floats  # (states, nodes): posteriors
    edges: Floats  # (states, edges): posteriors of their causes


def summed(graphs: Graphs, max_work: float) -> Sums:
    """A component that would pass over more than `max_work` entries is left out, and has a total of 0."""
    sums = Sums(np.ones(len(graphs.sizes)), np.zeros_like(graphs.final), np.zeros_like(graphs.priors))
    if not graphs.ends.size:
        return sums
    plan = Schedule.of(graphs.ends, len(graphs.sizes))
    heads = graphs.ends[0, plan.edges[plan.starts]]
    sums.totals[heads] = 0
    sizes = np.maximum.reduceat(graphs.sizes[graphs.ends].max(axis=0)[plan.edges], plan.starts)
    entries = sizes ** np.minimum(plan.widths, 64.0)
    chosen = np.flatnonzero((entries <= _MAX_STATE) & (entries * plan.lengths <= max_work))
    if not len(chosen):
        return sums
    slots, chosen = plan.slots(graphs.ends, chosen), chosen[np.argsort(-plan.lengths[chosen], kind="stable")]
    for size, width in set(zip(sizes[chosen].tolist(), plan.widths[chosen].tolist(), strict=True)):
        alike = chosen[(sizes[chosen] == size) & (plan.widths[chosen] == width)]
        stored = plan.lengths[alike].mean() * (size**width + 8 * size**4)
        for some in chunks(len(alike), max(1, min(_STATES_AT_ONCE // size**width, int(_STORED_AT_ONCE // stored)))):
            sums.totals[heads[alike[some]]] = _sum_alike(graphs, plan, slots, alike[some], size, width, sums)
    return sums


def _sum_alike(
    graphs: Graphs, plan: Schedule, slots: Ints, components: Ints, size: int, width: int, sums: Sums
) -> Floats:
    """Writes the posteriors into `sums`, and returns the totals."""
    positions, ticks = plan.in_lockstep(components)
    edges, closes = plan.edges[positions], plan.closes[:, positions]
    nodes = graphs.ends[:, edges]
    first, second = (
        _moves(graphs, size, *side)
        for side in zip(nodes, graphs.links[:, edges], plan.opens[:, positions], closes, strict=True)
    )
    first *= graphs.priors[:size].take(edges, axis=1)[:, None, None]
    matrices = np.einsum("sabn,scdn->bdacn", first, second).reshape(size**2, size**2, -1)
    fronts = slots[nodes[0]] * width + slots[nodes[1]]
    totals, gradients = _passes(np.moveaxis(matrices, 2, 0).copy(), fronts, ticks, _to_the_front(size, width))
    gradients = np.moveaxis(gradients, 0, 2).copy().reshape(size, size, size, size, -1)
    joints = np.einsum("sbdcn,scdn->sbdn", np.einsum("bdacn,sabn->sbdcn", gradients, first), second)
    joints /= np.maximum(joints.sum(axis=(0, 1, 2)), TINY)
    sums.edges[:size, edges] = joints.sum(axis=(1, 2))
    for side, closing, others in zip(nodes, closes, ((0, 2), (0, 1)), strict=True):
        sums.nodes[:size, side[closing]] = joints.sum(axis=others)[:, closing]
    return totals


def _moves(graphs: Graphs, size: int, nodes: Ints, links: Ints, opens: Ints, closes: Ints) -> Floats:
    """What edges do to one end: (the cause's states, before, after, edges). Opening forgets what the slot held."""
    distinct, which = np.unique(links, return_inverse=True)
    known = graphs.strengths[distinct, :size, :size]
    moves = max_transition(np.pad(known, ((0, 0), (0, size - known.shape[1]), (0, size - known.shape[2]))))
    moves[distinct == NO_LINK] = np.eye(size)[:, :, None] * np.eye(size)
    moves = np.moveaxis(moves, 0, 3).take(which, axis=3)
    opened = np.einsum("sabn,an->sbn", moves, graphs.initial[:size].take(nodes, axis=1))
    return np.where(opens, opened[:, None], moves) * np.where(closes, graphs.final[:size].take(nodes, axis=1), 1)


def _passes(matrices: Floats, fronts: Ints, ticks: list[slice], orders: NDArray[np.uint16]) -> tuple[Floats, Floats]:
    """Each component's total, and its gradient with respect to each of the `matrices`, (edges, after, before)."""
    state = np.zeros((ticks[0].stop, orders[0].size))
    state[:, 0] = 1
    flat, row_starts = state.ravel(), np.arange(0, state.size, state.shape[1])[:, None, None]
    history, gradients = [], np.empty_like(matrices)
    for tick in ticks:
        cells = orders[fronts[tick]] + row_starts[: tick.stop - tick.start]
        history.append(flat.take(cells, mode="clip"))
        flat[cells] = matrices[tick] @ history[-1]
    totals, flat[:] = state.sum(axis=1), 1
    for tick in reversed(ticks):
        cells = orders[fronts[tick]] + row_starts[: tick.stop - tick.start]
        later = flat.take(cells, mode="clip")
        np.matmul(later, history.pop().mT, out=gradients[tick])
        flat[cells] = matrices[tick].mT @ later
    return totals, gradients


@cache
def _to_the_front(size: int, width: int) -> NDArray[np.uint16]:
    """For each pair of slots, a state's entries with those two outermost: (slots x slots, their states, the rest)."""
    entries = np.arange(size**width, dtype=np.uint16).reshape((size,) * width).T
    orders = np.zeros((width, width, size**2, size ** (width - 2)), dtype=np.uint16)
    for pair in permutations(range(width), 2):
        orders[pair] = np.moveaxis(entries, pair, (0, 1)).T.reshape(-1, size, size).T.reshape(size**2, -1)
    return orders.reshape(width**2, size**2, -1)
