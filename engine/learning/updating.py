"""The M step for a table that keeps its kind. The kinds differ only in which parameter a record counts towards."""

from functools import singledispatch

import numpy as np

from engine.arrays import Floats
from engine.learning.dirichlet import posterior_mean
from engine.learning.families import FLOOR, NEGLIGIBLE, FamilyCounts, sums_by
from engine.model import CausalTable, Explained, NoisyMax, SparseTable, Table, row_numbers

NOISY_MAX_ROUNDS = 30  # of EM over what each cause did


@singledispatch
def updated(table: Table, tally: FamilyCounts, sample_size: float) -> Table:
    """The posterior mean, where each of the table's distributions is a Dirichlet prior of this sample size."""
    return table.with_parameters(posterior_mean(tally.dense(), table.parameters, sample_size))


@updated.register
def _sparse(table: SparseTable, tally: FamilyCounts, sample_size: float) -> Table:
    """The rows that records reach become listed, and the background stays."""
    reached = tally.support > NEGLIGIBLE
    given = tally.given[reached]
    rows = posterior_mean(tally.counts[reached], table.rows(given, tally.sizes), sample_size)
    listed, first = np.unique(np.concatenate([row_numbers(given, tally.sizes), table.listed]), return_index=True)
    return SparseTable(table.background, listed, np.vstack([rows, table.probabilities])[first])


@updated.register
def _explained(table: Explained, tally: FamilyCounts, sample_size: float) -> Table:
    uses = table.with_parameters(np.eye(2)).rows(tally.given, tally.sizes)  # (rows, parameters), 1 for the one used
    return table.with_parameters(posterior_mean(uses.T @ tally.counts, table.parameters, sample_size))


@updated.register
def _noisy_max(table: NoisyMax, tally: FamilyCounts, sample_size: float) -> Table:
    """Records show only the strongest effect, so each cause's own is a hidden variable. The leak is the last cause."""
    cause_states = np.pad(tally.given, ((0, 0), (0, 1)))
    used = (cause_states + np.cumsum([0, *tally.sizes])).T  # (causes, rows): positions in `parameters`
    prior, counts = table.parameters[:, table.order], tally.counts[:, table.order]
    parameters = prior
    for _ in range(NOISY_MAX_ROUNDS):
        expected = _expected_effects(parameters[used], counts)
        parameters = posterior_mean(sums_by(used, expected, len(prior)), prior, sample_size)
    return table.with_parameters(parameters[:, np.argsort(table.order)])


def _expected_effects(effects: Floats, counts: Floats) -> Floats:
    """How often each cause produced each level, from the chances of that, (causes, rows, levels), and the counts."""
    at_most = np.maximum(effects.cumsum(axis=2), FLOOR)
    all_at_most = at_most.prod(axis=0)
    others_at_most = all_at_most / at_most
    weights = counts / np.maximum(np.diff(all_at_most, axis=1, prepend=0.0), FLOOR)
    # Either the cause's level is the one recorded, or the other causes reached a higher one.
    others_reach = np.diff(others_at_most, axis=2, prepend=0.0) * weights
    others_higher = others_reach.sum(axis=2, keepdims=True) - others_reach.cumsum(axis=2)
    return np.asarray(effects * (others_at_most * weights + others_higher))


def uninformed(table: CausalTable) -> CausalTable:
    """The same links with uniform parameters. A state that is harmless in a noisy-MAX stays so."""
    parameters = np.full_like(table.parameters, 1 / table.parameters.shape[1])
    if isinstance(table, NoisyMax):
        harmless = np.flatnonzero(table.parameters[:-1, table.order[0]] >= 1)
        parameters[harmless] = table.parameters[harmless]
    return table.with_parameters(parameters)
