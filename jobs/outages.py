"""Telling a full disk, or a database or file storage that is away, from a fault of our own."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError

from engine.messages import message as _

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LOW = 256 * 2**20  # with fewer bytes free, administrators are warned
RESERVE = 32 * 2**20  # files and loads leave this much, so that the database can go on taking answers
NEARLY_NOTHING = 2**20
# PostgreSQL's codes. The others are the classes for a lost connection, a deadlock, no resources and a shutdown.
DISK_FULL, PASSING = "53100", ("08", "40", "53", "57")


class StorageAway(Exception):
    """The file storage cannot be used just now. The message gives an administrator the cause and the remedy."""


class StorageSilent(StorageAway):
    """It gives no answer at all, so the next call would wait too."""

    def __init__(self) -> None:
        super().__init__(_("The file storage does not answer. Check its server, and TELLTALE_S3_ENDPOINT."))


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def require_room(folder: Path, size: int = 0) -> None:
    """Fail as a full disk does, while there is still the reserve."""
    if free_bytes(folder) - size < RESERVE:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def is_disk_full(error: BaseException | None) -> bool:
    return any(map(_says_full, _chain(error)))


def is_database_away(error: BaseException | None) -> bool:
    """Whether the same work may well succeed a little later."""
    if not isinstance(error, OperationalError | InterfaceError) or is_disk_full(error):
        return False
    if isinstance(error.__cause__, sqlite3.Error):
        return _sqlite_code(error.__cause__) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
    state = getattr(error.__cause__, "sqlstate", None)  # there is none if the server could not be reached
    return state is None or state.startswith(PASSING)


def _says_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    if _sqlite_code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):  # as when its log cannot be indexed
        return free_bytes(settings.HOME) < NEARLY_NOTHING
    return _sqlite_code(error) == sqlite3.SQLITE_FULL or getattr(error, "sqlstate", None) == DISK_FULL


def _sqlite_code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only add detail


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Clearing up after a full disk often fails too, and hides the first error."""
    while error:
        yield error
        error = error.__cause__ or error.__context__
