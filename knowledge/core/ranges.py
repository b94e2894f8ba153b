"""A range of numbers as people and programs write it: `7-30`, `<5`, `60+`, `2 to 4 cm`, Weka's `(-inf-2.5]`."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from knowledge.core.document import State
from knowledge.core.names import number_in

LONGEST = 80  # characters; anything longer is prose
# An end that is to be included is moved up by this share of itself, which survives a workbook's 15 digits.
NUDGE = 1e-12
MOST_DECIMALS = 9

Bounds = tuple[float, float]  # low <= n < high

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:e[-+]?\d{1,3})?"
_UNIT = r"(?:%|[°µ]?[^\W\d_][\w/%²³^.]{0,11})"
_END = rf"[-+]?inf(?:inity)?|{_NUMBER}"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_BETWEEN = re.compile(
    rf"(?:from |between |(?P<over>over |> ?))?(?P<low>{_NUMBER}) ?(?P<first_unit>{_UNIT})?? ?(?:-|\.\.\.?|…| to | and )"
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

    @property
    def name(self) -> str:
        """In words, for a range that a program wrote."""
        low = f"{self.low:.12g}" if self.low_included else f"over {self.low:.12g}"
        if math.isinf(self.high):
            return f"{low} or more" if self.low_included else low
        if math.isinf(self.low):
            return f"up to {self.high:.12g}" if self.high_included else f"under {self.high:.12g}"
        return f"{low} to {self.high:.12g}" if self.high_included else f"{low} to under {self.high:.12g}"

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
    return found if found and found.low <= found.high and found.start < found.stop else None


def range_name(low: float | None, high: float | None) -> str:
    """For the numbers with low <= n < high. `range_in` reads it back."""
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    plain_low, plain_high = (float(f"{end:.11g}") for end in (low, high))
    over, up_to = low == just_above(plain_low), high == just_above(plain_high)
    return NumberRange(
        plain_low if over else low, plain_high if up_to else high, not over or math.isinf(low), up_to
    ).name


def bounds_of(spans: Mapping[str, NumberRange]) -> dict[str, Bounds]:
    """A shared end belongs to the upper range, and `30-59` reaches up to `60-89`. So does a lone 59."""
    ends = [end for span in spans.values() for end in span[:2] if math.isfinite(end)]
    decimals = next((n for n in range(MOST_DECIMALS) if all(round(end, n) == end for end in ends)), MOST_DECIMALS)
    starts = {span.start for span in spans.values()}
    counted = any(span.low == span.high for span in spans.values())

    def stop(span: NumberRange) -> float:
        following = round(span.high + 10**-decimals, decimals)
        if not span.high_included or math.isinf(span.high) or just_above(span.high) in starts:
            return span.stop
        if span.high in starts and not counted:
            return span.high
        return following if counted or following in starts else span.stop

    return {name: (span.start, stop(span)) for name, span in spans.items()}


def are_apart(bounds: Iterable[Bounds]) -> bool:
    return all(one[1] <= following[0] for one, following in pairwise(sorted(bounds)))


def finite(end: float) -> float | None:
    """An end as a state holds it."""
    return end if math.isfinite(end) else None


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
    low, high = _number(match["low"]), _number(match["high"])
    return NumberRange(low, high, not match["over"], not match["under"], match["unit"] or "")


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
