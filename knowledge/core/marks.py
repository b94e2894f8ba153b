"""The many ways in which a table of cases writes yes and no, and the flags that laboratories put after numbers."""

import re
from collections.abc import Collection, Mapping

from knowledge.core.names import NO_WORDS, NOT_KNOWN, TICKS, YES_WORDS, fold

# The results of a test. A column with just one spelling of each keeps them as its values.
POSITIVE = frozenset({"pos", "positive", "detected", "reactive"})
NEGATIVE = frozenset({"neg", "negative", "not detected", "non reactive", "nonreactive"})
# With what spreadsheets in other languages write for TRUE and FALSE.
MEANS_YES = YES_WORDS | TICKS | POSITIVE | {"ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "vero", "verdadero"}
MEANS_NO = NO_WORDS | NEGATIVE | {"nein", "nee", "non", "não", "falsch", "faux", "falso", "none", "denied", *"✗✘❌☐"}
CHECK_MARKS = TICKS - {"x", "+"}
CROSSES = frozenset("x×")  # a tick, unless the table has check marks too
DASHES = frozenset("-–—−")  # "no" beside a plus, or where nothing else says no; otherwise an empty place

Crosses = Mapping[str, frozenset[str]]  # by heading, the marks that mean "no" only because of what stands beside them

_FLAGGED = re.compile(r"(.*\d)(?: ?[*!↑↓]+|(?P<letter> [HL]{1,2}| ?\([HL]{1,2}\)))")


def crosses_in(columns: Mapping[str, Collection[str]]) -> Crosses:
    """From some cells of each column. One with nothing but such marks is read like the columns that settle them."""
    marks = {
        heading: {text.casefold() for text in texts if text and fold(text) not in NOT_KNOWN}
        for heading, texts in columns.items()
    }
    found = {heading: own for heading, texts in marks.items() if (own := _crosses(texts))}
    settled = frozenset[str]().union(*found.values())
    signs = settled | CHECK_MARKS | {"+"}
    return {heading: settled for heading, texts in marks.items() if settled and texts <= signs} | found


def _crosses(marks: set[str]) -> frozenset[str]:
    if not all(mark in CROSSES | DASHES or fold(mark) in MEANS_YES or fold(mark) in MEANS_NO for mark in marks):
        return frozenset()
    crosses = CROSSES if marks & CROSSES and marks & CHECK_MARKS else frozenset()
    only_yes = not crosses and marks - DASHES and not any(fold(mark) in MEANS_NO for mark in marks)
    return crosses | DASHES if marks & DASHES and ("+" in marks or only_yes) else crosses


def unflagged(text: str, unit: str) -> str:
    """A result such as "11.2 H" or "3.1*" without its flag. Beside a plain unit, H and L may be hours and litres."""
    match = _FLAGGED.fullmatch(text)
    may_be_unit = match and match["letter"] and unit and not re.search("[/%°]", unit)
    return match[1] if match and not may_be_unit else text
