"""A base's library of pictures: taking in a batch of photos, and putting pictures in their places."""

from collections.abc import Collection, Mapping, Sequence

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from pydantic import BaseModel

from engine import InputError
from jobs.progress import Cancelled, Progress
from jobs.removals import drop_uploads, remove_with_rows
from knowledge import drafts
from knowledge.core import document
from knowledge.core.copies import MAX_BYTES
from knowledge.core.document import Document, Excerpt
from knowledge.history import action
from knowledge.models import KnowledgeBase, Picture
from knowledge.picture_files import remove_unused
from knowledge.pictures import add_picture, as_attachment, library_columns
from knowledge.workbench import rows
from knowledge.workbench.places import FileNames, attach, owner_of, place_at, places_in
from knowledge.workbench.reports import Worded

Edits = Mapping[str, str | bool]


class PhotoBatch(BaseModel, title="batch"):
    placed: list[tuple[str, Worded]] = []  # file name, place
    unplaced: list[str] = []
    skipped: list[Worded] = []  # why, naming the file


def take_photos(
    progress: Progress, base: KnowledgeBase, user: User, files: list[list[str]], credit: str, licence: str, place: str
) -> PhotoBatch:
    """Store uploads, given as (storage name, path), and attach each to `place` or where its name and folders say."""
    batch, added = PhotoBatch(), list[tuple[str, document.Picture]]()
    before = set(base.pictures.values_list("digest", flat=True))
    for done, (stored, name) in enumerate(files):
        try:
            progress(done, len(files))
            with default_storage.open(stored) as file:
                added.append((name, add_picture(base, file.read(MAX_BYTES + 1), name, credit=credit, licence=licence)))
        except InputError as error:
            batch.skipped.extend(error.problems)
        except Cancelled:
            if new := {picture.digest for _name, picture in added} - before:
                with transaction.atomic():
                    base.pictures.filter(digest__in=new).delete()
                    remove_with_rows(remove_unused, digests=sorted(new))
            raise
        except FileNotFoundError:  # The job is being run again, after it had finished with this file.
            continue

    def change(draft: Excerpt) -> str:
        names, chosen = FileNames(places_in(draft)), place_at(draft, place) if place else None
        found = [(name, picture, chosen or names.find(name)) for name, picture in added]
        batch.unplaced = [name for name, _, target in found if not target]
        batch.placed = [(name, target.name) for name, _, target in found if target]
        for _, picture, target in found:
            if target:
                attach(target, picture)
        said = {name: text for name, text in (("credit", credit), ("licence", licence)) if text}
        credited = _describe(draft, {picture.digest for _, picture in added}, said)
        if batch.placed:
            return action("pictures.place", places=[name for _, name in batch.placed])
        return action("pictures.credit", names=batch.unplaced) if credited else ""

    drafts.edit_draft(base, user, change, (), _around(place) | rows.showing() if place else None)
    # The originals may say where they were taken.
    drop_uploads(*(stored for stored, _name in files))
    return batch


def _around(key: str) -> Q:
    """The rows that finding a place needs. What counts as a diagnosis depends on how many rows are diagnoses."""
    return Q(key=owner_of(key)) | rows.DIAGNOSES


def attach_pictures(base: KnowledgeBase, user: User, pictures: Sequence[Picture], key: str) -> str:
    def change(draft: Excerpt) -> str:
        place = place_at(draft, key)
        for picture in pictures:
            attach(place, as_attachment(picture))
        return action("pictures.attach", names=[picture.name for picture in pictures], place=place.name)

    return drafts.edit_draft(base, user, change, (), _around(key))


def detach_picture(base: KnowledgeBase, user: User, digest: str, key: str) -> str:
    def change(draft: Excerpt) -> str:
        place = place_at(draft, key)
        place.pictures[:] = [each for each in place.pictures if each.digest != digest]
        return action("picture.detach", place=place.name)

    return drafts.edit_draft(base, user, change, (), _around(key))


def describe_pictures(base: KnowledgeBase, user: User, pictures: Sequence[Picture], edits: Edits) -> None:
    """The caption, credit and licence change in the library and wherever the draft shows the pictures."""
    digests, names = {picture.digest for picture in pictures}, [picture.name for picture in pictures]

    def change(draft: Excerpt) -> str:
        if not _describe(draft, digests, edits):
            return ""
        return (
            action("pictures.credit", names=names)
            if names[1:]
            else action("picture.edit", name=names[0], fields=list(edits))
        )

    if edits and pictures:
        drafts.edit_draft(base, user, change, (), rows.showing("" if names[1:] else pictures[0].digest))
        base.pictures.filter(digest__in=digests).update(**edits)


def _describe(draft: Excerpt, digests: Collection[str], edits: Edits) -> bool:
    """Whether the draft changed."""
    shown = [each for each in draft.pictures() if each.digest in digests]
    stale = [(each, name) for each in shown for name in edits if getattr(each, name) != edits[name]]
    for picture, name in stale:
        setattr(picture, name, edits[name])
    return bool(stale)


@transaction.atomic
def share_pictures(source: KnowledgeBase, target: KnowledgeBase, shown: Document) -> None:
    """Enter in another base's library the pictures that a document shows. The files are stored once for both."""
    digests = {picture.digest for picture in shown.pictures()}
    copies = [
        Picture(base=target, name=picture.name, **library_columns(picture))
        for picture in source.pictures.select_for_update()  # deleting the source then waits, and sees the copies
        if picture.digest in digests
    ]
    Picture.objects.bulk_create(copies, ignore_conflicts=True, batch_size=500)
