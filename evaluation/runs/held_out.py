"""Diagnosing each case with a base that was learned again without its fold.

Each fold's base is written, compiled and run. Where a fold is one case, that would take far longer than the learning.
So an ordinary case is then diagnosed straight from the numbers, with the same result.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.arrays import Bools, Floats, Ints, softmax_rows
from engine.learning import MISSING, Column, OnProgress, Records, part_of
from engine.trials import CaseScores, posteriors_by_own_fits, suits_own_fits
from evaluation.learning.new_base import DIGITS, learned_subtypes
from evaluation.learning.proposals import as_stored, can_foretell_storing, rounded
from evaluation.learning.relearning import Relearning
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled

Part = tuple[Ints, Floats]  # some cases' positions, and their probabilities


def held_out_scores(
    cases: CaseSet, relearning: Relearning, folds: Ints, slip: float | None, on_progress: OnProgress
) -> CaseScores:
    parts = _parts(cases, relearning, folds, slip, on_progress)
    rows, scores = zip(*((own, cases.truths.score(found, own.tolist())) for own, found in parts), strict=True)
    return CaseScores.joined(scores).take(np.argsort(np.concatenate(rows)))


def _parts(
    cases: CaseSet, relearning: Relearning, folds: Ints, slip: float | None, on_progress: OnProgress
) -> Iterator[Part]:
    alone, left = np.bincount(folds)[folds] == 1, np.ones(len(cases), dtype=np.bool_)
    direct = np.flatnonzero(alone & _ordinary(cases, relearning) if alone.any() else alone)
    route, share = _by_subtypes if relearning.afresh else _by_tables, len(direct) / len(cases)
    for rows, found in route(cases, relearning, direct, slip, part_of(on_progress, 0, share)) if len(direct) else ():
        if (possible := found.any(axis=1)).any():  # a diagnoser has its own way with the others
            left[rows[possible]] = False
            yield rows[possible], found[possible]
    if left.any():
        training = folds[:, None] != np.unique(folds[left])
        for fit, learned in relearning.each(training, part_of(on_progress, share, 1 - share)):
            rows = np.flatnonzero(~training[:, fit])
            yield rows, cases.take(rows).diagnosed(Compiled(learned.document), slip).probabilities


def _ordinary(cases: CaseSet, relearning: Relearning) -> Bools:
    """The cases whose diagnosis depends on nothing but the tables, the slip and the temperature."""
    base, ordinary = cases.base, np.zeros(len(cases), dtype=np.bool_)
    if base.follow_ups.terms or base.settings.profiles:
        return ordinary
    foretold = relearning.recipe.method != "expert" or can_foretell_storing(base.document)
    if relearning.afresh or (foretold and suits_own_fits(base.network)):
        told = zip(cases.answers, cases.groups, cases.openings or [()] * len(cases), strict=True)
        for row, (answers, group, opening) in enumerate(told):
            contradicted = base.follow_ups.implied(answers)[1]
            ordinary[row] = not (contradicted or opening or group in base.observer_groups)
    return ordinary


def _evidence(cases: CaseSet) -> Records:
    return Records.from_answers(cases.base.network, list(map(cases.base.follow_ups.evidence, cases.answers)))


def _by_tables(
    cases: CaseSet, relearning: Relearning, rows: Ints, slip: float | None, on_progress: OnProgress
) -> Iterator[Part]:
    base, evidence = cases.base, _evidence(cases)
    for fits in relearning.fits(np.arange(len(cases))[:, None] != rows, on_progress):
        own, stored = (
            rows[fits.numbers],
            as_stored(base.document, fits) if relearning.recipe.method == "expert" else fits,
        )
        yield own, base.probabilities(posteriors_by_own_fits(base.diagnoser(slip), stored, evidence.take(own)))


def _by_subtypes(
    cases: CaseSet, relearning: Relearning, rows: Ints, slip: float | None, on_progress: OnProgress
) -> Iterator[Part]:
    base, evidence = cases.base, _evidence(cases)
    blank = np.full(len(cases), MISSING)
    columns = [
        evidence.columns.get(key) or Column.plain(blank, len(each.states)) for key, each in base.findings.items()
    ]
    for done, own in enumerate(rows[:, None]):
        on_progress(done / len(rows))
        model, temperature = learned_subtypes(base.document, relearning.read.take(np.arange(len(cases)) != own))
        model = model.rewritten(partial(rounded, digits=DIGITS))
        likelihoods = model.log_likelihoods([column.take(own) for column in columns], base.diagnoser(slip).slip)
        yield own, softmax_rows(np.log(model.prior) + likelihoods / temperature)[0]
