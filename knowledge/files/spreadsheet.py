"""Writing an .xlsx workbook."""

import io
import re
from collections.abc import Mapping
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font

from engine import InputError
from engine.messages import message as _
from knowledge.core.tabular.sheet import cleaned, column_letter

# Excel's own limits.
LONGEST_CELL, MOST_COLUMNS, MOST_ROWS = 32_767, 16_384, 1_048_576

_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(sheets: Mapping[str, list[list[str]]]) -> bytes:
    for name, rows in sheets.items():
        longest = max(len(_escaped(text)) for row in rows for text in row)
        if len(rows) > MOST_ROWS or len(rows[0]) > MOST_COLUMNS or longest > LONGEST_CELL:
            raise InputError(
                _("The sheet “{}” is more than a workbook can hold. Export a bundle (.zip) instead.", name)
            )
    book, buffer = Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        _fill(book.create_sheet(name), rows)
    book.save(buffer)
    return buffer.getvalue()


def _fill(sheet: Any, rows: list[list[str]]) -> None:
    sheet.freeze_panes = "B2"
    for position, column in enumerate(zip(*rows[:200], strict=True)):
        sheet.column_dimensions[column_letter(position)].width = min(45, max(9, *map(len, column)) + 2)
    header = [_text_cell(sheet, name) for name in rows[0]]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    for row in rows[1:]:
        sheet.append([_cell(sheet, text) for text in row])


def _cell(sheet: Any, text: str) -> Any:
    """A number is stored as one only if it will read back as the same text."""
    if _PLAIN_NUMBER.fullmatch(text) and f"{float(text) + 0:.15g}" == text:
        return float(text)
    return _text_cell(sheet, text) if text else None


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _escaped(text))
    cell.data_type = "s"  # or text that starts with = would be stored as a formula
    return cell


def _escaped(text: str) -> str:
    """As it is stored. openpyxl cuts this, and not the text itself, at the length of a cell."""
    return _ESCAPE.sub("_x005F_", cleaned(text))
