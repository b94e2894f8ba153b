"""Background jobs with progress. A job whose worker was killed is run again, so each must be safe to repeat."""

import logging
import secrets
import time
from datetime import timedelta
from pathlib import PurePath
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django_tasks import task

from engine import InputError
from engine.messages import message as _
from jobs.models import Job
from jobs.registry import Work, name_of, work_named

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)  # a worker that has given no sign of life for this long is dead
MAX_ATTEMPTS = 3
SECONDS_BETWEEN_REPORTS = 0.5

running: set[str] = set()  # the jobs that this process is working on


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
    return default_storage.save(f"uploads/{secrets.token_hex(16)}{PurePath(file.name or '').suffix[:12]}", file)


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
    except Exception:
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
