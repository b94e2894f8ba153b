"""A first pass over a workbook's XML, for what the reading library does not tell or does not survive.

The library lays every sheet out as a full rectangle, so one stray far-off cell would exhaust memory. It also misses
the merged cells of an .ods, and gives a formula that was never calculated as an empty cell.
"""

import posixpath
from dataclasses import dataclass, field
from xml.parsers import expat
from zipfile import ZipFile

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.tabular.sheet import column_letter

Attributes = dict[str, str]


@dataclass
class Extent:
    """Rows and columns count from 0."""

    height: int = 0
    width: int = 0
    merges: list[tuple[range, range]] = field(default_factory=list)


class _Survey:
    def __init__(self, archive: ZipFile, name: str) -> None:
        self.archive, self.name = archive, name
        self.extents: dict[str, Extent] = {}
        self.sheet, self.extent = "", Extent()
        self.row = self.column = self.characters = self.cells = self.depth = 0

    def parse(self, member: str) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler = self.text
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        with self.archive.open(member) as stream:
            while block := stream.read(1 << 20):
                parser.Parse(block)
        parser.Parse(b"", True)

    def _open(self, tag: str, attributes: Attributes) -> None:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            raise expat.ExpatError
        self.start(tag.rpartition(":")[2], attributes)

    def _close(self, tag: str) -> None:
        self.depth -= 1
        self.end(tag.rpartition(":")[2])

    def _refuse_doctype(self, *_: object) -> None:
        raise expat.ExpatError  # no spreadsheet writes one, and entities can multiply without end

    def start(self, tag: str, attributes: Attributes) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        raise NotImplementedError

    def text(self, text: str) -> None:
        raise NotImplementedError

    def begin_sheet(self, sheet: str) -> None:
        self.sheet, self.row, self.column = sheet, 0, 0
        self.extent = self.extents[sheet] = Extent()

    def merge(self, rows: range, columns: range) -> None:
        limits.check_limit(len(self.extent.merges), limits.MAX_XML_TAGS, self.name, "merged cells")
        self.extent.merges.append((rows, columns))

    def fill(self, height: int, width: int, characters: int) -> None:
        """Notes that the sheet reaches this far."""
        extent = self.extent
        if height > extent.height or width > extent.width:
            self.cells -= extent.height * extent.width
            extent.height, extent.width = max(extent.height, height), max(extent.width, width)
            self.cells += extent.height * extent.width
            place = f"{self.name}, up to cell {column_letter(extent.width - 1)}{extent.height} of “{self.sheet}”,"
            limits.check_limit(self.cells, limits.MAX_CELLS, place, "cells")
        self.characters += characters
        limits.check_limit(self.characters, limits.MAX_UNPACKED_WORKBOOK_BYTES, self.name, "characters")


class _Xlsx(_Survey):
    def __init__(self, archive: ZipFile, name: str) -> None:
        super().__init__(archive, name)
        self.sheets: dict[str, str] = {}
        self.targets: dict[str, str] = {}
        self.string_lengths: list[int] = []
        self.tag = self.kind = self.value = ""
        self.formula = self.has_value = False

    def run(self) -> None:
        members = {member.lower(): member for member in self.archive.namelist()}
        self.parse(members["xl/workbook.xml"])
        self.parse(members["xl/_rels/workbook.xml.rels"])
        if "xl/sharedstrings.xml" in members:
            self.parse(members["xl/sharedstrings.xml"])
        paths = {sheet: posixpath.join("/xl", self.targets[link])[1:].lower() for sheet, link in self.sheets.items()}
        if len(set(paths.values())) < len(paths):
            raise expat.ExpatError
        for sheet, path in paths.items():
            self.begin_sheet(sheet)
            self.parse(members[path.replace("xl/xl/", "xl/")])

    def start(self, tag: str, attributes: Attributes) -> None:
        self.tag = tag
        if tag == "c":
            if "r" in attributes:
                self.row, self.column = _cell(attributes["r"])
            self.kind, self.value, self.formula, self.has_value = attributes.get("t", ""), "", False, False
        elif tag in ("v", "is"):
            self.has_value = True
        elif tag == "f":
            self.formula = True
        elif tag == "row":
            self.row, self.column = _count(attributes.get("r", str(self.row + 1))) - 1, 0
        elif tag == "si":
            self.string_lengths.append(0)
            limits.check_limit(len(self.string_lengths), limits.MAX_CELLS, self.name, "cells")
        elif tag == "mergeCell":
            first, _, last = attributes["ref"].partition(":")
            (top, left), (bottom, right) = _cell(first), _cell(last or first)
            self.merge(range(top, bottom + 1), range(left, right + 1))
        elif tag == "sheet":
            self.sheets[attributes["name"]] = next((v for k, v in attributes.items() if k.endswith(":id")), "")
        elif tag == "Relationship":
            self.targets[attributes["Id"]] = attributes["Target"]

    def text(self, text: str) -> None:
        if self.tag == "v":
            self.value += text
        elif self.string_lengths and not self.sheet:
            self.string_lengths[-1] += len(text)

    def end(self, tag: str) -> None:
        self.tag = ""
        if tag == "row":
            self.row += 1
        elif tag == "c":
            self._end_cell()
            self.column += 1

    def _end_cell(self) -> None:
        if self.formula and not self.value and self.kind != "str":
            raise InputError(
                _(
                    "{}: cell {}{} of “{}” is a formula that was never calculated. "
                    "Open the workbook in a spreadsheet program and save it.",
                    self.name,
                    column_letter(self.column),
                    self.row + 1,
                    self.sheet,
                )
            )
        if self.has_value:
            shared = self.kind == "s" and self.value
            self.fill(self.row + 1, self.column + 1, self.string_lengths[int(self.value)] if shared else 0)


class _Ods(_Survey):
    def __init__(self, archive: ZipFile, name: str) -> None:
        super().__init__(archive, name)
        self.rows = self.columns = 1
        self.length = 0

    def run(self) -> None:
        self.parse("content.xml")

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "table":
            self.begin_sheet(attributes.get("table:name", ""))
        elif tag == "table-row":
            self.rows, self.column = _count(attributes.get("table:number-rows-repeated", "1")), 0
        elif tag in ("table-cell", "covered-table-cell"):
            self.columns = _count(attributes.get("table:number-columns-repeated", "1"))
            self.length = sum(len(v) + 1 for k, v in attributes.items() if k.startswith("office:") or "formula" in k)
            height, width = (_count(attributes.get(f"table:number-{way}-spanned", "1")) for way in ("rows", "columns"))
            if height * width > 1:
                self.merge(range(self.row, self.row + height), range(self.column, self.column + width))
        elif tag == "s":
            self.length += _count(attributes.get("text:c", "1"))

    def text(self, text: str) -> None:
        self.length += 0 if text.isspace() else len(text)

    def end(self, tag: str) -> None:
        if tag == "table-row":
            self.row += self.rows
        elif tag in ("table-cell", "covered-table-cell"):
            self.column += self.columns
            if self.length:
                self.fill(self.row + self.rows, self.column, self.length * self.rows * self.columns)


def _count(text: str) -> int:
    if not 0 < int(text) < 1 << 31:
        raise ValueError(text)
    return int(text)


def _cell(reference: str) -> tuple[int, int]:
    letters, column = reference.rstrip("0123456789"), 0
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise ValueError(reference)
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return _count(reference[len(letters) :]) - 1, column - 1


def survey(archive: ZipFile, name: str) -> dict[str, Extent]:
    """Each sheet's extent. A damaged workbook raises ValueError or KeyError."""
    surveyor = _Ods(archive, name) if "content.xml" in archive.namelist() else _Xlsx(archive, name)
    try:
        surveyor.run()
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(name) from error
    return surveyor.extents
