"""Lists of findings in a table: in one cell, or spread over numbered columns such as Symptom_1 and Symptom_2."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from knowledge.core.names import DOUBTS, NO_WORDS, NOT_KNOWN, TICKS, YES_WORDS, fold

# Of the rows that fill several columns of a list, the share that may name something twice. Ratings do so far more.
REPEATS = 0.1
REMEMBERED_NAMES = 5000

# Headings under which a name means "this is present". Under "denied symptoms" or "family history" it does not.
_LIST_HEADING = re.compile(
    r"((presenting|reported|clinical|observed|positive|present) )?"
    r"(symptom[se]?|symptômes?|s[ií]ntom(as?|o|i)|signs?( (and|&) symptoms)?|findings?|befunde?|features?|evidences?"
    r"|phenotypes?|sx)( list| present)?"
)
_NUMBERED = re.compile(r"(.*?[^\W\d_])[\s_.#-]*\d{1,3}")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,'"\[\]{}][^,\[\]{}]*+"""
_BRACKETED = re.compile(rf"[\[{{]\s*+(?:(?:{_ITEM})\s*+,?\s*+)*+[\]}}]")
_BULLETED = re.compile(r"(?:[-–*•·] .*+\n++)+[-–*•·] .*|[•·][^•·\n]*")  # a lone dash may be a minus
# An equals sign, or any colon but that of an ontology's id, such as HP:0001250
_BEFORE_VALUE = re.compile(r"=|(?<![A-Z]{2}):|:(?!\d{7}\b)")
_DENIAL = re.compile(r"(?:no|not|without) (.+)", re.I)
_NO_NAMES = YES_WORDS | NO_WORDS | TICKS | NOT_KNOWN


def items_in(text: str, separator: str = ";") -> list[str]:
    """The items of "a; b", or of ['a', 'b'] as programs write it."""
    if is_bracketed(text):
        items = (item.strip() for item in re.findall(_ITEM, text[1:-1]))
        return [_unquoted(item) if item[0] in "'\"" else item for item in items]
    if _BULLETED.fullmatch(text):
        return [item for line in text.splitlines() for item in items_in(line[1:].strip(), separator)]
    return [item for item in map(str.strip, re.split(separator, text)) if item]


def _unquoted(item: str) -> str:
    return re.sub(r"\\(['\"\\])", r"\1", item[1:-1]).strip() if "\\" in item else item[1:-1].strip()


def is_bracketed(text: str) -> bool:
    return text[:1] in ("[", "{") and bool(_BRACKETED.fullmatch(text))


def name_and_value(item: str) -> tuple[str, str | None]:
    """The two sides of "texture=soft" or "texture: soft". A bare name has no value."""
    name, *value = map(str.strip, _BEFORE_VALUE.split(item, maxsplit=1))
    return name, value[0] if value else None


def denied_in(name: str, listed: Collection[str]) -> str:
    """What "no cough" denies, if that is among the folded names that are listed too. "No appetite" may be a finding."""
    match = _DENIAL.fullmatch(name)
    return match[1] if match and fold(match[1]) in listed else ""


def is_in_doubt(heading: str, text: str) -> bool:
    """Whether a whole list of findings is "?" or "not recorded", so that nothing is absent for not being in it."""
    return fold(text) in DOUBTS and lists_findings(heading) and stem_of(heading) == heading


def stem_of(heading: str) -> str:
    """A heading without its number: "Symptom" for "Symptom_4"."""
    return match[1] if (match := _NUMBERED.fullmatch(heading)) else heading


def lists_findings(heading: str) -> bool:
    """Whether the heading alone says that the names under it are present."""
    return bool(_LIST_HEADING.fullmatch(fold(stem_of(heading))))


def qualified(name: str, heading: str) -> str:
    """The finding that a listed name stands for: "nuts" under "allergies" is "nuts (allergies)"."""
    return name if lists_findings(heading) else f"{name} ({stem_of(heading)})"


def spread_lists(columns: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """The groups of numbered columns that are one list each, from the cells of some rows under each heading."""
    families: dict[str, list[str]] = defaultdict(list)
    for heading in columns:
        if stem_of(heading) != heading:
            families[fold(stem_of(heading))].append(heading)
    return [own for own in families.values() if len(own) > 1 and _is_one_list([columns[heading] for heading in own])]


def _is_one_list(columns: Sequence[Sequence[str]]) -> bool:
    """The same names turn up in several of the columns, but hardly ever twice in a row."""
    folded = [[fold(text) if names_something(text) else "" for text in column] for column in columns]
    rows = [names for row in zip(*folded, strict=True) if len(names := list(filter(None, row))) > 1]
    homes = Counter(name for column in folded for name in set(column) if name)
    shared = any(count > 1 for count in homes.values())
    return shared and bool(rows) and sum(len(set(row)) < len(row) for row in rows) <= REPEATS * len(rows)


@lru_cache(REMEMBERED_NAMES)
def names_something(text: str) -> bool:
    """Not a number, a yes or no, or a word for an empty place in a list."""
    return any(map(str.isalpha, text)) and fold(text) not in _NO_NAMES and fold(text) != "none"
