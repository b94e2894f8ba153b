"""Other ways to lay a grid out, each turned into the usual grid or into links before any cell is read."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.languages import known_tag, tag_of
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Row, Sheet, column_letter, one_line
from knowledge.files.sheets import layout
from knowledge.files.sheets.listed import links_from, list_columns
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow
from knowledge.files.sheets.translations import TranslatedColumn, column_and_tag

ROWS_LOOKED_AT = 500  # to tell a list from a finding

# What the corner of a table says when its rows are diagnoses, and when they are findings.
_DIAGNOSES = re.compile(
    r"diagnos[ie]s|(disease|disorder|condition|illness|cause|fault|pest|organism)s?|species|tax(on|a)"
)
_DISEASES = re.compile(r"diagnoses|(disease|disorder|illness)s?")
_NUMBERING = re.compile(r"(no|nr|n°|num|number|id|row|#|s[ ./]*no?)\.?")
_FINDINGS = re.compile(r"(clinical )?(finding|symptom|sign|feature|character|test)s?")
_TEXT_COLUMNS = {name for sheet in ("findings", "diagnoses") for name in layout.text_columns(sheet)}


@dataclass
class _Turned(Sheet):
    """A sheet whose rows were the columns of another. A row's number is the position that it had there, from 1."""

    def place(self, row: Row | int, column: int | str | None = None) -> str:
        letter = column_letter((row if isinstance(row, int) else row.number) - 1)
        if column is None:
            return f"{self.name}, column {letter}"
        index = self.header.index(column) if isinstance(column, str) else column
        return f"{self.name}, row {self.positions[index]}, “{self.header[index]}” ({letter}{self.positions[index]})"


def rearrange(outline: BaseOutline) -> None:
    sheets, notices = outline.report.sheets, outline.report.notices
    if "grid" not in sheets:
        return
    grid = _with_diagnoses(_without_numbering(sheets["grid"], outline), outline)
    grid = sheets["grid"] = _without_translations(grid, outline, {"diagnosis": "diagnosis", "stage": "stage"})
    top = list(islice(grid.rows, ROWS_LOOKED_AT))
    grid.rows = chain(top, grid.rows)
    listing = [] if "links" in sheets else list_columns(grid, top, outline)
    if not listing or "diagnosis" not in map(fold, grid.header):
        return
    rows = _all_rows(grid)
    sheets["links"] = links_from(grid, rows, listing, outline.settings.scale)
    names = ", ".join(grid.header[position] for position in listing)
    notices.append(_("{} was read as a list of each diagnosis's findings. What is not listed is absent.", names))
    rest = [position for position, name in enumerate(grid.header) if position not in listing and fold(name) != "id"]
    if {fold(grid.header[position]) for position in rest} <= {"diagnosis", "prior", *layout.REMARKS}:
        del sheets["grid"]
        return
    sheets["grid"] = _only(grid, rest, rows)


def _only(grid: Sheet, columns: Sequence[int], rows: Iterable[Row]) -> Sheet:
    kept = (Row(number, [texts[position] for position in columns]) for number, texts in rows)
    header, positions = [grid.header[each] for each in columns], [grid.positions[each] for each in columns]
    return replace(grid, header=header, positions=positions, rows=kept)


def _without_numbering(grid: Sheet, outline: BaseOutline) -> Sheet:
    """As a finding, a first column that numbers the rows would give every diagnosis away."""
    name = grid.header[0]
    if len(grid.header) < 3 or not _NUMBERING.fullmatch(fold(name)) or outline.keys.find(name):
        return grid
    outline.report.notices.append(_("{}: the column “{}” was passed over.", grid.name, name))
    return _only(grid, range(1, len(grid.header)), grid.rows)


def _without_translations(grid: Sheet, outline: BaseOutline, naming: Mapping[str, str]) -> Sheet:
    """Takes out columns such as `diagnosis@it`. `naming` gives, for each column of names, what they are names of.

    A finding may have an @ in its name, as `pH@25C` has, so the rest must also read as a translation.
    """
    report, header, main = outline.report, list(map(fold, grid.header)), next(iter(naming))
    found: list[TranslatedColumn] = []
    earlier = len(report.problems)
    for position, name in enumerate(grid.header):
        column, tag = column_and_tag(name)
        if tag is None or outline.keys.find(name):
            continue
        if column not in header and (column in ("label", "name") or _DIAGNOSES.fullmatch(column)):
            column = main
        try:
            if column in naming:
                found.append(TranslatedColumn(naming[column], tag_of(tag), position))
            elif known_tag(tag) and column in (*header, *_TEXT_COLUMNS):
                problem = _(
                    "Only the names of diagnoses and stages are translated here. Translate the rest in the findings, "
                    "values and diagnoses sheets. If this is a finding, list it in the findings sheet."
                )
                raise InputError(problem)
        except InputError as error:
            report.add(grid.place(grid.header_row, position), error)
    if len(report.problems) > earlier:  # read as a finding, such a column would only bring more
        report.raise_problems()
    if not found:
        return grid
    columns = {meaning: header.index(column) for column, meaning in naming.items() if column in header}

    def noted(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            SheetRow(report, grid, row, columns).translate_names(found)
            yield row

    taken = {each.position for each in found}
    return _only(grid, [position for position in range(len(header)) if position not in taken], noted(grid.rows))


def _with_diagnoses(grid: Sheet, outline: BaseOutline) -> Sheet:
    """The grid with a column named `diagnosis`, if the table says where they are."""
    header, notices = list(map(fold, grid.header)), outline.report.notices
    if "diagnosis" in header:
        return grid
    named = [position for position, name in enumerate(header) if _DIAGNOSES.fullmatch(name)]
    # Beside a disease, a species is its host and an organism its cause.
    named = [position for position in named if _DISEASES.fullmatch(header[position])] or named
    if len(named) == 1:
        notices.append(_("{}: the column “{}” was read as the diagnoses.", grid.name, grid.header[named[0]]))
        grid.header[named[0]] = "diagnosis"
    elif not named and _FINDINGS.fullmatch(header[0]) and "frequency" not in header:
        notices.append(_("{}: each row was read as a finding, and each column as a diagnosis.", grid.name))
        return _turned(_without_translations(grid, outline, {header[0]: "finding"}))
    return grid


def _all_rows(grid: Sheet) -> list[Row]:
    rows = list(islice(grid.rows, min(limits.MAX_BASE_ROWS, limits.MAX_CELLS // len(grid.header)) + 1))
    limits.check_limit(len(rows), limits.MAX_BASE_ROWS, "The knowledge base", "rows")
    limits.check_limit(len(rows) * len(grid.header), limits.MAX_CELLS, "The knowledge base", "cells")
    return rows


def _turned(grid: Sheet) -> Sheet:
    rows = _all_rows(grid)
    if unnamed := [row for row in rows if not row.cells[0]]:
        raise InputError(_("{}: The finding is blank. Fill it in, or remove the row.", grid.place(unnamed[0], 0)))
    columns = (
        Row(grid.positions[position] + 1, [name, *(row.cells[position] for row in rows)])
        for position, name in enumerate(grid.header)
        if position and fold(name) not in layout.REMARKS
    )
    header = ["diagnosis", *(one_line(row.cells[0]) for row in rows)]
    numbers = [grid.header_row, *(row.number for row in rows)]
    return _Turned(grid.name, header, columns, grid.positions[0] + 1, numbers, grid.notices)
