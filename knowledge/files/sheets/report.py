"""Reading cells into fields while gathering every problem with its place."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from pydantic import ValidationError
from rapidfuzz import fuzz, process

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import Part
from knowledge.core.names import NO_WORDS, YES_WORDS, fold, number_in
from knowledge.core.tabular.sheet import MAX_PROBLEMS, Row, Sheet, one_line
from knowledge.files.sheets.layout import REMARKS, names_in


class ReadingLog:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.notices: list[str] = []
        self._cells = self._rows = 0

    def add(self, place: str, problem: str | InputError) -> None:
        self.problems.append(_("{}: {}", place, problem))
        if len(self.problems) == MAX_PROBLEMS:
            self.problems.append(_("Stopped after {} problems. Correct these, then import again.", MAX_PROBLEMS))
            raise TooManyProblems(*self.problems)

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError(*self.problems)

    def note_lookalikes(self, names: Iterable[str]) -> None:
        """A stray full stop makes a second diagnosis or finding, which only its author can tell from a real one."""
        seen: dict[str, str] = {}
        for name in names:
            if (first := seen.setdefault(fold(name).strip(".,:;*?!'\" "), name)) != name:
                self.notices.append(_("“{}” and “{}” were kept apart. If they are one, spell them alike.", first, name))

    def records(
        self, sheet: Sheet | None, required: Iterable[str], optional: Iterable[str], *, open_ended: bool = False
    ) -> Iterator["SheetRow"]:
        """A sheet's rows, if it has the required columns. Unless it is open-ended, any other column is passed over."""
        if sheet is None:
            return
        required = list(required)
        known = {*required, *optional}
        columns = self._columns(sheet, known)
        if missing := [name for name in required if name not in columns]:
            self.add(sheet.place(sheet.header_row), _("Add a column named “{}”.", "” and one named “".join(missing)))
            return
        for name in () if open_ended else sheet.header:
            if fold(name) not in known | REMARKS:
                self.notices.append(
                    _("{}: the column “{}” is not one that is read, and was passed over.", sheet.name, name)
                )
        for row in self._counted(sheet):
            yield SheetRow(self, sheet, row, columns)
        self.notices += sheet.notices

    def _columns(self, sheet: Sheet, known: set[str]) -> dict[str, int]:
        columns: dict[str, int] = {}
        for position, name in enumerate(map(fold, sheet.header)):
            if name in known and columns.setdefault(name, position) != position:
                self.add(sheet.place(sheet.header_row, position), _("This column is there twice. Remove one."))
        return columns

    def _counted(self, sheet: Sheet) -> Iterator[Row]:
        try:
            for row in sheet.rows:
                self._rows, self._cells = self._rows + 1, self._cells + len(row.cells)
                limits.check_limit(self._rows, limits.MAX_BASE_ROWS, "The knowledge base", "rows")
                limits.check_limit(self._cells, limits.MAX_CELLS, "The knowledge base", "cells")
                yield row
        except InputError as error:
            raise TooManyProblems(*self.problems, *error.problems) from None


class TooManyProblems(InputError):
    """Ends the reading, where any other InputError is noted and the reading goes on."""


@dataclass(slots=True)
class SheetRow:
    """A row whose cells are found by the column's name."""

    report: ReadingLog
    sheet: Sheet
    row: Row
    columns: Mapping[str, int]

    def __getitem__(self, column: str) -> str:
        return self.row.cells[self.columns[column]] if column in self.columns else ""

    def name(self, column: str) -> str:
        if not self[column]:
            raise InputError(_("The {} is blank. Fill it in, or remove the row.", column))
        return one_line(self[column])

    def place(self, column: str | int) -> str:
        return self.sheet.place(self.row, self.columns.get(column) if isinstance(column, str) else column)

    def at(self, column: str | int) -> "_Noting":
        """A block in which an InputError becomes a problem of this cell."""
        return _Noting(self, column)

    def fill(self, part: Part, fields: Mapping[str, str]) -> None:
        for column, name in fields.items():
            if self[column]:
                with self.at(column):
                    set_field(part, name, self[column])


@dataclass(slots=True)
class _Noting:
    record: SheetRow
    column: str | int

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, InputError) or isinstance(error, TooManyProblems):
            return False
        self.record.report.add(self.record.place(self.column), error)
        return True


def set_field(part: Part, name: str, text: str) -> None:
    """Reads a cell as the type of the field, and holds it to the field's own bounds."""
    annotation: Any = type(part).model_fields[name].annotation
    readers: dict[object, Callable[[str], object]] = {
        str: str,
        bool: flag,
        float: number,
        float | None: number,
        list[str]: names_in,
    }
    try:
        part.__pydantic_validator__.validate_assignment(part, name, readers.get(annotation, fold)(text))
    except ValidationError as error:
        raise InputError(
            _("“{}” cannot be used. {}.", text[:80], error.errors()[0]["msg"].replace("Input", "It"))
        ) from None


def flag(text: str) -> bool:
    if fold(text) not in YES_WORDS | NO_WORDS | {"x"}:
        raise InputError(_("“{}” is neither yes nor no. Write one of those.", text[:80]))
    return fold(text) not in NO_WORDS


def number(text: str) -> float:
    value = number_in(text, "%")
    if value is None:
        raise InputError(_("“{}” is not a number. Write one, like 2, 0.25 or 25%.", text[:80]))
    return value / 100 if text.endswith("%") else value


class Spellings:
    """Names in their order of arrival. Another spelling of one is that name, unless it was itself declared."""

    def __init__(self, declared: Iterable[str] = ()) -> None:
        self.names: dict[str, None] = {}
        self._folded: dict[str, str] = {}
        for name in declared:
            self.declare(name)

    def declare(self, name: str) -> str:
        self.names[name] = None
        self._folded.setdefault(fold(name), name)
        return name

    def find(self, text: str) -> str | None:
        return text if text in self.names else self._folded.get(fold(text))

    def add(self, text: str) -> str:
        return self.find(text) or self.declare(text)

    def known(self, text: str, kind: str) -> str:
        if name := self.find(text):
            return name
        nearest = process.extractOne(text[:200], list(self.names), scorer=fuzz.ratio, processor=fold)
        raise InputError(
            _("“{}” is not a {}. ", text[:80], kind)
            + (_("The nearest is “{}”.", nearest[0]) if nearest else _("Add it."))
        )
