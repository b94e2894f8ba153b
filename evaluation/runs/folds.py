"""How cases are held out wherever a run learns."""

import numpy as np

from engine import InputError
from engine.arrays import Ints
from engine.learning import LearningMethod, Recipe
from engine.messages import message as _
from engine.metrics import stratified_folds
from evaluation.runs.options import Options
from knowledge.core.caseset import CaseSet

MOST_LEFT_OUT = 2000  # each case costs a whole fit
MOST_FITTED = 1_000_000  # variables, summed over the fits of leave-one-out
MOST_ENTRIES = 50_000_000  # learning holds every variable and diagnosis of every case at once


def folds_of(cases: CaseSet, options: Options) -> Ints:
    """Each case's fold."""
    if len(cases) < 2:
        raise InputError(_("Learning takes at least two cases: one to learn from, and one to test."))
    variables = len(cases.base.variables)
    most = MOST_ENTRIES // (variables + len(cases.base.diagnoses))
    if len(cases) > most:
        raise InputError(_("In a base of this size, learning takes {} cases at most. Use part of them.", most))
    if options.folds:
        return stratified_folds(cases.truths.strata, options.folds, np.random.default_rng(options.seed))
    most = min(MOST_LEFT_OUT, MOST_FITTED // variables)
    if len(cases) > most:
        raise InputError(_("Leave-one-out takes {} cases at most. Choose 10-fold instead.", most))
    return np.arange(len(cases))


def recipe_for(cases: CaseSet, options: Options, method: LearningMethod) -> Recipe:
    """Cases with one disorder each never show two together, so those rows borrow from each disorder alone."""
    one_each = all(len(labels) <= 1 for labels in cases.truths.labels)
    return Recipe(method, options.unanswered, pooling="average" if one_each else "")


def folds_text(cases: CaseSet, options: Options) -> str:
    if options.folds:
        text = _("{}-fold cross-validation: no case is tested by a model that learned from it.", options.folds)
    else:
        text = _("Leave-one-out: each case is tested by a model that learned from all the others.")
    distinct = set(zip(cases.labels, (frozenset(answers.items()) for answers in cases.answers), strict=True))
    twins = len(cases) - len(distinct)
    caveat = _("Cases with the same answers as another: {}. Any that are copies of it flatter learning.", twins)
    return text + (" " + caveat if twins else "")
