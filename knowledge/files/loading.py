"""From a file or a folder to a document with its pictures. It needs no Django: the caller says where pictures go."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import Document, Picture
from knowledge.core.tabular.archives import opened_archive
from knowledge.core.tabular.reading import extension_of
from knowledge.core.translations import declare_languages
from knowledge.files import bundles
from knowledge.files.reading import Options, read_file, read_members
from knowledge.files.sheets.reading import Read

Keep = Callable[[bytes, str], str]  # from a picture's file and its name to its digest
Has = Callable[[str], bool]  # whether the picture with a digest is kept already

_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass
class Imported:
    document: Document
    notices: list[str] = field(default_factory=list)
    pictures: dict[str, Picture] = field(default_factory=dict)  # by file name
    typed: Mapping[tuple[str, str], str] = field(default_factory=dict)  # as in `Read`


def _has_none(digest: str) -> bool:
    return False


def read_path(path: Path, **options: Any) -> Imported:
    """A file or a folder, with the options of `read_base`."""
    if not path.is_dir():
        with path.open("rb") as file:
            return read_base(file, path.name, folder=path.parent, **options)
    if options.get("diagnoses"):
        raise InputError(_("A folder of sheets names its own diagnoses. Leave out --diagnosis."))
    return read_folder(path, **options)


def read_base(
    file: BinaryIO, name: str, *, keep: Keep, has: Has = _has_none, folder: Path | None = None, **options: Any
) -> Imported:
    """Touches no table. Pictures are given to `keep`, once all else has been found sound.

    The `options` are those of `Options`. `folder` is where the file lies, unless it was uploaded.
    """
    if extension_of(name) != ".zip":
        return _with_pictures(read_file(file, name, Options(**options), folder), {}, keep, has)
    limits.check_size(file, limits.MAX_FILE_BYTES, name)
    with opened_archive(file, name, limits.MAX_UNPACKED_BUNDLE_BYTES) as archive:
        members = bundles.archive_members(archive)
        return _with_pictures(read_members(members, name, Options(**options)), members, keep, has)


def read_folder(folder: Path, *, keep: Keep, has: Has = _has_none, **options: Any) -> Imported:
    """A workbook, or a CSV file for each sheet, with the pictures anywhere below."""
    members = bundles.folder_members(folder)
    return _with_pictures(read_members(members, folder.name, Options(**options)), members, keep, has)


def _with_pictures(read: Read, members: bundles.Members, keep: Keep, has: Has) -> Imported:
    if read.attached:
        return _with_attached(read, keep)
    imported, problems = Imported(read.document, read.notices, typed=read.typed), []
    hashed = {each.file: stem for each in read.pictures if _DIGEST.fullmatch(stem := PurePath(each.file).stem)}
    members, digests = bundles.with_digest_names(members, hashed.values()), dict[str, str | None]()
    for file, place, picture, holder in read.pictures:
        try:
            digests[file] = digests.get(file) or _digest(file, members, keep, has)
        except InputError as error:
            problems.append(_("{}: {}", place, error))
        if digest := digests.get(file):
            picture.digest = digest
            holder.append(picture)
            imported.pictures.setdefault(file, picture)
    if problems:
        raise InputError(*problems)
    if missing := [file for file, digest in digests.items() if not digest]:
        notice = _("Pictures left out because only the sheets came: {}, such as {}.", len(missing), missing[0])
        imported.notices.append(_("{} Import a zip that holds both.", notice))
    _name_by_place(imported, hashed)
    return imported


def _with_attached(read: Read, keep: Keep) -> Imported:
    """Whoever imports a key is seldom its author, so a picture that cannot be read is left out rather than refused."""
    imported, digests, problems = Imported(read.document, read.notices), {}, []
    for name, file in read.attached.items():
        try:
            digests[name] = keep(file(), name)
        except InputError as error:
            problems.append(error)
    for name, _place, picture, holder in read.pictures:
        if name in digests:
            picture.digest = digests[name]
            holder.append(picture)
            imported.pictures.setdefault(name, picture)
    declare_languages(read.document)  # of the captions
    if problems:
        imported.notices.append(_("Pictures left out because they cannot be read: {}. {}", len(problems), problems[0]))
    return imported


def _name_by_place(imported: Imported, files: Iterable[str]) -> None:
    """A digest would tell nobody, in the library, what a picture shows."""
    names, counts = bundles.picture_names(imported.document), Counter[str]()
    for picture in [imported.pictures.pop(file) for file in files if file in imported.pictures]:
        stem = names.get(picture.digest, "picture")
        name = f"{stem}.webp"
        while name in imported.pictures:
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}.webp"
        imported.pictures[name] = picture


def _digest(file: str, members: bundles.Members, keep: Keep, has: Has) -> str | None:
    """An exported workbook names pictures by digest, and finds them again on the installation that it came from."""
    digest = PurePath(file).stem
    if not (read := members.get(bundles.member_name(file))):
        return digest if _DIGEST.fullmatch(digest) and has(digest) else None
    return keep(read(), file)
