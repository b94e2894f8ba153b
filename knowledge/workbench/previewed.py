"""The pictures of a file that has been previewed, and not yet accepted. They wait among the uploads."""

from collections.abc import Callable, Collection
from contextlib import suppress

from django.core.files.storage import default_storage

from engine.messages import message as _
from jobs.queue import uploads_in
from jobs.registry import job
from jobs.removals import delete_files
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


@job("files.remove_reports")
def remove_reports(paths: list[str]) -> None:
    """With the uploads and the waiting pictures that they name. The reports go last, so that this can be repeated."""
    previewed = set[str]()
    for path in paths:
        with suppress(FileNotFoundError), default_storage.open(path) as report:
            delete_files(uploads_in(text := report.read().decode()))  # the file of a preview, or an export
            previewed.update(SHOWN.findall(text))
    drop_previewed(previewed, paths)
    delete_files(paths)


def drop_previewed(digests: Collection[str], own_reports: Collection[str] = ()) -> None:
    """All but those that another preview has too."""
    unwanted = set(digests)
    for path in set(reports_of_kind("staged")).difference(own_reports) if unwanted else ():
        with suppress(FileNotFoundError), default_storage.open(path) as staged:
            unwanted.difference_update(SHOWN.findall(staged.read().decode()))
    for digest in unwanted:
        drop_waiting(digest)
