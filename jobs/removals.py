"""Deleting files that are no longer wanted, even if the storage is away or the process is killed.

What is owed is a row, which stays until the files have gone. The work is marked with `registry.job`, takes no progress,
and must be safe to repeat at any later time.
"""

import logging
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from jobs.models import Removal
from jobs.outages import StorageAway, is_database_away
from jobs.registry import Work, job, name_of, work_named

logger = logging.getLogger(__name__)


@job("files.delete")
def delete_files(names: list[str]) -> None:
    """Only for names that are never used again. A picture's may be: see `knowledge/picture_files.py`."""
    for name in names:
        default_storage.delete(name)


def remove_with_rows(work: Work, **arguments: Any) -> None:
    """Call this in the transaction that deletes the rows. The files go after its commit, which they cannot fail."""
    removal = Removal.objects.create(name=name_of(work), arguments=arguments)
    transaction.on_commit(partial(_attempt, removal, work))


def remove_soon(work: Work, **arguments: Any) -> None:
    """For files with no row: now, or when the storage is back. It tries first, since a full disk takes no row."""
    try:
        work(**arguments)
    except StorageAway:
        Removal.objects.create(name=name_of(work), arguments=arguments)


def drop_uploads(*names: str) -> None:
    remove_soon(delete_files, names=list(names))


def finish_removals() -> None:
    """One that fails holds up no other. Afterwards this raises `StorageAway`, if that is why some are left."""
    away = None
    for removal in Removal.objects.order_by("pk"):
        away = _attempt(removal, work_named(removal.name)) or away
    if away:
        raise away


def _attempt(removal: Removal, work: Work) -> StorageAway | None:
    try:
        work(**removal.arguments)
        Removal.objects.filter(pk=removal.pk).delete()
    except StorageAway as away:
        return away
    except Exception as error:  # the rows are gone, so whoever deleted them must not hear of a failure
        if not is_database_away(error):
            logger.exception("%s failed, and will be tried again", removal.name)
    return None
