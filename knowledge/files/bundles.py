"""A folder or zip of files: a bundle that we wrote, or sheets beside their pictures."""

import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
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


class Folder(dict[str, Callable[[], bytes]]):
    """The members of a folder or a zip, and the same files by their paths, as a key names them."""

    def __init__(self, files: Mapping[str, tuple[int, Callable[[], bytes]]], outside: Collection[str] = ()) -> None:
        """`files` has the size and the reader of each path. Those `outside` are links that lead out of the folder."""
        self.by_path: dict[str, Callable[[], bytes]] = {}  # in lower case
        self._repeated = ""
        for path, (size, read) in files.items():
            # Hidden files, and the lock files of an open workbook.
            if any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(path).parts):
                continue
            limits.check_limit(size, limits.MAX_DOCUMENT_BYTES, path, "bytes")
            if self.setdefault(member_name(path), read) is not read:
                self._repeated = self._repeated or member_name(path)
            if path not in outside:
                self.by_path[path.replace("\\", "/").lower()] = read

    def check_names(self) -> None:
        """For a reader that knows files by their names alone."""
        if self._repeated:
            raise InputError(_("Two files are named {}. Rename one.", self._repeated))


def folder_members(folder: Path) -> Folder:
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    limits.check_limit(len(paths), limits.MAX_ARCHIVE_MEMBERS, folder.name, "files in it")
    named, root = {path.relative_to(folder).as_posix(): path for path in paths}, folder.resolve()
    outside = {name for name, path in named.items() if not path.resolve().is_relative_to(root)}
    return Folder({name: (path.stat().st_size, path.read_bytes) for name, path in named.items()}, outside)


def archive_members(archive: zipfile.ZipFile) -> Folder:
    files = [member for member in archive.infolist() if not member.filename.endswith("/")]
    return Folder({member.filename: (member.file_size, partial(archive.read, member)) for member in files})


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
