"""What the cells of a column mean: named values, yes or no, numeric codes, or measurements."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine import InputError
from engine.arrays import Floats
from engine.learning import Column
from engine.messages import message as _
from evaluation.learning.ordering import steps_of
from evaluation.learning.texts import AMBIGUOUS, Texts, number_or_nan
from knowledge.core.document import NO, YES, State
from knowledge.core.marks import DASHES, MEANS_NO, MEANS_YES, NEGATIVE, POSITIVE
from knowledge.core.names import NO_WORDS, TICKS, YES_WORDS, fold, is_genotype
from knowledge.core.ranges import NumberRange, range_name

MAX_VALUES = 40  # the rarer values of a column beyond these share one
NORMAL_WORDS = frozenset({"absent", "no", "false", "normal", "healthy"})
YES_OR_NO = YES_WORDS | NO_WORDS | {"positive", "negative", "normal", "abnormal"}
OTHER = "(other)"

_NUMBER_RUNS = re.compile(r"(\d+(?:\.\d+)?)")
_AFTER_SIGN = re.compile(r"(?<=[<>=≤≥]) ")
_HUNDREDS = re.compile(r"[1-9]\d\d")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_MARKED = re.compile(r"[-+]?\d*[.,]\d+")


@dataclass(frozen=True, eq=False)
class Coding:
    """A column's states, and how any table with that column is read as them."""

    states: list[State]
    read: Callable[[Texts], Column]
    unit: str = ""


def parts(text: str) -> list[str]:
    return [part.strip() for part in text.split("|") if part.strip()]


def measurements(column: Texts) -> Floats:
    """Each case's number, or NaN."""
    _refuse_thousands(column)
    return column.numbers[column.codes]


def _refuse_thousands(column: Texts) -> None:
    if doubtful := _perhaps_thousands(column):
        found = {"name": column.name, "text": doubtful, "whole": re.sub(r"[.,]", "", doubtful)}
        raise InputError(
            _("In “{name}”, “{text}” could be {whole} or a fraction. Write it like 1250, or like 1.2500.", **found)
        )


def _perhaps_thousands(column: Texts) -> str:
    """A number such as 1,250 if no cell shows that mark to be decimal. A point is doubted beside 950 or 7,5."""
    marked = [match[0] for match in map(_MARKED.match, column.texts) if match]
    for mark in ",.":
        own = [text for text in marked if mark in text]
        doubted = mark == "," or len(own) < len(marked) or any(map(_HUNDREDS.fullmatch, column.texts))
        if own and doubted and all(map(AMBIGUOUS.fullmatch, own)):
            return own[0]
    return ""


def plain_number(number: float) -> str:
    return f"{number:.12g}"


def as_ranges(cuts: Sequence[float], unit: str) -> Coding:
    """A cell such as "<5" or "7-30" ticks every range that it reaches into."""
    ends = [None, *cuts, None]
    states = [State(key=range_name(low, high), low=low, high=high) for low, high in pairwise(ends)]

    def read(column: Texts) -> Column:
        codes = np.searchsorted(cuts, column.numbers, side="right")
        if not column.spans:
            return Column.plain(np.where(np.isnan(measurements(column)), -1, codes[column.codes]), len(states))
        _refuse_thousands(column)
        ticked = {text: [int(codes[at])] for at, text in enumerate(column.texts) if not np.isnan(column.numbers[at])}
        ticked |= {text: [i for i, s in enumerate(states) if span.covers(s)] for text, span in column.spans.items()}
        return column.coded(lambda text: ticked.get(text, ()), len(states))

    return Coding(states, read, unit)


def bands(column: Texts) -> dict[str, tuple[float, float]]:
    """The ends of each value, if the column is sorted into bands already: "<30", "30-59", "60+"; or "0", "1-2"."""
    spans = {}
    for text in column.used if len(column.used) <= MAX_VALUES else ():
        number = float(column.numbers[column.texts.index(text)])
        if not math.isnan(number):
            spans[text] = column.spans.get(text) or NumberRange(number, number)
    ordered = sorted(spans, key=lambda text: (spans[text].start, spans[text].stop))
    wide = len(spans.keys() & column.spans.keys())
    if wide < max(2, len(spans) / 2) or any(spans[a].high > spans[b].low for a, b in pairwise(ordered)):
        return {}
    # Whole numbers leave no real gap between 30-39 and 40-49, so each band reaches to the next.
    starts = [spans[text].start for text in ordered]
    stops = [
        following if following - spans[text].high <= 1 and following > spans[text].start else spans[text].stop
        for text, following in zip(ordered, [*starts[1:], math.inf], strict=True)
    ]
    return dict(zip(ordered, zip(starts, stops, strict=True), strict=True))


def as_values(column: Texts, *, blank_is_normal: bool = False) -> Coding:
    """A finding's values. With `blank_is_normal`, an empty cell means the normal value, where there is one."""
    spellings = _spellings(column, parts)
    states, position = _yes_or_no(spellings, column.crosses, blank_is_normal) or _listed(spellings, column)
    blank = [i for i, state in enumerate(states) if state.normal][:1] if blank_is_normal else []
    for text, (low, high) in (ends := bands(column)).items():
        state = states[position[identity(text)]]
        state.low, state.high = (end if math.isfinite(end) else None for end in (low, high))

    def positions(text: str) -> list[int]:
        return [position[key] for key in map(identity, parts(text)) if key in position] if text else blank

    return Coding(states, lambda other: other.coded(positions, len(states)), column.unit if ends else "")


def as_diagnoses(column: Texts) -> Coding:
    """A cell such as "a|b", where both are diagnoses, settles nothing and counts as missing."""
    spellings = _spellings(column, lambda text: [text])
    settled = [key for key in spellings if "|" not in key or not spellings.keys() >= set(map(identity, parts(key)))]
    position = {key: i for i, key in enumerate(in_order(settled, column))}

    def positions(text: str) -> list[int]:
        return [position[identity(text)]] if identity(text) in position else []

    return Coding([_state(spellings[key]) for key in position], lambda other: other.coded(positions, len(position)))


def identity(text: str) -> str:
    """Equal for two spellings of one value: "Soft" and "soft", or "2" and "2.0". "Rh-" and "Aa" stay as they are."""
    number = number_or_nan(text)
    if not math.isnan(number) and not AMBIGUOUS.fullmatch(text):
        return plain_number(number)
    if is_genotype(text):
        return text
    return fold(text) if text[:1].isalnum() and text[-1:].isalnum() else _AFTER_SIGN.sub("", text.casefold())


def _spellings(column: Texts, split: Callable[[str], list[str]]) -> dict[str, Counter[str]]:
    """How often each value is written in each way. A declared value that no case has is still a value."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in (dict.fromkeys(column.declared, 0) | column.used).items():
        for part in split(text):
            spellings[identity(part)][part] += count
    return spellings


def _state(spellings: Counter[str]) -> State:
    """Named by the commonest spelling, with those that would not find it as synonyms."""
    key = min(spellings, key=lambda text: (-spellings[text], len(text), text.swapcase()))
    key = whole[1] if (whole := _WHOLE.fullmatch(key)) else key
    synonyms = sorted({text for text in spellings if fold(text) != fold(key)})
    return State(key=key, synonyms=synonyms, normal=fold(key) in NORMAL_WORDS)


def _yes_or_no(
    spellings: dict[str, Counter[str]], crosses: frozenset[str], blank_is_no: bool
) -> tuple[list[State], dict[str, int]] | None:
    # Beside 0 and 1, an x is more likely a third grade than another way to write 1.
    yes = spellings.keys() & (MEANS_YES - TICKS if not blank_is_no and "1" in spellings else MEANS_YES) - crosses
    no = spellings.keys() & (MEANS_NO | crosses)
    if not yes or not (no or blank_is_no) or not spellings.keys() <= yes | no | DASHES:
        return None
    if len(spellings) == 2 and yes & POSITIVE and no & NEGATIVE:
        return None
    states = [State(key=YES, synonyms=sorted(yes & TICKS)), State(key=NO, synonyms=sorted(no & crosses), normal=True)]
    return states, dict.fromkeys(yes, 0) | dict.fromkeys(no, 1)


def _listed(spellings: dict[str, Counter[str]], column: Texts) -> tuple[list[State], dict[str, int]]:
    commonest = sorted(spellings, key=lambda key: (-spellings[key].total(), key))
    kept = commonest if len(commonest) <= MAX_VALUES else commonest[: MAX_VALUES - 1]
    kept = in_order((key for key in kept if key != OTHER or len(commonest) <= MAX_VALUES), column)
    states = [_state(spellings[key]) for key in kept]
    position = {key: i for i, key in enumerate(kept)}
    if rare := [key for key in commonest if key not in position]:
        position |= dict.fromkeys(rare, len(states))
        states.append(State(key=OTHER, synonyms=[_state(spellings[key]).key for key in rare]))
    return states, position


def in_order(keys: Iterable[str], column: Texts) -> list[str]:
    """As the file declares them, and otherwise in an order that does not depend on the order of its rows."""
    declared = {identity(text): place for place, text in enumerate(column.declared)}
    steps = steps_of(keys := list(keys))
    return sorted(keys, key=lambda key: (declared.get(key, len(declared)), steps.get(key, 0), _natural(key)))


def _natural(text: str) -> tuple[int, str, float, int, str]:
    """Sorts "<30", "30-59" and ">=60" in that order, and words alphabetically after numbers."""
    number = number_or_nan(text)
    if not math.isnan(number):
        return (0, "", number, 0, text)
    before, *rest = _NUMBER_RUNS.split(text.casefold(), maxsplit=1)
    if not rest:
        return (1, before, 0.0, 0, text)
    stem = before.strip("<>=≤≥ ")
    return (bool(stem), stem, float(rest[0]), -1 if before[:1] in ("<", "≤") else 1, text)
