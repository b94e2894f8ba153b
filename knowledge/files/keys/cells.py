"""From a taxon's score to a cell in the words that an expert would have typed."""

import math
from collections.abc import Sequence

from knowledge.core.cells import SUM_TOLERANCE, ListedValue, listing
from knowledge.core.languages import primary
from knowledge.files.keys.matrix import Proportion, Score

RARE_BELOW, LESS_COMMON_BELOW, USUAL_FROM = 0.2, 0.5, 0.6  # proportions of a taxon's specimens
COMMON, LESS_COMMON, RARE = 0, 1, 2  # brackets
ANY_NUMBER = "any"

_NOT_APPLICABLE = {
    "ar": "لا ينطبق",
    "de": "nicht zutreffend",
    "en": "not applicable",
    "es": "no aplicable",
    "fr": "sans objet",
    "it": "non applicabile",
    "nl": "niet van toepassing",
    "pt": "não se aplica",
}


def not_applicable(language: str) -> str:
    return _NOT_APPLICABLE.get(primary(language), _NOT_APPLICABLE["en"])


def cell_of(score: Score, keys: Sequence[str], inapplicable: str, *, measured: bool) -> str:
    """`keys` are those of the character's own states, and `inapplicable` that of its value for "not applicable"."""
    if not score.has_values and (score.incomplete or not score.inapplicable):
        return ""
    given = dict(score.ranges) if measured else {keys[state]: proportion for state, proportion in score.states}
    if score.inapplicable:
        given.setdefault(inapplicable, None)
    brackets = dict(zip(given, _brackets(list(given.values())), strict=True))
    if score.incomplete:
        brackets |= {other: RARE for other in ([ANY_NUMBER] if measured else keys) if other not in given}
    if measured:
        return "; ".join("(" * count + text + ")" * count for text, count in brackets.items())
    if len(given) > 1 and not score.incomplete and _are_shares(list(given.values())):
        return listing(ListedValue(key, COMMON, share) for key, share in given.items())
    text = listing(ListedValue(key, count, None) for key, count in brackets.items())
    # The list "red, green" must not be taken for a third state of that name.
    return f"{text}," if text in keys and [text] != list(brackets) else text


def _are_shares(proportions: list[Proportion]) -> bool:
    return None not in proportions and abs(math.fsum(filter(None, proportions)) - 1) < SUM_TOLERANCE / 2


def _brackets(proportions: list[Proportion]) -> list[int]:
    """Beside a value that is usual, one of which nothing is said is the less common."""
    unsaid = LESS_COMMON if any(each and each >= USUAL_FROM for each in proportions) else COMMON
    return [
        unsaid if each is None else RARE if each < RARE_BELOW else LESS_COMMON if each < LESS_COMMON_BELOW else COMMON
        for each in proportions
    ]
