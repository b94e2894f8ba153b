"""Cross-validation: diagnosing each record with tables that were learned without it."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.learning.expectation import CellProbabilities, expected_counts, lookup_in, posteriors_from
from engine.learning.families import FLOOR, Families, Family, FamilyCounts
from engine.learning.maximisation import NormalStates
from engine.learning.recipes import OnProgress, Recipe, no_progress
from engine.learning.records import Records
from engine.learning.tables import Learned, learn_each, training_records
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
        read = training_records(network, records, recipe, normal or {})
        if not (counted := Families(network, read)).uncertain and len(counted.all) == len(network):
            tallies = expected_counts(network, read)
            return _by_subtraction(network, counted, tallies, records.without(diagnoses), diagnoses, recipe.pseudo)
    folds = np.arange(len(records)) if folds is None else folds
    return _by_learning(network, records, recipe, diagnoses, normal or {}, folds, on_progress, whole=False)[0]


def cross_validate_and_learn(
    network: Network,
    records: Records,
    recipe: Recipe,
    diagnoses: Sequence[str],
    normal: NormalStates,
    folds: Ints,
    on_progress: OnProgress = no_progress,
) -> tuple[dict[str, Floats], Learned]:
    """Also what `learn_tables` gives on all the records, which costs next to nothing beside the folds."""
    posteriors, (learned,) = _by_learning(network, records, recipe, diagnoses, normal, folds, on_progress, whole=True)
    return posteriors, learned


def _by_learning(
    network: Network,
    records: Records,
    recipe: Recipe,
    diagnoses: Sequence[str],
    normal: NormalStates,
    folds: Ints,
    on_progress: OnProgress,
    *,
    whole: bool,
) -> tuple[dict[str, Floats], list[Learned]]:
    posteriors = {name: np.empty((len(records), len(network[name].states))) for name in diagnoses}
    from_all: list[Learned] = []
    numbers, fit_of = np.unique(folds, return_inverse=True)
    training, evidence = fit_of[:, None] != np.arange(len(numbers) + whole), records.without(diagnoses)
    for fits in learn_each(network, records, training, recipe, diagnoses, normal, on_progress):
        from_all += map(fits.learned, np.flatnonzero(fits.numbers == len(numbers)).tolist())
        if not (held_out := np.isin(fit_of, fits.numbers)).any():
            continue
        tested, own = Families(network, evidence.take(held_out), diagnoses), fits.numbers.searchsorted(fit_of[held_out])
        lookups = [lookup_in(fits.stack(family.name), family, own) for family in tested.uncertain]
        for name, posterior in posteriors_from(tested, lookups, diagnoses).items():
            posteriors[name][held_out] = posterior
    return posteriors, from_all


def _by_subtraction(
    network: Network,
    training: Families,
    tallies: Mapping[str, FamilyCounts],
    evidence: Records,
    diagnoses: Sequence[str],
    pseudo: float,
) -> dict[str, Floats]:
    """Counts once. Each case then sees those counts less its own, so no table is ever learned again."""
    tested = Families(network, evidence, diagnoses)

    def without_own_record(family: Family) -> CellProbabilities:
        own, states = training.named[family.name], family.column.states
        # A row left with no records and no pseudo-count must come out uniform, not 0/0.
        counts = tallies[family.name].dense() + max(pseudo, FLOOR * training.count)
        totals, tested_rows = counts.sum(axis=1), row_numbers(family.given, family.sizes)
        own_rows = np.where(own.informed, row_numbers(own.given, own.sizes)[own.pattern], -1)

        def probabilities(cells: Ints, cases: Ints) -> Floats:
            barren = cells == family.cell_count
            row, state = np.divmod(np.where(barren, 0, cells), states)
            row = tested_rows[row]
            in_own_row = row == own_rows[cases]
            in_own_cell = in_own_row & (state == own.column.codes[cases])
            chances = (counts.ravel()[row * states + state] - in_own_cell) / (totals[row] - in_own_row)
            return np.where(barren, 1.0, np.maximum(chances, FLOOR))

        return probabilities

    return posteriors_from(tested, [without_own_record(family) for family in tested.uncertain], diagnoses)
