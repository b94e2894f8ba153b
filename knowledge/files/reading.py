"""From any file that we read to a document. It needs no Django; storing the pictures is left to importing.py."""

import io
from collections.abc import Sequence
from pathlib import PurePath
from typing import BinaryIO

from engine import InputError, formats
from engine.messages import message as _
from knowledge.core.compiled import check_slip
from knowledge.core.keys import check_keys
from knowledge.core.names import fold
from knowledge.core.tables import network_of
from knowledge.core.tabular import reading as tabular
from knowledge.core.tabular.reading import TABLE_EXTENSIONS, WORKBOOK_EXTENSIONS, extension_of
from knowledge.core.tabular.workbooks import read_tabs
from knowledge.files import bundles
from knowledge.files.networks import document_from, mark_diagnoses
from knowledge.files.sheets.layout import SHEETS, picture_name
from knowledge.files.sheets.reading import Placed, Read, layout_of, read_sheets

IMPORT_EXTENSIONS = (".csv", ".tsv", ".txt", *WORKBOOK_EXTENSIONS, ".zip", *formats.READERS)
CELL_SHEETS = {"grid", "links", "tables"}


def read_file(
    file: BinaryIO, name: str, diagnoses: Sequence[str] = (), several: bool = False, slip: float | None = None
) -> Read:
    """A network file, a workbook or one sheet."""
    check_slip(slip or 0)
    if extension_of(name) in formats.READERS:
        read = formats.read_network_file(file, name)
        unused = [_("A network file gives its own structure, so “several causes” had no effect.")] if several else []
        return _adjusted(Read(document_from(read.network(), diagnoses, read), read.notices + unused, []), (), slip)
    if extension_of(name) not in ("", ".xls", *TABLE_EXTENSIONS):
        kinds = ", ".join(IMPORT_EXTENSIONS)
        raise InputError(_("{} is not a kind of file that can be imported. Use {}.", name, kinds))
    return _adjusted(_read_sheets(file, name, several), diagnoses, slip)


def read_members(
    members: bundles.Members, name: str, diagnoses: Sequence[str] = (), several: bool = False, slip: float | None = None
) -> Read:
    """The files of a folder or a zip: a bundle, a workbook, or a CSV file for each sheet."""
    check_slip(slip or 0)
    read = _read_bundle(members) if bundles.DOCUMENT in members else _read_members(members, name, several)
    return _adjusted(read, diagnoses, slip)


def _adjusted(read: Read, diagnoses: Sequence[str], slip: float | None) -> Read:
    if diagnoses:
        mark_diagnoses(read.document, diagnoses)
    check_keys(read.document)
    if slip is not None:
        read.document.settings.slip = slip
    return read


def _read_sheets(file: BinaryIO, name: str, several: bool) -> Read:
    if not tabular.is_workbook(file, name):
        sheet = tabular.read_table(file, name)
        return read_sheets({layout_of(sheet): sheet}, several=several)
    tabs = read_tabs(file, name)
    named = {fold(tab.title): tab for tab in tabs if fold(tab.title) in SHEETS}
    others = [tab for tab in tabs if named.get(fold(tab.title)) is not tab]
    sheets = {key: tab.sheet(_("Sheet “{}”", tab.title)) for key, tab in named.items()}
    if CELL_SHEETS.isdisjoint(sheets):
        main = tabular.main_tab(others or tabs, name)
        sheets.pop(fold(main.title), None)
        others, sheet = [tab for tab in others if tab is not main], main.sheet(_("Sheet “{}”", main.title))
        sheets[layout_of(sheet)] = sheet
    if "about" in sheets and "setting" not in map(fold, sheets["about"].header):  # a page of notes
        del sheets["about"]
        others.append(named["about"])
    read = read_sheets(sheets, several=several)
    read.notices.extend(_("The sheet “{}” is not one that is read, and was passed over.", tab.title) for tab in others)
    return read


def _read_members(members: bundles.Members, name: str, several: bool) -> Read:
    tables = [member for member in members if extension_of(member) in TABLE_EXTENSIONS]
    named = {stem: member for member in tables if (stem := fold(PurePath(member).stem)) in SHEETS}
    if CELL_SHEETS.isdisjoint(named) or all(extension_of(member) in WORKBOOK_EXTENSIONS for member in tables):
        tables = [member for member in tables if extension_of(member) != ".txt"]
        if len(tables) != 1:
            raise InputError(
                _("{} must hold one workbook, or CSV files named after the sheets, such as grid.csv.", name)
            )
        return _read_sheets(io.BytesIO(members[tables[0]]()), tables[0], several)
    sheets = {key: tabular.read_table(io.BytesIO(members[member]()), member) for key, member in named.items()}
    read = read_sheets(sheets, several=several)
    others = [member for member in tables if member not in named.values()]
    read.notices.extend(_("{} is not named after a sheet, and was passed over.", member) for member in others)
    return read


def _read_bundle(members: bundles.Members) -> Read:
    document = bundles.bundled_document(members[bundles.DOCUMENT]())
    network_of(document)  # refuses an edited bundle before it can become a draft
    placed = [Placed(picture_name(p.digest), bundles.DOCUMENT, p, []) for p in document.pictures()]
    if missing := [each.file for each in placed if each.file not in members]:
        raise InputError(_("The bundle lacks the picture {}. Export it again.", missing[0]))
    return Read(document, [], placed)
