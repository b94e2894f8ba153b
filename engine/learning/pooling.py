"""Rows with several disorders, which records of one disorder each never reach (Oniśko et al. 2000, section 4)."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Bools, Floats, normalised
from engine.learning.dirichlet import laplace
from engine.learning.families import FamilyCounts, every_row
from engine.model import disagreement, row_numbers


def pooled_counts(tally: FamilyCounts, disorders: Mapping[int, Bools], rule: str) -> Floats:
    """(every row, fits, states), with the borrowed counts. `disorders` marks the abnormal states of such parents.

    average      A row borrows the records of each of its disorders alone.
    maximum      It borrows only those of the disorder that moves the variable furthest from its row with none.
    independent  All rows share their records. A disorder's own table would otherwise learn that others rule it out.
    """
    counts, given, sizes = tally.dense(), every_row(tally.sizes), tally.sizes
    if rule == "independent" or not disorders:
        table = counts.reshape(*sizes, *counts.shape[1:])
        return np.broadcast_to(table.sum(axis=tuple(disorders), keepdims=True), table.shape).reshape(counts.shape)
    healthy = given.copy()
    healthy[:, list(disorders)] = [np.argmin(abnormal) for abnormal in disorders.values()]
    present = np.array([abnormal[given[:, axis]] for axis, abnormal in disorders.items()])  # (disorders, rows)
    single_rows = [row_numbers(np.where(np.arange(len(sizes)) == axis, given, healthy), sizes) for axis in disorders]
    alone = counts[np.array(single_rows)] * present[:, :, None, None]
    if rule == "maximum":
        baseline = laplace(counts[row_numbers(healthy, sizes)])
        effect = np.where(alone.any(axis=-1), disagreement(normalised(alone), baseline), -1.0)
        alone = np.take_along_axis(alone, effect.argmax(axis=0)[None, ..., None], axis=0)
    return np.where((present.sum(axis=0) > 1)[:, None, None], counts + alone.sum(axis=0), counts)
