"""Zip archives, which workbooks and bundles both are."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from engine import InputError, limits
from engine.messages import message as _

# What `zipfile` raises on a damaged, encrypted or unusual archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, KeyError, ValueError)


@contextmanager
def opened_archive(file: BinaryIO, name: str, unpacked_limit: int) -> Iterator[zipfile.ZipFile]:
    """`zipfile` never unpacks more than a member declares, so checking what they declare is enough."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            limits.check_limit(len(members), limits.MAX_ARCHIVE_MEMBERS, name, "files in it")
            limits.check_limit(sum(member.file_size for member in members), unpacked_limit, name, "bytes unpacked")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise InputError(_("{} is compressed in an unusual way. Save it again as an ordinary zip.", name))
            yield archive
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            _("{} is damaged, locked with a password, or not what its name says. Save it again.", name)
        ) from None
