"""Where records and a network's own tables part ways, and how many records stand behind each row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from engine.arrays import Floats
from engine.learning.families import FLOOR, NEGLIGIBLE, FamilyCounts, sums_by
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


def visible_rows(network: Network, name: str, tally: FamilyCounts, hidden: Collection[str] = ()) -> list[RowComparison]:
    """The rows of variable `name` that the records in `tally` reach, with `hidden` parents summed out."""
    parents = network[name].parents
    axes = [axis for axis, parent in enumerate(parents) if parent not in hidden]
    given, place = np.unique(tally.given[:, axes], axis=0, return_inverse=True)
    expected = network[name].table.rows(tally.given, tally.sizes) * tally.support[:, None]
    observed, expected = (sums_by(place.ravel(), counts, len(given)) for counts in (tally.counts, expected))
    names = [parents[axis] for axis in axes]
    return [
        RowComparison(name, tuple(zip(names, given[row].tolist(), strict=True)), observed[row], expected[row])
        for row in np.flatnonzero(observed.sum(axis=1) > NEGLIGIBLE)
    ]


def disagreements(
    network: Network, tallies: Mapping[str, FamilyCounts], hidden: Collection[str], limit: int
) -> list[tuple[RowComparison, float]]:
    """The `limit` rows whose records are least likely under the network, with the p-value of a G-test of each."""
    rows = [row for name in tallies if name not in hidden for row in visible_rows(network, name, tallies[name], hidden)]
    g = np.array([2 * scipy.special.rel_entr(row.observed, np.maximum(row.expected, FLOOR)).sum() for row in rows])
    p_values = scipy.special.chdtrc([max(len(row.observed) - 1, 1) for row in rows], np.maximum(g, 0))
    # The smallest p-values underflow to the same 0, and then the statistic decides.
    return [(rows[i], float(p_values[i])) for i in np.lexsort((-g, p_values))[:limit]]
