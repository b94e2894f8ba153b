"""Shaking a network's numbers: all at once, a table at a time, or a cell at a time.

A cell is one distribution that an expert gave: a row of a table, a cause's strength, a leak or a background.
A probability of zero is a statement that something cannot happen, and is never moved.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, normalised
from engine.model import FullTable, Network, Variable


@dataclass(frozen=True)
class TableRow:
    variable: str
    row: int  # in its table's `parameters`


def with_cells(variable: Variable, cells: Floats) -> Variable:
    return replace(variable, table=variable.table.with_parameters(cells))


def condition(network: Network, cell: TableRow) -> list[tuple[str, str]] | str:
    """The (parent, state) pairs that a cell is for, or "background" or "explained"."""
    variable = network[cell.variable]
    given = variable.table.condition(cell.row, network.parent_sizes(variable.name))
    if isinstance(given, str):
        return given
    return [(variable.parents[parent], network[variable.parents[parent]].states[state]) for parent, state in given]


def shaken(network: Network, names: Collection[str], noise: float, rng: np.random.Generator) -> Network:
    """The network with normal noise on the log-odds of some variables' cells. `noise` is its standard deviation."""

    def shake(variable: Variable) -> Variable:
        cells = variable.table.parameters
        # The odds of one value against another take the noise of both.
        return with_cells(variable, normalised(cells * np.exp(rng.normal(0, noise / np.sqrt(2), cells.shape))))

    return network.replacing(shake(network[name]) for name in names)


def nudged(network: Network, cell: TableRow, state: int, factor: float) -> Network:
    """The network with the odds of one state in one cell multiplied by a factor."""
    variable = network[cell.variable]
    cells = variable.table.parameters.copy()
    cells[cell.row, state] *= factor
    return network.replacing([with_cells(variable, normalised(cells))])


def likely_cells(network: Network, effects: dict[str, float], samples: dict[str, Ints], count: int) -> list[TableRow]:
    """The cells most worth trying: by their table's effect, and in a full table by how often sampled cases use them."""
    candidates: list[tuple[float, TableRow]] = []
    for name, effect in effects.items():
        variable = network[name]
        cells = variable.table.parameters
        use = np.full(len(cells), 1 / len(cells))
        if isinstance(variable.table, FullTable) and variable.parents:
            rows = np.ravel_multi_index([samples[parent] for parent in variable.parents], network.parent_sizes(name))
            use = normalised(np.bincount(rows, minlength=len(cells)).astype(float) + 0.5)
        movable = np.flatnonzero(np.count_nonzero(cells, axis=1) > 1)
        best = movable[np.argsort(-use[movable], kind="stable")[:count]]
        candidates += [(effect * use[row], TableRow(name, int(row))) for row in best]
    return [cell for _, cell in sorted(candidates, key=lambda pair: -pair[0])[:count]]
