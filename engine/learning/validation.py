"""Diagnosing each record with tables that were learned without it."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.learning.families import Families, Family, Tally
from engine.learning.recipes import Recipe, Report, unreported
from engine.learning.records import Records
from engine.learning.tables import Normal, learn_tables, training_records
from engine.model import FullTable, Network, row_numbers


def held_out(
    network: Network,
    records: Records,
    recipe: Recipe,
    diagnoses: Sequence[str],
    normal: Normal | None = None,
    folds: Ints | None = None,
    report: Report = unreported,
) -> dict[str, Floats]:
    """(cases, states) for each diagnosis variable. `folds` numbers each case's fold; None leaves out one at a time.

    As in Oniśko et al. (2000), section 6, a cell that learning reads as normal is still no evidence in the test.
    """
    if folds is None and _subtracts(network, recipe):
        training = Families(network, training_records(network, records, recipe, normal or {}))
        if not training.uncertain and len(training.all) == len(network):
            return _by_subtraction(network, training, records.without(diagnoses), diagnoses, recipe.pseudo)
    folds = np.arange(len(records)) if folds is None else folds
    posteriors = {name: np.empty((len(records), len(network[name].states))) for name in diagnoses}
    numbers = np.unique(folds)
    for done, fold in enumerate(numbers):
        report(done / len(numbers))
        learned = learn_tables(network, records.take(folds != fold), recipe, diagnoses, normal).network
        tested = Families(learned, records.take(folds == fold).without(diagnoses), diagnoses)
        for name, posterior in tested.posteriors(learned, diagnoses).items():
            posteriors[name][folds == fold] = posterior
    return posteriors


def _subtracts(network: Network, recipe: Recipe) -> bool:
    plain = recipe.method == "counts" and not recipe.pooling and not recipe.keep_priors
    return plain and all(isinstance(variable.table, FullTable) for variable in network)


def _by_subtraction(
    network: Network, training: Families, evidence: Records, diagnoses: Sequence[str], pseudo: float
) -> dict[str, Floats]:
    """Counts once. Each case then sees those counts less its own, so no table is ever learned again."""
    tested, tallies = Families(network, evidence, diagnoses), training.tallies(network)
    counted = {family.name: family for family in training.all}
    tables = [
        _LessOwn(family, counted[family.name], tallies[family.name], training.informed[family.name], pseudo)
        for family in tested.uncertain
    ]
    return tested.posteriors_from([table.at for table in tables], diagnoses)


class _LessOwn:
    """One table, as each case sees it without its own record."""

    def __init__(self, tested: Family, counted: Family, tally: Tally, recorded: Bools, pseudo: float) -> None:
        self.states = tested.column.states
        # A row left with no records and no pseudo-count must come out uniform, not 0/0.
        counts = tally.dense() + max(pseudo, 1e-12 * len(recorded))
        self.counts, self.totals = counts.ravel(), counts.sum(axis=1)
        self.rows = row_numbers(tested.given, tested.sizes)
        self.own_row = np.where(recorded, row_numbers(counted.given, counted.sizes)[counted.pattern], -1)
        self.own_state = counted.column.codes

    def at(self, cells: Ints, chunk: slice) -> Floats:
        rows, states = np.divmod(cells, self.states)
        rows = self.rows[rows]
        own = rows == self.own_row[chunk]
        counts = self.counts[rows * self.states + states] - (own & (states == self.own_state[chunk]))
        return np.asarray(counts / (self.totals[rows] - own))
