"""What the worker clears away as time passes."""

from contextlib import suppress
from datetime import timedelta

from cachetools.func import ttl_cache
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from diagnose.cases import photo_files
from jobs.models import Job
from knowledge import picture_files
from pages.models import forget_expired
from telltale.forgetting import forget_older_than
from telltale.storage import PARTIAL, stored_names

LEFTOVER_DAYS = 7


@ttl_cache(ttl=3600)  # the worker calls every minute, and once an hour is plenty
def tidy() -> None:
    if settings.KEEP_DAYS:
        forget_older_than(settings.KEEP_DAYS)
    stale = timezone.now() - timedelta(days=LEFTOVER_DAYS)
    Job.objects.filter(created_at__lt=stale).exclude(status__in=Job.UNFINISHED).delete()
    DBTaskResult.objects.filter(started_at__lt=stale).delete()
    forget_expired()
    call_command("clearsessions")
    # The files come last, so that the rest is done while their storage is away.
    for name in (*stored_names("uploads/"), *stored_names(PARTIAL)):
        with suppress(FileNotFoundError):  # its job has just finished with it
            if default_storage.get_modified_time(name) < stale:
                default_storage.delete(name)
    picture_files.remove_abandoned()
    photo_files.remove_abandoned()
