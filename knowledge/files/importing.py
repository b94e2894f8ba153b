"""From a file to a document with its pictures stored, and from there to a published base."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import BinaryIO

from django.core.files.storage import default_storage

from engine import InputError, limits
from engine.messages import message as _
from knowledge import models
from knowledge.core.document import Document, Picture
from knowledge.core.keys import adopt_keys
from knowledge.core.tabular.archives import opened_archive
from knowledge.core.tabular.reading import extension_of
from knowledge.drafts import draft_keys
from knowledge.files import bundles
from knowledge.files.reading import read_file, read_members
from knowledge.files.sheets.reading import Read
from knowledge.pictures import SIZES, picture_path, store_picture
from knowledge.publishing import publish_document


@dataclass
class Imported:
    document: Document
    notices: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)  # by file name


def read_base(
    file: BinaryIO, name: str, *, diagnoses: Sequence[str] = (), several: bool = False, slip: float | None = None
) -> Imported:
    """Touches no table. Pictures are stored under their digests, once all else has been found sound."""
    if extension_of(name) != ".zip":
        return _with_pictures(read_file(file, name, diagnoses, several, slip), {})
    limits.check_size(file, limits.MAX_FILE_BYTES, name)
    with opened_archive(file, name, limits.MAX_UNPACKED_BUNDLE_BYTES) as archive:
        members = bundles.archive_members(archive)
        return _with_pictures(read_members(members, name, diagnoses, several, slip), members)


def read_folder(folder: Path, *, several: bool = False, slip: float | None = None) -> Imported:
    """A workbook, or a CSV file for each sheet, with the pictures anywhere below."""
    members = bundles.folder_members(folder)
    return _with_pictures(read_members(members, folder.name, (), several, slip), members)


def publish_import(slug: str, imported: Imported, *, public: bool = False, note: str = "") -> models.Version:
    if base := models.KnowledgeBase.objects.filter(slug=slug).first():
        adopt_keys(imported.document, draft_keys(base))
    version = publish_document(slug, imported.document, public=public, note=note)
    add_to_library(version.base, imported)
    return version


def add_to_library(base: models.KnowledgeBase, imported: Imported) -> None:
    rows = [models.Picture(base=base, name=name, **picture.model_dump()) for name, picture in imported.pictures.items()]
    models.Picture.objects.bulk_create(rows, ignore_conflicts=True)


def _with_pictures(read: Read, members: bundles.Members) -> Imported:
    imported, problems = Imported(read.document, read.notices), []
    digests: dict[str, str | None] = {}
    for file, place, picture, holder in read.pictures:
        try:
            digests[file] = digests.get(file) or _digest(file, members)
        except InputError as error:
            problems.append(_("{}: {}", place, error))
        if digest := digests.get(file):
            picture.digest = digest
            holder.append(picture)
            imported.pictures.setdefault(file, picture)
    if problems:
        raise InputError(*problems)
    if missing := [file for file, digest in digests.items() if not digest]:
        notice = _("Pictures left out because only the sheets came: {}, such as {}.", len(missing), missing[0])
        imported.notices.append(_("{} Import a zip that holds both.", notice))
    return imported


def _digest(file: str, members: bundles.Members) -> str | None:
    """An exported workbook names pictures by digest, and finds them again on the installation that it came from."""
    digest = PurePath(file).stem
    if read := members.get(bundles.member_name(file)):
        return store_picture(read(), file)
    return digest if re.fullmatch("[0-9a-f]{64}", digest) and is_stored(digest) else None


def is_stored(digest: str) -> bool:
    return default_storage.exists(picture_path(digest, SIZES[-1]))
