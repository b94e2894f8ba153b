"""Noisy-OR and noisy-MAX parameters in closed form (Oniśko, Druzdzel and Wasyluk 2000, sections 2 and 5).

`harmless` is the state of each parent that causes nothing, and `order` the variable's states from weakest to strongest.
"""

from collections.abc import Sequence

import numpy as np

from engine.learning.dirichlet import laplace, posterior_mean
from engine.learning.families import FamilyCounts, sums_by
from engine.model import NoisyMax, noisy_max_through


def severity_order(states: int, normal: int) -> tuple[int, ...]:
    """States from weakest to strongest, taking them to be listed as a scale: the further from normal, the stronger."""
    return tuple(sorted(range(states), key=lambda state: abs(state - normal)))


def noisy_max_from_counts(tally: FamilyCounts, harmless: Sequence[int], order: tuple[int, ...]) -> NoisyMax:
    """The leak from the records with no cause (Equation 3), and each strength from those with it alone (Equation 1)."""
    active = tally.given != np.array(harmless)
    causes = active.sum(axis=1)
    leak = laplace(tally.counts[causes == 0].sum(axis=0), 1 / len(order))
    alone = []
    for axis, size in enumerate(tally.sizes):
        rows = (causes == 1) & active[:, axis]
        # The prior is one case of the leak, so a cause that no record has alone adds nothing.
        alone.append(posterior_mean(sums_by(tally.given[rows, axis], tally.counts[rows], size), leak, 1.0))
    return noisy_max_through(leak, alone, order)
