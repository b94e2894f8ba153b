"""The sheets of an .xlsx or .ods workbook, as text."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO
from zipfile import ZipFile

import python_calamine as calamine

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.collecting import without_collections
from knowledge.core.decoding import decoded
from knowledge.core.tabular.archives import opened_archive
from knowledge.core.tabular.mending import UNCALCULATED, Merge, last_cell, least_corners, mended, ods_merges
from knowledge.core.tabular.sheet import Row, Sheet, column_letter, sheet_from


@dataclass
class Tab:
    """One sheet of a workbook, before anyone has looked for its header."""

    title: str
    cells: list[list[str]]
    spans: dict[int, list[range]]
    hidden: bool

    def sheet(self, name: str) -> Sheet:
        rows = (Row(number, cells) for number, cells in enumerate(self.cells, 1) if any(cells))
        return sheet_from(name, rows, self.spans)


@without_collections()
def read_tabs(file: BinaryIO, name: str) -> list[Tab]:
    """The sheets that hold anything."""
    limits.check_size(file, limits.MAX_DOCUMENT_BYTES, name)
    with opened_archive(file, name, limits.MAX_UNPACKED_WORKBOOK_BYTES):
        file.seek(0)
    return decoded(_tabs_in, file.read(), name, limits.MAX_UNPACKED_WORKBOOK_BYTES)


@without_collections()
def _tabs_in(data: bytes, name: str, most_characters: int) -> list[Tab]:
    try:
        tabs = [tab for tab in _tabs(data, name) if any(map(any, tab.cells))]
    except (InputError, MemoryError):
        raise
    except BaseException:  # the library's panics derive from nothing narrower
        with opened_archive(BytesIO(data), name, limits.MAX_UNPACKED_WORKBOOK_BYTES) as archive:
            _cells_up_to(last_cell(archive), 0, name)  # it refuses a vast sheet without saying how far that reaches
        problem = _("{} is damaged, or over the limit of {:,} cells. Save it again.", name, limits.MAX_CELLS)
        raise InputError(problem) from None
    # A workbook holds a text once, however many cells show it.
    characters = sum(sum(map(len, row)) for tab in tabs for row in tab.cells)
    limits.check_limit(characters, most_characters, name, "characters")
    return tabs


def _tabs(data: bytes, name: str) -> Iterator[Tab]:
    """Sizes are checked before anything slow: first as far as a glance shows them, and then exactly."""
    archive, least, count, sheets = ZipFile(BytesIO(data)), 0, 0, []
    for corner in least_corners(archive):
        least = _cells_up_to(corner, least, name)
    is_ods = "content.xml" in archive.namelist()
    book = calamine.CalamineWorkbook.from_filelike(BytesIO(mended(archive) or data))
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.ChartSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
            count = _cells_up_to(sheet.end or (0, 0), count, _("{}, sheet “{}”", name, about.name))
            sheets.append((about, sheet))
    merges = ods_merges(archive) if is_ods else {}
    while sheets:
        about, sheet = sheets.pop(0)
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells = [[value if isinstance(value, str) else _text(value) for value in row] for row in values]
        _refuse_uncalculated(cells, name, about.name)
        spans = _unmerge(cells, merges[about.name] if is_ods else sheet.merged_cell_ranges)
        yield Tab(about.name, cells, spans, about.visible != calamine.SheetVisibleEnum.Visible)


def _cells_up_to(corner: tuple[int, int], before: int, place: str) -> int:
    """A sheet is laid out as a full rectangle, so one stray far-off cell can take it over the limit."""
    height, width = corner[0] + 1, corner[1] + 1
    place = _("{}, up to cell {}{},", place, column_letter(width - 1), height)
    limits.check_limit(before + height * width, limits.MAX_CELLS, place, "cells")
    return before + height * width


def _refuse_uncalculated(cells: list[list[str]], name: str, title: str) -> None:
    for number, row in enumerate(cells, 1):
        if UNCALCULATED in row:
            cell = f"{column_letter(row.index(UNCALCULATED))}{number}"
            problem = _("{}: cell {} of “{}” is a formula that was never calculated. ", name, cell, title)
            raise InputError(problem + _("Open the workbook in a spreadsheet program and save it."))


def _text(value: object) -> str:
    """What the spreadsheet shows: 1 and not 1.0, fifteen digits at most, dates in ISO form."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return value.value if isinstance(value, calamine.CellError) else str(value)


def _unmerge(cells: list[list[str]], merges: list[Merge]) -> dict[int, list[range]]:
    """Copies merged cells downwards, and returns where they reach sideways, by row number."""
    spans: dict[int, list[range]] = defaultdict(list)
    width, covered = len(cells[0]) if cells else 0, 0
    for (top, left), (bottom, right) in merges:
        across = range(left, min(right + 1, width))
        for row in range(top, min(bottom + 1, len(cells))) if across else ():
            covered += len(across)
            if covered > len(cells) * width:
                raise ValueError("merged cells overlap")
            cells[row][left] = cells[top][left]
            spans[row + 1].append(across)
    return spans
