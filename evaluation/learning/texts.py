"""A table held by column, each distinct text once, so that a cell is only ever interpreted once."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine import InputError
from engine.arrays import Bools, Floats, Ints
from engine.lazy import cached_property
from engine.learning import Column
from engine.messages import message as _
from knowledge.core.case_ids import plain_id
from knowledge.core.cases import column_named, id_column
from knowledge.core.marks import DASHES, MEANS_NO, MEANS_YES, unflagged
from knowledge.core.names import NOT_KNOWN, fold, number_in
from knowledge.core.ranges import NumberRange, just_above, range_in
from knowledge.core.tabular.sheet import Sheet, one_line

T = TypeVar("T")

MAX_CELLS = 50_000_000
MAX_COLUMNS = 5_000
BLOCK_CELLS = 200_000
MANY_TEXTS = 12  # fewer distinct texts are never taken for identifiers or free text

AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_BOTH_MARKS = re.compile(r"[-+]?\d{1,3}([.,])\d{3}(?!\1)[.,]\d+")
_WITH_UNIT = re.compile(r"[-+−]?[\d.,'’\s]*\d\s?([^\W\d][^\d|]{0,11}|%|°[CF]?)")


@dataclass(frozen=True, eq=False)
class Texts:
    """One column. A missing cell has the empty text."""

    name: str
    texts: list[str]  # in order of first appearance
    codes: Ints  # (cases,), positions in `texts`
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # once tidied: the number that each text is, or NaN
    unit: str = ""  # written after its numbers
    declared: Sequence[str] = ()  # its values, where the file lists them
    spans: Mapping[str, NumberRange] = field(default_factory=dict)  # texts such as "<5"; `numbers` has one in each
    doubted: int = -1  # the position of the empty text that was "?", which is never read as normal
    lists_diagnoses: bool = False
    crosses: frozenset[str] = frozenset()  # the marks that mean "no" here

    def tidied(self, missing: Collection[str] = ()) -> "Texts":
        """With its numbers, and without the spaces, line breaks and full stops that tell no two cells apart."""
        lines = _ungrouped([one_line(text) for text in self.texts])
        if missing and not self.declared:
            lines = ["?" if fold(text) in missing else text for text in lines]
        bare, tidy = set(lines) - {""}, dict[str, int]()
        shortened = (text[:-1] if text.endswith(".") and text[:-1] in bare else text for text in lines)
        renumbered = np.array([tidy.setdefault(text, len(tidy)) for text in shortened])
        texts = ["" if text == "?" else text for text in tidy]
        unit = _unit(texts)
        numbers = np.array([number_or_nan(unflagged(text, unit), unit) for text in texts])
        spans = {texts[at]: span for at in np.flatnonzero(np.isnan(numbers)) if (span := _span(texts[at], unit))}
        for text, span in spans.items():
            numbers[tidy[text]] = _typical(span)
        found: dict[str, Any] = {"numbers": numbers, "unit": unit, "spans": spans, "doubted": tidy.get("?", -1)}
        return replace(self, texts=texts, codes=renumbered[self.codes], **found)

    @cached_property
    def counts(self) -> list[int]:
        return np.bincount(self.codes, minlength=len(self.texts)).tolist()

    @cached_property
    def filled(self) -> Bools:
        return np.array([bool(text) for text in self.texts], dtype=np.bool_)[self.codes]

    @cached_property
    def used(self) -> dict[str, int]:
        """The number of cases with each text."""
        return {text: count for text, count in zip(self.texts, self.counts, strict=True) if text and count}

    def each(self, read: Callable[[str], T]) -> list[T]:
        """What every case's cell comes to, with each distinct text read once."""
        results = list(map(read, self.texts))
        return [results[code] for code in self.codes.tolist()]

    def coded(self, positions: Callable[[str], Iterable[int]], states: int) -> Column:
        """The column as a learner takes it, given the states that each text ticks."""
        cells = (
            positions(text) if self.counts[at] and at != self.doubted else () for at, text in enumerate(self.texts)
        )
        return Column.of((tuple(sorted(set(cell))) for cell in cells), states).take(self.codes)


@dataclass(frozen=True, eq=False)
class TextTable:
    columns: dict[str, Texts]
    rows: Ints  # each case's row number in its file
    notices: Sequence[str] = ()
    header: Sequence[str] = ()  # the file's own, before its lists were spread
    openings: Sequence[frozenset[str]] = ()  # for each case, the columns that its `opening` named

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, typed: str) -> Texts:
        return list(self.columns.values())[column_named(list(self.columns), typed)]

    def take(self, cases: Bools | Ints) -> "TextTable":
        columns = {name: replace(old, codes=old.codes[cases]) for name, old in self.columns.items()}
        openings = [self.openings[row] for row in np.arange(len(self))[cases].tolist()] if self.openings else ()
        return replace(self, columns=columns, rows=self.rows[cases], openings=openings)

    def ids(self, column: Texts | None) -> NDArray[Any]:
        """Each case's cell in the column of ids, or else its row number."""
        if column is None:
            return self.rows
        return np.where(column.filled, np.array(column.each(plain_id), dtype=object), self.rows)

    def id_column(self, besides: Collection[str]) -> Texts | None:
        free = [column for name, column in self.columns.items() if name not in besides]
        found = id_column(dict(enumerate(column.name for column in free)), lambda at: Counter(free[at].used))
        return None if found is None else free[found]

    def first_row(self, column: Texts, text: str) -> int:
        return int(self.rows[np.argmax(column.codes == column.texts.index(text))])


def check_size(cases: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(_("The file has over {} columns. Keep those that can be asked about.", MAX_COLUMNS))
    if cases * columns > MAX_CELLS:
        raise InputError(_("The file has over {} million cells. Learn from a sample.", MAX_CELLS // 10**6))


def text_table(sheet: Sheet) -> TextTable:
    width = len(sheet.header)
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _name in sheet.header]
    blocks, numbers = [], []
    while block := list(islice(sheet.rows, max(1, BLOCK_CELLS // width))):
        numbers += [row.number for row in block]
        check_size(len(numbers), width)
        columns = zip(*(row.cells for row in block), strict=True)
        coded = [list(map(known.__getitem__, cells)) for known, cells in zip(seen, columns, strict=True)]
        blocks.append(np.array(coded, dtype=np.int32))
    if not numbers:
        raise InputError(_("The file has a header but no cases. Add a row for each case."))
    named = zip(sheet.header, seen, np.hstack(blocks), strict=True)
    texts = {
        key: Texts(
            key, list(known), codes, declared=sheet.declared.get(key, ()), crosses=sheet.crosses.get(key, frozenset())
        )
        for key, known, codes in named
    }
    return TextTable(texts, np.array(numbers), sheet.notices, sheet.header)


def number_or_nan(text: str, unit: str = "") -> float:
    """A comma is read as decimal here. `values.measurements` refuses a column in which it may not be."""
    number = number_in(text, unit, decimal_comma=True)
    return float("nan") if number is None else number


def words_for_missing(columns: Iterable[Texts]) -> set[str]:
    """Those such as NA that stand among numbers, or yes and no. If none does, NA may be sodium or North America."""
    found = set()
    for column in columns:
        own = {text for text in column.texts if fold(text) in NOT_KNOWN and text not in column.declared}
        rest = [text for text in column.texts if text and text not in own and text not in DASHES] if own else []
        plain = sum(
            fold(text) in MEANS_YES or fold(text) in MEANS_NO or text.lstrip("<>-")[:1].isdigit() for text in rest
        )
        if rest and plain == len(rest):
            found |= set(map(fold, own))
    return found


def _ungrouped(texts: list[str]) -> list[str]:
    """With 1,007 as 1007 where another cell, such as 1,250.5, shows that this mark groups thousands."""
    marks = {match[1] for match in map(_BOTH_MARKS.fullmatch, texts) if match}
    if len(marks) != 1:
        return texts
    (grouping,) = marks
    return [text.replace(grouping, "") if AMBIGUOUS.fullmatch(text) else text for text in texts]


def _range(text: str) -> NumberRange | None:
    try:
        return range_in(text)
    except InputError:
        return None


def _span(text: str, unit: str) -> NumberRange | None:
    """Not a code such as 03-17."""
    span = _range(text)
    return span if span and span.unit in ("", unit) and not re.search(r"(?<![\d.,])0\d", text) else None


def _typical(span: NumberRange) -> float:
    """The number that stands for a range when cuts are proposed."""
    if math.isinf(span.low):
        return -just_above(-span.high)
    return just_above(span.low) if math.isinf(span.high) else (span.low + span.high) / 2


def _unit(texts: list[str]) -> str:
    """The ending that several numbers share, as in "12 mm", if no number has another."""
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, texts) if match and not _range(match[0])]
    units += [span.unit for text in texts if (span := _range(text)) and span.unit]
    flags = set(units) <= {"H", "L", "*"} and any(not math.isnan(number_or_nan(text)) for text in texts)
    return units[0] if len(units) > 2 and len(set(units)) == 1 and not flags else ""
