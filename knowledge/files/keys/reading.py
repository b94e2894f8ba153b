"""Telling a key from other files by its content, and reading it."""

import io
import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from engine import InputError, limits
from engine.formats import whole_text
from engine.messages import message as _
from knowledge.files.keys import pictures
from knowledge.files.keys.building import document_of
from knowledge.files.keys.delta import read_delta
from knowledge.files.keys.delta_directives import USUAL_FILES, starts_with_directive
from knowledge.files.keys.matrix import Matrix
from knowledge.files.keys.nexus import read_nexus
from knowledge.files.keys.sdd import read_sdd
from knowledge.files.sheets.reading import Read

KEY_EXTENSIONS = (".sdd", ".nex", ".nexus", ".nxs")  # beside .xml
START = 8000  # bytes, which reach past a licence in a comment
WINDOWS = "windows-1252"  # DELTA and NEXUS files name no encoding, and their programs mostly write this one

_LOOKED_INTO = ("", ".xml", ".txt", ".dat", ".delta", *KEY_EXTENSIONS)  # in a folder
_SDD = re.compile(r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^\[>]|\[.*?\])*+>)\s*+)*+<(?:\w+:)?Datasets\b", re.S)
_NEXUS = re.compile(r"\s*+(?:\[[^\]]*+\]\s*+)*+(?:#NEXUS|BEGIN\s+(?:DATA|TAXA|CHARACTERS)\s*;)", re.I)


def _format_of(start: bytes) -> str:
    text = start.decode(json.detect_encoding(start[:4]), "ignore")
    return "SDD" if _SDD.match(text) else "NEXUS" if _NEXUS.match(text) else "DELTA" * starts_with_directive(text)


def read_key_file(file: BinaryIO, name: str, encoding: str, folder: Path | None) -> Read | None:
    """None unless the file is a key. Its pictures are looked for in `folder`, where it lies."""
    kind = _format_of(file.read(START))
    file.seek(0)
    if not kind and PurePosixPath(name.lower()).suffix in KEY_EXTENSIONS:
        raise InputError(_("{} does not begin as SDD or NEXUS does. Export it again from its program.", name))
    if PurePosixPath(name.lower()).suffix == ".dlt":
        raise InputError(_("{} is the DELTA Editor's own file. Export its directives, and import that folder.", name))
    if not kind:
        return None
    limits.check_size(file, limits.MAX_DOCUMENT_BYTES, name)
    return document_of(
        _matrix(kind, {name: file.read()}, encoding), pictures.below(folder) if folder else pictures.nowhere
    )


def read_key_among(files: Mapping[str, pictures.Reader], name: str, encoding: str) -> Read | None:
    """None unless the files of a folder or zip, by their paths in lower case, hold a key."""
    found: dict[str, dict[str, bytes]] = {}
    size = 0
    for path, read in files.items():
        usual = PurePosixPath(path).stem in USUAL_FILES
        if (usual or PurePosixPath(path).suffix in _LOOKED_INTO) and (kind := _format_of((data := read())[:START])):
            limits.check_limit(size := size + len(data), limits.MAX_DOCUMENT_BYTES, name, _("bytes of keys"))
            found.setdefault(kind, {})[path] = data
    if not (kind := next((each for each in ("SDD", "DELTA", "NEXUS") if each in found), "")):  # the richest first
        return None
    own = found[kind]
    rivals = [path for path in own if kind != "DELTA" or PurePosixPath(path).name == "items"]
    if len(rivals) > 1:
        raise InputError(_("{} holds several keys, such as {} and {}. Import one at a time.", name, *rivals[:2]))
    by_name = {PurePosixPath(path).name: data for path, data in own.items()}  # for messages, where that is enough
    matrix = _matrix(kind, by_name if len(by_name) == len(own) else own, encoding)
    for path in (path for other in found if other != kind for path in found[other]):
        matrix.omissions.add(_("Keys in other formats, which were passed over"), path)
    return document_of(matrix, pictures.among(files, next(iter(rivals or own))))


def _matrix(kind: str, files: Mapping[str, bytes], encoding: str) -> Matrix:
    texts, assumed = {}, []
    for name, data in files.items():
        data = data.rstrip(b"\x1a")  # DOS ends a file with it
        try:
            texts[name] = whole_text(io.BytesIO(data), name, encoding or None)
        except InputError:
            if encoding or kind == "SDD" or b"\0" in data:
                raise
            texts[name] = whole_text(io.BytesIO(data), name, WINDOWS)
            assumed.append(name)
    text = next(iter(texts.values()))
    matrix = read_delta(texts) if kind == "DELTA" else read_sdd(text) if kind == "SDD" else read_nexus(text)
    for name in assumed:
        matrix.omissions.add(_("Files read as Windows-1252 (if letters look wrong, name the encoding)"), name)
    return matrix
