"""Notes, in the file storage, of files that are stored before the rows that name them are committed.

A note tells whoever clears up that a file with no row is about to get one. If it never does, because the work failed or
was killed, the note tells the worker which file to look at. So no file is ever deleted merely for having no row, which
would empty the storage of a site that was started once on the wrong database.
"""

import os
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from jobs.outages import StorageAway

PENDING = "pending/"
LONGEST = timedelta(days=1)  # from a file to its row. An import of 20,000 pictures takes hours

_START = secrets.token_hex(4)  # tells machines apart


class Note(NamedTuple):
    kind: str
    key: str
    writer: str

    @property
    def path(self) -> str:
        return f"{PENDING}{self.kind}/{self.key}.{self.writer}"

    def write(self) -> None:
        default_storage.save(self.path, ContentFile(b""))

    def clear(self) -> None:
        default_storage.delete(self.path)

    def is_overdue(self) -> bool:
        try:
            return default_storage.get_modified_time(self.path) < timezone.now() - LONGEST
        except FileNotFoundError:
            return False


def own_note(kind: str, key: str) -> Note:
    """This thread's, so that of two uploads of one file each clears only its own."""
    return Note(kind, key, f"{_START}-{os.getpid()}-{threading.get_ident()}")


def notes_on(kind: str) -> list[Note]:
    try:
        names = default_storage.listdir(PENDING + kind)[1]
    except FileNotFoundError:
        return []
    return [Note(kind, *name.partition(".")[::2]) for name in names]


def clear_all(notes: Iterable[Note]) -> None:
    for note in notes:
        note.clear()


def clear_on_commit(notes: list[Note]) -> None:
    def clear() -> None:  # not a `partial`, whose failure Django cannot log
        with suppress(StorageAway):  # the worker clears them when they are overdue
            clear_all(notes)

    transaction.on_commit(clear, robust=True)
