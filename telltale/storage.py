"""The file storage, whether it is a folder or a bucket."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from jobs.outages import StorageAway, require_room
from jobs.pending import PENDING

OUR_FOLDERS = ("pictures/", "photos/", "uploads/")
PARTIAL = "partial/"  # files that are being written. What a killed process leaves here is cleared with old uploads


class Folder(FileSystemStorage):
    """A file appears whole or not at all. Half a picture under its hash would be served, and never written again."""

    def _save(self, name: str, content: File) -> str:
        target, partial = Path(self.path(name)), Path(self.path(PARTIAL + secrets.token_hex(16)))
        partial.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                for chunk in content.chunks():
                    require_room(partial.parent, len(chunk))
                    file.write(chunk.encode() if isinstance(chunk, str) else chunk)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        return name


def storage_problem() -> str:
    """Why the storage cannot be used, for an administrator. Empty if it can."""
    try:
        with suppress(FileNotFoundError):
            default_storage.listdir(PENDING)  # a short list. Asking for one file would not tell of a missing bucket
    except StorageAway as away:
        return str(away)
    return ""


def stored_names(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        if f"{folder}{name}/" not in (PARTIAL, PENDING):
            yield from stored_names(f"{folder}{name}/")
