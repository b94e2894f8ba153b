"""What learning from these cases would bring, measured on cases that each model has not seen."""

from collections.abc import Callable, Iterator
from functools import partial

from engine.learning import Recipe, part_of
from engine.messages import message as _
from evaluation.learning.relearning import Relearning
from evaluation.reports import Section
from evaluation.runs import accuracy
from evaluation.runs.folds import folds_of, folds_text, recipe_for
from evaluation.runs.held_out import held_out_scores
from evaluation.runs.options import Options
from knowledge.core.caseset import CaseSet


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
    folds, recipes = folds_of(cases, options), _recipes(cases, options)
    for done, (name, recipe) in enumerate(recipes.items()):
        report = part_of(lambda share: progress(share, len(recipes)), done, 1)
        relearning = Relearning(cases.base, cases.records, recipe)
        yield accuracy.Performance(name, cases, held_out_scores(cases, relearning, folds, options.slip, report))
