"""The sheets of an .xlsx or .ods workbook, as text."""

import datetime
from collections import defaultdict
from dataclasses import dataclass
from typing import BinaryIO

import python_calamine as calamine

from engine import limits
from engine.messages import message as _
from knowledge.core.tabular.archives import damaged, opened_archive
from knowledge.core.tabular.sheet import Row, Sheet, sheet_from
from knowledge.core.tabular.survey import Extent, survey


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


def read_tabs(file: BinaryIO, name: str) -> list[Tab]:
    """The sheets that hold anything."""
    limits.check_size(file, limits.MAX_DOCUMENT_BYTES, name)
    with opened_archive(file, name, limits.MAX_UNPACKED_WORKBOOK_BYTES) as archive:
        extents = survey(archive, name)
    file.seek(0)
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
        tabs = [_tab(book, sheet, extents[sheet.name]) for sheet in book.sheets_metadata if extents[sheet.name].height]
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException:  # the library's panics derive from nothing narrower
        raise damaged(name) from None
    return [tab for tab in tabs if any(map(any, tab.cells))]


def _tab(book: calamine.CalamineWorkbook, sheet: calamine.SheetMetadata, extent: Extent) -> Tab:
    values = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True
    )
    cells = [[value if isinstance(value, str) else _text(value) for value in row] for row in values]
    return Tab(sheet.name, cells, _unmerge(cells, extent), sheet.visible != calamine.SheetVisibleEnum.Visible)


def _text(value: object) -> str:
    """What the spreadsheet shows: 1 and not 1.0, fifteen digits at most, dates in ISO form."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return value.value if isinstance(value, calamine.CellError) else str(value)


def _unmerge(cells: list[list[str]], extent: Extent) -> dict[int, list[range]]:
    """Copies merged cells downwards, and returns where they reach sideways, by row number."""
    spans: dict[int, list[range]] = defaultdict(list)
    width, covered = len(cells[0]) if cells else 0, 0
    for rows, columns in extent.merges:
        across = range(columns.start, min(columns.stop, width))
        for row in range(rows.start, min(rows.stop, len(cells))) if across else ():
            covered += len(across)
            if covered > len(cells) * width:
                raise ValueError(_("Merged cells overlap."))
            cells[row][across.start] = cells[rows.start][across.start]
            spans[row + 1].append(across)
    return spans
