"""How a table of cases is to be read, as the commands and the pages let people say it."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO

from django import forms
from django.utils.translation import gettext_lazy as _

from knowledge.core.tabular.phenopackets import folder_as_one
from knowledge.core.tabular.reading import in_utf8
from knowledge.encodings import add_encoding_option

MISSING = {"unknown": _("Unknown"), "normal": _("The normal value, such as “no” or “absent”")}


def missing_field() -> forms.ChoiceField:
    choices = {"": _("As the base was learned, or else unknown"), **MISSING}
    return forms.ChoiceField(label=_("What is blank or unlisted means"), choices=choices, required=False)


def add_case_options(parser: ArgumentParser) -> None:
    add_encoding_option(parser)
    parser.add_argument(
        "--missing", choices=MISSING, default="", help="what is blank or unlisted; default: as the base was learned"
    )


@contextmanager
def opened_table(path: Path, encoding: str = "") -> Iterator[BinaryIO]:
    """A command's file, its folder of phenopackets, or standard input for `-`, ready for `read_table`."""
    if path.is_dir():
        yield BytesIO(folder_as_one(path, encoding))
        return
    with ExitStack() as stack:
        file: BinaryIO = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        if not file.seekable():  # the reader goes back to the start, which a pipe cannot do
            pipe, file = file, stack.enter_context(TemporaryFile())
            copyfileobj(pipe, file)
        yield stack.enter_context(in_utf8(file, path.name, encoding)) if encoding else file
