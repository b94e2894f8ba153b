"""Text as tokens, and the small English words that join findings together."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import snowballstemmer

from engine import InputError
from knowledge.core.names import number_in

SHORTEST_STEMMED = 5


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FULL_STOPS = frozenset(".;!?\n")
CONTRASTS = _set("but however although though except yet whereas while then")
ALTERNATIVES = _set("or nor |")
# These start a new statement, so a "no" before them ends there.
FRESH_STARTS = _set("with plus also now only just reports complains presents")
BREAKS = FULL_STOPS | CONTRASTS | ALTERNATIVES | FRESH_STARTS | _set(", and")

# "Denies a, b, c" covers its whole list, where "no a, b, c" is how people list one absent finding and two present.
WIDE_NEGATIONS = _set("denies denied deny denying neither")
NEGATIONS = WIDE_NEGATIONS | _set("no not without never nil none non absence lacks lacking")
LATE_NEGATIONS = _set("not never non")  # these can follow the name
PRESENT_WORDS = _set("yes present positive pos true +")
ABSENT_WORDS = _set(
    "no absent negative neg false none nil excluded resolved gone stopped free denied undetectable nonreactive -"
)
HEDGES = _set(
    "possible possibly probable probably maybe perhaps suspected suspect query questionable unclear unsure unknown "
    "uncertain whether if risk rule cannot might may could pending awaited tested checked done assessed measured "
    "unlikely doubt doubtful sure "
    "family mother father sister brother sibling wife husband parents contact contacts exposure exposed"
)
FILLER = _set(
    "a an the is are was were be been has have had having does do did of in on at to for as it its there this that "
    "he she they his her their i my patient pt any some sign signs evidence seen noted found observed shows showing "
    "show visible obvious significant detected level value result both either longer about around approximately "
    "looks feels appears"
)
# Many findings have such values, and people also use them freely ("severe cough"), so alone they name nothing.
DEGREES = _set(
    "mild moderate severe slight marked high low raised normal abnormal few many some one multiple large small "
    "medium early late other rare prominent extensive long short old young"
)
GRAMMAR = BREAKS | NEGATIONS | PRESENT_WORDS | ABSENT_WORDS | HEDGES | FILLER

_SPELLED_OUT = {"+ve": "positive", "-ve": "negative", "w/o": "without", "r/o": "rule", "c/o": "reports", "&": "and"}
_SPELLED_OUT |= {"≤": "<=", "≥": ">=", "can't": "cannot", "\r": "\n", "•": "\n", "、": ",", "。": "."}

_TOKEN = re.compile(
    r"""
      [+-]ve\b | \b(?:w/o|r/o|c/o)\b | \b[a-z]+n['’]t\b
    | (?:(?<![^\s=:(<>])[-−])? (?: \d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d) | \d+(?:[.,]\d+)? | (?<![\w.])\.\d+ )
    | [^\W\d_] (?:[^\W_]|[\u0300-\u036f\u0900-\u0963])* (?:['’]s\b)?
    | [<>]=? | (?<=[^\W\d_])-(?=\s*(?:[,;.\n]|$)) | (?<=\()-(?=\)) | [,;.!?\n\r|&+%≤≥•、。，；]
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Token(NamedTuple):
    word: str
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    return [Token(_plain(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


def words_of(text: str) -> tuple[str, ...]:
    """The words of a name, without the punctuation that ends it."""
    words = [_plain(word) for word in _TOKEN.findall(text)]
    while words and words[-1] in FULL_STOPS:
        words.pop()
    return tuple(words)


@lru_cache(maxsize=50_000)
def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'").replace("−", "-"))
    word = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    if word in _SPELLED_OUT:
        return _SPELLED_OUT[word]
    return "not" if word.endswith("n't") else word.removesuffix("'s")


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """One form for "coughs" and "coughing", or "oedema" and "edema". Short words may be abbreviations, and stay."""
    if len(word) < SHORTEST_STEMMED or not word.isalpha() or word in GRAMMAR:
        return word
    if len(word) > SHORTEST_STEMMED:
        word = word.replace("ae", "e").replace("oe", "e").replace("our", "or")
    return snowballstemmer.stemmer("english").stemWord(word)  # a stemmer holds its word, so threads cannot share one


def number_of(word: str) -> float | None:
    """None for 1,500 too, which some read as fifteen hundred and others as one and a half."""
    if word[-1].isdigit():
        with suppress(InputError):
            return number_in(word)
    return None
