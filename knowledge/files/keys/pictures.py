"""Finding the pictures that a key names among the files that came with it. No address is ever fetched."""

import posixpath
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from engine import limits
from engine.messages import message as _
from knowledge.core.document import Picture
from knowledge.core.italics import plain_text
from knowledge.core.tabular.sheet import one_line
from knowledge.core.translations import translate
from knowledge.files.keys.matrix import Illustration, Omissions
from knowledge.files.sheets.reading import NO_DIGEST, Placed

Reader = Callable[[], bytes]
Finder = Callable[[str], tuple[str, Reader] | None]  # from an address to the path of its file, and that file

USUAL_FOLDERS = ("", "images", "media/images")  # where DELTA, Xper and Lucid keep what they name without a folder
LONGEST_NAME = 100

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|/|\.\.(/|$)")  # a scheme, a drive, the root, or the folder above


def _spellings(address: str) -> list[str]:
    """Keys come from Windows, where the case of a name and the slant of a slash do not matter."""
    return [posixpath.normpath(each.strip().replace("\\", "/").lower()) for each in (address, unquote(address))]


def nowhere(address: str) -> None:
    """The finder of a file that came alone."""


def among(files: Mapping[str, Reader], key_file: str) -> Finder:
    """In a folder or zip, by paths in lower case. Failing the path, the name will do: keys are often moved."""
    by_name = {posixpath.basename(path): path for path in sorted(files, key=len, reverse=True)}

    def find(address: str) -> tuple[str, Reader] | None:
        paths = [posixpath.normpath(posixpath.join(posixpath.dirname(key_file), each)) for each in _spellings(address)]
        paths += [by_name.get(posixpath.basename(each), "") for each in _spellings(address)]
        return next(((path, files[path]) for path in paths if path in files), None)

    return find


def below(folder: Path) -> Finder:
    """In the folder of a key's file. That may hold anything, so only the paths that the key names are followed."""
    root = folder.resolve()

    @cache
    def entries(parent: Path) -> dict[str, Path]:
        try:
            return {each.name.lower(): each for each in parent.iterdir() if not each.name.startswith(".")}
        except OSError:
            return {}

    def file_at(path: str) -> Path | None:
        found = root
        for part in PurePosixPath(path).parts:
            if not (entry := entries(found).get(part)) or not (found := entry.resolve()).is_relative_to(root):
                return None
        return found if found.is_file() and found.stat().st_size <= limits.MAX_DOCUMENT_BYTES else None

    def find(address: str) -> tuple[str, Reader] | None:
        relative = [each for each in _spellings(address) if not _ELSEWHERE.match(each)]
        paths = (posixpath.join(usual, each) for usual in USUAL_FOLDERS for each in relative)
        return next(((path, file.read_bytes) for path in paths if (file := file_at(path))), None)

    return find


class Album:
    """The pictures of one key, each waiting for its file to be stored."""

    def __init__(self, find: Finder, omissions: Omissions) -> None:
        self._find, self._omissions = cache(find), omissions
        self.placed: list[Placed] = []
        self.files: dict[str, Reader] = {}
        self._names: dict[str | Reader, str] = {}

    def place(self, illustrations: list[Illustration], holder: list[Picture]) -> None:
        names = {name: each for each in illustrations if (name := self._name(each))}
        for name, each in names.items():
            picture = Picture(digest=NO_DIGEST, caption=_caption(each.caption.label))
            picture.credit, picture.licence = _caption(each.credit), _caption(each.licence)
            for language, caption in each.caption.translations.items():
                translate(picture, "caption", language, _caption(caption.label))
            self.placed.append(Placed(name, name, picture, holder))

    def _name(self, illustration: Illustration) -> str:
        """Its name in the library, which has no folders."""
        address = illustration.address
        found = (_spellings(address)[1], illustration.embedded) if illustration.embedded else self._find(address)
        if not found:
            what = _("Pictures left out because their files did not come with the key (no address is fetched)")
            self._omissions.add(what, address)
            return ""
        path, read = found
        source = illustration.embedded or path
        if source not in self._names:
            name = re.sub(r"[^\w. -]", "_", posixpath.basename(path))[-LONGEST_NAME:].strip(".") or "picture"
            while name in self.files:
                name = f"{len(self.files) + 1}-{name}"
            self._names[source], self.files[name] = name, read
        return self._names[source]


def _caption(text: str) -> str:
    return one_line(plain_text(text))
