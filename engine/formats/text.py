"""Bytes to text, for every reader."""

import io
from collections.abc import Callable, Iterator
from typing import BinaryIO

import chardet

from engine.errors import InputError
from engine.messages import message as _

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
SAMPLE_BYTES = 16 * 2**20
BLOCK = 1 << 18


def whole_text(file: BinaryIO, name: str) -> str:
    return "".join(_decoded(file, name, lambda text: text.read(BLOCK)))


def text_lines(file: BinaryIO, name: str, longest: int) -> Iterator[str]:
    """The lines of a file, streamed, each ending in a line feed unless it is the last or was cut at `longest`."""
    return _decoded(file, name, lambda text: text.readline(longest))


def _decoded(file: BinaryIO, name: str, read: Callable[[io.TextIOWrapper], str]) -> Iterator[str]:
    file.seek(0)
    encoding = chardet.detect(file.read(SAMPLE_BYTES), max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)["encoding"]
    file.seek(0)
    unreadable = InputError(_("{} is not text that can be read. Save it again as UTF-8.", name))
    text = io.TextIOWrapper(file, "utf-8" if encoding in ("ascii", None) else encoding)
    try:
        while piece := read(text):
            if "\0" in piece:
                raise unreadable
            yield piece
    except UnicodeError:
        raise unreadable from None
    finally:
        if not file.closed:
            text.detach()  # or collecting the wrapper would close the caller's file
