"""What learning from these cases would bring, measured on cases that each model has not seen."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from engine.learning import Recipe, part_of
from engine.messages import message as _
from engine.trials import CaseScores
from evaluation.learning.relearning import relearn_each
from evaluation.reports import Section
from evaluation.runs import accuracy
from evaluation.runs.folds import folds_of, folds_text, recipe_for
from evaluation.runs.options import Options
from knowledge.core.caseset import CaseSet
from knowledge.core.compiled import Compiled


def section(cases: CaseSet, options: Options, progress: Callable[..., None]) -> Section:
    results = list(_held_out(cases, options, progress))
    if not cases.base.settings.subtypes:
        results.insert(0, accuracy.scored(accuracy.Entrant(_("As published"), cases, slip=options.slip)))
    tables = [accuracy.recall_table(results), accuracy.probability_scores(results), *accuracy.by_diagnosis(results)]
    return Section(title=_("Learning from these cases"), text=folds_text(cases, options), tables=tables)


def _recipes(cases: CaseSet, options: Options) -> dict[str, Recipe]:
    recipe = partial(recipe_for, cases, options)
    afresh = {_("Learned from the cases alone"): recipe("shrink")}
    if cases.base.settings.subtypes:
        # Its tables and subtypes came from cases, quite possibly these, so nothing may start from them.
        return afresh
    return {_("The expert's tables, updated"): recipe("expert"), **afresh, _("Plain counts"): recipe("counts")}


def _held_out(cases: CaseSet, options: Options, progress: Callable[..., None]) -> Iterator[accuracy.Performance]:
    base, folds, recipes = cases.base, folds_of(cases, options), _recipes(cases, options)
    training = folds[:, None] != np.unique(folds)
    tests = [np.flatnonzero(~own) for own in training.T]
    order = np.argsort(np.concatenate(tests))
    for done, (name, recipe) in enumerate(recipes.items()):
        parts: dict[int, CaseScores] = {}
        report = part_of(lambda share: progress(share, len(recipes)), done, 1)
        for fold, learned in relearn_each(base, cases.records, training, recipe, report):
            result = cases.take(tests[fold]).diagnosed(Compiled(learned.document), options.slip)
            parts[fold] = cases.truths.score(result.probabilities, tests[fold].tolist())
        yield accuracy.Performance(name, cases, CaseScores.joined(map(parts.__getitem__, sorted(parts))).take(order))
