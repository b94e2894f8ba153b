"""The background jobs behind the learning pages. Each returns the address of what it made."""

from dataclasses import asdict
from typing import Any, BinaryIO, cast

import numpy as np
from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from engine import InputError
from engine.learning import Recipe
from engine.messages import message as _
from engine.messages import worded
from evaluation.learning import drafting, outcomes, plans, sources
from evaluation.learning.casetable import TextTable, read_case_table
from evaluation.learning.new_base import blanks_are_normal
from evaluation.learning.observing import Observing
from evaluation.learning.values import plain_number
from evaluation.models import Proposal
from jobs.queue import Progress
from jobs.registry import job
from knowledge.core.cases import likely_truth
from knowledge.core.document import Settings
from knowledge.drafts import has_unpublished_edits
from knowledge.versions import compiled

EXAMPLES = 4  # cells shown for each column


@job("learning.survey")
def survey(progress: Progress, proposal_id: int, diagnosis: str, missing: str) -> str:
    """Proposes what to make of each column, for the user to review."""
    proposal = Proposal.objects.get(pk=proposal_id)
    table = _table(proposal, progress)
    diagnosis = diagnosis or likely_truth(list(table.columns))
    found = {"headings": list(table.columns), "diagnosis": diagnosis, "missing": missing}
    try:
        found |= _columns(table, diagnosis, blanks_are_normal(table, diagnosis, missing))
    except InputError as error:
        found["problem"] = error.args[0]  # shown beside the list from which to choose another column
    Proposal.objects.filter(pk=proposal_id, base=None).update(report=found)
    return proposal.get_absolute_url()


def _columns(table: TextTable, diagnosis: str, blank_is_normal: bool) -> dict[str, Any]:
    table, diagnoses = plans.labelled(table, diagnosis)
    labels = diagnoses.read(table.column(diagnosis)).codes
    columns = []
    for plan in plans.propose(table, diagnosis, blank_is_normal=blank_is_normal):
        column = table.columns[plan.name]
        states = plans.coding_of(plan, column, labels).states if plan.use == "ranges" else []
        shown = {
            "examples": sorted(text[:40] for text in list(column.used)[:EXAMPLES]),
            "distinct": len(column.used),
            "missing": float(np.mean(~column.filled)),
            "cuts": ", ".join(plain_number(state.low) for state in states if state.low is not None),
        }
        columns.append({"plan": asdict(plan), **shown})
    counts = {"cases": len(table), "diagnoses": len(diagnoses.states)}
    return {**counts, "columns": columns, "blank_is_normal": blank_is_normal}


@job("learning.new_base")
def learn_new(
    progress: Progress, proposal_id: int, slug: str, name: str, diagnosis: str, chosen: list[dict], normal: bool
) -> str:
    proposal = Proposal.objects.get(pk=proposal_id)
    if proposal.base is None:
        table, columns = _table(proposal, progress), [plans.ColumnPlan(**plan) for plan in worded(chosen)]
        run = outcomes.LearningRun(progress)
        outcome = outcomes.from_scratch(table, diagnosis, columns, Settings(name=name), normal, run)
        drafting.create_from(proposal, slug, outcome)
    return proposal.get_absolute_url()


@job("learning.improve")
def improve(progress: Progress, proposal_id: int, truth: str, options: dict[str, Any]) -> str:
    proposal = Proposal.objects.select_related("base", "version").get(pk=proposal_id)
    if proposal.content_id is None and proposal.base and proposal.version:
        model, run = compiled(proposal.version), outcomes.LearningRun(progress)
        if proposal.upload:
            with _upload(proposal, progress) as file:
                cases = sources.from_file(model, file, proposal.file_name, truth)
        else:
            cases = sources.from_sessions(proposal.base, model)
        if proposal.path == Proposal.Path.OBSERVERS:
            outcome = outcomes.new_observers(cases, Observing(**options), run)
        else:
            outcome = outcomes.new_tables(cases, Recipe(**options), run)
        drafting.conclude(proposal, proposal.base, outcome)
    return proposal.get_absolute_url()


@job("learning.adopt")
def adopt(progress: Progress, proposal_id: int, user_id: int, over: int) -> str:
    proposal = Proposal.objects.select_related("base", "content").get(pk=proposal_id)
    if proposal.base and proposal.content and not drafting.is_draft(proposal, proposal.base):
        document = proposal.content.document()
        drafting.adopt(proposal, proposal.base, document, User.objects.filter(pk=user_id).first(), over)
    return proposal.get_absolute_url()


@job("learning.discard")
def discard(progress: Progress, proposal_id: int, user_id: int) -> str:
    proposal = Proposal.objects.select_related("base").get(pk=proposal_id)
    if proposal.base and has_unpublished_edits(proposal.base):
        drafting.discard(proposal, proposal.base, User.objects.filter(pk=user_id).first())
    return proposal.get_absolute_url()


def _table(proposal: Proposal, progress: Progress) -> TextTable:
    with _upload(proposal, progress) as file:
        return read_case_table(file, proposal.file_name)


def _upload(proposal: Proposal, progress: Progress) -> BinaryIO:
    if not default_storage.exists(proposal.upload):
        raise InputError(_("Uploads are kept for a week, and this one has gone. Upload the file again."))
    progress(0, 0, _("Reading the cases"))
    return cast(BinaryIO, default_storage.open(proposal.upload))
