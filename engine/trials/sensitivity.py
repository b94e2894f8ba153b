"""Sensitivity analysis: perturbing a network's parameters all at once, a table at a time, or a row at a time.

A row is one distribution that an expert gave: a row of a full table, a cause's strength, a leak or a background.
A probability of zero is a statement that something cannot happen, and is never moved.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, normalised, top
from engine.inference import Diagnoser
from engine.learning import Column, Records
from engine.learning.expectation import family_posteriors
from engine.model import FullTable, Network, Variable
from engine.trials.users import CaseAnswers

MOST_PREDICTED = 5_000_000  # diagnoses x cases x rows, which bounds the memory
MOST_ENTRIES = 200_000_000  # in all the passes of a prediction: a few seconds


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
    return network.replacing([_odds_scaled(network[row.variable], row.row, state, factor)])


def _odds_scaled(variable: Variable, row: int, state: int, factor: float) -> Variable:
    factors = np.ones_like(variable.table.parameters)
    factors[row, state] = factor
    return _scaled(variable, factors)


def likeliest_state(network: Network, row: TableRow) -> int:
    return int(network[row.variable].table.parameters[row.row].argmax())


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


def predicted_posteriors(
    diagnoser: Diagnoser, cases: Sequence[CaseAnswers], rows: Sequence[TableRow], factors: Sequence[float]
) -> dict[str, Floats] | None:
    """(rows, factors, cases, states) for each diagnosis variable, with each row's likeliest state `with_odds_scaled`.

    P(diagnosis, answers) is linear in any one table (Castillo, Gutiérrez and Hadi 1997). So a change multiplies it by
    the mean ratio of new to old probability, over the cells that the case may be in given that diagnosis, and one pass
    for each diagnosis serves all rows. This leaves out that tables also move the slips and the tempering, so it only
    shows which rows to try. None if it would be slow, or the diagnoser does not simply follow its network.
    """
    network = diagnoser.network
    columns = [(name, state) for name in diagnoser.diagnoses for state in range(len(network[name].states))]
    if diagnoser.profiles or diagnoser.follow_ups.terms or len(columns) * len(cases) * len(rows) > MOST_PREDICTED:
        return None
    answers = Records.from_answers(network, [diagnoser.follow_ups.completed(case) for case in cases])
    reports = answers.replacing({name: c.misreported(diagnoser.reporting(name)) for name, c in answers.columns.items()})
    places = {name: [p for p, row in enumerate(rows) if row.variable == name] for name in {r.variable for r in rows}}
    ratios, means = {}, np.empty((len(columns), len(rows), len(factors), len(cases)))
    for mean, (diagnosis, state) in zip(means, columns, strict=True):
        given = reports.replacing({diagnosis: Column.plain(np.full(len(cases), state), len(network[diagnosis].states))})
        cells = family_posteriors(network, given, places, MOST_ENTRIES // (len(columns) * len(cases)))
        if cells is None:
            return None
        for name, own in places.items():
            if name not in ratios:
                ratios[name] = np.array([[_ratios(network, rows[place], f) for f in factors] for place in own])
            mean[own] = ratios[name] @ cells[name].T
    now, predicted = diagnoser.batch(cases).posteriors, {}
    for name in diagnoser.diagnoses:
        own_means = means[[diagnosis == name for diagnosis, _state in columns]]
        predicted[name] = normalised(np.moveaxis(own_means, 0, -1) * now[name])
    return predicted


def _ratios(network: Network, row: TableRow, factor: float) -> Floats:
    """New over old probability, for each cell of the table written out in full."""
    changed = _odds_scaled(network[row.variable], row.row, likeliest_state(network, row), factor)
    new, old = changed.table.dense(network.parent_sizes(row.variable)).ravel(), network.dense(row.variable).ravel()
    return np.divide(new, old, out=np.ones_like(old), where=old > 0)
