"""New numbers for an existing base."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import UNANSWERED, Bools
from engine.learning import (
    FamilyCounts,
    OnProgress,
    Recipe,
    Records,
    expected_counts,
    learn_each,
    no_progress,
    part_of,
    training_records,
)
from evaluation.learning.hierarchy import completed
from evaluation.learning.new_base import with_subtypes
from evaluation.learning.openings import with_opening
from evaluation.learning.proposals import changed, with_tables
from knowledge.core.caseset import CaseSet, normal_states
from knowledge.core.compiled import Compiled
from knowledge.core.document import DIAGNOSIS, Document

ANSWER_RATE_WORTH = 10  # askings


@dataclass(frozen=True, eq=False)
class Relearned:
    document: Document
    tallies: dict[str, FamilyCounts]
    replaced: float = 0.0
    afresh: bool = False  # nothing of the old numbers is left


def relearn(model: Compiled, records: Records, recipe: Recipe, on_progress: OnProgress = no_progress) -> Relearned:
    """By the default recipe, a base of learned subtypes is learned afresh in the way that it was made."""
    ((_fit, result),) = relearn_each(model, records, np.ones((len(records), 1), dtype=np.bool_), recipe, on_progress)
    return result


def relearn_each(
    model: Compiled, records: Records, training: Bools, recipe: Recipe, on_progress: OnProgress = no_progress
) -> Iterator[tuple[int, Relearned]]:
    """`relearn` on the cases that each column of `training`, (cases, fits), marks. They come numbered, in any order."""
    if recipe.missing == "normal":
        records, recipe = _filled(model, records, recipe), replace(recipe, missing="unknown")
    count, read = training.shape[1], completed(model, records)
    afresh = recipe.method == "shrink" and not recipe.keep_priors and _can_start_afresh(model, read)
    # Which findings of a hierarchy are learned depends on the cases, and one that is held out must have no say in that.
    if count > 1 and (afresh or model.follow_ups.terms):
        for fit, cases in enumerate(training.T):
            yield fit, relearn(model, records.take(cases), recipe, part_of(on_progress, fit / count, 1 / count))
    elif afresh:
        read = read.take(training[:, 0])
        document = with_subtypes(model.document, read, on_progress)
        yield 0, Relearned(document, expected_counts(model.network, read), afresh=True)
    else:
        diagnoses, normal = model.diagnosis_variables, normal_states(model)
        done = 0
        for fits in learn_each(model.network, read, training, recipe, diagnoses, normal, on_progress):
            done += len(fits.numbers)
            for place, fit in enumerate(fits.numbers.tolist()):
                on_progress(done / count)  # writing them out takes time too
                learned = fits.learned(place)
                document = with_tables(model.document, learned, only_reached=recipe.method == "expert")
                document = with_opening(document, read.take(training[:, fit]))
                yield fit, Relearned(document, dict(learned.tallies), learned.replaced)


def _filled(model: Compiled, records: Records, recipe: Recipe) -> Records:
    """With blanks as normal values, but for those that the relations between findings leave blank."""
    filled, diagnoser = training_records(model.network, records, recipe, normal_states(model)), model.diagnoser()
    given, blank = records.columns, np.full(len(records), UNANSWERED)
    codes = np.column_stack([given[key].codes if key in given else blank for key in diagnoser.findings])
    normal = [
        model.network[key].index[diagnoser.normal[key][0]] if key in given and key in diagnoser.normal else UNANSWERED
        for key in diagnoser.findings
    ]
    kept = diagnoser.coded_follow_ups.blanks_as_normal(codes, np.array(normal))
    linked = given.keys() & diagnoser.follow_ups.links.order
    columns = {key: replace(given[key], codes=kept[:, diagnoser.findings.index(key)]) for key in linked}
    return filled.replacing(columns)


def _can_start_afresh(model: Compiled, records: Records) -> bool:
    """New subtypes would leave a finding with no column hanging on the old ones."""
    if not model.settings.subtypes or model.several or len(model.document.with_role("hidden", "context")) != 1:
        return False
    causes = {key for key in model.variables if key not in model.findings}
    return all(key in records.columns and causes >= set(finding.parents) for key, finding in model.findings.items())


def laplace_naive_bayes(outline: Document, records: Records) -> Document:
    """The textbook baseline: counts plus one, with no subtypes, slip, temperature or opening."""
    links = {finding.key: {"parents": [DIAGNOSIS]} for finding in outline.with_role("finding")}
    return relearn(
        Compiled(changed(outline, links, slip=0.0)), replace(records, openings=()), Recipe("counts")
    ).document


def relearn_from(model: Compiled, cases: CaseSet, recipe: Recipe, on_progress: OnProgress = no_progress) -> Relearned:
    """Also uses what is known about the cases: how their diagnoses were given, who looked, and what was skipped."""
    if model.several and cases.one_label and not recipe.pooling:
        recipe = replace(recipe, pooling="average")
    records = _as_reported(model, cases) if recipe.method == "expert" else cases.records
    if cases.missing:  # their blanks were read with their file
        recipe = replace(recipe, missing="unknown")
    result = relearn(model, records, recipe, on_progress)
    if cases.missing:
        result = replace(result, document=changed(result.document, {}, missing=cases.missing))
    return replace(result, document=_with_answer_rates(result.document, model, cases)) if cases.skipped else result


def _as_reported(model: Compiled, cases: CaseSet) -> Records:
    """Tables are about what is there. Mistakes that the base already allows for must not be learned a second time."""
    columns = dict(cases.records.columns)
    for observer in model.settings.observers:
        if observer.finding in columns and (theirs := cases.groups == observer.group).any():
            columns[observer.finding] = columns[observer.finding].misreported(np.array(observer.confusion), theirs)
    return cases.records.replacing(columns)


def _with_answer_rates(document: Document, model: Compiled, cases: CaseSet) -> Document:
    """In an interview most findings are never asked, so only a skip counts against one."""
    rates = {}
    for key, finding in model.findings.items():
        answered = int(cases.records.columns[key].answered.sum()) if key in cases.records.columns else 0
        asked = answered + cases.skipped[key]
        rate = (answered + ANSWER_RATE_WORTH * finding.answer_rate) / (asked + ANSWER_RATE_WORTH)
        rates[key] = {"answer_rate": round(rate, 4)}
    return changed(document, rates)
