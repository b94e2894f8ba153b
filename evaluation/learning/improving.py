"""Learning for a base that exists: where it starts from, and with which cases. Jobs and commands share this."""

import gc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np

from engine import InputError
from engine.learning import Recipe
from engine.messages import message as _
from evaluation.learning import doubts, outcomes, sources
from evaluation.learning.calibrating import Calibrating, calibrate
from evaluation.learning.counted import ConfirmedCases, FileCases
from evaluation.learning.experience import experience_of
from evaluation.learning.merging import merge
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

MOST_TRACED = 20  # earlier results; each costs two documents to read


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
WITH_TABLES = [Proposal.Path.NEW, *(path for path, learner in LEARNERS.items() if learner.tables)]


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
    missing, options = (
        options.get("missing", ""),
        {name: value for name, value in options.items() if value not in ("", None)},
    )

    def read(model: Compiled) -> CaseSet:
        if file is None:
            return sources.from_sessions(base, model)
        file.file.seek(0)
        return sources.from_file(model, file.file, file.name, file.truth, missing)

    cases, kind = read(model), FileCases if file else ConfirmedCases
    held, mark = list(_held(base, origin)) if learner.judges or learner.tables else [], {}
    if learner.tables:
        mark = (given := kind(cases)).mark()
        # The latest results give way if these cases include theirs: she is trying other options, or has more cases.
        replaced = None
        while held and held[0].without and given.covers(held[0].proposal.counted):
            replaced = held.pop(0)
        if replaced and replaced.without:
            cases = read(Compiled(replaced.without))
            notice = _("These cases include those of {}, so this takes its place.", _named(replaced.proposal))
            cases = replace(cases, notices=[notice, *cases.notices])
    if learner.judges or learner.adds:
        cases = _uncounted(kind(cases), [each.proposal for each in held])
    if learner.judges:
        options["from_file"] = file is not None
    past, found = _past(learner, options, cases, held[0].proposal if held else None)
    outcome = learner.learn(cases, learner.options(**options, **past), run)
    drop_outdated(origin, outcome.document)
    found += [*outcome.report.get("doubts", ()), *doubts.of_comparison(outcome.report["comparison"])]
    return replace(outcome, origin=origin, counted=mark, report=outcome.report | {"doubts": found})


def _past(
    learner: Learner, options: dict[str, Any], cases: CaseSet, latest: Proposal | None
) -> tuple[dict[str, Any], list[str]]:
    """The further options, and the doubts, that come of the cases which the tables rest on already."""
    if not learner.tables or (learner.adds and "worth" in options):
        return {}, []
    if latest is None:
        return {}, list(doubts.of_unknown_past()) if learner.adds and cases.base.settings.subtypes else []
    experience = experience_of(latest.support, latest.documents()[1], cases.base)
    if learner.adds:
        return {"worth": latest.report.get("worth", Recipe.worth), "experience": experience}, []
    return {}, list(doubts.of_replacing(cases, max((each.support.sum() for each in experience.values()), default=0)))


@dataclass(frozen=True)
class _Held:
    proposal: Proposal
    without: Document | None  # the document without it and the later ones; None if it cannot be taken out


def _held(base: KnowledgeBase, document: Document) -> Iterator[_Held]:
    """The results whose tables the document holds, the latest first.

    The tables themselves tell, so this stays true after an undo, a rollback or an import.
    """
    applied = base.proposals.filter(path__in=WITH_TABLES).exclude(revision=None).defer("report", "support")
    for proposal in applied.order_by("-revision")[:MOST_TRACED]:
        before, after = proposal.documents()
        if before and (undone := merge(after, before, document)).tables:
            document = undone.document
            yield _Held(proposal, document)
        elif (_tables(after) - _tables(before)) & _tables(document):
            yield _Held(proposal, None)


def _tables(document: Document | None) -> set[tuple[str, str]]:
    return {(each.key, each.table.model_dump_json()) for each in document.variables} if document else set()


def _uncounted(given: FileCases | ConfirmedCases, earlier: list[Proposal]) -> CaseSet:
    cases, holders = given.cases, {each: rows for each in earlier if (rows := given.among(each.counted)).any()}
    if not holders:
        return cases
    counted, holder = np.any(list(holders.values()), axis=0), _named(next(iter(holders)))
    if counted.all():
        raise InputError(_("The tables hold these cases already, from {}. Give cases that are new.", holder))
    notice = _("Cases left out because the tables hold them already, from {}: {}.", holder, counted.sum())
    return replace(cases.take(~counted), notices=[notice, *cases.notices])


def _named(proposal: Proposal) -> str:
    return _("“{}” of {}", as_message(Proposal.Path(proposal.path).label), proposal.created_at.date().isoformat())
