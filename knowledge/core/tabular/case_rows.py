"""What tables of cases and of records allow that a base's sheets do not: units, a spoilt row, a row for each answer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.marks import crosses_in
from knowledge.core.names import fold, number_in
from knowledge.core.tabular.sheet import MAX_PROBLEMS, Row, Sheet, one_line, ragged_problem

# More such rows than this are a habit, such as lists without quotes, and leaving them out would skew the rest.
FEW_RAGGED = 0.1
MARKS_SURVEYED = 20_000  # cells at the top, which show what an x or a dash means

_UNIT = re.compile(r"-|[(\[].{1,20}[)\]]|(?!n/a)[^\s/]{0,8}[/%°µ]\S{0,8}|[mck]?[mgl]|mmhg|bpm|years|days", re.I)


def prepare_cases(sheet: Sheet) -> None:
    """Leave out, with a notice, the odd row that has too many cells, and give each case one row."""
    prepare_records(sheet)
    sheet.rows = _mostly_sound(sheet, sheet.rows)


def prepare_records(sheet: Sheet) -> None:
    """Likewise, but it is for the caller to reject the rows in `sheet.ragged`, however many they are."""
    sheet.ragged = []
    sheet.rows = _without_units(sheet, sheet.rows)
    _widen(sheet)
    top = list(islice(sheet.rows, max(1, MARKS_SURVEYED // len(sheet.header))))
    sheet.rows = chain(top, sheet.rows)
    sheet.crosses = crosses_in({name: {row.cells[at] for row in top} for at, name in enumerate(sheet.header)})


def _without_units(sheet: Sheet, rows: Iterator[Row]) -> Iterator[Row]:
    """A first row that has nothing but units, each above a number."""
    top = list(islice(rows, 2))
    pairs = [pair for pair in zip(top[0].cells, top[1].cells, strict=True) if pair[0]] if len(top) == 2 else []
    is_units = all(_UNIT.fullmatch(unit) and number_in(below, decimal_comma=True) is not None for unit, below in pairs)
    if pairs and is_units and not top[0].cells[0]:
        sheet.notices.append(_("{} is a row of units, and was passed over.", sheet.place(top.pop(0))))
    yield from top
    yield from rows


def _mostly_sound(sheet: Sheet, rows: Iterator[Row]) -> Iterator[Row]:
    sound = 0
    for row in rows:
        sound += 1
        yield row
    ragged = sheet.ragged or []
    problems = [ragged_problem(sheet.place(number)) for number in ragged[:MAX_PROBLEMS]]
    if len(ragged) > (max(1, FEW_RAGGED * sound) if sound > 1 else 0):
        raise InputError(*problems)
    sheet.notices += [problem + _(" The row was left out.") for problem in problems]


def _widen(sheet: Sheet) -> None:
    """Turn the columns `finding` and `value` into a column for each finding. Rows that agree elsewhere are one case."""
    places = {fold(heading): at for at, heading in enumerate(sheet.header)}
    finding, value = places.get("finding"), places.get("value", places.get("answer"))
    if finding is None or value is None or len(sheet.header) == 2:
        return
    others = [at for at in range(len(sheet.header)) if at not in (finding, value)]
    cases: dict[tuple[str, ...], tuple[int, dict[str, list[str]]]] = {}
    findings: dict[str, None] = {}
    for number, cells in sheet.rows:
        if name := one_line(cells[finding]):
            _first, answers = cases.setdefault(tuple(cells[at] for at in others), (number, defaultdict(list)))
            answers[name] += [cells[value]] if cells[value] else []
            findings[name] = None
    limits.check_limit(len(cases) * len(findings), limits.MAX_CELLS, sheet.name, "cells")
    header = [sheet.header[at] for at in others]
    sheet.header = [f"{name} of the case" if name in findings else name for name in header] + list(findings)
    sheet.positions = [sheet.positions[at] for at in others] + [sheet.positions[value]] * len(findings)
    sheet.rows = (
        Row(number, [*case, *("|".join(answers.get(name, ())) for name in findings)])
        for case, (number, answers) in cases.items()
    )
    sheet.notices.append(_("{} has a row for each answer. They were gathered into {:,} cases.", sheet.name, len(cases)))
