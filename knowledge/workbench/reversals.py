"""Evidence that a noisy-MAX table turns upside down.

Such a table shows only the strongest value that any cause brings about. So a cause's typical value can be hidden by
the others' so often, or be brought about by them so often, that seeing it speaks against that cause.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from engine import NoisyMax
from engine.arrays import Floats

TYPICAL = 0.5  # a value is typical of a cause that, alone, brings it about at least this often
NOTICEABLE = 0.99  # a likelihood ratio below this counts as evidence against


class Reversal(NamedTuple):
    parent: int
    state: int
    value: int


def reversals(table: NoisyMax, priors: Sequence[Floats]) -> Iterator[Reversal]:
    """The typical values that make their own cause less likely, for independent parents with these priors."""
    order = list(table.order)
    at_most = [np.cumsum(strength[:, order], axis=1) for strength in table.strengths]
    expected = [prior @ levels for prior, levels in zip(priors, at_most, strict=True)]
    overall = np.cumsum(table.leak[order]) * np.prod(expected, axis=0)
    for parent, (strength, levels, own) in enumerate(zip(table.strengths, at_most, expected, strict=True)):
        of_others = np.divide(overall, own, out=np.zeros_like(overall), where=own > 0)
        lowered = np.diff(levels * of_others, axis=1, prepend=0.0) < NOTICEABLE * np.diff(overall, prepend=0.0)
        for state, level in np.argwhere(lowered & (strength[:, order] >= TYPICAL)).tolist():
            if level:  # the weakest value is the absence of any effect
                yield Reversal(parent, state, order[level])


def one_at_random(rows: Floats, normal: int) -> Floats:
    """What is seen if each cause brings about a value by its row, and any abnormal one is as likely to show.

    No value then hides another for being stronger. A cause shows with chance E[1 / (1 + K)], where K others act too,
    and that is the integral from 0 to 1 of K's probability generating function.
    """
    idle = rows[:, normal]
    seen = np.zeros(rows.shape[1])
    for cause, row in enumerate(rows):
        others = Polynomial([1.0])
        for chance in np.delete(idle, cause):
            others *= Polynomial([chance, 1 - chance])
        seen += row * others.integ()(1.0)
    seen[normal] = idle.prod()
    return seen
