"""A folder or zip of files: a bundle that we wrote, or sheets beside their pictures."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import Document, Picture
from knowledge.files.sheets.layout import picture_name

DOCUMENT = "telltale.json"
DIGEST_SHOWN = 16  # characters at the end of a picture's file name, by which it is found again
LONGEST_NAME = 60

Members = Mapping[str, Callable[[], bytes]]  # by file name, in lower case and without its folder


def folder_members(folder: Path) -> Members:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    limits.check_limit(len(paths), limits.MAX_ARCHIVE_MEMBERS, folder.name, "files in it")
    return _by_name({path.relative_to(folder).as_posix(): (path.stat().st_size, path.read_bytes) for path in paths})


def archive_members(archive: zipfile.ZipFile) -> Members:
    files = [member for member in archive.infolist() if not member.filename.endswith("/")]
    return _by_name({member.filename: (member.file_size, partial(archive.read, member)) for member in files})


def member_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name.lower()


def picture_names(document: Document) -> dict[str, str]:
    """By digest, a name that people can read: that of the first place that shows it."""
    names: dict[str, str] = {}
    for place, pictures in _places(document):
        for picture in pictures:
            names.setdefault(picture.digest, "-".join(re.findall(r"\w+", place))[:LONGEST_NAME] or "picture")
    return names


def _places(document: Document) -> Iterator[tuple[str, list[Picture]]]:
    sole = document.sole_diagnosis
    for variable in document.variables:
        owner = "" if variable is sole else variable.name
        yield from ((f"{owner} {state.name}", state.pictures) for state in variable.states if state.pictures)
        yield variable.name, variable.pictures
    yield "cover", document.settings.pictures


def bundled_picture(name: str, digest: str) -> str:
    return f"pictures/{name}-{digest[:DIGEST_SHOWN]}.webp"


def with_digest_names(members: Members, digests: Iterable[str]) -> Members:
    """The members, and a bundle's pictures also under the names by which a workbook knows them."""
    by_end = {PurePosixPath(name).stem[-DIGEST_SHOWN:]: read for name, read in members.items()}
    found = {picture_name(each): by_end[each[:DIGEST_SHOWN]] for each in digests if each[:DIGEST_SHOWN] in by_end}
    return {**found, **members}


def _by_name(files: Mapping[str, tuple[int, Callable[[], bytes]]]) -> Members:
    members = {}
    for path, (size, read) in files.items():
        # Hidden files, and the lock files of an open workbook.
        if any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(path).parts):
            continue
        limits.check_limit(size, limits.MAX_DOCUMENT_BYTES, path, "bytes")
        if member_name(path) in members:
            raise InputError(_("Two files are named {}. Rename one.", member_name(path)))
        members[member_name(path)] = read
    return members


def bundled_document(data: bytes) -> Document:
    limits.check_limit(data.count(b"{") + data.count(b"["), limits.MAX_TOKENS, DOCUMENT, "parts")
    try:
        return Document.thawed(data)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except InputError as error:  # exporting it again would not help
        raise InputError(_("{} cannot be read. {}", DOCUMENT, error)) from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        problem = str(error).rstrip(".")
    raise InputError(_("{} cannot be read ({}). Export the bundle again.", DOCUMENT, problem[:200]))
