"""What the library that reads workbooks does not tell, or stumbles over, looked up in their XML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import iterparse

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column), counted from 0

UNCALCULATED = "\ufdd0"  # a noncharacter, which stands for a formula that has no result

# A cell with a formula and no value would be read as blank. One of type "str" was calculated, and gave empty text.
_BARE_FORMULA = re.compile(
    rb"<(\w+:|)c\b(?![^<>]*\bt=.str\b)(?=[^<>]*(\sr=.\w+.)|)[^<>]*>\s*<\1f\b[^<>]*>(?:[^<]*</\1f>)?\s*"
    rb"(?:<\1v\s*/>|<\1v></\1v>)?\s*</\1c>"
)
_ROW_0_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+0\b[^<>]*/>')  # some exporters write A0:A1
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]+)(\d+)"[^<>/]*><(?!/)')
_CELL_WITH_VALUE = re.compile(_FILLED_CELL.pattern + rb"(?:\w+:)?(?:v>[^<]|is>)")
_EDGE_BYTES = 1_000_000  # of a sheet: its dimension and first rows, or its last rows
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def mended(archive: ZipFile) -> bytes | None:
    """An .xlsx without dimensions that cannot be, and with its bare formulas marked. None if it needs neither."""
    changed = {}
    for member, xml in _parts(archive):
        if b"<!DOCTYPE" in xml:  # no spreadsheet writes one, and its entities would not be filled in
            raise ValueError(member)
        new = xml
        if b"<f" in xml or b":f" in xml:  # far quicker to look for than the pattern is
            new = _BARE_FORMULA.sub(rb'<\1c\2 t="str"><\1v>%b</\1v></\1c>' % UNCALCULATED.encode(), xml)
        if dimension := _ROW_0_DIMENSION.search(new, 0, _EDGE_BYTES):
            new = new[: dimension.start()] + new[dimension.end() :]
        if new != xml:
            changed[member] = new
    if not changed:
        return None
    with ZipFile(file := BytesIO(), "w") as copy:
        for member in archive.namelist():
            copy.writestr(member, changed.get(member) or archive.read(member))
    return file.getvalue()


def last_cell(archive: ZipFile) -> tuple[int, int]:
    """The (row, column) that the largest sheet of an .xlsx reaches to."""
    corners = [_corner(_FILLED_CELL.finditer(xml)) for _member, xml in _parts(archive)]
    return max(corners, key=lambda corner: (corner[0] + 1) * (corner[1] + 1), default=(0, 0))


def least_corners(archive: ZipFile) -> Iterator[tuple[int, int]]:
    """For each large sheet of an .xlsx, a (row, column) that it reaches at least, by its first and last rows alone."""
    for _member, xml in _parts(archive):
        if len(xml) > 2 * _EDGE_BYTES and (cells := _edge_cells(xml)):
            yield _corner(cells)


def _edge_cells(xml: bytes) -> list[re.Match[bytes]]:
    end = max(xml.rfind(b"v>"), 0)  # rows that are only formatted may follow
    last = _CELL_WITH_VALUE.finditer(xml, max(end - _EDGE_BYTES, 0), end + _EDGE_BYTES)
    return [*_CELL_WITH_VALUE.finditer(xml, 0, _EDGE_BYTES), *last]


def _corner(cells: Iterable[re.Match[bytes]]) -> tuple[int, int]:
    height, letters = 1, b"A"
    for cell in cells:
        height, letters = max(height, int(cell[2])), max(letters, cell[1], key=lambda text: (len(text), text))
    return height - 1, sum(26**n * (letter - 64) for n, letter in enumerate(letters[::-1])) - 1


def _parts(archive: ZipFile) -> Iterator[tuple[str, bytes]]:
    """A sheet may have any name, and no other part holds cells."""
    return ((member, archive.read(member)) for member in archive.namelist() if re.match(r"(?i)xl/.*\.xml$", member))


def ods_merges(archive: ZipFile) -> dict[str, list[Merge]]:
    """The merged cells of each sheet of an .ods."""
    sheets: dict[str, list[Merge]] = defaultdict(list)
    if b"-spanned" not in archive.read("content.xml"):
        return sheets
    merges, row = list[Merge](), 0
    for _event, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    merges.append(((row, column), (row + height - 1, column + width - 1)))
                column += _count(cell, "columns-repeated")
            row += _count(element, "rows-repeated")
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name")], merges, row = merges, [], 0
    return sheets


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
