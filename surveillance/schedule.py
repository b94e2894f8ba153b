"""The work that runs in the background: on request as a job, and every minute by the worker."""

from datetime import timedelta
from typing import Any, BinaryIO, cast

from django.core.files.storage import default_storage
from django.db.models import Exists, F, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from engine import InputError
from engine.messages import message as _
from jobs.models import Job, Lane
from jobs.progress import Cancelled, Progress
from jobs.queue import start_job
from jobs.registry import job, name_of
from jobs.removals import drop_uploads
from knowledge.models import KnowledgeBase
from surveillance.intake.loading import load_file
from surveillance.intake.sessions import pull_sessions
from surveillance.intake.undoing import undone_if_cancelled
from surveillance.mailing import mail_alerts
from surveillance.models import Alert, Source, Watch
from surveillance.sources import delete_source, source_named

LOADING = timedelta(seconds=30)  # after its last write, a file is taken to be still loading
RETRY = timedelta(minutes=30)  # after an analysis that failed or was cancelled


def tick() -> None:
    """Read finished sessions, queue an analysis wherever something has changed, and retry mail."""
    now, watches = timezone.now(), Watch.objects.filter(base__current__isnull=False).select_related("base")
    for watch in watches.filter(Q(use_sessions=True) | Q(sessions_until__isnull=False)).defer("report"):
        pull_sessions(watch)
    busy = Q(status__in=Job.UNFINISHED) | Q(
        status__in=[Job.Status.FAILED, Job.Status.CANCELLED], alive_at__gt=now - RETRY
    )
    jobs = Job.objects.filter(busy, base=OuterRef("base"), name=name_of(analysis_job))
    due = watches.filter(~Q(revision=F("analysed_revision")) | ~Q(analysed_version=F("base__current")), ~Exists(jobs))
    for watch in due.exclude(loading_at__gt=now - LOADING).defer("report"):
        start_job(analysis_job, _("Analysing the records"), base=watch.base, slug=watch.base.slug)
    for base in KnowledgeBase.objects.filter(pk__in=Alert.objects.filter(mail_due=True).values("base")):
        mail_alerts(base)


@job("surveillance.analyse", Lane.RECORDS)
def analysis_job(progress: Progress, slug: str) -> str:
    # Imported here, so that starting the server does not load SciPy's statistics.
    from surveillance.analysis.running import analyse

    base = KnowledgeBase.objects.get(slug=slug)
    for watch in Watch.objects.filter(base=base):
        pull_sessions(watch)
    analyse(base, progress, _queue_mail)
    return reverse("surveillance:dashboard", args=[slug])


def _queue_mail(base: KnowledgeBase) -> None:
    """In another lane, since every base's records would wait for a slow mail server."""
    waiting = base.jobs.filter(name=name_of(mail_job), status=Job.Status.WAITING)
    if base.alerts.filter(mail_due=True).exists() and not waiting.exists():
        start_job(mail_job, _("Mailing the alerts"), base=base, slug=base.slug)


@job("surveillance.mail")
def mail_job(progress: Progress, slug: str) -> None:
    mail_alerts(KnowledgeBase.objects.get(slug=slug))


@job("surveillance.upload", Lane.RECORDS)
def upload_job(
    progress: Progress,
    slug: str,
    source: str,
    stored: str,
    name: str,
    attributes: list[str],
    mapping: dict | None = None,
) -> str:
    """`mapping` holds the fields of the source that were chosen in the preview."""
    base = KnowledgeBase.objects.get(slug=slug)
    sender = source_named(base, source)
    for field, value in (mapping or {}).items():
        setattr(sender, field, value)
    # The upload goes as soon as it is read, since its dropped columns may hold names. A job that is run again after
    # that has only the analysis left to do.
    if default_storage.exists(stored):
        try:
            with default_storage.open(stored) as file, undone_if_cancelled(sender) as note:
                load_file(sender, cast(BinaryIO, file), name, attributes, progress, note)
        except InputError:
            drop_uploads(stored)
            raise
        drop_uploads(stored)
    elif sender.pk is None:
        raise InputError(_("The upload has expired. Send the file again."))
    _analyse_after(progress, slug, _("All the records had been loaded already. They will be analysed shortly."))
    return sender.get_absolute_url()


@job("surveillance.simulate", Lane.LONG)
def simulation_job(progress: Progress, slug: str, source: str, settings: dict[str, Any]) -> str:
    from surveillance.simulation.runs import run_simulation

    return run_simulation(KnowledgeBase.objects.get(slug=slug), source, settings, progress).get_absolute_url()


@job("surveillance.delete_source", Lane.RECORDS)
def deletion_job(progress: Progress, slug: str, source: int) -> str:
    for found in Source.objects.filter(pk=source, base__slug=slug):
        delete_source(found)
    return _analyse_after(progress, slug, _("The source had been deleted already."))


def _analyse_after(progress: Progress, slug: str, what_stays: str) -> str:
    try:
        return analysis_job(progress, slug)
    except Cancelled:
        raise Cancelled(what_stays) from None
