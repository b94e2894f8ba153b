"""Cross-validation: diagnosing each record with tables that were learned without it."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.learning.families import FLOOR, CellProbabilities, Families, Family
from engine.learning.recipes import OnProgress, Recipe, no_progress
from engine.learning.records import Records
from engine.learning.tables import NormalStates, learn_tables, training_records
from engine.model import FullTable, Network, row_numbers


def cross_validate(
    network: Network,
    records: Records,
    recipe: Recipe,
    diagnoses: Sequence[str],
    normal: NormalStates | None = None,
    folds: Ints | None = None,
    on_progress: OnProgress = no_progress,
) -> dict[str, Floats]:
    """The posteriors, (cases, states), of each of `diagnoses`, under `learn_tables` on the other folds.

    `folds`, (cases,), numbers each case's fold; None leaves out one at a time. As in Oniśko et al. (2000), section 6,
    a cell that learning reads as normal is still no evidence in the test.
    """
    plain_counts = recipe.method == "counts" and not recipe.pooling and not recipe.keep_priors
    if folds is None and plain_counts and all(isinstance(variable.table, FullTable) for variable in network):
        training = Families(network, training_records(network, records, recipe, normal or {}))
        if not training.uncertain and len(training.all) == len(network):
            return _by_subtraction(network, training, records.without(diagnoses), diagnoses, recipe.pseudo)
    folds = np.arange(len(records)) if folds is None else folds
    posteriors = {name: np.empty((len(records), len(network[name].states))) for name in diagnoses}
    numbers = np.unique(folds)
    for done, fold in enumerate(numbers):
        on_progress(done / len(numbers))
        learned = learn_tables(network, records.take(folds != fold), recipe, diagnoses, normal).network
        tested = Families(learned, records.take(folds == fold).without(diagnoses), diagnoses)
        for name, posterior in tested.posteriors(learned, diagnoses).items():
            posteriors[name][folds == fold] = posterior
    return posteriors


def _by_subtraction(
    network: Network, training: Families, evidence: Records, diagnoses: Sequence[str], pseudo: float
) -> dict[str, Floats]:
    """Counts once. Each case then sees those counts less its own, so no table is ever learned again."""
    tested, tallies = Families(network, evidence, diagnoses), training.tallies(network)
    counted = {family.name: family for family in training.all}

    def without_own_record(family: Family) -> CellProbabilities:
        own, states = counted[family.name], family.column.states
        # A row left with no records and no pseudo-count must come out uniform, not 0/0.
        counts = tallies[family.name].dense() + max(pseudo, FLOOR * training.count)
        totals, tested_rows = counts.sum(axis=1), row_numbers(family.given, family.sizes)
        own_rows = np.where(training.informed[family.name], row_numbers(own.given, own.sizes)[own.pattern], -1)

        def probabilities(cells: Ints, chunk: slice) -> Floats:
            row, state = np.divmod(cells, states)
            row = tested_rows[row]
            in_own_row = row == own_rows[chunk]
            in_own_cell = in_own_row & (state == own.column.codes[chunk])
            return np.asarray((counts.ravel()[row * states + state] - in_own_cell) / (totals[row] - in_own_row))

        return probabilities

    return tested.posteriors_from([without_own_record(family) for family in tested.uncertain], diagnoses)
