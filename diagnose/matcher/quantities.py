"""Numbers as people write them ("25", "> 3 cm", "20-30 U/L"), turned into a finding's values."""

import math
import re
from typing import NamedTuple

from diagnose.matcher.words import Token, number_of
from engine import UnknownName
from knowledge.core.document import Variable
from knowledge.core.names import value_covering

_BELOW = frozenset({"<", "<=", "under", "below"})
_ABOVE = frozenset({">", ">=", "over", "above"})

# unit: (what it measures, factor, offset). Mass and molar concentrations convert only per substance, so they are apart.
_SCALES = {
    "mm": ("length", 1.0, 0.0),
    "cm": ("length", 10.0, 0.0),
    "m": ("length", 1000.0, 0.0),
    "inch": ("length", 25.4, 0.0),
    "g": ("mass", 1.0, 0.0),
    "kg": ("mass", 1000.0, 0.0),
    "lb": ("mass", 453.59237, 0.0),
    "hour": ("time", 1 / 24, 0.0),
    "day": ("time", 1.0, 0.0),
    "week": ("time", 7.0, 0.0),
    "month": ("time", 365.25 / 12, 0.0),
    "year": ("time", 365.25, 0.0),
    "c": ("temperature", 1.0, 0.0),
    "f": ("temperature", 5 / 9, -160 / 9),
    "g/l": ("concentration", 1.0, 0.0),
    "g/dl": ("concentration", 10.0, 0.0),
    "mg/l": ("concentration", 0.001, 0.0),
    "mg/dl": ("concentration", 0.01, 0.0),
    "mmol/l": ("molarity", 1000.0, 0.0),
    "μmol/l": ("molarity", 1.0, 0.0),
    "%": ("share", 1.0, 0.0),
}
_ALIASES = {"y": "year", "yr": "year", "yo": "year", "y/o": "year", "inches": "inch", "umol/l": "μmol/l", "iu/l": "u/l"}
_UNIT = re.compile(r"[ -]?(%|°? ?[^\W\d_]+(?:/[^\W_]+)?)(?:[ -]old\b)?")


class Quantity(NamedTuple):
    low: float
    high: float  # equal to `low` for a single number
    unit: str
    end: int  # the position of the token after it


def unit_name(text: str) -> str:
    name = text.casefold().replace("°", "").replace(" ", "")
    name = _ALIASES.get(name, name)
    singular = _ALIASES.get(name[:-1], name[:-1])
    return singular if name.endswith("s") and singular in _SCALES and len(singular) > 1 else name


def quantity_at(text: str, tokens: list[Token], place: int, own_units: frozenset[str]) -> Quantity | None:
    sign = tokens[place].word
    first = place + (sign in _BELOW or sign in _ABOVE)
    number = number_of(tokens[first].word) if first < len(tokens) else None
    if number is None:
        return None
    if first > place:
        low, high, last = *_open_range(sign, number), first
    else:
        low, (high, last) = number, _range_end(text, tokens, first, number)
    unit, stop = _unit_after(text, tokens[last].end, own_units)
    while last + 1 < len(tokens) and tokens[last + 1].start < stop:
        last += 1
    return Quantity(low, high, unit, last + 1)


def _open_range(sign: str, number: float) -> tuple[float, float]:
    if sign in _ABOVE:
        return number, math.inf
    return -math.inf, number if sign == "<=" else math.nextafter(number, -math.inf)


def _range_end(text: str, tokens: list[Token], first: int, low: float) -> tuple[float, int]:
    for last in range(first + 1, min(first + 3, len(tokens))):
        high = number_of(tokens[last].word)
        if high is not None and high > low and text[tokens[first].end : tokens[last].start].strip() in ("-", "–", "to"):
            return high, last
    return low, first


def _unit_after(text: str, start: int, own_units: frozenset[str]) -> tuple[str, int]:
    found = _UNIT.match(text, start)
    name = unit_name(found[1]) if found else ""
    if found and (name in _SCALES or name in own_units or "/" in name):
        return name, found.end()
    return "", start


def values_for(finding: Variable, quantity: Quantity) -> tuple[tuple[str, ...], float | None]:
    """The values that the quantity falls in, and the number if it is one. No values if its unit does not convert."""
    low, high, own = quantity.low, quantity.high, unit_name(finding.unit)
    if quantity.unit and own and quantity.unit != own:
        given, wanted = _SCALES.get(quantity.unit), _SCALES.get(own)
        if not given or not wanted or given[0] != wanted[0]:
            return (), None
        low, high = (round((n * given[1] + given[2] - wanted[2]) / wanted[1], 9) for n in (low, high))
    if low == high:
        try:
            return (value_covering(finding, low),), low
        except UnknownName:
            return (), None
    values = tuple(
        state.key
        for state in finding.states
        if (state.low is not None or state.high is not None)
        and (state.low is None or state.low <= high)
        and (state.high is None or low < state.high)
    )
    return values, None


def values_beyond_normal(finding: Variable, word: str) -> tuple[str, ...]:
    """What "normal", "raised" or "low" mean, for a finding that marks its normal values."""
    normal = [state for state in finding.states if state.normal]
    if word in ("normal", "unremarkable"):
        return tuple(state.key for state in normal)
    if not normal:
        return ()
    if word in ("high", "raised", "elevated", "increased") and (top := normal[0].high) is not None:
        return tuple(s.key for s in finding.states if not s.normal and s.low is not None and s.low >= top)
    if word in ("low", "reduced", "decreased") and (bottom := normal[0].low) is not None:
        return tuple(s.key for s in finding.states if not s.normal and s.high is not None and s.high <= bottom)
    return ()
