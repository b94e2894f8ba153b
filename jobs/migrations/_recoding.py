"""The first release read text that was not Unicode as Windows-1252, and stored it as it came."""

import codecs
from shutil import copyfileobj
from typing import BinaryIO

BLOCK = 1 << 20


def recode(file: BinaryIO, copy: BinaryIO) -> bool:
    """Write a file in Windows-1252 to `copy` in UTF-8. False for Unicode, XML, pictures and archives."""
    start = file.read(BLOCK)
    if b"\0" in start or start.lstrip().startswith((b"<", codecs.BOM_UTF8)):
        return False
    if _is_in(file, "utf-8") or not _is_in(file, "cp1252"):
        return False
    file.seek(0)
    copyfileobj(codecs.EncodedFile(file, "utf-8", "cp1252"), copy)
    copy.seek(0)
    return True


def _is_in(file: BinaryIO, encoding: str) -> bool:
    file.seek(0)
    try:
        return all("\0" not in text for text in codecs.iterdecode(iter(lambda: file.read(BLOCK), b""), encoding))
    except UnicodeError:
        return False
