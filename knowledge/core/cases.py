"""A table of cases, read as answers to one knowledge base."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from engine import InputError, UnknownName
from engine.messages import message as _
from knowledge.core.document import Variable
from knowledge.core.names import Names, fold
from knowledge.core.tabular.sheet import Sheet

if TYPE_CHECKING:
    from knowledge.core.compiled import Compiled

# A column of measurements has no end of different cells.
REMEMBERED_CELLS = 1000


class CaseRow(NamedTuple):
    id: str  # the `id` column, else the case's number from 1
    row: int
    answers: dict[str, tuple[str, ...]]
    truth: str  # as written
    notes: list[str]  # the values that could not be used


class Cases(NamedTuple):
    rows: Iterator[CaseRow]
    unknown_columns: list[str]


class _Column:
    def __init__(self, position: int, finding: Variable, names: Names) -> None:
        self.position, self.finding, self.names = position, finding, names
        self.known: dict[str, tuple[str, ...]] = {}

    def values(self, text: str, notes: list[str]) -> tuple[str, ...]:
        try:
            values = self.names.values(self.finding, text)
        except InputError as error:
            notes.append(_("{} “{}” counts as unanswered.", error, self.finding.key))
            return ()
        if len(self.known) < REMEMBERED_CELLS:
            self.known[text] = values
        return values


def read_cases(compiled: "Compiled", sheet: Sheet, truth: str | None = None) -> Cases:
    """`truth` names the column of true diagnoses, which is never taken as an answer."""
    label = None if truth is None else column_named(sheet, truth)
    identifier = next((i for i, name in enumerate(sheet.header) if fold(name) == "id"), None)
    columns: dict[str, _Column] = {}
    unknown = []
    for position, name in enumerate(sheet.header):
        finding = None if position == label else _finding(compiled.names, name)
        if finding is None:
            unknown += [] if position in (label, identifier) else [name]
        elif columns.setdefault(finding.key, _Column(position, finding, compiled.names)).position != position:
            raise InputError(_("{} is a second “{}”. Keep one.", sheet.place(sheet.header_row, position), finding.key))
    # Without ids, dropping a case that has no answers would renumber the rest.
    sheet.keep_gaps = identifier is None and label is None
    return Cases(_rows(sheet, columns, identifier, label), unknown)


def column_named(sheet: Sheet, name: str) -> int:
    if name in sheet.header:
        return sheet.header.index(name)
    found = [position for position, text in enumerate(sheet.header) if fold(text) == fold(name)]
    if len(found) != 1:
        raise InputError(_("{} has no column “{}”. Use one of: {}.", sheet.name, name, ", ".join(sheet.header[:60])))
    return found[0]


def _finding(names: Names, name: str) -> Variable | None:
    try:
        return names.finding(name)
    except UnknownName:
        return None


def _rows(sheet: Sheet, columns: dict[str, _Column], identifier: int | None, label: int | None) -> Iterator[CaseRow]:
    for count, (number, cells) in enumerate(sheet.rows, 1):
        answers = {}
        notes: list[str] = []
        for key, column in columns.items():
            if (text := cells[column.position]) and (values := column.known.get(text) or column.values(text, notes)):
                answers[key] = values
        given_id = "" if identifier is None else cells[identifier]
        yield CaseRow(given_id or str(count), number, answers, "" if label is None else cells[label], notes)
