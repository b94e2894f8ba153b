"""A stored run: starting it, and its job."""

from collections.abc import Sequence

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from engine import InputError
from engine.arrays import chunks
from engine.messages import message as _
from evaluation import reports
from evaluation.confirmed import surviving
from evaluation.models import KeptCase, Run
from evaluation.runs.cases import FileOrCases, confirmed, sampled
from evaluation.runs.evaluating import evaluate
from evaluation.runs.options import Options
from jobs.models import Lane
from jobs.progress import Cancelled, Progress
from jobs.queue import start_job
from jobs.registry import job
from knowledge.core.caseset import AnsweredCase
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled

KEPT_AT_ONCE = 500  # short transactions, so that interviews go on meanwhile


def start_run(
    base: KnowledgeBase, user: User, title: str, options: Options, cases: bytes | None, earlier_id: int | None = None
) -> Run:
    """`cases` is a file. Confirmed cases are those that the earlier run kept, if one is named."""
    run = Run.objects.create(base=base, user=user, title=title, options=options.model_dump(), cases=cases)
    run.job = start_job(perform, title, user=user, base=base, run_id=run.pk, earlier_id=earlier_id)
    run.save(update_fields=["job"])
    return run


@job("runs.perform", Lane.LONG)
def perform(progress: Progress, run_id: int, earlier_id: int | None) -> str:
    run = Run.objects.filter(pk=run_id).first()
    if run is None:
        raise Cancelled  # it was deleted just as its job began
    options = Options(**run.options)
    versions = [run.base.versions.get(number=number) for number in options.versions]
    try:
        sections = evaluate(versions, options, _cases(run, options, earlier_id), progress).sections
    except Cancelled:
        KeptCase.objects.filter(run=run_id).delete()
        raise
    Run.objects.filter(pk=run_id).update(report=reports.stored(sections), finished_at=timezone.now())
    return run.get_absolute_url()


def _cases(run: Run, options: Options, earlier_id: int | None) -> FileOrCases:
    source = options.source
    if source.kind == "sessions":
        _keep(run, _kept_by(earlier_id) if earlier_id else confirmed(run.base))
        return _kept_by(run.pk)
    if source.kind == "sampled":
        version = compiled(run.base.versions.get(number=source.version or options.versions[0]))
        return sampled(version, source.count, source.missing, np.random.default_rng(options.seed))
    return bytes(run.cases or b"")


def _keep(run: Run, cases: Sequence[AnsweredCase]) -> None:
    run.kept.all().delete()  # what a killed attempt left
    for part in (cases[chunk] for chunk in chunks(len(cases), KEPT_AT_ONCE)):
        with transaction.atomic():
            codes = surviving(case.id for case in part)
            KeptCase.objects.bulk_create(
                KeptCase(
                    run=run,
                    case_id=case.id,
                    label=case.label,
                    answers=case.answers,
                    group=case.group,
                    opening=sorted(case.opening),
                )
                for case in part
                if case.id in codes
            )


def _kept_by(run_id: int) -> list[AnsweredCase]:
    rows = KeptCase.objects.filter(run=run_id).values_list("case__code", "label", "answers", "group", "opening")
    if cases := [AnsweredCase(*row[:-1])._replace(opening=row[-1]) for row in rows.iterator()]:
        return cases
    raise InputError(_("The cases of this run have all been deleted. Start a new run."))
