"""Sensitivity analysis: perturbing a network's parameters all at once, a table at a time, or a row at a time.

A row is one distribution that an expert gave: a row of a full table, a cause's strength, a leak or a background.
A probability of zero is a statement that something cannot happen, and is never moved.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, normalised, top
from engine.model import FullTable, Network, Variable


@dataclass(frozen=True)
class TableRow:
    variable: str
    row: int  # in its table's `parameters`


def condition(network: Network, row: TableRow) -> list[tuple[str, str]] | str:
    """The (parent, state) pairs that a row is for, or "background" or "explained"."""
    variable = network[row.variable]
    given = variable.table.condition(row.row, network.parent_sizes(variable.name))
    if isinstance(given, str):
        return given
    return [(variable.parents[parent], network[variable.parents[parent]].states[state]) for parent, state in given]


def with_noise(network: Network, names: Collection[str], noise: float, rng: np.random.Generator) -> Network:
    """The network with normal noise of standard deviation `noise` on the log-odds in the tables of `names`."""
    sd = noise / np.sqrt(2)  # the odds of one state against another take the noise of both
    variables = (network[name] for name in names)
    return network.replacing(_scaled(v, np.exp(rng.normal(0, sd, v.table.parameters.shape))) for v in variables)


def with_odds_scaled(network: Network, row: TableRow, state: int, factor: float) -> Network:
    """The network with the odds of one `state` in one `row` multiplied by `factor`, the others co-varying."""
    factors = np.ones_like(network[row.variable].table.parameters)
    factors[row.row, state] = factor
    return network.replacing([_scaled(network[row.variable], factors)])


def _scaled(variable: Variable, factors: Floats) -> Variable:
    return replace(variable, table=variable.table.with_parameters(normalised(variable.table.parameters * factors)))


def influential_rows(
    network: Network, effects: dict[str, float], samples: dict[str, Ints], count: int
) -> list[TableRow]:
    """The `count` rows most worth trying: by their table's effect, and in a full table by their use in `samples`."""
    candidates: list[tuple[float, TableRow]] = []
    for name, effect in effects.items():
        variable = network[name]
        rows = variable.table.parameters
        use = np.full(len(rows), 1 / len(rows))
        if isinstance(variable.table, FullTable) and variable.parents:
            used = np.ravel_multi_index([samples[parent] for parent in variable.parents], network.parent_sizes(name))
            use = normalised(np.bincount(used, minlength=len(rows)).astype(float) + 0.5)
        movable = np.flatnonzero(np.count_nonzero(rows, axis=1) > 1)
        candidates += [(effect * use[row], TableRow(name, int(row))) for row in movable[top(use[movable], count)]]
    return [row for _, row in sorted(candidates, key=lambda pair: -pair[0])[:count]]
