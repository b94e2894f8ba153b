"""A range of numbers as people and programs write it: `7-30`, `<5`, `60+`, `2 to 4 cm`, Weka's `(-inf-2.5]`."""

import math
import re
from typing import NamedTuple

from knowledge.core.document import State
from knowledge.core.names import number_in

LONGEST = 80  # characters; anything longer is prose
# An end that is to be included is moved up by this share of itself, which survives a workbook's 15 digits.
NUDGE = 1e-12

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d{1,3})?"
_UNIT = r"(?:%|[°µ]?[^\W\d_][\w/%²³^.]{0,11})"
_END = rf"[-+]?inf(?:inity)?|{_NUMBER}"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_BETWEEN = re.compile(
    rf"(?:from |between )?(?P<low>{_NUMBER}) ?(?P<first_unit>{_UNIT})?? ?(?:-|\.\.\.?|…| to | and )"
    rf" ?(?P<under>under |< ?)?(?P<high>{_NUMBER}) ?(?P<unit>{_UNIT})?",
    re.I,
)
_INTERVAL = re.compile(rf"([(\[]) ?({_END}) ?(?:-|[,;] ?)({_END}) ?([)\]])", re.I)
# For each way to write one end: whether it is the upper end, and whether the number itself is included.
_BEFORE = {
    **dict.fromkeys(("<", "under", "below", "less than", "fewer than"), (True, False)),
    **dict.fromkeys(("<=", "=<", "≤", "up to", "at most"), (True, True)),
    **dict.fromkeys((">", "over", "above", "more than", "greater than"), (False, False)),
    **dict.fromkeys((">=", "=>", "≥", "at least"), (False, True)),
}
_AFTER = {
    **dict.fromkeys(("or less", "or fewer", "or under", "and under", "and below"), (True, True)),
    **dict.fromkeys(("+", "or more", "or over", "and over", "and above"), (False, True)),
}
_ONE_END = re.compile(
    rf"(?P<before>{'|'.join(_BEFORE)})? ?(?P<number>{_NUMBER}) ?(?P<unit>{_UNIT})??"
    rf" ?(?:(?P<after>{'|'.join(map(re.escape, _AFTER))})(?: ?(?P<last_unit>{_UNIT}))?)?",
    re.I,
)


class NumberRange(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    low_included: bool = True
    high_included: bool = True
    unit: str = ""

    @property
    def start(self) -> float:
        """With `stop`, the range as a state holds it: start <= n < stop."""
        return self.low if self.low_included else just_above(self.low)

    @property
    def stop(self) -> float:
        return just_above(self.high) if self.high_included else self.high

    def covers(self, state: State) -> bool:
        """Whether some number is in both. A state that the range only touches, as `10-20` does 20 to 30, is not."""
        if state.low is None and state.high is None:
            return False
        low = -math.inf if state.low is None else state.low
        high = math.inf if state.high is None else state.high
        if self.low == self.high:
            return low <= self.low < high
        return low < self.high and just_above(self.low) < high


def just_above(number: float) -> float:
    return float(f"{number + (abs(number) or 1) * NUDGE:.15g}") if math.isfinite(number) else number


def range_in(text: str, *, single: bool = False) -> NumberRange | None:
    """The range that a whole text is, if any. With `single`, a lone number is a range of that one number.

    As in `number_in`, an end such as "1,250" raises an InputError. `2+`, which is also a grade, is a range.
    """
    if len(text) > LONGEST:
        return None
    text = " ".join(text.translate(_DASHES).split()).strip("'\\")  # Weka quotes its ranges, and escapes the quotes
    found = _interval(text) or _between(text) or _one_end(text, single)
    return found if found and found.low <= found.high else None


def range_name(low: float | None, high: float | None) -> str:
    """For the numbers with low <= n < high. `range_in` reads it back."""
    if low is None:
        return f"under {high or 0:.12g}"
    return f"{low:.12g} or more" if high is None else f"{low:.12g} to under {high:.12g}"


def _number(text: str) -> float:
    number = float(text) if "inf" in text.lower() else number_in(text)
    return math.nan if number is None else number


def _interval(text: str) -> NumberRange | None:
    match = _INTERVAL.fullmatch(text)
    if not match or (match[1] + match[4] == "()" and "inf" not in text.lower()):  # (7-30) is a less common 7-30
        return None
    return NumberRange(_number(match[2]), _number(match[3]), match[1] == "[", match[4] == "]")


def _between(text: str) -> NumberRange | None:
    match = _BETWEEN.fullmatch(text)
    if not match or match["first_unit"] not in (None, match["unit"]):
        return None
    return NumberRange(_number(match["low"]), _number(match["high"]), True, not match["under"], match["unit"] or "")


def _one_end(text: str, single: bool) -> NumberRange | None:
    match = _ONE_END.fullmatch(text)
    if not match or (match["before"] and match["after"]) or not (single or match["before"] or match["after"]):
        return None
    number, unit = _number(match["number"]), match["unit"] or match["last_unit"] or ""
    if not (match["before"] or match["after"]):
        return NumberRange(number, number, unit=unit)
    upper, included = _BEFORE[match["before"].lower()] if match["before"] else _AFTER[match["after"].lower()]
    if upper:
        return NumberRange(high=number, high_included=included, unit=unit)
    return NumberRange(low=number, low_included=included, unit=unit)
