"""The observation model: how true values become reported ones, by slips and confusion matrices."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import scipy

from engine.arrays import Floats, frozen
from engine.inference.layout import ValueLayout
from engine.lazy import cached_property

CONFLICT_SLIP = 0.08  # the slip that explains answers which the tables rule out
# In a conflict every report must be possible, even of a value that never occurs, or of a context.
_UNHEARD_OF = 1e-12


class ObservationModel:
    """P(reports v | truly u) = (1 - e) C[u, v] + e r(v), where C is the identity unless a confusion matrix is given.

    `rates` is e for each finding and `draws` is r, along the value axis.
    """

    def __init__(self, layout: ValueLayout, rates: Floats, draws: Floats, confusion: Mapping[int, Floats]) -> None:
        self.layout, self.rates, self.draws, self.confusion = layout, rates, draws, confusion
        slips = np.repeat(rates, layout.sizes)
        self.kept, self.drawn = 1 - slips, slips * draws
        self.slips = bool(rates.any())
        self._matrices: dict[int, Floats] = {}

    @classmethod
    def noiseless(cls, layout: ValueLayout) -> "ObservationModel":
        return cls(layout, np.zeros(len(layout.findings)), np.zeros(layout.value_count), {})

    @classmethod
    def slipping(
        cls,
        layout: ValueLayout,
        overall: Floats,
        slip: float,
        context: Collection[str],
        confusion: Mapping[int, Floats],
    ) -> "ObservationModel":
        """A slip draws each value in proportion to the square root of its `overall` probability."""
        rates = np.full(len(layout.findings), slip, dtype=np.float64)
        rates[[*confusion, *(layout.position[name] for name in context)]] = 0
        roots = np.sqrt(overall)
        return cls(layout, rates, roots / np.repeat(np.add.reduceat(roots, layout.starts), layout.sizes), confusion)

    def lenient(self, overall: Floats, context: Collection[str]) -> "ObservationModel":
        """The model under which no set of answers is impossible."""
        draws = ObservationModel.slipping(self.layout, np.maximum(overall, _UNHEARD_OF**2), 0, (), {}).draws
        rates = np.maximum(self.rates, CONFLICT_SLIP)
        rates[[self.layout.position[name] for name in context]] = _UNHEARD_OF
        return ObservationModel(self.layout, rates, draws, self.confusion)

    def matrix(self, finding: int) -> Floats:
        """(true, reported)"""
        if finding not in self._matrices:
            start, size = self.layout.starts[finding], self.layout.sizes[finding]
            unslipped = self.confusion.get(finding, np.eye(size))
            self._matrices[finding] = frozen((1 - self.rates[finding]) * unslipped + self.drawn[start : start + size])
        return self._matrices[finding]

    def likelihood(self, finding: int, ticked: tuple[int, ...]) -> Floats:
        """P(reports one of the ticked values | each true value)."""
        matrix = self.matrix(finding)
        return matrix[:, ticked[0]] if len(ticked) == 1 else matrix[:, ticked].sum(axis=1)

    def reported(self, true: Floats, totals: Floats | float) -> Floats:
        """Turn (values, n) of true values into reported ones. In each column, every finding sums to its total."""
        if self.confusion:
            true = self._confusions @ true
        return self.kept[:, None] * true + self.drawn[:, None] * totals if self.slips else true

    @cached_property
    def _confusions(self) -> Any:
        sizes = enumerate(self.layout.sizes)
        return scipy.sparse.block_diag(
            [self.confusion.get(finding, np.eye(size)).T for finding, size in sizes], format="csr"
        )
