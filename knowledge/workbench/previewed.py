"""The pictures of a file that has been previewed, and not yet accepted. They wait among the uploads."""

from collections.abc import Callable, Collection
from contextlib import suppress

from django.core.files.storage import default_storage

from engine.messages import message as _
from knowledge.files.importing import drop_waiting, keep_for_now
from knowledge.picture_files import SHOWN
from knowledge.workbench.reports import reports_of_kind


class PreviewedPictures:
    """Keeps each picture as a file is read, and gives the job a moment to stop."""

    def __init__(self, progress: Callable[..., None]) -> None:
        self.progress = progress
        self.digests: set[str] = set()

    def keep(self, data: bytes, name: str) -> str:
        self.progress(message=_("Reading the pictures."))
        self.digests.add(digest := keep_for_now(data, name))
        return digest


def drop_previewed(digests: Collection[str]) -> None:
    """All but those that another preview has too."""
    unwanted = set(digests)
    for path in reports_of_kind("staged") if unwanted else ():
        with suppress(FileNotFoundError), default_storage.open(path) as staged:
            unwanted.difference_update(SHOWN.findall(staged.read().decode()))
    for digest in unwanted:
        drop_waiting(digest)
