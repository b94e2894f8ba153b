"""Noisy-MAX and explained tables in one form: causes push towards grades, and the strongest push sets the outcome."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.model import Explained, NoisyMax


class Pushes(NamedTuple):
    strengths: list[Floats]  # per parent: (parent states, grades), weakest grade first
    outcome: Floats  # (grades, states): the variable's distribution given the strongest push, with the leak included


def pushes_of(table: NoisyMax | Explained) -> Pushes:
    if isinstance(table, Explained):
        strengths = [np.column_stack([~cause, cause]).astype(np.float64) for cause in table.causes]
        return Pushes(strengths, np.array([table.unexplained, table.explained]))
    order = list(table.order)
    outcome = raising(table.leak[order])
    return Pushes([strength[:, order] for strength in table.strengths], outcome[:, np.argsort(order)])


def raising(pushes: Floats) -> Floats:
    """From a push's distribution (…, grades) to (…, strongest push so far, strongest push after it)."""
    grades = pushes.shape[-1]
    return pushes[..., None, :] * np.tri(grades, k=-1).T + pushes.cumsum(axis=-1)[..., None] * np.eye(grades)
