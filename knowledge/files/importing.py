"""From any file that we read to a document, and from there to a published base."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import BinaryIO

from engine import InputError, formats, limits
from engine.messages import message as _
from knowledge import models
from knowledge.core.document import Document, Picture
from knowledge.core.names import fold
from knowledge.core.tables import network_of
from knowledge.core.tabular.archives import opened_archive
from knowledge.core.tabular.reading import (
    TABLE_EXTENSIONS,
    WORKBOOK_EXTENSIONS,
    extension_of,
    is_workbook,
    main_tab,
    read_table,
)
from knowledge.core.tabular.workbooks import read_tabs
from knowledge.files import bundles
from knowledge.files.networks import NeedsDiagnoses, document_from, mark_diagnoses
from knowledge.files.sheets.layout import SHEETS, picture_name
from knowledge.files.sheets.reading import Placed, Read, layout_of, read_sheets
from knowledge.pictures import store_picture
from knowledge.publishing import publish_document

__all__ = [
    "IMPORT_EXTENSIONS",
    "Imported",
    "NeedsDiagnoses",
    "add_to_library",
    "publish_import",
    "read_base",
    "read_folder",
]

IMPORT_EXTENSIONS = (".csv", ".tsv", ".txt", *WORKBOOK_EXTENSIONS, ".zip", *formats.READERS)
CELL_SHEETS = {"grid", "links", "tables"}


@dataclass
class Imported:
    document: Document
    notices: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)  # by file name


def read_base(
    file: BinaryIO, name: str, *, diagnoses: Sequence[str] = (), several: bool = False, slip: float | None = None
) -> Imported:
    """Touches no table. Pictures are stored under their digests, once all else has been found sound."""
    _check_slip(slip)
    if extension_of(name) in formats.READERS:
        imported = _read_network(file, name, diagnoses, several)
    else:
        imported = _read_own(file, name, several)
        if diagnoses:
            mark_diagnoses(imported.document, diagnoses)
    return _with_slip(imported, slip)


def read_folder(folder: Path, *, several: bool = False, slip: float | None = None) -> Imported:
    """A workbook, or a CSV file for each sheet, with the pictures anywhere below."""
    _check_slip(slip)
    return _with_slip(_read_members(bundles.folder_members(folder), folder.name, several), slip)


def publish_import(slug: str, imported: Imported, *, public: bool = False, note: str = "") -> models.Version:
    version = publish_document(slug, imported.document, public=public, note=note)
    add_to_library(version.base, imported)
    return version


def add_to_library(base: models.KnowledgeBase, imported: Imported) -> None:
    rows = [models.Picture(base=base, name=name, **picture.model_dump()) for name, picture in imported.pictures.items()]
    models.Picture.objects.bulk_create(rows, ignore_conflicts=True)


def _check_slip(slip: float | None) -> None:
    if slip is not None and not 0 <= slip < 1:
        raise InputError(_("The slip is {:g}. Give a probability from 0 up to, but not including, 1.", slip))


def _with_slip(imported: Imported, slip: float | None) -> Imported:
    if slip is not None:
        imported.document.settings.slip = slip
    return imported


def _read_network(file: BinaryIO, name: str, diagnoses: Sequence[str], several: bool) -> Imported:
    read = formats.read_network_file(file, name)
    unused = [_("A network file gives its own structure, so “several causes” had no effect.")] if several else []
    return Imported(document_from(read.network(), diagnoses, read), read.notices + unused)


def _read_own(file: BinaryIO, name: str, several: bool) -> Imported:
    if extension_of(name) == ".zip":
        limits.check_size(file, limits.MAX_FILE_BYTES, name)
        with opened_archive(file, name, limits.MAX_UNPACKED_BUNDLE_BYTES) as archive:
            return _read_members(bundles.archive_members(archive), name, several)
    if extension_of(name) not in ("", ".xls", *TABLE_EXTENSIONS):
        raise InputError(
            _("{} is not a kind of file that can be imported. Use {}.", name, ", ".join(IMPORT_EXTENSIONS))
        )
    return _with_pictures(_read_file(file, name, several), {})


def _read_file(file: BinaryIO, name: str, several: bool) -> Read:
    if not is_workbook(file, name):
        sheet = read_table(file, name)
        return read_sheets({layout_of(sheet): sheet}, several=several)
    tabs = read_tabs(file, name)
    named = {fold(tab.title): tab for tab in tabs if fold(tab.title) in SHEETS}
    others = [tab for tab in tabs if named.get(fold(tab.title)) is not tab]
    sheets = {key: tab.sheet(f"Sheet “{tab.title}”") for key, tab in named.items()}
    if CELL_SHEETS.isdisjoint(sheets):
        main = main_tab(others or tabs, name)
        sheets.pop(fold(main.title), None)
        others, sheet = [tab for tab in others if tab is not main], main.sheet(f"Sheet “{main.title}”")
        sheets[layout_of(sheet)] = sheet
    if "about" in sheets and "setting" not in map(fold, sheets["about"].header):  # a page of notes
        del sheets["about"]
        others.append(named["about"])
    read = read_sheets(sheets, several=several)
    read.notices.extend(_("The sheet “{}” is not one that is read, and was passed over.", tab.title) for tab in others)
    return read


def _read_members(members: bundles.Members, name: str, several: bool) -> Imported:
    if bundles.DOCUMENT in members:
        return _read_bundle(members)
    tables = [member for member in members if extension_of(member) in TABLE_EXTENSIONS]
    named = {stem: member for member in tables if (stem := fold(PurePath(member).stem)) in SHEETS}
    if CELL_SHEETS.isdisjoint(named) or all(extension_of(member) in WORKBOOK_EXTENSIONS for member in tables):
        tables = [member for member in tables if extension_of(member) != ".txt"]
        if len(tables) != 1:
            raise InputError(
                _("{} must hold one workbook, or CSV files named after the sheets, such as grid.csv.", name)
            )
        return _with_pictures(_read_file(io.BytesIO(members[tables[0]]()), tables[0], several), members)
    sheets = {key: read_table(io.BytesIO(members[member]()), member) for key, member in named.items()}
    read = read_sheets(sheets, several=several)
    read.notices.extend(
        _("{} is not named after a sheet, and was passed over.", member)
        for member in tables
        if member not in named.values()
    )
    return _with_pictures(read, members)


def _read_bundle(members: bundles.Members) -> Imported:
    document = bundles.bundled_document(members[bundles.DOCUMENT]())
    network_of(document)  # refuses an edited bundle before it can become a draft
    placed = [Placed(picture_name(p.digest), bundles.DOCUMENT, p, []) for p in document.pictures()]
    if missing := [each.file for each in placed if each.file not in members]:
        raise InputError(_("The bundle lacks the picture {}. Export it again.", missing[0]))
    return _with_pictures(Read(document, [], placed), members)


def _with_pictures(read: Read, members: bundles.Members) -> Imported:
    imported, problems = Imported(read.document, read.notices), []
    digests: dict[str, str | None] = {}
    for file, place, picture, holder in read.pictures:
        try:
            digests[file] = digests.get(file) or _digest(file, members)
        except InputError as error:
            problems.append(f"{place}: {error}")
        if digest := digests.get(file):
            picture.digest = digest
            holder.append(picture)
            imported.pictures.setdefault(file, picture)
    if problems:
        raise InputError(*problems)
    if missing := [file for file, digest in digests.items() if not digest]:
        imported.notices.append(
            _(
                "Pictures left out because only the sheets came: {}, such as {}. Import a zip that holds both.",
                len(missing),
                missing[0],
            )
        )
    return imported


def _digest(file: str, members: bundles.Members) -> str | None:
    """An exported workbook names pictures by digest, and finds them again on the installation that it came from."""
    digest = PurePath(file).stem
    if read := members.get(bundles.member_name(file)):
        return store_picture(read(), file)
    return digest if re.fullmatch("[0-9a-f]{64}", digest) and bundles.is_stored(digest) else None
