"""The M step for a table that keeps its kind. The kinds differ only in which parameter a record counts towards."""

import numpy as np

from engine.arrays import Floats, summing_matrix
from engine.learning.dirichlet import posterior_mean
from engine.learning.families import FLOOR, NEGLIGIBLE, FamilyCounts, sums_by
from engine.learning.stacks import TableStack, parameters_used
from engine.model import CausalTable, NoisyMax, SparseTable, row_numbers

NOISY_MAX_ROUNDS = 30  # of EM over what each cause did


def updated(
    prior: TableStack, tally: FamilyCounts, sample_size: float | Floats, experience: FamilyCounts | None = None
) -> TableStack:
    """The posterior mean, where each of the table's distributions is a Dirichlet prior of this sample size.

    The records that it was learned from before, its `experience`, add to that size.
    """
    form = prior.form
    if isinstance(form, SparseTable):
        return _sparse(form, prior, tally, sample_size, experience)
    if experience:
        used, records = np.broadcast_arrays(parameters_used(form, experience.given, tally.sizes), experience.support)
        sample_size = sample_size + sums_by(used.ravel(), records.reshape(-1, 1, 1), len(prior.parameters))
    if isinstance(form, NoisyMax):
        return _noisy_max(form, prior, tally, sample_size)
    counts = sums_by(parameters_used(form, tally.given, tally.sizes), tally.counts, len(prior.parameters))
    return TableStack(form, posterior_mean(counts, prior.parameters, sample_size))


def _sparse(
    form: SparseTable,
    prior: TableStack,
    tally: FamilyCounts,
    sample_size: float | Floats,
    experience: FamilyCounts | None,
) -> TableStack:
    """The rows that records reach become listed, and the background stays."""
    reached = (tally.support > NEGLIGIBLE).any(axis=1)
    given = tally.given[reached]
    if experience:
        earlier = dict(zip(map(tuple, experience.given.tolist()), experience.support.tolist(), strict=True))
        sample_size = sample_size + np.array([earlier.get(tuple(row), 0.0) for row in given.tolist()])[:, None, None]
    rows = posterior_mean(tally.counts[reached], prior.rows(given, tally.sizes), sample_size)
    listed, first = np.unique(np.concatenate([row_numbers(given, tally.sizes), form.listed]), return_index=True)
    before = np.broadcast_to(prior.parameters, (len(prior.parameters), *rows.shape[1:]))
    parameters = np.concatenate([rows, before])[np.append(first, -1)]
    return TableStack(SparseTable(form.background, listed, parameters[:-1, 0]), parameters)


def _noisy_max(form: NoisyMax, prior: TableStack, tally: FamilyCounts, sample_size: float | Floats) -> TableStack:
    """Records show only the strongest effect, so each cause's own is a hidden variable."""
    used = parameters_used(form, tally.given, tally.sizes)
    means, counts = prior.parameters[..., form.order], tally.counts[..., form.order]
    parameters, sums = means, summing_matrix(used.ravel(), len(means))
    for _ in range(NOISY_MAX_ROUNDS):
        expected = sums @ _expected_effects(parameters[used], counts).reshape(used.size, -1)
        parameters = posterior_mean(expected.reshape(-1, *counts.shape[1:]), means, sample_size)
    return TableStack(form, parameters[..., np.argsort(form.order)])


def _expected_effects(effects: Floats, counts: Floats) -> Floats:
    """How often each cause produced each level, from the chances of that, (causes, …, levels), and the counts."""
    at_most = np.maximum(effects.cumsum(axis=-1), FLOOR)
    all_at_most = at_most.prod(axis=0)
    others_at_most = all_at_most / at_most
    weights = counts / np.maximum(np.diff(all_at_most, axis=-1, prepend=0.0), FLOOR)
    # Either the cause's level is the one recorded, or the other causes reached a higher one.
    others_reach = np.diff(others_at_most, axis=-1, prepend=0.0) * weights
    others_higher = others_reach.sum(axis=-1, keepdims=True) - others_reach.cumsum(axis=-1)
    return np.asarray(effects * (others_at_most * weights + others_higher))


def uninformed(table: CausalTable) -> CausalTable:
    """The same links with uniform parameters. A state that is harmless in a noisy-MAX stays so."""
    parameters = np.full_like(table.parameters, 1 / table.parameters.shape[1])
    if isinstance(table, NoisyMax):
        harmless = np.flatnonzero(table.parameters[:-1, table.order[0]] >= 1)
        parameters[harmless] = table.parameters[harmless]
    return table.with_parameters(parameters)
