"""Learning for a base that exists: where it starts from, and with which cases. Jobs and commands share this."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, BinaryIO

import numpy as np

from engine import InputError
from engine.learning import Recipe
from engine.messages import message as _
from evaluation.learning import outcomes, sources
from evaluation.learning.calibrating import Calibrating, calibrate
from evaluation.learning.counted import ConfirmedCases, FileCases, GivenCases
from evaluation.learning.doubts import doubts_about
from evaluation.learning.experience import experience_of
from evaluation.learning.held import Held, held_in
from evaluation.learning.observing import Observing
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.models import Proposal
from evaluation.wording import as_message
from knowledge.core.caseset import CaseSet
from knowledge.core.collecting import without_collections
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document
from knowledge.models import KnowledgeBase
from knowledge.staleness import drop_outdated


@dataclass(frozen=True)
class Learner:
    """A kind of result. `learn` returns the cases' base with any changes at all, and merging.py carries them over."""

    learn: Callable[[CaseSet, Any, LearningRun], Proposed]
    options: Callable[..., Any]
    tables: bool = False  # its cases end up in the tables
    adds: bool = False  # on top of what the tables hold, so that they could be counted twice
    # It judges the tables, which the cases that they hold would flatter. Its options take `from_file`.
    judges: bool = False


LEARNERS: dict[str, Learner] = {
    Proposal.Path.EXPERT: Learner(outcomes.new_tables, Recipe, tables=True, adds=True),
    Proposal.Path.TABLES: Learner(outcomes.new_tables, Recipe, tables=True),
    Proposal.Path.OBSERVERS: Learner(outcomes.new_observers, Observing),
    Proposal.Path.CALIBRATE: Learner(calibrate, Calibrating, judges=True),
}


@dataclass(frozen=True)
class CaseFile:
    file: BinaryIO
    name: str
    truth: str = ""


def improve(
    base: KnowledgeBase, origin: Document, path: str, options: dict[str, Any], file: CaseFile | None, run: LearningRun
) -> Proposed:
    """What the cases make of `origin`, a document of the base. Without a file they are its confirmed sessions."""
    outcome = _improved(base, origin, path, options, file, run)
    if origin.settings.profiles:
        gc.collect()  # or so large a base would still be held compiled while the outcome is saved
    return outcome


def _improved(
    base: KnowledgeBase, origin: Document, path: str, options: dict[str, Any], file: CaseFile | None, run: LearningRun
) -> Proposed:
    if origin.settings.profiles and path != Proposal.Path.CALIBRATE:
        raise InputError(
            _(
                "A base of profiles cannot learn from cases. Its frequencies are weighed against all its other "
                "diagnoses, and a patient's list of terms does not say what was looked for. Calibrate it instead, "
                "or learn a new base from the cases."
            )
        )
    with without_collections():
        learner, model = LEARNERS[path], Compiled(origin)
    missing = options.get("missing", "")
    options = {name: value for name, value in options.items() if value not in ("", None)}

    def read(model: Compiled) -> CaseSet:
        if file is None:
            return sources.from_sessions(base, model)
        file.file.seek(0)
        return sources.from_file(model, file.file, file.name, file.truth, missing)

    given: GivenCases = FileCases(read(model)) if file else ConfirmedCases(read(model))
    held, mark = list(held_in(base, origin)) if learner.judges or learner.tables else [], {}
    if learner.tables:
        if file:
            sources.require_some_denial(given.cases)
        mark = given.mark()
        given, held = _in_place_of_included(given, held, read)
    cases = _uncounted(given, [each.proposal for each in held]) if learner.judges or learner.adds else given.cases
    if learner.judges:
        options["from_file"] = file is not None
    outcome = _learned(learner, cases, options, held[0].proposal if held and learner.tables else None, run)
    drop_outdated(origin, outcome.document)
    return replace(outcome, origin=origin, counted=mark)


def _in_place_of_included(
    given: GivenCases, held: list[Held], read: Callable[[Compiled], CaseSet]
) -> tuple[GivenCases, list[Held]]:
    """The latest results give way if these cases include theirs: she is trying other options, or has more cases.

    Returns the cases as the base without them reads them, and the results that stay.
    """
    replaced = list(takewhile(lambda each: each.without and given.covers(each.proposal.counted), held))
    if not (replaced and (without := replaced[-1].without)):
        return given, held
    cases, names = read(Compiled(without)), _named([each.proposal for each in replaced])
    notice = _("These cases include those of {}, so this takes its place.", names)
    return replace(given, cases=replace(cases, notices=[notice, *cases.notices])), held[len(replaced) :]


def _learned(
    learner: Learner, cases: CaseSet, options: dict[str, Any], latest: Proposal | None, run: LearningRun
) -> Proposed:
    """`latest` is the last result that the tables hold, whose report says how many cases stand behind each row."""
    experience = experience_of(latest.support, latest.documents()[1], cases.base) if latest else {}
    is_weighed = learner.adds and "worth" not in options
    if is_weighed and latest:
        options = options | {"worth": latest.report.get("worth", Recipe.worth), "experience": experience}
    outcome = learner.learn(cases, learner.options(**options), run)
    is_unknown = latest.report.get("unknown_past", False) if latest else cases.base.settings.subtypes
    report = outcome.report | {"unknown_past": is_weighed and is_unknown}
    doubts = list(doubts_about(report, cases, experience, adds=learner.adds))
    return replace(outcome, report=report | {"doubts": doubts})


def _uncounted(given: GivenCases, earlier: list[Proposal]) -> CaseSet:
    cases, holders = given.cases, {each: rows for each in earlier if (rows := given.among(each.counted)).any()}
    if not holders:
        return cases
    counted, holder = np.any(list(holders.values()), axis=0), _named(list(holders))
    if counted.all():
        remedy = _("Give cases that are new, with ids that the earlier ones do not have.")
        raise InputError(_("The tables hold these cases already, from {}. {}", holder, remedy))
    notice = _("Cases left out because the tables hold them already, from {}: {}.", holder, counted.sum())
    return replace(cases.take(~counted), notices=[notice, *cases.notices])


def _named(latest_first: list[Proposal]) -> str:
    latest, *others = latest_first
    label, day = as_message(Proposal.Path(latest.path).label), latest.created_at.date().isoformat()
    name = _("“{}” of {} ({})", label, day, latest.file_name or _("confirmed cases"))
    return _("{} and {} more before it", name, len(others)) if others else name
