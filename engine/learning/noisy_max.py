"""Noisy-OR and noisy-MAX parameters in closed form (Oniśko, Druzdzel and Wasyluk 2000, sections 2 and 5).

`harmless` is the state of each parent that causes nothing, and `order` the variable's states from weakest to strongest.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints, summing_matrix
from engine.learning.dirichlet import laplace, posterior_mean
from engine.learning.stacks import TableStack, parameters_used
from engine.model import NoisyMax, without_leak


def severity_order(states: int, normal: int) -> tuple[int, ...]:
    """States from weakest to strongest, taking them to be listed as a scale: the further from normal, the stronger."""
    return tuple(sorted(range(states), key=lambda state: abs(state - normal)))


class NoisyMaxFit:
    """The leak from the records with no cause (Equation 3), and each strength from those with it alone (Equation 1)."""

    def __init__(self, given: Ints, sizes: tuple[int, ...], harmless: Sequence[int], order: tuple[int, ...]) -> None:
        """For counts in the rows `given`."""
        self._form = NoisyMax(tuple(np.zeros((size, len(order))) for size in sizes), np.zeros(len(order)), order)
        active = given != np.array(harmless)
        acting = np.column_stack([active, ~active.any(axis=1)]).T  # (causes, rows), where the leak is the last cause
        parameter = (parameters_used(self._form, given, sizes) * acting).sum(axis=0)
        unused = sum(sizes) + 1  # where the rows with several causes go
        self._sums = summing_matrix(np.where(acting.sum(axis=0) == 1, parameter, unused), unused + 1)

    def __call__(self, counts: Floats) -> TableStack:
        sums = (self._sums @ counts.mT.reshape(len(counts), -1)).reshape(-1, *counts.mT.shape[1:]).mT
        leak = laplace(sums[-2], 1 / counts.shape[-1])
        # The prior is one case of the leak, so a cause that no record has alone adds nothing.
        strengths = without_leak(posterior_mean(sums[:-2], leak, 1.0), leak, self._form.order)
        return TableStack(self._form, np.concatenate([strengths, leak[None]]))
