"""Background jobs with progress. A job whose worker was killed is run again, so each must be safe to repeat."""

import json
import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from pathlib import PurePath
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_tasks import TaskResultStatus, task
from django_tasks_db.models import DBTaskResult

from engine import InputError
from engine.messages import message as _
from jobs.models import Job
from jobs.outages import is_database_away, is_disk_full
from jobs.registry import Work, name_of, work_named

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)  # a worker that has given no sign of life for this long is dead
MAX_ATTEMPTS = 3
SECONDS_BETWEEN_REPORTS = 0.5
UPLOAD = re.compile(r'"(uploads/[0-9a-f]{32}[\w.]*)"')  # as `keep_upload` names one, which nobody else can guess

running: set[str] = set()  # the jobs that this process is working on
_new_uploads: ContextVar[list[str]] = ContextVar("new_uploads")


class Progress:
    """Call it as `progress(done, total, message)` as often as you like."""

    def __init__(self, job_id: str) -> None:
        self.job_id = job_id
        self.message = ""
        self.reported_at = 0.0

    def __call__(self, done: float = 0, total: float = 0, message: str = "") -> None:
        message = message or self.message
        if message == self.message and time.monotonic() - self.reported_at < SECONDS_BETWEEN_REPORTS:
            return
        self.message, self.reported_at = message, time.monotonic()
        Job.objects.filter(pk=self.job_id).update(share_done=done / total if total else None, message=message)


@transaction.atomic
def start_job(
    work: Work,
    title: str,
    *,
    user: User | None = None,
    base: Any = None,
    **arguments: Any,
) -> Job:
    """Queue work that is marked with `registry.job`. Its arguments are JSON, and it is deleted with its `base`."""
    job = Job.objects.create(title=title, user=user, base=base, name=name_of(work), arguments=arguments)
    run_job.enqueue(str(job.pk))
    return job


class KeptUpload(NamedTuple):
    """An upload that waits in the storage, such as during its preview."""

    stored: str
    name: str
    size: int


def keep_upload(file: File | KeptUpload) -> str:
    """Store an upload where any worker can open it with `default_storage`. The worker clears it after a week."""
    if isinstance(file, KeptUpload):
        return file.stored
    stored = default_storage.save(f"uploads/{secrets.token_hex(16)}{PurePath(file.name or '').suffix[:12]}", file)
    _new_uploads.get([]).append(stored)
    return stored


@contextmanager
def noting_uploads() -> Iterator[list[str]]:
    """The names of the uploads that are kept meanwhile."""
    token = _new_uploads.set([])
    try:
        yield _new_uploads.get()
    finally:
        _new_uploads.reset(token)


@task
def run_job(job_id: str) -> None:
    jobs = Job.objects.filter(pk=job_id)
    claimed = jobs.filter(status=Job.Status.WAITING).update(
        status=Job.Status.RUNNING, attempts=F("attempts") + 1, alive_at=timezone.now()
    )
    if not claimed:
        return
    running.add(job_id)
    try:
        jobs.update(**_outcome(jobs.get()))
    finally:
        running.discard(job_id)


def _outcome(job: Job) -> dict[str, Any]:
    started = time.monotonic()
    try:
        address = work_named(job.name)(Progress(str(job.pk)), **job.arguments)
    except InputError as error:
        return {"status": Job.Status.FAILED, "problems": error.problems}
    except Exception as error:
        if is_database_away(error):
            raise  # the job falls silent, and is queued again like one whose worker died
        if is_disk_full(error):
            logger.error("%s failed: the disk is full", job.name)
            for name in UPLOAD.findall(json.dumps(job.arguments)):
                default_storage.delete(name)
            problem = _("The server's disk is full, so this was not finished. Tell the administrator, then try again.")
            return {"status": Job.Status.FAILED, "problems": [problem]}
        logger.exception("%s failed", job.name)
        problem = _("Something went wrong inside Telltale. The administrator will find the details in the log.")
        return {"status": Job.Status.FAILED, "problems": [problem]}
    logger.info("%s finished in %.1f s", job.name, time.monotonic() - started)
    return {"status": Job.Status.DONE, "share_done": 1.0, "result_url": address or ""}


def keep_alive() -> None:
    if running:
        Job.objects.filter(pk__in=list(running)).update(alive_at=timezone.now())


def recover_jobs() -> None:
    """Queue again what dead workers left. A job that keeps killing its worker is given up."""
    silent = Job.objects.filter(status=Job.Status.RUNNING, alive_at__lt=timezone.now() - SILENCE)
    for job in silent.exclude(pk__in=list(running)):
        with transaction.atomic():
            if job.attempts >= MAX_ATTEMPTS:
                problem = _("The worker stopped each time it ran this. It may have run out of memory.")
                silent.filter(pk=job.pk).update(status=Job.Status.FAILED, problems=[problem])
            elif silent.filter(pk=job.pk).update(status=Job.Status.WAITING):
                logger.info("%s lost its worker and is queued again", job.name)
                run_job.enqueue(str(job.pk))
    _requeue_dropped()


def _requeue_dropped() -> None:
    """A worker may take a job's task and die before it starts the job. A second task does no harm."""
    waiting = Job.objects.filter(status=Job.Status.WAITING, created_at__lt=timezone.now() - SILENCE)
    if ids := {str(pk) for pk in waiting.values_list("pk", flat=True)}:
        tasks = DBTaskResult.objects.filter(status=TaskResultStatus.READY, task_path=run_job.module_path)
        for job_id in ids - {call["args"][0] for call in tasks.values_list("args_kwargs", flat=True)}:
            run_job.enqueue(job_id)
