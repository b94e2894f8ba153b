"""How much a file may hold. Every reader, of networks and of sheets, takes its limits from here."""

import io
from typing import BinaryIO

from engine.errors import InputError
from engine.messages import message as _

MB = 1_000_000

MAX_FILE_BYTES = 1000 * MB  # text tables, which are streamed, and bundles
MAX_UNPACKED_BUNDLE_BYTES = 2000 * MB
MAX_DOCUMENT_BYTES = 64 * MB  # what is read whole: a network, a workbook, one member of a bundle
MAX_UNPACKED_WORKBOOK_BYTES = 300 * MB
MAX_DECODING_BYTES = 3000 * MB  # the memory of the process that reads one file; the largest pictures need 2,100 MB
MAX_DECODING_SECONDS = 300
MAX_ARCHIVE_MEMBERS = 20_000
MAX_XML_TAGS = 1_000_000
MAX_KEY_XML_TAGS = 4_000_000  # Xper writes ten for each score
MAX_KEY_CELLS = 2_000_000  # taxa x characters
MAX_NESTING = 100
MAX_TOKENS = 2_000_000  # in a network file, the numbers of its tables aside

MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_LINE_CHARACTERS = 4 * MB
MAX_CELLS = 10_000_000  # of a workbook, and of the sheets of one knowledge base
MAX_BASE_ROWS = 1_000_000

MAX_VARIABLES = 50_000
MAX_SCALE_WORDS = 100
MAX_STATES = 50_000
MAX_FULL_TABLE_PARENTS = 30
MAX_PROBABILITIES = 10_000_000  # over all the tables of one file


def check_limit(count: int, limit: int, place: str, what: str) -> None:
    if count > limit:
        raise InputError(
            _("{} has more than {:,} {}, which is the limit. Split it or make it smaller.", place, limit, what)
        )


def check_size(file: BinaryIO, limit: int, name: str) -> None:
    """Refuses a file that is too long without reading it, and leaves it at its start."""
    file.seek(0, io.SEEK_END)
    check_limit(file.tell(), limit, name, "bytes")
    file.seek(0)
