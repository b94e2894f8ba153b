"""Tables in text files: CSV and its relatives, Weka's ARFF and Netica's case files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.tabular.sheet import LOOK_AHEAD, Row
from knowledge.core.tabular.writing import unguarded

SEPARATORS = ",;\t"

csv.field_size_limit(limits.MAX_LINE_CHARACTERS)  # its own is 131,072, which a pasted note can pass

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ARFF_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_ARFF_VALUE = re.compile(rf"{_QUOTED}|%.*|[^,\s]+")
_CAS_VALUE = re.compile(r'"[^"]*"|//.*|~?\{[^{}]*\}|\[[^\[\]]*\]|[^,\s]+')


def csv_rows(lines: Iterator[str], name: str) -> Iterator[Row]:
    top = list(islice(lines, LOOK_AHEAD))
    if top and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', top[0], re.I)) and declared[1] not in '" ':
        separator, top[0] = declared[1], "\n"
    elif _is_one_list(top):
        separator = "\t"  # so that each line stays whole
    else:
        separator = max(SEPARATORS, key=lambda separator: _regularity(top, separator))
    reader = csv.reader(chain(top, lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = line = width = 0
    try:
        for cells in reader:
            number += 1
            if reader.line_num > line + 1 and any(_swallows_rows(cell, separator, width) for cell in cells):
                raise InputError(_swallowed(name, line + 1, reader.line_num))
            if len(cells) < width and separator in cells:  # two ditto marks side by side
                raise InputError(_swallowed(name, line + 1, reader.line_num))
            line, width = reader.line_num, max(width, len(cells))
            if not (len(cells) == 1 and cells[0].startswith("```")):
                yield Row(number, [unguarded(cell) for cell in cells] if "'" in "".join(cells) else cells)
    except csv.Error as error:
        raise InputError(
            _("{}, row {} cannot be read ({}). Check its quotation marks.", name, number + 1, error)
        ) from None


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    """Whether two stray quotation marks made one cell of all between them, and not of a note of several lines."""
    lines = cell.split("\n")
    if len(lines) < 2 or separator not in cell:
        return False
    if cell[0] in (separator, "\n") and cell[-1] in (separator, "\n"):  # each stood alone in its cell
        return True
    whole_rows = all(line.count(separator) == width - 1 for line in [*lines[1:-1], lines[0] + lines[-1]])
    return len(lines) > 2 and width > 2 and whole_rows


def _swallowed(name: str, first: int, last: int) -> str:
    lines = _("line {}", first) if first == last else _("lines {} to {}", first, last)
    problem = _("{}, {}: two quotation marks swallow all that stands between them. ", name, lines)
    return problem + _("If they are ditto marks, write the values out. Otherwise remove them.")


def _is_one_list(lines: list[str]) -> bool:
    """Whether the only column is `findings`, whose semicolons and commas part no cells.

    With a capital, the word may instead be the title of a table. That has as many separators in every line.
    """
    heading, *rest = [line.strip() for line in lines if line.strip()] or [""]
    if heading.casefold() != "findings":
        return False
    counts = ({line.count(separator) for line in rest} for separator in SEPARATORS)
    return heading.islower() or all(0 in each or len(each) > 1 for each in counts)


def _regularity(lines: list[str], separator: str) -> tuple[bool, int, int]:
    """How well a separator cuts the first lines into rows of one width."""
    try:
        widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    except csv.Error:
        return False, 0, 0
    count, width = max(((count, width) for width, count in Counter(widths).items() if width > 1), default=(0, 0))
    # Separators inside cells, as in 0,8 or "soft, firm", leave the header uncut.
    return count > 1 and widths[0] >= width, count, width


def arff_rows(lines: Iterable[str], name: str, declared: dict[str, list[str]]) -> Iterator[Row]:
    """Fills `declared` with each column's listed values before the header is given."""
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()[:1] not in "%")
    header: list[str] = []
    for number, line in numbered:
        if attribute := _ARFF_ATTRIBUTE.fullmatch(line):
            header.append(_arff_text(attribute[1]))
            if attribute[2].startswith("{"):
                declared[header[-1]] = _arff_values(attribute[2][1:].rpartition("}")[0])
        elif line.lower().startswith("@data"):
            yield Row(number, header)
            break
        elif not line.lower().startswith("@relation"):
            raise InputError(_("{}, row {}: expected @attribute or @data. Correct “{}”.", name, number, line[:40]))
    zeros = [(declared.get(column) or ["0"])[0] for column in header]
    for number, line in numbered:
        place = f"{name}, row {number}"
        cells = _sparse_row(line, zeros, place) if line.startswith("{") else _arff_values(line)
        yield Row(number, _counted(cells, len(header), place))


def _arff_values(text: str) -> list[str]:
    return [_arff_text(value) for value in _ARFF_VALUE.findall(text) if not value.startswith("%")]


def _arff_text(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "r": ""}.get(match[1], match[1]), value[1:-1])
    return "" if value == "?" else value


def _sparse_row(line: str, zeros: list[str], place: str) -> list[str]:
    """In `{2 yes, 5 no}`, a column that is left out has its first value; it is not missing."""
    cells, parts = list(zeros), _arff_values(line[1:].removesuffix("}"))
    columns, values = parts[::2], parts[1::2]
    if len(columns) != len(values) or not all(re.fullmatch(r"\d{1,9}", c) and int(c) < len(cells) for c in columns):
        raise InputError(_("{} must pair column numbers with values, and have no weight. Correct it.", place))
    for column, value in zip(columns, values, strict=True):
        cells[int(column)] = value
    return cells


def cas_rows(lines: Iterable[str], name: str) -> Iterator[Row]:
    """`IDnum` becomes `id`, and a row with `NumCases` stands for that many."""
    rows = _cas_lines(lines)
    for number, header in islice(rows, 1):
        weight = next((at for at, text in enumerate(header) if text.lower() == "numcases"), None)
        yield Row(number, ["id" if text.lower() == "idnum" else text for at, text in enumerate(header) if at != weight])
        for number, cells in rows:
            _counted(cells, len(header), f"{name}, row {number}")
            copies = "1" if weight is None else cells.pop(weight) or "1"
            if not re.fullmatch(r"\d{1,5}", copies):
                raise InputError(
                    _("{}, row {}: NumCases is {}. Make it a whole number below 100,000.", name, number, copies)
                )
            yield from (Row(number, cells) for _copy in range(int(copies)))


def _cas_lines(lines: Iterable[str]) -> Iterator[Row]:
    in_comment = False
    for number, line in enumerate(lines, 1):
        text = re.sub(r"/\*.*?(\*/|(\Z))", lambda m: " " if m[1] else " /*", "/*" * in_comment + line, flags=re.S)
        in_comment = text.endswith(" /*")
        values = [value for value in _CAS_VALUE.findall(text.removesuffix(" /*")) if not value.startswith("//")]
        if values:
            yield Row(number, [_cas_text(value) for value in values])


def _cas_text(value: str) -> str:
    if value.startswith("{"):
        return "|".join(part.strip() for part in value.strip("{}").split(","))
    return "" if value in ("*", "?") else value.strip('"')


def _counted(cells: list[str], width: int, place: str) -> list[str]:
    if len(cells) != width:
        raise InputError(
            _("{} has {} values for {} columns. Give one for each, or ? if unknown.", place, len(cells), width)
        )
    return cells
