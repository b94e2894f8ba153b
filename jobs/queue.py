"""Background jobs with progress. A job whose worker was killed is run again, so each must be safe to repeat."""

import json
import logging
import os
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
from django.db import connection, transaction
from django.db.models import F
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone
from django_tasks import TaskResultStatus, task
from django_tasks_db.models import DBTaskResult

from engine import InputError
from engine.messages import message as _
from jobs.models import Job, Lane
from jobs.outages import StorageAway, is_database_away, is_disk_full
from jobs.progress import Cancelled, Progress
from jobs.registry import Work, lane_of, name_of, work_named
from jobs.removals import delete_files, drop_uploads, remove_with_rows

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)  # a worker that has given no sign of life for this long is dead
MAX_ATTEMPTS = 3
STORAGE_PATIENCE = timedelta(days=3)  # outlasts a weekend, and ends before the uploads are cleared
UPLOAD = re.compile(r'"(uploads/[0-9a-f]{32}[\w.]*)"')  # as `keep_upload` names one, which nobody else can guess

running: dict[str, Progress] = {}  # the jobs that this process is working on
_new_uploads: ContextVar[list[str]] = ContextVar("new_uploads")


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
    job = Job.objects.create(
        title=title, user=user, base=base, name=name_of(work), lane=lane_of(work).value, arguments=arguments
    )
    _enqueue(job)
    return job


def _enqueue(job: Job) -> None:
    run_job.using(queue_name=job.lane).enqueue(str(job.pk))


def cancel(job: Job) -> None:
    """A waiting job never starts. A running one stops as soon as it can, unless it has saved all by then."""
    jobs = Job.objects.filter(pk=job.pk)
    if jobs.filter(status=Job.Status.WAITING).update(**_cancelled(job)):
        _drop_uploads(job)
    else:
        jobs.filter(status=Job.Status.RUNNING).update(stopping=True)


def _cancelled(job: Job, *remarks: str) -> dict[str, Any]:
    if job.is_repeat:
        remarks += (_("An earlier attempt was cut short. If it had saved anything by then, that is kept."),)
    return {"status": Job.Status.CANCELLED, "problems": remarks, "alive_at": timezone.now()}


def _drop_uploads(job: Job) -> None:
    """They may hold patients' names, or say where a photo was taken."""
    drop_uploads(*uploads_in(json.dumps(job.arguments)))


def uploads_in(json_text: str) -> list[str]:
    return UPLOAD.findall(json_text)


@receiver(post_delete, sender=Job)
def _deleted(instance: Job, **signal: Any) -> None:
    if names := uploads_in(json.dumps(instance.arguments)):
        remove_with_rows(delete_files, names=names)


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
    progress = running[job_id] = Progress(job_id)
    try:
        for job in jobs.all():  # unless its base has just been deleted
            jobs.update(**_outcome(job, progress))
    finally:
        running.pop(job_id, None)


def _outcome(job: Job, progress: Progress) -> dict[str, Any]:
    if _would_overtake(job):
        return _put_off(_("This waits for an earlier file of records."))
    started = time.monotonic()
    try:
        with connection.execute_wrapper(progress.before_query):
            address = work_named(job.name)(progress, **job.arguments)
        if not (progress.has_written or progress.wanted.exists()):  # it only read, so there is nothing to take back
            raise Cancelled
    except Cancelled as stop:
        _drop_uploads(job)
        return _cancelled(job, *stop.args)
    except InputError as error:
        return {"status": Job.Status.FAILED, "problems": error.problems}
    except StorageAway as away:
        return _without_storage(job, away)
    except Exception as error:
        if is_database_away(error):
            raise  # the job falls silent, and is queued again like one whose worker died
        if is_disk_full(error):
            logger.error("%s failed: the disk is full", job.name)
            _drop_uploads(job)
            problem = _("The server's disk is full, so this was not finished. Tell the administrator, then try again.")
            return {"status": Job.Status.FAILED, "problems": [problem]}
        if not progress.wanted.exists():  # it missed what was deleted under it
            _drop_uploads(job)
            return _cancelled(job)
        logger.exception("%s failed", job.name)
        problem = _("Something went wrong inside Telltale. The administrator will find the details in the log.")
        return {"status": Job.Status.FAILED, "problems": [problem]}
    logger.info("%s finished in %.1f s", job.name, time.monotonic() - started)
    return {"status": Job.Status.DONE, "share_done": 1.0, "result_url": address or ""}


def _would_overtake(job: Job) -> bool:
    """A file of records that was put off must still be stored before a later one, which may correct it."""
    earlier = Job.objects.filter(base=job.base_id, name=job.name, created_at__lt=job.created_at)
    return job.lane == Lane.RECORDS and earlier.filter(status__in=Job.UNFINISHED, attempts__gt=0).exists()


def _put_off(message: str) -> dict[str, Any]:
    """The job falls silent, and is queued again. It did not kill its worker, so it is not given up for its attempts."""
    return {"attempts": 1, "message": message, "alive_at": timezone.now()}


def _without_storage(job: Job, away: StorageAway) -> dict[str, Any]:
    logger.warning("%s was stopped: %s", job.name, away)
    if job.created_at > timezone.now() - STORAGE_PATIENCE:
        return _put_off(_("The file storage cannot be used just now. This goes on by itself when it is back."))
    _drop_uploads(job)
    problem = _("The file storage could not be used, so this was not finished. Tell the administrator, then try again.")
    return {"status": Job.Status.FAILED, "problems": [problem]}


def keep_alive() -> None:
    if running:
        Job.objects.filter(pk__in=list(running)).update(alive_at=timezone.now())


def end_if_cancelled() -> None:
    """For a process that runs one job. While that has saved nothing, there is no need to wait for it to notice."""
    for job_id, progress in list(running.items()):
        if not progress.wanted.exists() and not progress.has_written:
            for job in (jobs := Job.objects.filter(pk=job_id, status=Job.Status.RUNNING)).all():
                jobs.update(**_cancelled(job))
                _drop_uploads(job)
            os._exit(0)


def recover_jobs() -> None:
    """Queue again what dead workers left. A job that keeps killing its worker is given up."""
    silent = Job.objects.filter(status=Job.Status.RUNNING, alive_at__lt=timezone.now() - SILENCE)
    for job in silent.exclude(pk__in=list(running)).order_by("created_at"):
        with transaction.atomic():
            if job.stopping:
                if silent.filter(pk=job.pk).update(status=Job.Status.WAITING):
                    cancel(Job.objects.get(pk=job.pk))
            elif job.attempts >= MAX_ATTEMPTS:
                problem = _("The worker stopped each time it ran this. It may have run out of memory.")
                silent.filter(pk=job.pk).update(status=Job.Status.FAILED, problems=[problem])
            elif silent.filter(pk=job.pk).update(status=Job.Status.WAITING):
                logger.info("%s was cut short and is queued again", job.name)
                _enqueue(job)
    _requeue_dropped()


def _requeue_dropped() -> None:
    """A worker may take a job's task and die before it starts the job. A second task does no harm."""
    waiting = Job.objects.filter(status=Job.Status.WAITING, created_at__lt=timezone.now() - SILENCE)
    if jobs := {str(job.pk): job for job in waiting.only("lane")}:
        tasks = DBTaskResult.objects.filter(status=TaskResultStatus.READY, task_path=run_job.module_path)
        for job_id in jobs.keys() - {call["args"][0] for call in tasks.values_list("args_kwargs", flat=True)}:
            _enqueue(jobs[job_id])
