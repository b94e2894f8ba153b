"""Reading cells into fields while gathering every problem with its place."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any, NamedTuple

from pydantic import ValidationError
from rapidfuzz import fuzz, process

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import Part, Translatable
from knowledge.core.names import NO_WORDS, TICKS, YES_WORDS, fold, is_genotype, number_in
from knowledge.core.tabular.sheet import MAX_PROBLEMS, Row, Sheet, one_line
from knowledge.files.sheets import layout
from knowledge.files.sheets.translations import (
    TranslatedCell,
    TranslatedColumn,
    Waiting,
    column_and_tag,
    marked_outdated,
    translated_columns,
)


class NamedTranslation(NamedTuple):
    column: str  # one of `layout.NAMING`
    name: str
    language: str
    text: str


class ReadingLog:
    def __init__(self, sheets: dict[str, Sheet]) -> None:
        self.sheets = sheets
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.typed: dict[tuple[str, str], str] = {}  # by variable and cell, what was typed if it was something else
        self.translations: list[Waiting] = []
        self.translated_names: dict[NamedTranslation, TranslatedCell] = {}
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

    def read_rows(self, title: str, column: str, read: Callable[["SheetRow"], None]) -> None:
        """Reads each row of a sheet. A problem that is given no closer place is put down to `column`."""
        for record in self.records(title):
            with record.at(column):
                read(record)

    def records(self, title: str) -> Iterator["SheetRow"]:
        """A sheet's rows, if it is there and has the required columns."""
        if (sheet := self.sheets.get(title)) is None:
            return
        # The grid's other columns are findings, whatever their names. `rearrange` has taken its translations out.
        known = layout.columns_of(title) + [layout.OUT_OF_DATE] * (title != "grid")
        translated = [] if title == "grid" else translated_columns(sheet, title, self.add)
        columns: dict[str, int] = {}
        for position, name in enumerate(map(fold, sheet.header)):
            if name in known and columns.setdefault(name, position) != position:
                self.add(sheet.place(sheet.header_row, position), _("This column is there twice. Remove one."))
        if missing := [name for name in layout.SHEETS[title][0] if name not in columns]:
            self.add(sheet.place(sheet.header_row), _("Add a column named “{}”.", "” and one named “".join(missing)))
            return
        taken = {each.position for each in translated}
        for position, name in enumerate(() if title in layout.OPEN_ENDED else sheet.header):
            if column_and_tag(name)[0] not in (*known, *layout.REMARKS) and position not in taken:
                notice = _("{}: the column “{}” is not one that is read, and was passed over.", sheet.name, name)
                self.notices.append(notice)
        naming = [each for each in translated if each.column not in layout.text_columns(title)]
        for row in self._counted(sheet):
            record = SheetRow(self, sheet, row, columns, translated)
            if record[layout.OUT_OF_DATE]:
                with record.at(layout.OUT_OF_DATE):
                    record.outdated = marked_outdated(record[layout.OUT_OF_DATE], title)
            record.translate_names(naming)
            yield record
        self.notices += sheet.notices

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
    translated: Sequence[TranslatedColumn] = ()
    outdated: Collection[tuple[str, str]] = ()  # by column and language

    def __getitem__(self, column: str) -> str:
        return self.row.cells[self.columns[column]] if column in self.columns else ""

    def name(self, column: str) -> str:
        if not self[column]:
            raise InputError(_("The {} is blank. Fill it in, or remove the row.", column))
        return one_line(self[column])

    def place(self, column: str | int) -> str:
        return self.sheet.place(self.row, self.columns.get(column) if isinstance(column, str) else column)

    def refuse(self, column: str | int, problem: str | InputError) -> None:
        self.report.add(self.place(column), problem)

    def at(self, column: str | int) -> "_Noting":
        """A block in which an InputError becomes a problem of this cell."""
        return _Noting(self, column)

    def fill(self, part: Part, fields: Mapping[str, str]) -> None:
        for column, name in fields.items():
            if self[column]:
                with self.at(column):
                    set_field(part, name, self[column])
        if self.translated and isinstance(part, Translatable):
            self.translate(part, fields)

    def translate(self, part: Translatable, fields: Mapping[str, str]) -> None:
        for each in self.translated:
            if fields.get(each.column) in part.TEXTS and self.row.cells[each.position]:
                self.report.translations.append(Waiting(part, fields[each.column], self.translation(each)))

    def translate_names(self, columns: Iterable[TranslatedColumn]) -> None:
        for column, language, position in columns:
            name, text = one_line(self["finding" if column == "values" else column]), self.row.cells[position]
            named = NamedTranslation(column, name, language, one_line(text))
            if text and not name:
                self.refuse(position, _("The {} beside this translation is blank. Fill it in, or clear this.", column))
            elif text and named not in self.report.translated_names and fold(name) != layout.BACKGROUND:
                cell = self.translation(TranslatedColumn(column, language, position))
                self.report.translated_names[named] = cell._replace(text=named.text)

    def translation(self, column: TranslatedColumn) -> TranslatedCell:
        outdated = (column.column, column.language) in self.outdated
        return TranslatedCell(column.language, self.row.cells[column.position], self.place(column.position), outdated)


@dataclass(slots=True)
class Written:
    """A cell of a finding. `text` is what the base will hold, which for a tick or a range is not what was typed."""

    text: str
    record: SheetRow
    column: int

    @property
    def typed(self) -> str:
        return one_line(self.record.row.cells[self.column])

    @property
    def place(self) -> str:
        return self.record.place(self.column)


@dataclass(slots=True)
class _Noting:
    record: SheetRow
    column: str | int

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, InputError) or isinstance(error, TooManyProblems):
            return False
        self.record.refuse(self.column, error)
        return True


def set_field(part: Part, name: str, text: str) -> None:
    """Reads a cell as the type of the field, and holds it to the field's own bounds."""
    read = _READERS.get(type(part).model_fields[name].annotation, fold)
    try:
        part.__pydantic_validator__.validate_assignment(part, name, read(text))
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input", "It")
        raise InputError(_("“{}” cannot be used. {}.", text[:80], reason)) from None


def flag(text: str) -> bool:
    if fold(text) not in YES_WORDS | NO_WORDS | TICKS:
        raise InputError(_("“{}” is neither yes nor no. Write one of those.", text[:80]))
    return fold(text) not in NO_WORDS


def number(text: str) -> float:
    value = number_in(text, "%")
    if value is None:
        raise InputError(_("“{}” is not a number. Write one, like 2, 0.25 or 25%.", text[:80]))
    return value / 100 if text.endswith("%") else value


_READERS: dict[Any, Any] = {str: str, bool: flag, float: number, float | None: number, list[str]: layout.names_in}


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
        found = text if text in self.names else self._folded.get(fold(text))
        return None if found != text and is_genotype(text) else found

    def add(self, text: str) -> str:
        return self.find(text) or self.declare(text)

    def known(self, text: str, kind: str) -> str:
        if name := self.find(text):
            return name
        nearest = process.extractOne(text[:200], list(self.names), scorer=fuzz.ratio, processor=fold)
        remedy = _("The nearest is “{}”.", nearest[0]) if nearest else _("Add it.")
        raise InputError(_("“{}” is not a {}. {}", text[:80], kind, remedy))
