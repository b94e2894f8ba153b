"""A table of cases held by column, each distinct text once, so that a cell is only ever interpreted once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import BinaryIO

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats, Ints
from engine.learning import Column
from engine.messages import message as _
from knowledge.core.names import Index, number_in
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.sheet import one_line

MAX_CELLS = 50_000_000
MAX_COLUMNS = 5_000
BLOCK_CELLS = 200_000
UNKNOWN = ("", "?")

_WITH_UNIT = re.compile(r"[-+−]?[\d.,'’\s]*\d\s?([^\W\d][^\d|]{0,11}|%|°[CF]?)")


@dataclass(frozen=True, eq=False)
class Texts:
    """One column. A missing cell has the empty text."""

    name: str
    texts: list[str]  # in order of first appearance
    codes: Ints  # (cases,), positions in `texts`
    numbers: Floats  # for each text, the number that it is, or NaN
    unit: str = ""  # written after its numbers
    declared: Sequence[str] = ()  # its values, where the file lists them

    @classmethod
    def of(cls, name: str, texts: list[str], codes: Ints, declared: Sequence[str] = ()) -> "Texts":
        unit = _unit(texts)
        return cls(name, texts, codes, np.array([number_or_nan(text, unit) for text in texts]), unit, declared)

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

    def coded(self, positions: Callable[[str], Iterable[int]], states: int) -> Column:
        """The column as a learner takes it, given the states that each text ticks."""
        cells = (positions(text) if cases else () for text, cases in zip(self.texts, self.counts, strict=True))
        return Column.of((tuple(sorted(set(cell))) for cell in cells), states).take(self.codes)


@dataclass(frozen=True, eq=False)
class CaseTable:
    columns: dict[str, Texts]
    rows: Ints  # each case's row number in its file
    notices: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, typed: str) -> Texts:
        index = Index((column, name, "", ()) for name, column in self.columns.items())
        if found := index.find(typed):
            return found[0]
        raise InputError(
            _(
                "The file has no column named “{name}”. The nearest are: {nearest}.",
                name=typed,
                nearest=", ".join(index.nearest(typed)),
            )
        )

    def take(self, cases: Bools | Ints) -> "CaseTable":
        columns = {name: replace(old, codes=old.codes[cases]) for name, old in self.columns.items()}
        return CaseTable(columns, self.rows[cases], self.notices)

    def first_row(self, column: Texts, text: str) -> int:
        return int(self.rows[np.argmax(column.codes == column.texts.index(text))])


def read_case_table(file: BinaryIO, name: str) -> CaseTable:
    sheet = read_table(file, name)
    width = len(sheet.header)
    if width > MAX_COLUMNS:
        raise InputError(_("The file has over {} columns. Keep those that can be asked about.", MAX_COLUMNS))
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _name in sheet.header]
    blocks, numbers = [], []
    while block := list(islice(sheet.rows, max(1, BLOCK_CELLS // width))):
        numbers += [row.number for row in block]
        if len(numbers) * width > MAX_CELLS:
            raise InputError(_("The file has over {} million cells. Learn from a sample.", MAX_CELLS // 10**6))
        columns = zip(*(row.cells for row in block), strict=True)
        coded = [list(map(known.__getitem__, cells)) for known, cells in zip(seen, columns, strict=True)]
        blocks.append(np.array(coded, dtype=np.int32))
    if not numbers:
        raise InputError(_("The file has a header but no cases. Add a row for each case."))
    named = zip(sheet.header, seen, np.hstack(blocks), strict=True)
    tidy = {key: Texts.of(key, *_tidied(known, codes), sheet.declared.get(key, ())) for key, known, codes in named}
    return CaseTable(tidy, np.array(numbers), sheet.notices)


def number_or_nan(text: str, unit: str = "") -> float:
    """A comma is read as decimal here. `values.measurements` refuses a column in which it may not be."""
    number = number_in(text, unit, decimal_comma=True)
    return float("nan") if number is None else number


def _unit(texts: list[str]) -> str:
    """The ending that several numbers share, as in "12 mm", if no number has another."""
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, texts) if match]
    return units[0] if len(units) > 2 and len(set(units)) == 1 else ""


def _tidied(raw: Iterable[str], codes: Ints) -> tuple[list[str], Ints]:
    """Without the spaces, line breaks and full stops that tell no two cells apart."""
    tidy: dict[str, int] = {}
    lines = list(map(one_line, raw))
    bare = set(lines) - {""}
    texts = (text[:-1] if text.endswith(".") and text[:-1] in bare else text for text in lines)
    renumbered = np.array([tidy.setdefault("" if text in UNKNOWN else text, len(tidy)) for text in texts])
    return list(tidy), renumbered[codes]
