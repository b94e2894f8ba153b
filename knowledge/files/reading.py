"""From any file that we read to a document. It needs no Django; the pictures are left to loading.py."""

import io
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

from engine import InputError, formats, limits
from engine.messages import message as _
from knowledge.core.collecting import without_collections
from knowledge.core.compiled import check_slip
from knowledge.core.keys import check_keys
from knowledge.core.names import fold
from knowledge.core.tables import network_of
from knowledge.core.tabular import reading as tabular
from knowledge.core.tabular.reading import TABLE_EXTENSIONS, WORKBOOK_EXTENSIONS, extension_of
from knowledge.core.tabular.workbooks import read_tabs
from knowledge.core.translations import declare_languages
from knowledge.files import bundles
from knowledge.files.hpo.reading import ANNOTATIONS, Named, is_hpo, read_hpo_file, read_hpo_members
from knowledge.files.keys.reading import KEY_EXTENSIONS, read_key_among, read_key_file
from knowledge.files.networks import document_from, mark_diagnoses
from knowledge.files.sheets.layout import SHEETS, picture_name
from knowledge.files.sheets.reading import Placed, Read, layout_of, read_sheets
from knowledge.files.sheets.template import drop_template_rows

IMPORT_EXTENSIONS = (
    ".csv",
    ".tsv",
    ".txt",
    *WORKBOOK_EXTENSIONS,
    ".zip",
    *formats.READERS,
    *KEY_EXTENSIONS,
    ANNOTATIONS,
)
CELL_SHEETS = {"grid", "links", "tables"}


class Options(NamedTuple):
    """What the user says of a file, beyond what it says itself."""

    diagnoses: Sequence[str] = ()  # each `VARIABLE` or `VARIABLE=STATE`
    several: bool = False
    slip: float | None = None
    encoding: str = ""
    parent_order: str = ""  # one of `formats.PARENT_ORDERS`
    ontology: str | Path | None = None  # the OBO file that goes with HPO's annotations
    only: Sequence[str] = ()  # of those annotations, the catalogues whose diseases are wanted, such as OMIM


NO_OPTIONS = Options()


@without_collections()
def read_file(file: BinaryIO, name: str, options: Options = NO_OPTIONS, folder: Path | None = None) -> Read:
    """A key, a network file, a workbook or one sheet. A key takes its pictures from the `folder` in which it lies."""
    check_slip(options.slip or 0)
    if options.ontology or is_hpo([name]):
        return _adjusted(read_hpo_file(Named(file, name), options.ontology, options.only, options.encoding), options)
    if key := read_key_file(file, name, options.encoding, folder):
        return _as_key(key, options)
    if extension_of(name) in formats.READERS:
        read = formats.read_network_file(file, name, encoding=options.encoding, parent_order=options.parent_order)
        if options.several:
            read.notices.append(_("A network file gives its own structure, so “several causes” had no effect."))
        document = document_from(read.network(), options.diagnoses, read)
        return _adjusted(Read(document, read.notices, []), options._replace(diagnoses=()))
    if extension_of(name.lower().removesuffix(".gz")) not in ("", ".xls", *TABLE_EXTENSIONS):
        kind, kinds = formats.foreign_kind(file.read(1000).decode("ascii", "ignore")), ", ".join(IMPORT_EXTENSIONS)
        if kind:
            raise InputError(_("{} is {}, which cannot be imported. Use {}.", name, kind, kinds))
        raise InputError(_("{} is not a kind of file that can be imported. Use {}.", name, kinds))
    return _adjusted(_read_sheets(file, name, options), options)


@without_collections()
def read_members(members: bundles.Folder, name: str, options: Options = NO_OPTIONS) -> Read:
    """The files of a folder or a zip: a bundle, a key, a workbook, or a CSV file for each sheet."""
    check_slip(options.slip or 0)
    tables = [member for member in members if extension_of(member) in {*TABLE_EXTENSIONS} - {".txt"}]
    ours = bundles.DOCUMENT in members or any(fold(PurePath(member).stem) in CELL_SHEETS for member in tables)
    if not ours and (key := read_key_among(members.by_path, name, options.encoding)):
        key.notices.extend(_("{} is no part of the key, and was passed over.", member) for member in tables)
        return _as_key(key, options)
    members.check_names()
    if not ours and is_hpo(members):
        return _adjusted(read_hpo_members(members, name, options.only, options.encoding), options)
    read = _read_bundle(members) if bundles.DOCUMENT in members else _read_members(members, name, options)
    return _adjusted(read, options)


def _as_key(read: Read, options: Options) -> Read:
    if options.several or options.diagnoses:
        read.notices.append(_("A key's taxa are its diagnoses, one at a time, so the choice of others had no effect."))
    return _adjusted(read, options._replace(diagnoses=()))


def _adjusted(read: Read, options: Options) -> Read:
    if options.diagnoses:
        mark_diagnoses(read.document, options.diagnoses)
    if (options.only or options.ontology) and not read.document.settings.profiles:
        read.notices.append(
            _("These are not HPO's annotations, so the choice of an ontology or catalogue had no effect.")
        )
    check_keys(read.document)
    if options.slip is not None:
        read.document.settings.slip = options.slip
    return read


def _read_sheets(file: BinaryIO, name: str, options: Options) -> Read:
    if not tabular.is_workbook(file, name):
        sheet = tabular.read_sheet_of_base(file, name, options.encoding or None)
        return read_sheets({layout_of(sheet): sheet}, several=options.several)
    tabs = read_tabs(file, name)
    named = {fold(tab.title): tab for tab in tabs if fold(tab.title) in SHEETS}
    others = [tab for tab in tabs if named.get(fold(tab.title)) is not tab]
    sheets = {key: tab.sheet(_("Sheet “{}”", tab.title)) for key, tab in named.items()}
    main = tabular.main_tab(others or tabs, name) if CELL_SHEETS.isdisjoint(sheets) else None
    used = (tab for tab in tabs if tab is main or named.get(fold(tab.title)) is tab)
    limits.check_limit(sum(sum(map(any, tab.cells)) - 1 for tab in used), limits.MAX_BASE_ROWS, name, "rows")
    if main:
        sheets.pop(fold(main.title), None)
        others, sheet = [tab for tab in others if tab is not main], main.sheet(_("Sheet “{}”", main.title))
        sheets[layout_of(sheet)] = sheet
    if "about" in sheets and "setting" not in map(fold, sheets["about"].header):  # a page of notes
        del sheets["about"]
        others.append(named["about"])
    left_over = drop_template_rows(sheets)
    read = read_sheets(sheets, several=options.several)
    read.notices.extend(left_over)
    read.notices.extend(_("The sheet “{}” is not one that is read, and was passed over.", tab.title) for tab in others)
    return read


def _read_members(members: bundles.Members, name: str, options: Options) -> Read:
    tables = [member for member in members if extension_of(member) in TABLE_EXTENSIONS]
    named = {stem: member for member in tables if (stem := fold(PurePath(member).stem)) in SHEETS}
    if CELL_SHEETS.isdisjoint(named) or all(extension_of(member) in WORKBOOK_EXTENSIONS for member in tables):
        tables = [member for member in tables if extension_of(member) != ".txt"]
        if len(tables) != 1:
            raise InputError(
                _("{} must hold one workbook, or CSV files named after the sheets, such as grid.csv, or a key.", name)
            )
        return _read_sheets(io.BytesIO(members[tables[0]]()), tables[0], options)
    encoding = options.encoding or None
    sheets = {
        key: tabular.read_sheet_of_base(io.BytesIO(members[each]()), each, encoding) for key, each in named.items()
    }
    read = read_sheets(sheets, several=options.several)
    others = [member for member in tables if member not in named.values()]
    read.notices.extend(_("{} is not named after a sheet, and was passed over.", member) for member in others)
    return read


def _read_bundle(members: bundles.Members) -> Read:
    document = bundles.bundled_document(members[bundles.DOCUMENT]())
    document.settings.language = document.settings.language  # a bundle says it even by leaving it out
    declare_languages(document)
    network_of(document)  # refuses an edited bundle before it can become a draft
    placed = [Placed(picture_name(p.digest), bundles.DOCUMENT, p, []) for p in document.pictures()]
    named = bundles.with_digest_names(members, (picture.digest for picture in document.pictures()))
    if missing := [each.file for each in placed if each.file not in named]:
        raise InputError(_("The bundle lacks the picture {}. Export it again.", missing[0]))
    return Read(document, [], placed)
