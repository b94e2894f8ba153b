"""Noisy-OR and noisy-MAX parameters from records (Oniśko, Druzdzel and Wasyluk 2000, sections 2, 4 and 5)."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Bools, Floats, Ints, normalised
from engine.learning.families import FLOOR, Tally
from engine.learning.shrinkage import shrunk
from engine.model import Explained, NoisyMax, Table, noisy_max_through

EM_ROUNDS = 30


def grades(states: int, normal: int) -> tuple[int, ...]:
    """States from weakest to strongest, taking them to be listed as a scale: the further from normal, the stronger."""
    return tuple(sorted(range(states), key=lambda state: abs(state - normal)))


def gate_from_records(tally: Tally, harmless: Sequence[int], order: tuple[int, ...]) -> NoisyMax:
    """The leak from the records with no cause (Equation 3), and each strength from those with it alone (Equation 1)."""
    active = tally.given != np.array(harmless)
    causes = active.sum(axis=1)
    states = tally.counts.shape[1]
    leak = normalised(tally.counts[causes == 0].sum(axis=0) + 1 / states)
    alone = []
    for axis, size in enumerate(tally.sizes):
        rows = (causes == 1) & active[:, axis]
        # One pseudo-case from the leak: a cause that no record has alone then adds nothing.
        alone.append(shrunk(_sums(tally.given[rows, axis], tally.counts[rows], size), leak, 1.0))
    return noisy_max_through(leak, alone, order)


def gate_from_table(table: Table, sizes: tuple[int, ...], harmless: Sequence[int], order: tuple[int, ...]) -> NoisyMax:
    """The expert's gate: her own if she gave one, and otherwise the one that her single-cause rows imply."""
    if isinstance(table, NoisyMax):
        return table
    alone = []
    for axis, size in enumerate(sizes):
        given = np.tile(harmless, (size, 1))
        given[:, axis] = np.arange(size)
        alone.append(table.rows(given, sizes))
    return noisy_max_through(table.rows(np.array([harmless]), sizes)[0], alone, order)


def updated_gate(gate: NoisyMax, tally: Tally, worth: float) -> NoisyMax:
    """The gate after the records, by EM over what each cause did, with each of its parameters worth some cases."""
    order, back = list(gate.order), np.argsort(gate.order)
    priors = [rows[:, order] for rows in (*gate.strengths, gate.leak[None])]
    states = [*tally.given.T, np.zeros(len(tally.given), dtype=np.intp)]
    pushes = priors
    for _ in range(EM_ROUNDS):
        expected = _pushes([push[state] for push, state in zip(pushes, states, strict=True)], tally.counts[:, order])
        pushes = [
            shrunk(_sums(state, counts, len(prior)), prior, worth)
            for state, counts, prior in zip(states, expected, priors, strict=True)
        ]
    return NoisyMax(tuple(push[:, back] for push in pushes[:-1]), pushes[-1][0, back], gate.order)


def _pushes(pushes: list[Floats], counts: Floats) -> Floats:
    """How often each cause pushed to each grade, (causes, rows, grades), given the counts of the strongest push."""
    each = np.array(pushes)
    at_most = np.maximum(np.cumsum(each, axis=2), FLOOR)
    together = at_most.prod(axis=0)
    others = together / at_most
    weights = counts / np.maximum(np.diff(together, axis=1, prepend=0.0), FLOOR)
    outdone = np.diff(others, axis=2, prepend=0.0) * weights
    return np.asarray(each * (others * weights + outdone.sum(axis=2, keepdims=True) - np.cumsum(outdone, axis=2)))


def updated_explained(gate: Explained, tally: Tally, worth: float) -> Explained:
    explained = np.zeros(len(tally.given), dtype=np.bool_)
    for states, cause in zip(tally.given.T, gate.causes, strict=True):
        explained |= cause[states]
    return Explained(
        gate.causes,
        shrunk(tally.counts[explained].sum(axis=0), gate.explained, worth),
        shrunk(tally.counts[~explained].sum(axis=0), gate.unexplained, worth),
    )


def pooled_disorders(counts: Floats, given: Ints, sizes: tuple[int, ...], ill: dict[int, Bools], how: str) -> Floats:
    """Counts for the rows with several disorders, which records of one disorder each never reach (section 4).

    `counts` and `given` list every row, and `ill` marks the disordered states of the parents that are disorders. Such
    a row borrows the records of each of its disorders alone: all of them ("average"), or only those of the disorder
    that moves the variable furthest from its row with none ("maximum").
    """
    healthy = given.copy()
    healthy[:, list(ill)] = [np.argmin(states) for states in ill.values()]
    present = np.array([states[given[:, axis]] for axis, states in ill.items()])
    alone = np.zeros((len(ill), *counts.shape))
    for position, axis in enumerate(ill):
        single = healthy.copy()
        single[:, axis] = given[:, axis]
        alone[position] = counts[np.ravel_multi_index(tuple(single.T), sizes)] * present[position, :, None]
    if how == "maximum":
        baseline = normalised(counts[np.ravel_multi_index(tuple(healthy.T), sizes)] + 1)
        effect = np.where(alone.any(axis=2), np.abs(normalised(alone) - baseline).sum(axis=2), -1.0)
        alone = np.take_along_axis(alone, effect.argmax(axis=0)[None, :, None], axis=0)
    return np.where((present.sum(axis=0) > 1)[:, None], counts + alone.sum(axis=0), counts)


def _sums(states: Ints, counts: Floats, size: int) -> Floats:
    sums = np.zeros((size, counts.shape[1]))
    np.add.at(sums, states, counts)
    return sums
