"""Changing the shape of a network while keeping as much as possible of what its numbers say."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints, frozen, normalised
from engine.errors import InputError
from engine.messages import message as _
from engine.model.network import MAX_TABLE_ENTRIES, Network, Variable
from engine.model.tables import FullTable, NoisyMax


def rows_given(network: Network, name: str, given: Mapping[str, Ints | int], count: int) -> Floats:
    """A variable's distributions, (count, states), for parent states that are given by name."""
    columns = [np.broadcast_to(given[parent], count) for parent in network[name].parents]
    states = np.array(columns, dtype=np.intp).reshape(len(columns), count).T
    return network[name].table.rows(states, network.parent_sizes(name))


def _combinations(sizes: Mapping[str, int], states: int) -> tuple[dict[str, Ints], int]:
    count = math.prod(sizes.values())
    if count * states > MAX_TABLE_ENTRIES:
        raise InputError(_("The result would be too large a table. Remove some of the links first."))
    return dict(zip(sizes, np.indices(tuple(sizes.values())).reshape(len(sizes), count), strict=True)), count


def cross_product(
    network: Network, first: str, second: str, name: str, pairs: Mapping[str, tuple[int, int | None]]
) -> list[Variable]:
    """One variable in place of two, followed by their children, relinked to it.

    `pairs` gives each new state its state of `first` and of `second`. None stands for any state of `second`, for a
    follow-up that does not apply. The joint distribution is unchanged.
    """
    old = (first, second)
    parents = tuple(dict.fromkeys(p for member in old for p in network[member].parents if p not in old))
    sizes = {parent: len(network[parent].states) for parent in parents}
    given, count = _combinations(sizes, len(pairs))
    columns = []
    for one, other in pairs.values():
        both: dict[str, Ints | int] = {**given, first: one, second: other or 0}
        chance = rows_given(network, first, both, count)[:, one]
        columns.append(chance if other is None else chance * rows_given(network, second, both, count)[:, other])
    table = FullTable(np.stack(columns, axis=-1).reshape(*sizes.values(), len(pairs)))
    merged = Variable(name, tuple(pairs), parents, table)
    parts = {first: [one for one, _ in pairs.values()], second: [other or 0 for _, other in pairs.values()]}
    children = dict.fromkeys(child for member in old for child in network.children[member] if child not in old)
    return [merged, *(_relinked(network, child, merged, parts) for child in children)]


def _relinked(network: Network, name: str, merged: Variable, parts: Mapping[str, list[int]]) -> Variable:
    child = network[name]
    parents = tuple(dict.fromkeys(merged.name if parent in parts else parent for parent in child.parents))
    sizes = {p: len(merged.states if p == merged.name else network[p].states) for p in parents}
    given, count = _combinations(sizes, len(child.states))
    given |= {part: np.array(states)[given[merged.name]] for part, states in parts.items()}
    rows = rows_given(network, name, given, count)
    return Variable(name, child.states, parents, FullTable(rows.reshape(*sizes.values(), -1)))


def noisy_max_through(baseline: Floats, alone: Sequence[Floats], order: Sequence[int]) -> NoisyMax:
    """The noisy-MAX that gives `baseline` with no cause, and `alone` (parent states, states) for each parent."""
    return NoisyMax(tuple(without_leak(rows, baseline, order) for rows in alone), baseline, tuple(order))


def without_leak(alone: Floats, leak: Floats, order: Sequence[int]) -> Floats:
    """From Henrion's parameters to Díez's, along the last axis, by dividing the leak out.

    A cause can only raise the level, so a state that makes the variable milder than the leak becomes harmless.
    """
    levels = list(order)
    at_most, by_leak = _running(np.add, alone[..., levels]), _running(np.add, leak[..., levels])
    ratio = np.divide(at_most, by_leak, out=np.ones_like(at_most), where=by_leak > 0).clip(max=1)
    _running(np.minimum, ratio[..., ::-1])
    ratio[..., 1:] -= ratio[..., :-1]
    return normalised(ratio)[..., np.argsort(levels)]


def _running(operation: np.ufunc, values: Floats) -> Floats:
    """`accumulate` along the last axis, in place. Over a few levels of many rows, it is several times quicker so."""
    for level in range(1, values.shape[-1]):
        operation(values[..., level - 1], values[..., level], out=values[..., level])
    return values


def from_henrion(alone: Sequence[ArrayLike], leak: ArrayLike, order: Sequence[int]) -> NoisyMax:
    """The noisy-MAX with exactly these parameters of Henrion's. A harmless state's row is the leak itself."""
    wanted = [frozen(rows) for rows in alone]
    table = noisy_max_through(frozen(leak), wanted, order)
    if not all(np.allclose(got, rows, rtol=0, atol=1e-9) for got, rows in zip(table.henrion(), wanted, strict=True)):
        raise InputError(_("A cause cannot make a finding rarer or milder than its leak does. Lower the leak."))
    return table


def each_alone(network: Network, name: str, rest: Mapping[str, int], parent: str) -> Floats:
    """A variable's distribution for each state of one parent while the others stay at `rest`."""
    count = len(network[parent].states)
    return rows_given(network, name, {**rest, parent: np.arange(count)}, count)


def over_stages(network: Network, name: str, rest: Mapping[str, int], diagnosis: str, stage: str) -> Floats:
    """As `each_alone` for the diagnosis, with a stage that depends only on the diagnosis summed out."""
    shares = each_alone(network, stage, {}, diagnosis)
    stages = range(shares.shape[1])
    by_stage = np.stack([each_alone(network, name, {**rest, stage: number}, diagnosis) for number in stages], axis=1)
    return np.asarray((shares[:, :, None] * by_stage).sum(axis=1))


def disagreement(first: Floats, second: Floats) -> Floats:
    """The total variation distance between distributions along the last axis: 0 if equal, 1 if disjoint."""
    return np.asarray(np.abs(first - second).sum(axis=-1) / 2)
