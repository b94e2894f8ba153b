"""Where records and a network's own tables part ways, and how many records stand behind each row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from engine.arrays import Floats
from engine.learning.families import FLOOR, Tally
from engine.model import Network


@dataclass(frozen=True, eq=False)
class RowComparison:
    """A row of one table, over the parents that are not hidden."""

    variable: str
    given: tuple[tuple[str, int], ...]  # (parent, state)
    observed: Floats  # (states,) records
    expected: Floats  # (states,) what the table says those records would be

    @property
    def support(self) -> float:
        return float(self.observed.sum())


def visible_rows(network: Network, name: str, tally: Tally, hidden: Collection[str] = ()) -> list[RowComparison]:
    """The rows that records reach, with hidden parents summed out."""
    parents = network[name].parents
    axes = [axis for axis, parent in enumerate(parents) if parent not in hidden]
    given, place = np.unique(tally.given[:, axes], axis=0, return_inverse=True)
    expected = network[name].table.rows(tally.given, tally.sizes) * tally.support[:, None]
    sums = np.zeros((len(given), 2, tally.counts.shape[1]))
    np.add.at(sums, place.ravel(), np.stack([tally.counts, expected], axis=1))
    names = [parents[axis] for axis in axes]
    rows = (
        RowComparison(name, tuple(zip(names, states, strict=True)), *both)
        for states, both in zip(given.tolist(), sums, strict=True)
    )
    return [row for row in rows if row.support > 1e-6]


def disagreements(
    network: Network, tallies: Mapping[str, Tally], hidden: Collection[str], limit: int
) -> list[tuple[RowComparison, float]]:
    """The rows whose records are least likely under the network, with the p-value of a G-test of each."""
    rows = [row for name in tallies if name not in hidden for row in visible_rows(network, name, tallies[name], hidden)]
    statistics = np.array(
        [2 * scipy.special.rel_entr(row.observed, np.maximum(row.expected, FLOOR)).sum() for row in rows]
    )
    chances = scipy.special.chdtrc([max(len(row.observed) - 1, 1) for row in rows], np.maximum(statistics, 0))
    # The smallest p-values underflow to the same 0, and then the statistic decides.
    return [(rows[i], float(chances[i])) for i in np.lexsort((-statistics, chances))[:limit]]
