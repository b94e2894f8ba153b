"""The syntax of DELTA (Dallwitz and Paine, Definition of the DELTA format): directives, entries and comments."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from engine import InputError, limits
from engine.messages import message as _
from knowledge.files.keys.matrix import Omissions

USUAL_FILES = ("chars", "items", "specs", "cnotes", "cimages", "timages", "toint", "layout")  # the most trusted first

_READ = (
    *("CHARACTER LIST", "ITEM DESCRIPTIONS", "CHARACTER TYPES", "NUMBER OF CHARACTERS", "NUMBERS OF STATES"),
    *("IMPLICIT VALUES", "DEPENDENT CHARACTERS", "INAPPLICABLE CHARACTERS", "APPLICABLE CHARACTERS"),
    *("CHARACTER NOTES", "CHARACTER HEADINGS", "ITEM SUBHEADINGS", "CHARACTER IMAGES", "TAXON IMAGES"),
    *("CHARACTER RELIABILITIES", "HEADING"),
)
_WITHOUT_EFFECT = (
    *("SHOW", "COMMENT", "END", "MAXIMUM NUMBER OF STATES", "MAXIMUM NUMBER OF ITEMS", "DATA BUFFER SIZE"),
    *("MANDATORY CHARACTERS", "INPUT FILE"),
)
_NAMES = (*_READ, *_WITHOUT_EFFECT)
# Only the first three letters of each word count.
_PHRASES = "|".join(
    "(" + r"\s++".join(word[:3] + (r"[A-Z]*+" if len(word) > 3 else r"\b") for word in name.split()) + ")"
    for name in _NAMES
)
_KNOWN = re.compile(rf"\*++[ \t]*+(?:{_PHRASES})", re.IGNORECASE)
_STAR = re.compile(r"\*(?<!\S\*)\**+[ \t]*+([A-Za-z]{3,}+(?: [A-Z]++\b)*+)")
_BRACKET = re.compile("[<>]")
_ENTRY = re.compile(r"#(?<![^\s/>]#)")


class Passage(NamedTuple):
    """Some of a file's text, which knows where it stands."""

    file: str
    whole: str
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.whole[self.start : self.stop]

    def part(self, start: int, stop: int | None = None) -> "Passage":
        return Passage(self.file, self.whole, self.start + start, self.stop if stop is None else self.start + stop)

    def error(self, problem: str) -> InputError:
        return InputError(_("{}, line {:,}: {}", self.file, self.whole.count("\n", 0, self.start) + 1, problem))


def starts_with_directive(text: str) -> bool:
    """One that is not known counts if it is in capitals, and a known one follows."""
    text = text.lstrip()
    return bool(_KNOWN.match(text) or (re.match(r"\*[A-Z]{3}", text) and any(map(_KNOWN.match, text.splitlines()))))


class Directives:
    """Those of all a key's files. Where several files have one, as a backup would, the usual file is believed."""

    def __init__(self, texts: Mapping[str, str], omissions: Omissions) -> None:
        self._found: dict[str, list[Passage]] = {}
        for file in sorted(texts, key=_trust):
            for name, passage in _directives(file, texts[file]):
                earlier = self._found.setdefault(name, [])
                more_items = name == "ITEM DESCRIPTIONS" and earlier and _stem(earlier[0].file) != "items"
                if not earlier or earlier[0].file == file or more_items:
                    earlier.append(passage)
                elif name in ("CHARACTER LIST", "ITEM DESCRIPTIONS"):
                    omissions.add(_("Further lists of characters or items, which were passed over"), file)
        for name in self._found:
            if name not in _NAMES:
                omissions.add(_("Directives that were passed over"), f"*{name}")

    def __getitem__(self, name: str) -> list[Passage]:
        return self._found.get(name, [])

    def words(self, name: str) -> Iterator[Passage]:
        for passage in self[name]:
            yield from (passage.part(*word.span()) for word in re.finditer(r"\S+", passage.text))

    def entries(self, name: str) -> Iterator[Passage]:
        """What follows each #. One inside a comment starts nothing, unless it begins a line and the comment is open."""
        for passage in self[name]:
            text = passage.text
            limits.check_limit(text.count("#"), limits.MAX_TOKENS, passage.file, _("entries"))
            starts, depth, counted = list[int](), 0, 0
            for mark in _ENTRY.finditer(text):
                between = text[counted : mark.start()]
                depth, counted = depth + between.count("<") - between.count(">"), mark.start()
                ends_entry = name != "ITEM DESCRIPTIONS" and re.match(
                    r"#\s*\d+(?:[-:]\d+)*\.\s", text[counted : counted + 40]
                )
                if depth <= 0 or (ends_entry and between.rstrip(" \t").endswith(("\n", "/"))):
                    starts.append(mark.end())
                    depth = 0
            stops = [*(start - 1 for start in starts[1:]), len(text)]
            yield from (passage.part(start, stop) for start, stop in zip(starts, stops, strict=False))


def _stem(file: str) -> str:
    return PurePosixPath(file).stem.lower()


def _trust(file: str) -> tuple[int, int, str]:
    return USUAL_FILES.index(_stem(file)) if _stem(file) in USUAL_FILES else len(USUAL_FILES), len(file), file


def _directives(file: str, text: str) -> Iterator[tuple[str, Passage]]:
    """A star in a text starts nothing. A directive begins a line or is in capitals, and one unknown does both."""
    limits.check_limit(text.count("*"), limits.MAX_TOKENS, file, _("directives"))
    starts = []
    for star in _STAR.finditer(text):
        before = text[max(star.start() - 80, 0) : star.start()].rstrip(" \t")
        first, capitals = not before or before.endswith("\n"), star[1].isupper()
        known = _KNOWN.match(text, star.start())
        name = _NAMES[(known.lastindex or 1) - 1] if known else ""
        whole_words = known and all(map(str.startswith, name.split(), known[0].strip("* \t").upper().split()))
        if known and whole_words and (first or capitals):
            starts.append((name, star.start(), known.end()))
        elif first and capitals:
            starts.append((star[1], star.start(), star.end()))
    stops = [*(start for _name, start, _data in starts[1:]), len(text)]
    return ((name, Passage(file, text, data, stop)) for (name, _start, data), stop in zip(starts, stops, strict=False))


def comments_in(text: str, *, in_prose: bool = False) -> list[tuple[int, int]]:
    """Where the outermost comments are. In prose, the brackets of "<5 or >10" are not a comment's."""
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] == "<":
            opened.append(bracket.start())
        elif opened and not (
            in_prose and re.match(r"\d|=| \d", text[bracket.end() : bracket.end() + 2]) and _spaced(text, bracket)
        ):
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, bracket.end()))
    return spans


def _spaced(text: str, bracket: re.Match[str]) -> bool:
    return text[bracket.start() - 1].isspace()


def split_comments(text: str, *, in_prose: bool = False) -> Iterator[tuple[str, bool]]:
    """The pieces of a text, and whether each is a comment. A comment within a comment is the author's own, and goes."""
    position = 0
    for start, stop in comments_in(text, in_prose=in_prose):
        yield text[position:start], False
        comment, position = text[start + 1 : stop - 1], stop
        for inner_start, inner_stop in reversed(comments_in(comment, in_prose=True) if "<" in comment else []):
            comment = comment[:inner_start] + comment[inner_stop:]
        yield comment.strip(), True
    yield text[position:], False


def slashed(passage: Passage) -> list[Passage]:
    """The parts that a slash and a space end, and then the rest. The slash of "and/or" ends nothing."""
    text, parts, start, counted, depth = passage.text, [], 0, 0, 0
    for slash in re.finditer(r"/(?=\s|$)(?=\s*+(\d+\.\s|$))?", text):
        between = text[counted : slash.start()]
        depth, counted = depth + len(re.findall(r"<(?![\s=]*\d)", between)) - between.count(">"), slash.start()
        if depth <= 0 or slash[1] is not None:
            parts.append(passage.part(start, slash.start()))
            start, depth = slash.end(), 0
    return [*parts, passage.part(start)]
