"""A table that a program holds, written out as the cells of a file would be, so that both are read alike."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine import InputError
from engine.messages import message as _
from knowledge.core.tabular.sheet import Row, Sheet, cleaned, one_line

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_NO_VALUE = ("NoneType", "NAType", "NaTType")  # by name, since pandas is no requirement


def frame_sheet(table: Any, name: str) -> Sheet:
    """A data frame, a mapping from headings to columns, or a mapping for each row. The headings are row 1."""
    names, rows = _header_and_rows(table)
    header = [one_line(cleaned(str(each))) for each in names]
    if not header:
        raise InputError(_("{} is empty. It needs a row of column names, then the data.", name))
    if twice := [text for text, count in Counter(header).items() if count > 1]:
        raise InputError(_("{}: two columns are named “{}”. Rename one.", name, twice[0]))
    lines = (Row(number, [cleaned(_text(cell)) for cell in row]) for number, row in enumerate(rows, 2))
    return Sheet(name, header, lines, positions=list(range(len(header))), all_rows_count=True)


def plain_answer(cell: Any) -> Any:
    """A cell of a data frame or an array as Python's own value, and None for a gap."""
    if _is_list(cell) or isinstance(cell, set | frozenset):
        return [answer for answer in map(plain_answer, cell) if answer is not None]
    if _is_gap(cell):
        return None
    return float(str(cell)) if isinstance(cell, np.floating) else cell.item() if isinstance(cell, np.generic) else cell


def _header_and_rows(table: Any) -> tuple[list[Any], Iterable[Sequence[Any]]]:
    if hasattr(table, "items") or hasattr(table, "columns"):
        named = list(table.items() if hasattr(table, "items") else ((name, table[name]) for name in table.columns))
        if not all(_is_list(column) or hasattr(column, "dtype") for _name, column in named):
            raise InputError(_("Each heading needs a list with a cell for every case. Put a single case in a list."))
        if len({len(column) for _name, column in named}) > 1:
            raise InputError(_("The columns differ in length. Give each a cell for every case."))
        return [name for name, _column in named], zip(*(_cells(column) for _name, column in named), strict=True)
    rows = list(table) if isinstance(table, Iterable) else [table]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(_("The cases have no headings. Give a file's path, a data frame, or a dict for each case."))
    header = list(dict.fromkeys(name for row in rows for name in row))
    return header, ([row.get(name) for name in header] for row in rows)


def _cells(column: Any) -> Iterable[Any]:
    """Short floats stay short: widened, 0.7 would be 0.69999999 and fall on the wrong side of a cut."""
    short = str(getattr(column, "dtype", "")).lower() == "float32"
    return np.asarray(column, dtype=np.float32) if short else column


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | range | np.ndarray)


def _is_gap(cell: Any) -> bool:
    return math.isnan(cell) if isinstance(cell, float | np.floating) else type(cell).__name__ in _NO_VALUE


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if _is_gap(cell):
        return ""
    if isinstance(cell, float | np.floating):
        # A column of whole numbers becomes one of floats as soon as it has a gap.
        text = str(cell).removesuffix(".0")
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, Mapping):
        cell = [f"{name}={text}" for name, value in cell.items() if (text := _text(value))]
    elif isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if _is_list(cell):
        items = list(filter(None, map(_text, cell)))
        return repr(items) if items else ""
    return str(cell)
