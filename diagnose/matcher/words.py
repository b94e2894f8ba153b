"""Text as tokens, in any language."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

Words = tuple[str, ...]

MARKS = frozenset(",:/=")  # a name that holds one of these is also known without it

_SIGNS = str.maketrans({"’": "'", "−": "-", "≤": "<=", "≥": ">=", "、": ",", "。": "."})
_TOKEN = re.compile(
    r"""
      (?:(?<![^\s=:(<>])[-−])? (?: \d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d) | \d+(?:[.,]\d+)? | (?<![\w.])\.\d+ )
    | [^\W\d_] (?:[^\W_]|[\u0300-\u036f\u0900-\u0963])* (?:['’](?:s|t|m|ve)\b)?
    | [<>]=? | (?<![-−])[-−](?=[ \t]{0,8}(?:[,;.)\r\n]|$))
    | [,;.!?:=/|&+%≤≥、。，；：\u2190-\u21ff\u2600-\u27bf\U0001f300-\U0001faff]
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Token(NamedTuple):
    word: str  # without case or accents
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    return [Token(_plain(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


@lru_cache(maxsize=1000)  # a base names its values in the same few words
def words_of(text: str) -> Words:
    """The words of a name, without the punctuation that ends it."""
    return tuple(map(_plain, _TOKEN.findall(text.rstrip(".;!?: \n"))))


@lru_cache(maxsize=50_000)
def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_SIGNS))
    word = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return word.removesuffix("'s").replace("'", "") or letters
