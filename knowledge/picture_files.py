"""The life of a picture's files. They are named by content, so bases share them, and an upload may bring them again.

An upload writes its note, then the files, then its row, and then clears the note. Removal looks at the notes and then
at the rows, both before and after it deletes, and puts back what has come to be wanted. So neither needs a lock.
"""

import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import TextField
from django.db.models.functions import Cast

from jobs.outages import StorageAway
from jobs.pending import Note, clear_all, clear_on_commit, notes_on, own_note
from jobs.registry import job
from knowledge.core.copies import SIZES
from knowledge.models import Content, Draft, DraftVariable, Picture

KIND, EVERY = "pictures", "all"
AT_ONCE = 50  # pictures whose files are held in memory, in case they must be put back
SHOWN = re.compile(r'"digest": ?"([0-9a-f]{64})"')


def picture_path(digest: str, size: int) -> str:
    return f"pictures/{digest[:2]}/{digest}-{size}.webp"


def is_stored(digest: str) -> bool:
    """The largest is written last and deleted first, so it stands for all."""
    return default_storage.exists(picture_path(digest, SIZES[-1]))


def reserve(digest: str) -> bool:
    """Keep a picture's files until it is `entered`, and say whether they are there already."""
    own_note(KIND, digest).write()
    return is_stored(digest)


def entered(digests: Iterable[str]) -> None:
    """Call this when a library has got its rows for reserved pictures."""
    clear_on_commit([own_note(KIND, digest) for digest in digests])


@contextmanager
def keeping_all() -> Iterator[None]:
    """For a backup, whose rows may name the pictures of a base that is deleted meanwhile."""
    note = own_note(KIND, EVERY)
    with suppress(OSError):  # a full disk must not stop a backup to another
        note.write()
    try:
        yield
    finally:
        with suppress(StorageAway):  # the worker clears it when it is overdue
            note.clear()


@job("files.remove_pictures")
def remove_unused(digests: Collection[str], overdue: Collection[Note] = ()) -> None:
    """Delete the files of those pictures that no library, version, draft or upload has. Call it after the commit."""
    clear_all(own_note(KIND, digest) for digest in digests)
    ordered, shown = sorted(digests), None
    for start in range(0, len(ordered), AT_ONCE):
        if not (unused := _unclaimed(ordered[start : start + AT_ONCE], overdue)):
            continue
        shown = _shown_anywhere() if shown is None else shown
        _look_again_later(unused & shown)
        files = {digest: _take_files(digest) for digest in unused - shown}
        unwanted = set[str]()
        try:
            unwanted = _unclaimed(files, overdue)
        finally:
            for digest in files.keys() - unwanted:
                for path, content in reversed(files[digest]):
                    default_storage.save(path, ContentFile(content))


def remove_abandoned() -> None:
    """Those of uploads and imports that never came to their rows."""
    overdue = {note for note in notes_on(KIND) if note.is_overdue()}
    remove_unused({note.key for note in overdue} - {EVERY}, overdue)
    clear_all(overdue)


def _unclaimed(digests: Collection[str], overdue: Collection[Note]) -> set[str]:
    noted = {note.key for note in notes_on(KIND) if note not in overdue}
    listed = Picture.objects.filter(digest__in=list(digests)).values_list("digest", flat=True)
    unclaimed = set(digests) - noted - set(listed)
    if EVERY in noted:
        _look_again_later(unclaimed)
        return set()
    return unclaimed


def _look_again_later(digests: Iterable[str]) -> None:
    for digest in digests:
        Note(KIND, digest, secrets.token_hex(4)).write()


def _shown_anywhere() -> set[str]:
    """A document can show a picture that its library lacks, as a result learned from another base may."""
    texts = (
        Content.objects.filter(text__contains='"digest"').values_list("text", flat=True).iterator(1),
        Draft.objects.values_list(Cast("settings", TextField()), flat=True),
        DraftVariable.objects.values_list(Cast("details", TextField()), flat=True).iterator(),
    )
    return {digest for column in texts for text in column for digest in SHOWN.findall(text)}


def _take_files(digest: str) -> list[tuple[str, bytes]]:
    taken = []
    for path in (picture_path(digest, size) for size in reversed(SIZES)):
        with suppress(FileNotFoundError):
            with default_storage.open(path) as file:
                taken.append((path, file.read()))
            default_storage.delete(path)
    return taken
