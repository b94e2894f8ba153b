"""A photo's file is written inside the transaction of its row, and must not outlast a rollback."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import transaction

from diagnose.models import Photo
from jobs.outages import StorageAway
from jobs.pending import Note, clear_all, clear_on_commit, notes_on, own_note

KIND = "photos"


def write_file(photo: Photo, content: bytes) -> None:
    (note := own_note(KIND, photo.token)).write()
    default_storage.save(photo.path, ContentFile(content))
    clear_on_commit([note])


@contextmanager
def atomic_with_files() -> Iterator[None]:
    """A transaction that takes back the files which `write_file` wrote in it."""
    try:
        with transaction.atomic():
            yield
    except BaseException:
        with suppress(DatabaseError, StorageAway):  # the worker then does it
            _remove_strays([note for note in notes_on(KIND) if note == own_note(KIND, note.key)])
        raise


def remove_abandoned() -> None:
    _remove_strays([note for note in notes_on(KIND) if note.is_overdue()])


def _remove_strays(notes: Collection[Note]) -> None:
    """A commit that failed may still have been made, so the rows decide."""
    strays = [note for note in notes if not Photo.objects.filter(token=note.key).exists()]
    for note in strays:
        default_storage.delete(Photo(token=note.key).path)
    clear_all(strays if transaction.get_connection().in_atomic_block else notes)  # the rest may yet be rolled back
