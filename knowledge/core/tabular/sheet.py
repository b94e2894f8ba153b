"""A table with a header, found among the titles, gaps and totals that people put around one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice
from statistics import median_low
from typing import NamedTuple

from engine import InputError, limits
from engine.messages import message as _

LOOK_AHEAD = 30
MAX_PROBLEMS = 200

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff\ufffe\uffff]")
_NUMBER = re.compile(r"[-+]?[\d.,]+\s*%?")
_WIDE_NUMBER = re.compile(r"[０-９．，％－]+")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.I)
_FOOTNOTE = re.compile(r"(key|legend|notes?|sources?|abbreviations) ?:.*|[^\s=]{1,3} = .+|[*†] ?\w.* .+", re.I | re.S)


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


@dataclass
class Sheet:
    """`rows` is read once. Each has one cell for each name in `header`, and an empty cell is ""."""

    name: str
    header: list[str]
    rows: Iterator[Row]
    header_row: int = 1
    positions: list[int] = field(default_factory=list)  # where each named column stands in the file
    notices: list[str] = field(default_factory=list)  # what was passed over; complete once the rows are read
    declared: dict[str, list[str]] = field(default_factory=dict)  # a column's values, where the file lists them
    keep_gaps: bool = False  # set it before reading to get the rows of bare separators that stand between others
    all_rows_count: bool = False  # a program's table, where even an empty row is a case
    ragged: list[int] | None = None  # set it before reading to have rows with too many cells listed here, not refused
    crosses: Mapping[str, frozenset[str]] = field(default_factory=dict)  # of cases: see `marks.crosses_in`
    patients: Sequence[str] = ()  # the id of each row, where the file has phenopackets and no rows to count

    def place(self, row: Row | int, column: int | str | None = None) -> str:
        number = row if isinstance(row, int) else row.number
        if 0 < number <= len(self.patients):
            return f"{self.name}, patient “{self.patients[number - 1][:100]}”"
        if column is None:
            return f"{self.name}, row {number}"
        index = self.header.index(column) if isinstance(column, str) else column
        letter = column_letter(self.positions[index] if self.positions else index)
        return f"{self.name}, row {number}, column “{self.header[index]}” ({letter}{number})"


def ragged_problem(place: str) -> str:
    return _(
        "{} has more cells than there are column names. "
        "Name every column, and put quotes round a cell that holds the separator.",
        place,
    )


def column_letter(index: int) -> str:
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def cleaned(text: str) -> str:
    """A cell without what cannot be seen: outer spaces, control characters and other spellings of one letter."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = _INVISIBLE.sub("", text).replace("\xa0", " ").strip()
    return unicodedata.normalize("NFKC" if _WIDE_NUMBER.fullmatch(text) else "NFC", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def sheet_from(name: str, rows: Iterable[Row], spans: Mapping[int, Sequence[range]] | None = None) -> Sheet:
    """`spans` holds the columns of each row that are merged sideways. They count only below the header."""
    filled = dropwhile(lambda row: not any(row.cells), _cleaned_rows(name, rows))
    top = list(islice(filled, LOOK_AHEAD))
    if not top:
        raise InputError(_("{} is empty. It needs a row of column names, then the data.", name))
    start = _header_position(top)
    number, names = top[start]
    positions = [position for position, text in enumerate(names) if text]
    sheet = Sheet(name, [one_line(names[position]) for position in positions], iter(()), number, positions)
    if start:
        sheet.notices.append(
            _("{}: the column names were found in row {}; what is above was passed over.", name, number)
        )
    if twice := [text for text, count in Counter(sheet.header).items() if count > 1]:
        raise InputError(
            *(_("{}: two columns are named “{}”. Rename one.", sheet.place(number), text) for text in twice)
        )
    body = _without_foot(sheet, _without_gaps(sheet, chain(top[start + 1 :], filled)))
    usual = median_low([len(row.cells) for row in top[start + 1 :] if any(row.cells)] or [0])
    sheet.rows = _aligned(sheet, names, body, spans or {}, usual)
    return sheet


def _cleaned_rows(name: str, rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        limits.check_limit(len(row.cells), limits.MAX_COLUMNS, name, "columns")
        whole = "".join(row.cells)
        if row.cells:
            yield Row(
                row.number, list(map(str.strip if whole.isascii() and whole.isprintable() else cleaned, row.cells))
            )


def _without_gaps(sheet: Sheet, rows: Iterator[Row]) -> Iterator[Row]:
    gaps: list[int] = []
    for row in rows:
        # A file of one column can only write an empty cell as "".
        if any(row.cells) or (sheet.keep_gaps and len(row.cells) == len(sheet.header) == 1):
            if gaps:
                yield from (Row(number, []) for number in gaps)
                gaps.clear()
            yield row
        elif sheet.keep_gaps and len(row.cells) > 1:
            gaps.append(row.number)


def _header_position(top: list[Row]) -> int:
    """A title or a row of group names is much emptier than the row of names that follows it."""
    counts = [sum(map(bool, row.cells)) for row in top]
    wordy = [count for count, row in zip(counts, top, strict=True) if _could_be_names(row.cells)]
    width = max(wordy, default=0)
    usual = Counter(len(row.cells) for row in top).most_common(1)[0][0]
    if counts[0] == usual > 2 and _could_be_names(top[0].cells):  # whatever is wider has a stray separator
        return 0
    for position, (count, row) in enumerate(zip(counts, top, strict=True)):
        after_index = count == width - 1 and not row.cells[0] and all(row.cells[1:width])  # as pandas and R write
        if count and (after_index or (3 * count > 2 * width and (count > 1 or max(counts) == 1 or width == 1))):
            return position
    return 0


def _could_be_names(cells: list[str]) -> bool:
    texts = [text for text in cells if text]
    return len(set(texts)) == len(texts) and not any(map(_NUMBER.fullmatch, texts))


def _without_foot(sheet: Sheet, rows: Iterator[Row]) -> Iterator[Row]:
    """Totals and footnotes are such only if nothing else follows them."""
    held: list[Row] = []
    for row in rows:
        held.append(row)
        at_foot = _is_total(row.cells) or _is_footnote(row.cells, sheet) or not row.cells
        if not at_foot or len(held) > LOOK_AHEAD:
            yield from held
            held.clear()
    for row in held:
        if _is_total(row.cells):
            sheet.notices.append(_("{} is a row of totals, and was passed over.", sheet.place(row)))
        elif row.cells:
            sheet.notices.append(_("{} is a footnote, and was passed over.", sheet.place(row)))


def _is_footnote(cells: list[str], sheet: Sheet) -> bool:
    return len(sheet.header) > 2 and bool(cells and _FOOTNOTE.fullmatch(cells[0])) and not any(cells[1:])


def _is_total(cells: list[str]) -> bool:
    texts = filter(None, cells)
    return len(cells) > 1 and bool(_TOTAL.fullmatch(next(texts, ""))) and all(map(_NUMBER.fullmatch, texts))


def _aligned(
    sheet: Sheet, names: list[str], rows: Iterator[Row], spans: Mapping[int, Sequence[range]], usual: int
) -> Iterator[Row]:
    """Rows cut to the named columns. After one that is too long, the rest are only checked.

    A stray separator may push only a blank over the edge. It shows in that the row is longer than is `usual`.
    """
    width, problems = len(names), []
    positions = sheet.positions
    unnamed = {position for position, text in enumerate(names) if not text}
    for number, cells in rows:
        if any(cells[width:]) or (len(cells) > width >= usual and any(cells[1:])):
            if sheet.ragged is not None:
                sheet.ragged.append(number)
                continue
            problems.append(ragged_problem(sheet.place(number)))
        if len(problems) >= MAX_PROBLEMS:
            break
        if problems or (cells == names and width > 1):  # joined exports repeat their header
            continue
        cells += [""] * (width - len(cells))
        for span in spans.get(number, ()):
            cells[span.start : span.stop] = [cells[span.start]] * len(span)
        for position in sorted(position for position in unnamed if cells[position]) if unnamed else ():
            sheet.notices.append(
                _("{}: column {} has no name, and was passed over.", sheet.name, column_letter(position))
            )
            unnamed.remove(position)
        yield Row(number, cells if len(cells) == len(positions) else [cells[p] for p in positions])
    if problems:
        raise InputError(*problems)
