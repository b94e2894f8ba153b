"""A knowledge base as a file. It needs no Django: the caller says where the pictures are."""

import io
import zipfile
from collections.abc import Callable
from typing import NamedTuple

from engine import InputError, formats
from engine.messages import message as _
from knowledge.core.cells import frequency_of_one, shares_of
from knowledge.core.document import Document
from knowledge.core.tabular.writing import csv_lines
from knowledge.files.bundles import DOCUMENT, bundled_picture, picture_names
from knowledge.files.keys.extracting import matrix_of
from knowledge.files.keys.sdd_writing import write_sdd
from knowledge.files.networks import network_file
from knowledge.files.sheets.reading import document_from_rows
from knowledge.files.sheets.shapes import Line, number_text
from knowledge.files.sheets.template import template_sheets
from knowledge.files.sheets.writing import sheets_of

Pictures = Callable[[str], bytes]  # from a digest to the picture's largest copy

EXPORT_FORMATS = {
    ".xlsx": "Workbook, in the expert's words",
    ".zip": "Bundle, with the pictures",
    ".csv": "The grid or the links alone",
    ".xml": "Identification key in SDD",
    ".bif": "BIF network",
    ".xdsl": "GeNIe network",
    ".net": "Hugin network",
}


class Exported(NamedTuple):
    data: bytes
    notices: list[str]


def _no_picture(digest: str) -> bytes:
    raise LookupError(f"No source of pictures was given for {digest}")


def write_base(document: Document, extension: str, picture: Pictures = _no_picture) -> Exported:
    extension = "." + extension.lower().removeprefix(".")
    extension = ".xml" if extension in (".sdd", ".sdd.xml") else extension
    if extension not in EXPORT_FORMATS:
        raise InputError(_("A base cannot be written as “{}”. Use one of {}.", extension, ", ".join(EXPORT_FORMATS)))
    if extension in formats.WRITERS:
        text, notices = formats.write_network_file(network_file(document), extension)
        if document.settings.profiles:
            notices.append(
                _("A network file holds the tables, but not how profiles are matched. Its results will differ.")
            )
        return Exported(text.encode(), notices)
    if extension == ".zip":
        return Exported(write_bundle(document, picture), [])
    if extension == ".xml":
        matrix = matrix_of(document, picture)
        return Exported(write_sdd(matrix), matrix.omissions.notices())
    if extension == ".csv":
        return _one_table(document)
    pictures = [_("A workbook names the pictures but does not hold them. To move them too, export a .zip bundle.")]
    return Exported(workbook(sheets_of(document)), pictures if any(document.pictures()) else [])


def write_bundle(document: Document, picture: Pictures = _no_picture) -> bytes:
    """The exact document and the largest copy of each picture. Equal bases give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document.frozen(), zipfile.ZIP_DEFLATED)
        for digest, name in sorted(picture_names(document).items()):
            archive.writestr(zipfile.ZipInfo(bundled_picture(name, digest)), picture(digest))
    return buffer.getvalue()


def template_workbook() -> bytes:
    """A small base that uses each of the usual sheets, to be overwritten."""
    return workbook(template_sheets())


def _one_table(document: Document) -> Exported:
    sheets = sheets_of(_without_frequencies_of_one(document))
    names = [name for name in ("grid", "links", "tables") if name in sheets]
    if names not in (["grid"], ["links"]):
        raise InputError(_("This base does not fit one table. Export a workbook (.xlsx) or a bundle (.zip)."))
    name, options = names[0], f"{' --several' * document.several} --slip {number_text(document.settings.slip)}"
    notices = [_("A CSV file holds only the {}; a workbook holds the wording too. Import it with{}.", name, options)]
    if not _reads_alike(document, {name: sheets[name]}):
        notices.append(_("Without the other sheets, this table does not give the same numbers. Export a workbook."))
    # Excel takes a file without the mark for the local code page.
    text = "".join(csv_lines(sheets[name]))
    return Exported(text.encode("utf-8" if text.isascii() else "utf-8-sig"), notices)


def _without_frequencies_of_one(document: Document) -> Document:
    """A cell such as `yes: often` needs the sheet that lists the values, so a lone table gives its shares."""
    scale, variables = document.settings.scale, []
    for variable in document.variables:
        worded = {
            row: shares_of(cell, variable, scale)
            for row, cell in variable.table.cells.items()
            if isinstance(cell, str) and frequency_of_one(cell, variable, scale)
        }
        table = variable.table.model_copy(update={"cells": variable.table.cells | worded})
        variables.append(variable.model_copy(update={"table": table}))
    return Document(settings=document.settings, variables=variables)


def _reads_alike(document: Document, sheets: dict[str, list[Line]]) -> bool:
    try:
        alone = document_from_rows(sheets, several=document.several)
    except InputError:
        return False
    values = [{v.key: set(v.state_keys) for v in each.variables} for each in (document, alone)]
    related = any(variable.ask_if or variable.is_a for variable in document.variables)
    numbers = {"scale", "temperature", "overlap", "volunteered", "profiles"}
    same_settings = alone.settings.model_dump(include=numbers) == document.settings.model_dump(include=numbers)
    return values[0] == values[1] and same_settings and not related


def workbook(sheets: dict[str, list[Line]]) -> bytes:
    # openpyxl takes a while to import, and only this needs it.
    from knowledge.files.spreadsheet import write_workbook

    return write_workbook(sheets)
