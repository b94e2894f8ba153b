"""A table held by column, each distinct text once, so that a cell is only ever interpreted once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from typing import BinaryIO

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats, Ints
from engine.learning import Column
from engine.messages import message as _
from knowledge.core.cases import column_named
from knowledge.core.document import YES
from knowledge.core.names import fold, number_in
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.sheet import Sheet, one_line
from knowledge.core.vocabulary import FINDINGS, OPENING, items_in, name_and_value

MAX_CELLS = 50_000_000
MAX_COLUMNS = 5_000
BLOCK_CELLS = 200_000
MANY_TEXTS = 12  # fewer distinct texts are never taken for identifiers or free text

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

    def tidied(self) -> "Texts":
        """With its numbers, and without the spaces, line breaks and full stops that tell no two cells apart."""
        lines = ["" if text == "?" else one_line(text) for text in self.texts]
        bare, tidy = set(lines) - {""}, dict[str, int]()
        texts = (text[:-1] if text.endswith(".") and text[:-1] in bare else text for text in lines)
        renumbered = np.array([tidy.setdefault(text, len(tidy)) for text in texts])
        unit = _unit(list(tidy))
        numbers = np.array([number_or_nan(text, unit) for text in tidy])
        return replace(self, texts=list(tidy), codes=renumbered[self.codes], numbers=numbers, unit=unit)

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
class TextTable:
    columns: dict[str, Texts]
    rows: Ints  # each case's row number in its file
    notices: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, typed: str) -> Texts:
        return list(self.columns.values())[column_named(list(self.columns), typed)]

    def take(self, cases: Bools | Ints) -> "TextTable":
        columns = {name: replace(old, codes=old.codes[cases]) for name, old in self.columns.items()}
        return TextTable(columns, self.rows[cases], self.notices)

    def first_row(self, column: Texts, text: str) -> int:
        return int(self.rows[np.argmax(column.codes == column.texts.index(text))])


def read_case_table(file: BinaryIO, name: str) -> TextTable:
    """For a new base, whose findings and values are still to be found in it."""
    table = _with_lists_spread(text_table(read_table(file, name)))
    return replace(table, columns={name: column.tidied() for name, column in table.columns.items()})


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
    texts = {key: Texts(key, list(known), codes, declared=sheet.declared.get(key, ())) for key, known, codes in named}
    return TextTable(texts, np.array(numbers), sheet.notices)


def _with_lists_spread(table: TextTable) -> TextTable:
    """With a column for each finding that `findings` or `opening` lists, unless they hold free text."""
    columns, headings = dict(table.columns), {fold(name): name for name in table.columns}
    for listing in [columns[headings[name]] for name in (FINDINGS, OPENING) if name in headings]:
        cells: dict[str, dict[int, str]] = defaultdict(dict)
        for code, text in enumerate(listing.texts):
            for name, value in map(name_and_value, items_in(text)):
                cells[headings.setdefault(fold(name), one_line(name))][code] = YES if value is None else value
        mentions = sum(listing.counts[code] for own in cells.values() for code in own)
        if len(cells) >= MANY_TEXTS and len(cells) > mentions / 2:
            continue
        del columns[listing.name]
        check_size(len(table), len(columns.keys() | cells.keys()))
        for name in filter(None, cells):
            old = columns.get(name) or Texts(name, [""], np.zeros(len(table), dtype=np.int32))
            position: dict[str, int] = defaultdict(count().__next__)
            codes = np.array([position[text] for text in old.texts], dtype=np.int32)[old.codes]
            listed = np.full(len(listing.texts), -1, dtype=np.int32)
            listed[list(cells[name])] = [position[value] for value in cells[name].values()]
            listed = listed[listing.codes]
            columns[name] = replace(old, texts=list(position), codes=np.where(old.filled | (listed < 0), codes, listed))
    return replace(table, columns=columns)


def number_or_nan(text: str, unit: str = "") -> float:
    """A comma is read as decimal here. `values.measurements` refuses a column in which it may not be."""
    number = number_in(text, unit, decimal_comma=True)
    return float("nan") if number is None else number


def _unit(texts: list[str]) -> str:
    """The ending that several numbers share, as in "12 mm", if no number has another."""
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, texts) if match]
    return units[0] if len(units) > 2 and len(set(units)) == 1 else ""
