"""Numbers as people write them ("25", "> 3 cm", "20-30 U/L"), turned into a finding's values."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from diagnose.matcher.language import Language
from diagnose.matcher.results import Candidate
from diagnose.matcher.words import Token, Words, words_of
from engine import InputError, UnknownName
from knowledge.core.document import Variable
from knowledge.core.names import number_in, value_covering

T = TypeVar("T")

RATIO = "×"  # the unit of "3x", "2:1" and "120/85", which converts to no other
# "1,250" is over a thousand for a finding whose ranges reach this far: nobody gives such a one to three decimals.
COARSE = 100

# unit: (what it measures, factor, offset). Mass and molar concentrations convert only per substance, so they are apart.
_SCALES = {
    "mm": ("length", 1.0, 0.0),
    "cm": ("length", 10.0, 0.0),
    "m": ("length", 1000.0, 0.0),
    "inch": ("length", 25.4, 0.0),
    "g": ("mass", 1.0, 0.0),
    "kg": ("mass", 1000.0, 0.0),
    "lb": ("mass", 453.59237, 0.0),
    "minute": ("time", 1 / 1440, 0.0),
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
_UNIT = re.compile(r"[ -]?(%|(?:[x×*] ?)?10(?:[\^*e]?\d\d?|[³⁶⁹¹²]+)/\w+|×|°? ?[^\W\d_]+(?:/[^\W_]+)?)", re.IGNORECASE)
_POWER = re.compile(r"^[x×*]?10[\^*e]?")
_RATIO = re.compile(r"(?:[:/]\d[\d.]{0,9}(?<!\.))+")


class Quantity(NamedTuple):
    low: float
    high: float  # equal to `low` for a single number
    unit: str
    end: int  # the position of the token after it
    age: bool = False
    grouped: bool = False  # written like 1,250, which some read as one and a quarter

    @property
    def measures(self) -> str:
        return _SCALES[self.unit][0] if self.unit in _SCALES else ""


def unit_name(text: str, language: Language) -> str:
    name = unicodedata.normalize("NFKC", text).casefold().replace("°", "").replace(" ", "")
    name = _POWER.sub("10", name)
    singular = name.removesuffix("s")
    return language.units.get(name) or (singular if len(singular) > 1 and singular in _SCALES else name)


def quantity_at(
    text: str, tokens: list[Token], place: int, language: Language, units: frozenset[str]
) -> Quantity | None:
    """The quantity that starts at a token, if one does. `units` are the base's own."""
    words = [token.word for token in tokens[place : place + 3]]
    length, roles = language.cue_at(words, 0)
    first = place + (length if roles & {"above", "below"} else 0)
    number, grouped = _number(tokens[first].word) if first < len(tokens) else (None, False)
    if number is None:
        return None
    if first == place:
        low, (high, last) = number, _range_end(text, tokens, first, number, language)
    elif "above" in roles:
        low, high, last = number, math.inf, first
    else:
        low, high, last = -math.inf, number if words[0] == "<=" else math.nextafter(number, -math.inf), first
    if last + 1 < len(tokens) and tokens[last + 1].start == tokens[last].start:  # from shorthand, such as "61M"
        return Quantity(low, high, "year", last + 2, age=True)
    unit, stop, age = _unit_after(text, tokens[last].end, language, units)
    while last + 1 < len(tokens) and tokens[last + 1].start < stop:
        last += 1
    return Quantity(low, high, unit, last + 1, age, grouped)


def _number(word: str) -> tuple[float | None, bool]:
    if not word[-1].isdigit():
        return None, False
    try:
        return number_in(word), False
    except InputError:
        return number_in(word.replace(",", "")), True


def _range_end(text: str, tokens: list[Token], first: int, low: float, language: Language) -> tuple[float, int]:
    for last in range(first + 1, min(first + 3, len(tokens))):
        high, _ = _number(tokens[last].word)
        between = text[tokens[first].end : tokens[last].start].strip()
        if high is not None and high > low and (between in ("-", "–") or "until" in language.roles(between.lower())):
            return high, last
    return low, first


def _unit_after(text: str, start: int, language: Language, units: frozenset[str]) -> tuple[str, int, bool]:
    """The unit, where it ends, and whether it makes the number an age."""
    if ratio := _RATIO.match(text, start):
        return RATIO, ratio.end(), False
    if found := _UNIT.match(text, start):
        name = unit_name(found[1], language)
        if name in language.age_units:
            return "year", found.end(), True
        if name in _SCALES or name in units or name == RATIO or name.partition("/")[2] in language.per:
            old = language.age_ending.match(text, found.end())
            return name, (old or found).end(), bool(old)
        if (first := unit_name(found[1].partition("/")[0], language)) in _SCALES:  # "3 days/no rash"
            return first, text.index("/", start), False
    return "", start, False


def values_for(finding: Variable, quantity: Quantity, language: Language) -> tuple[Words, float | None]:
    """The values that the quantity falls in, and the number if it is one. No values if its unit does not convert."""
    low, high, own = quantity.low, quantity.high, unit_name(finding.unit, language)
    if quantity.unit and quantity.unit != own and (own or quantity.unit == RATIO):
        given, wanted = _SCALES.get(quantity.unit), _SCALES.get(own)
        weighed = given and wanted and {given[0], wanted[0]} == {"concentration", "molarity"}
        if given and wanted and weighed and (mass := _entry_for(language.molar_mass, finding, language)):
            grams = mass / 1e6  # in a micromole
            factor = given[1] / wanted[1] * (grams if given[0] == "molarity" else 1 / grams)
            low, high = (float(f"{n * factor:.3g}") for n in (low, high))
            return values_for(finding, Quantity(low, high, "", quantity.end), language)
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


def reads_two_ways(finding: Variable, quantity: Quantity) -> bool:
    return quantity.grouped and all((state.low or 0) < COARSE for state in finding.states)


def unit_in_doubt(finding: Variable, quantity: Quantity, language: Language) -> bool:
    """Whether a bare number looks like one in another unit, or has a unit where the finding names none."""
    if quantity.unit:
        return not finding.unit and not quantity.age
    return _lies_in(language.other_unit, finding, quantity, language)


def suits_either_unit(finding: Variable, quantity: Quantity, language: Language) -> bool:
    """A bilirubin of 12 is grave in mg/dL and normal in μmol/L, in which it is given without decimals."""
    whole = not quantity.unit and _an_end(quantity).is_integer()
    return whole and _lies_in(language.either_unit, finding, quantity, language)


def in_other_units(finding: Variable, quantity: Quantity, language: Language) -> Iterator[Candidate]:
    """What a bare number means if it was measured in another of the usual units."""
    for unit in {} if quantity.unit else _entry_for(language.other_unit, finding, language) or {}:
        if (name := unit_name(unit, language)) != unit_name(finding.unit, language):
            values, number = values_for(finding, quantity._replace(unit=name), language)
            if values:
                yield Candidate(finding.key, values, number, f"{_an_end(quantity):g} {unit}")


def _lies_in(
    table: Mapping[str, dict[str, list[float]]], finding: Variable, quantity: Quantity, language: Language
) -> bool:
    own, ranges = unit_name(finding.unit, language), _entry_for(table, finding, language) or {}
    return any(
        low <= _an_end(quantity) <= high for unit, (low, high) in ranges.items() if unit_name(unit, language) == own
    )


def _entry_for(table: Mapping[str, T], finding: Variable, language: Language) -> T | None:
    """By the substance in the finding's name."""
    stems = language.key(words_of(finding.name))
    return next((entry for substance, entry in table.items() if language.stem(substance) in stems), None)


def _an_end(quantity: Quantity) -> float:
    return round(quantity.low if math.isfinite(quantity.low) else quantity.high, 9)


def values_beyond_normal(finding: Variable, roles: frozenset[str]) -> Words:
    """What "normal", "raised" or "low" mean, for a finding that marks its normal values."""
    normal = [state for state in finding.states if state.normal]
    if "normal" in roles:
        return tuple(state.key for state in normal)
    if not normal:
        return ()
    if "high" in roles and (top := normal[0].high) is not None:
        return tuple(s.key for s in finding.states if not s.normal and s.low is not None and s.low >= top)
    if "low" in roles and (bottom := normal[0].low) is not None:
        return tuple(s.key for s in finding.states if not s.normal and s.high is not None and s.high <= bottom)
    return ()
