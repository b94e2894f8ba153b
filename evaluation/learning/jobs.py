"""The background jobs behind the learning pages. Each returns the address of what it made."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import Any, BinaryIO, cast

import numpy as np
from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from engine import InputError
from engine.messages import message as _
from engine.messages import worded
from evaluation.learning import drafting, improving, outcomes, plans
from evaluation.learning.casetable import read_case_table
from evaluation.learning.new_base import blanks_are_normal
from evaluation.learning.texts import TextTable
from evaluation.learning.values import in_order, plain_number
from evaluation.models import Proposal
from jobs.models import Lane
from jobs.progress import Progress
from jobs.registry import job
from knowledge.core.cases import likely_truth
from knowledge.core.document import Settings
from knowledge.drafts import read_only_draft
from knowledge.workbench.reports import keep_report

EXAMPLES = 4  # cells shown for each column


@job("learning.survey")
def survey(progress: Progress, proposal_id: int, diagnosis: str, missing: str) -> str:
    """Proposes what to make of each column, for the user to review."""
    proposal = Proposal.objects.get(pk=proposal_id)
    table = _table(proposal, diagnosis, progress)
    diagnosis = diagnosis or likely_truth(table.header)
    found = {"headings": list(table.header), "diagnosis": diagnosis, "missing": missing}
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
            "examples": in_order((text[:40] for text in list(column.used)[:EXAMPLES]), column),
            "distinct": len(column.used),
            "missing": float(np.mean(~column.filled)),
            "cuts": ", ".join(plain_number(state.low) for state in states if state.low is not None),
        }
        columns.append({"plan": asdict(plan), **shown})
    counts = {"cases": len(table), "diagnoses": len(diagnoses.states)}
    return {**counts, "columns": columns, "blank_is_normal": blank_is_normal}


@job("learning.new_base", Lane.LONG)
def learn_new(
    progress: Progress, proposal_id: int, slug: str, name: str, diagnosis: str, chosen: list[dict], normal: bool
) -> str:
    proposal = Proposal.objects.get(pk=proposal_id)
    if proposal.base is None:
        table, columns = _table(proposal, diagnosis, progress), [plans.ColumnPlan(**plan) for plan in worded(chosen)]
        run = outcomes.LearningRun(progress)
        outcome = outcomes.from_scratch(table, diagnosis, columns, Settings(name=name), normal, run)
        drafting.create_from(proposal, slug, outcome)
    return proposal.get_absolute_url()


@job("learning.improve", Lane.LONG)
def improve(progress: Progress, proposal_id: int, truth: str, options: dict[str, Any]) -> str:
    proposal = Proposal.objects.select_related("base").get(pk=proposal_id)
    if proposal.content_id is None and (base := proposal.base):
        with _upload(proposal, progress) if proposal.upload else nullcontext() as upload:
            file = improving.CaseFile(upload, proposal.file_name, truth) if upload else None
            run = outcomes.LearningRun(progress)
            outcome = improving.improve(base, read_only_draft(base), proposal.path, options, file, run)
        outcome.report["asked"] = {"truth": truth, "options": options}  # for learning it again
        drafting.conclude(proposal, base, outcome)
    return proposal.get_absolute_url()


@job("learning.adopt")
def adopt(progress: Progress, proposal_id: int, user_id: int, over: int) -> str:
    """`over` is the revision of the draft for which the user was told what would change."""
    proposal = Proposal.objects.select_related("base").get(pk=proposal_id)
    if proposal.base and proposal.base.revision == over:
        drafting.apply(proposal, proposal.base, User.objects.filter(pk=user_id).first())
    elif proposal.base and proposal.base.revision != proposal.revision:
        return f"{proposal.get_absolute_url()}?changed"
    return proposal.get_absolute_url()


@job("learning.discard")
def discard(progress: Progress, proposal_id: int, user_id: int) -> str:
    proposal = Proposal.objects.select_related("base").get(pk=proposal_id)
    if proposal.base:
        drafting.take_out(proposal, proposal.base, User.objects.filter(pk=user_id).first())
    return proposal.get_absolute_url()


@job("learning.review")
def review(progress: Progress, proposal_id: int, user_id: int) -> str:
    """For a base that is too large to compare while a page waits."""
    proposal = Proposal.objects.select_related("base").get(pk=proposal_id)
    assert proposal.base
    standing = drafting.standing(proposal, proposal.base, User.objects.filter(pk=user_id).first())
    token = keep_report(standing, user_id, proposal.base_id)
    return f"{proposal.get_absolute_url()}?standing={token}"


def _table(proposal: Proposal, diagnosis: str, progress: Progress) -> TextTable:
    with _upload(proposal, progress) as file:
        return read_case_table(file, proposal.file_name, diagnosis)


def _upload(proposal: Proposal, progress: Progress) -> BinaryIO:
    if not default_storage.exists(proposal.upload):
        raise InputError(_("Uploads are kept for a week, and this one has gone. Upload the file again."))
    progress(0, 0, _("Reading the cases"))
    return cast(BinaryIO, default_storage.open(proposal.upload))
