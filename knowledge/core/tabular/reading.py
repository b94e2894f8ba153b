"""The one table reader, for sheets, cases and records."""

import codecs
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from engine import InputError, limits
from engine.formats import foreign_kind, is_json, text_lines
from engine.messages import message as _
from knowledge.core.tabular import delimited
from knowledge.core.tabular.phenopackets import read_phenopackets, sheet_of
from knowledge.core.tabular.sheet import LOOK_AHEAD, Row, Sheet, sheet_from
from knowledge.core.tabular.workbooks import Tab, read_tabs

__all__ = [
    "TABLE_EXTENSIONS",
    "Row",
    "Sheet",
    "extension_of",
    "in_utf8",
    "is_workbook",
    "main_tab",
    "read_sheet_of_base",
    "read_table",
]

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".ods")
TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", *WORKBOOK_EXTENSIONS, ".arff", ".cas")
IN_MEMORY_BYTES = 8 * limits.MB

_GLANCE = 100  # characters of a line
_NOTES = re.compile(r"notes?|read ?me|about|info|instructions|help|legend|cover", re.I)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|!--|html|table|\w[\w:]*\s+\w[\w:]*=)", re.I)


def read_table(file: BinaryIO, name: str, encoding: str | None = None, *, dated: bool = False) -> Sheet:
    """The table in a file, which must stay open while its rows are read. Text is streamed, in `encoding` or UTF-8.

    Phenopackets have a column of dates only if `dated`.
    """
    if is_workbook(file, name):
        tabs = read_tabs(file, name)
        tab = main_tab(tabs, name)
        sheet = tab.sheet(name)
        if len(tabs) > 1:
            sheet.notices.append(_("{} has several sheets; only “{}” was read.", name, tab.title))
        return sheet
    file, declared = _unpacked(file, name), dict[str, list[str]]()
    start = "".join(islice(text_lines(file, name, _GLANCE, encoding), LOOK_AHEAD))  # JSON may be one huge line
    meant_as_json = is_json(start) or (extension_of(name) == ".json" and "{" in start)
    if meant_as_json and (packets := read_phenopackets(file, name, encoding)):
        return sheet_of(packets, name, dated=dated)
    sheet = sheet_from(name, _bounded(_text_rows(_lines(file, name, encoding), name, declared), name))
    sheet.declared = declared
    return sheet


def read_sheet_of_base(file: BinaryIO, name: str, encoding: str | None) -> Sheet:
    """As `read_table`. One that is too long for a base is refused before anything has been built of its rows."""
    if not is_workbook(file, name) and _least_lines(text := _unpacked(file, name)) > limits.MAX_BASE_ROWS:
        filled = (
            row
            for row in _text_rows(text_lines(text, name, limits.MAX_LINE_CHARACTERS, encoding), name, {})
            if any(row.cells)
        )
        below_header = sum(1 for _row in islice(filled, 1, limits.MAX_BASE_ROWS + 2))
        limits.check_limit(below_header, limits.MAX_BASE_ROWS, name, "rows")
    return read_table(file, name, encoding)


def in_utf8(file: BinaryIO, name: str, encoding: str = "") -> BinaryIO:
    """A temporary copy that can be read with no encoding named, and more than once."""
    copy = cast(BinaryIO, SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    if is_workbook(file, name):
        file.seek(0)
        copyfileobj(file, copy)
    else:
        for line in lines_of(file, name, encoding):
            copy.write(line.encode(errors="replace"))
    copy.seek(0)
    return copy


def extension_of(name: str) -> str:
    return PurePath(name).suffix.lower()


def is_workbook(file: BinaryIO, name: str) -> bool:
    """Goes by the first bytes, since exports are often misnamed."""
    file.seek(0)
    start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(_("{} is an old Excel file, or locked with a password. Save it as an ordinary .xlsx.", name))
    return start == b"PK\x03\x04"


def main_tab(tabs: list[Tab], name: str) -> Tab:
    """The first sheet that is neither hidden nor a page of notes."""
    if not tabs:
        raise InputError(_("{} is empty. It needs a row of column names, then the data.", name))
    return min(tabs, key=lambda tab: (tab.hidden, bool(_NOTES.fullmatch(tab.title.strip())), len(tab.cells[0]) < 2))


def _text_rows(lines: Iterator[str], name: str, declared: dict[str, list[str]]) -> Iterator[Row]:
    top = list(islice(lines, LOOK_AHEAD))
    _refuse_other_formats("".join(top), name)
    lines, extension = chain(top, lines), extension_of(name.lower().removesuffix(".gz"))
    if extension == ".arff":
        return delimited.arff_rows(lines, name, declared)
    return delimited.cas_rows(lines, name) if extension == ".cas" else delimited.csv_rows(lines, name)


def _refuse_other_formats(start: str, name: str) -> None:
    if kind := foreign_kind(start) or (_("XML") if _MARKUP.match(start) else ""):
        remedy = _("Give a CSV file or a workbook, with a row of column names.")
        raise InputError(_("{} is {}, not a table. {}", name, kind, remedy))


def _unpacked(file: BinaryIO, name: str) -> BinaryIO:
    """The file itself, unless it is gzipped. Then it is checked to its end first, so that no job stops half way."""
    limits.check_size(file, limits.MAX_FILE_BYTES, name)
    if file.read(2) != b"\x1f\x8b":
        return file
    file.seek(0)
    unpacked = gzip.GzipFile(fileobj=file, mode="rb")
    try:
        size = unpacked.seek(limits.MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(_("{} is damaged or cut short. Pack it again.", name)) from None
    limits.check_limit(size, limits.MAX_FILE_BYTES, name, "bytes unpacked")
    return cast(BinaryIO, unpacked)


def lines_of(file: BinaryIO, name: str, encoding: str | None = None) -> Iterator[str]:
    """Of a text file, which may be gzipped."""
    return _lines(_unpacked(file, name), name, encoding)


def _lines(file: BinaryIO, name: str, encoding: str | None) -> Iterator[str]:
    limits.check_limit(_least_lines(file), limits.MAX_ROWS, name, "rows")
    for number, line in enumerate(text_lines(file, name, limits.MAX_LINE_CHARACTERS + 1, encoding), 1):
        limits.check_limit(len(line), limits.MAX_LINE_CHARACTERS, f"A line of {name}", "characters")
        limits.check_limit(number, limits.MAX_ROWS, name, "rows")
        yield line


def _least_lines(file: BinaryIO) -> int:
    """Counting their ends is far quicker than reading them. Only UTF-16 and UTF-32 need decoding for that."""
    file.seek(0)
    codec = json.detect_encoding(file.read(4)).removesuffix("-sig")
    file.seek(0)
    pieces = codecs.iterdecode(
        iter(partial(file.read, limits.MB), b""), "latin-1" if codec == "utf-8" else codec, "replace"
    )
    counts = [(piece.count("\n"), piece.count("\r")) for piece in pieces]
    return max(map(sum, zip(*counts, strict=True)), default=0)


def _bounded(rows: Iterator[Row], name: str) -> Iterator[Row]:
    """One line of a case file can stand for many rows."""
    for count, row in enumerate(rows, 1):
        limits.check_limit(count, limits.MAX_ROWS, name, "rows")
        yield row
