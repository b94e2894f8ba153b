"""From a file to a document with its pictures stored, and from there to a published base."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from django.core.files.storage import default_storage

from engine import InputError, limits
from engine.messages import message as _
from knowledge import models
from knowledge.core.document import Document, Picture
from knowledge.core.keys import adopt_keys
from knowledge.core.tabular.archives import opened_archive
from knowledge.core.tabular.reading import extension_of
from knowledge.drafts import draft_keys, load_draft, load_settings
from knowledge.files import bundles
from knowledge.files.reading import Options, read_file, read_members
from knowledge.files.replacing import keep_translations
from knowledge.files.sheets.reading import Read
from knowledge.pictures import SIZES, library_columns, picture_copies, picture_path, store_picture
from knowledge.publishing import publish_document

Keep = Callable[[bytes, str], str]  # from a picture's file and its name to its digest

_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass
class Imported:
    document: Document
    notices: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)  # by file name
    typed: Mapping[tuple[str, str], str] = field(default_factory=dict)  # as in `Read`


def read_base(file: BinaryIO, name: str, *, keep: Keep = store_picture, **options: Any) -> Imported:
    """Touches no table. Pictures are given to `keep`, once all else has been found sound.

    The `options` are those of `Options`.
    """
    if extension_of(name) != ".zip":
        return _with_pictures(read_file(file, name, Options(**options)), {}, keep)
    limits.check_size(file, limits.MAX_FILE_BYTES, name)
    with opened_archive(file, name, limits.MAX_UNPACKED_BUNDLE_BYTES) as archive:
        members = bundles.archive_members(archive)
        return _with_pictures(read_members(members, name, Options(**options)), members, keep)


def read_folder(folder: Path, *, keep: Keep = store_picture, **options: Any) -> Imported:
    """A workbook, or a CSV file for each sheet, with the pictures anywhere below."""
    members = bundles.folder_members(folder)
    return _with_pictures(read_members(members, folder.name, Options(**options)), members, keep)


def publish_import(slug: str, imported: Imported, *, public: bool = False, note: str = "") -> models.Version:
    if base := models.KnowledgeBase.objects.filter(slug=slug).first():
        adopt_keys(imported.document, draft_keys(base))
        if (settings := load_settings(base)).languages or settings.language != imported.document.settings.language:
            imported.notices += keep_translations(imported.document, load_draft(base, ()))
    version = publish_document(slug, imported.document, public=public, note=note)
    add_to_library(version.base, imported)
    return version


def add_to_library(base: models.KnowledgeBase, imported: Imported) -> None:
    rows = [
        models.Picture(base=base, name=name, **library_columns(picture)) for name, picture in imported.pictures.items()
    ]
    models.Picture.objects.bulk_create(rows, ignore_conflicts=True)


def _with_pictures(read: Read, members: bundles.Members, keep: Keep) -> Imported:
    imported, problems = Imported(read.document, read.notices, typed=read.typed), []
    hashed = {each.file: stem for each in read.pictures if _DIGEST.fullmatch(stem := PurePath(each.file).stem)}
    members, digests = bundles.with_digest_names(members, hashed.values()), dict[str, str | None]()
    for file, place, picture, holder in read.pictures:
        try:
            digests[file] = digests.get(file) or _digest(file, members, keep)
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
    _name_by_place(imported, hashed)
    return imported


def _name_by_place(imported: Imported, files: Iterable[str]) -> None:
    """A digest would tell nobody, in the library, what a picture shows."""
    names, counts = bundles.picture_names(imported.document), Counter[str]()
    for picture in [imported.pictures.pop(file) for file in files if file in imported.pictures]:
        stem = names.get(picture.digest, "picture")
        name = f"{stem}.webp"
        while name in imported.pictures:
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}.webp"
        imported.pictures[name] = picture


def _digest(file: str, members: bundles.Members, keep: Keep) -> str | None:
    """An exported workbook names pictures by digest, and finds them again on the installation that it came from."""
    digest = PurePath(file).stem
    if not (read := members.get(bundles.member_name(file))):
        return digest if _DIGEST.fullmatch(digest) and is_stored(digest) else None
    return keep(read(), file)


def keep_nothing(data: bytes, name: str) -> str:
    return picture_copies(data, name)[0]


def keep_for_now(data: bytes, name: str) -> str:
    """Among the uploads, which are cleared, until `keep_for_good`."""
    return store_picture(data, name, _waiting_path)


def keep_for_good(imported: Imported) -> None:
    for digest in {picture.digest for picture in imported.pictures.values() if not is_stored(picture.digest)}:
        for size in SIZES:  # the largest last, since it stands for all three
            if not default_storage.exists(_waiting_path(digest, size)):
                raise InputError(_("This preview is too old. Upload the file again."))
            with default_storage.open(_waiting_path(digest, size)) as file:
                default_storage.save(picture_path(digest, size), file)


def _waiting_path(digest: str, size: int) -> str:
    return f"uploads/picture-{digest}-{size}.webp"


def is_stored(digest: str) -> bool:
    return default_storage.exists(picture_path(digest, SIZES[-1]))
