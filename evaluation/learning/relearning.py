"""New numbers for an existing base."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import UNANSWERED, Bools
from engine.learning import (
    FamilyCounts,
    Fits,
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


class Relearning:
    """One recipe for one base. Each fit learns from the records that its column of `training`, (cases, fits), marks.

    By the default recipe, a base of learned subtypes is learned `afresh` in the way that it was made.
    """

    def __init__(self, model: Compiled, records: Records, recipe: Recipe) -> None:
        if recipe.missing == "normal":
            records, recipe = _filled(model, records, recipe), replace(recipe, missing="unknown")
        self.model, self.records, self.recipe, self.read = model, records, recipe, completed(model, records)
        self.afresh = recipe.method == "shrink" and not recipe.keep_priors and _can_start_afresh(model, self.read)

    def fits(self, training: Bools, on_progress: OnProgress = no_progress) -> Iterator[Fits]:
        """The numbers alone, for a base that is not learned afresh."""
        model, normal = self.model, normal_states(self.model)
        diagnoses = model.diagnosis_variables
        return learn_each(model.network, self.read, training, self.recipe, diagnoses, normal, on_progress)

    def each(self, training: Bools, on_progress: OnProgress = no_progress) -> Iterator[tuple[int, Relearned]]:
        """They come numbered, in any order."""
        model, count = self.model, training.shape[1]
        # Which findings of a hierarchy are learned depends on the cases, and one that is held out must have no say.
        if count > 1 and (self.afresh or model.follow_ups.terms):
            for fit, cases in enumerate(training.T):
                report = part_of(on_progress, fit / count, 1 / count)
                yield fit, relearn(model, self.records.take(cases), self.recipe, report)
        elif self.afresh:
            read = self.read.take(training[:, 0])
            document = with_subtypes(model.document, read, on_progress)
            yield 0, Relearned(document, expected_counts(model.network, read), afresh=True)
        else:
            done, expert = 0, model.network if self.recipe.method == "expert" else None
            for fits in self.fits(training, on_progress):
                done += len(fits.numbers)
                for place, fit in enumerate(fits.numbers.tolist()):
                    on_progress(done / count)  # writing them out takes time too
                    learned = fits.learned(place)
                    document = with_tables(model.document, learned, expert)
                    if self.read.openings:
                        document = with_opening(document, self.read.take(training[:, fit]))
                    yield fit, Relearned(document, dict(learned.tallies), learned.replaced)


def relearn(model: Compiled, records: Records, recipe: Recipe, on_progress: OnProgress = no_progress) -> Relearned:
    return _from_all(Relearning(model, records, recipe), on_progress)


def _from_all(relearning: Relearning, on_progress: OnProgress) -> Relearned:
    ((_fit, result),) = relearning.each(np.ones((len(relearning.records), 1), dtype=np.bool_), on_progress)
    return result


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


def relearning_from(model: Compiled, cases: CaseSet, recipe: Recipe) -> Relearning:
    """Also uses what is known about the cases: how their diagnoses were given, who looked, and what a blank means."""
    if model.several and cases.one_label and not recipe.pooling:
        recipe = replace(recipe, pooling="average")
    if cases.missing:  # their blanks were read with their file
        recipe = replace(recipe, missing="unknown")
    return Relearning(model, _as_reported(model, cases) if recipe.method == "expert" else cases.records, recipe)


def relearn_from(model: Compiled, cases: CaseSet, recipe: Recipe, on_progress: OnProgress = no_progress) -> Relearned:
    """As `relearning_from` on all the cases. The document also notes their reading of blanks, and what was skipped."""
    result = _from_all(relearning_from(model, cases, recipe), on_progress)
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
