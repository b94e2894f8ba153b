"""Bytes to text, for every reader. An encoding is never guessed, since a wrong guess garbles names in silence."""

import codecs
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.parsers import expat

from engine.errors import InputError
from engine.messages import message as _

BLOCK = 1 << 18
DECLARATION_BYTES = 200

# Bytes that do not decode become NUL, which no text holds either. An exception would not tell their line.
codecs.register_error("as-nul", lambda error: ("\0", error.end))


def whole_text(file: BinaryIO, name: str, encoding: str | None = None) -> str:
    """A file's text: in the encoding of its byte-order mark, or else `encoding`, or what its XML declares, or UTF-8."""
    return "".join(_decoded(file, name, encoding or _declared_encoding(file), lambda text: text.read(BLOCK)))


def text_lines(file: BinaryIO, name: str, longest: int, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, streamed, each ending in a line feed unless it is the last or was cut at `longest`.

    They are in the encoding of the file's byte-order mark, or else `encoding`, or UTF-8.
    """
    return _decoded(file, name, encoding, lambda text: text.readline(longest))


def _declared_encoding(file: BinaryIO) -> str | None:
    parser, declared = expat.ParserCreate(), [None]
    parser.XmlDeclHandler = lambda version, encoding, standalone: declared.append(encoding)  # type: ignore[arg-type]
    file.seek(0)
    with suppress(expat.ExpatError, ValueError, LookupError):  # not XML, or not an encoding that expat itself reads
        parser.Parse(file.read(DECLARATION_BYTES).lstrip())
    return declared[-1]


def _decoded(file: BinaryIO, name: str, named: str | None, read: Callable[[io.TextIOWrapper], str]) -> Iterator[str]:
    file.seek(0)
    marked = json.detect_encoding(file.read(4))
    encoding = (named or "UTF-8") if marked == "utf-8" else marked
    file.seek(0)
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(_("{}: the encoding “{}” is not known. Save it as UTF-8.", name, encoding)) from None
    text, line = io.TextIOWrapper(file, encoding, errors="as-nul"), 1
    try:
        while piece := read(text):
            line += piece.partition("\0")[0].count("\n")
            if "\0" in piece:
                raise UnicodeError
            yield piece
    except UnicodeError:
        problem = _("{}, line {:,} is not text in {}. ", name, line, encoding.upper().removesuffix("-SIG"))
        remedy = _("Save the file again as UTF-8 (in Excel, “CSV UTF-8”), or name its encoding (--encoding).")
        raise InputError(problem + remedy) from None
    finally:
        if not file.closed:
            text.detach()  # or collecting the wrapper would close the caller's file
