"""Measured findings: each cell is a range with soft edges, such as `(5-)7-30(-40)`, and the answer is a typed number.

The number line is cut into narrow bins, which are the finding's states, so a typed number is one ordinary answer. Every
bin that a range reaches is equally likely. Beyond its ends the weight falls off as an error of measurement would, which
also bounds what the question can tell: finer bins add no gain.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Bools, Floats
from engine.messages import message as _
from knowledge.core.document import Scale, State, Variable
from knowledge.core.names import fold, number_in
from knowledge.core.ranges import finite, just_above, range_in, range_name

# Stored versions depend on these four, so a change to one needs a new format.
TOLERANCE = 0.1  # the deviation of a soft edge, as a share of the number: a ruler's error, and a flora's rounding
LEAST_STEPS = 10  # but the whole span of a finding holds this many deviations, as body temperature or pH needs
JUST_OUTSIDE = 0.7  # the most that a number at the very edge weighs, against 1 inside
EXTREME_DEVIATIONS = 2.5  # a mean's usual range is one deviation either way, and its extremes hold 99%

MOST_CUTS, MOST_ENDS = 60, 30  # some at the commonest ends of ranges, and the rest at even steps between them
MARGIN = 3  # deviations beyond the last range, where its edge has died away
LARGEST = 1e15  # beyond it, whole numbers cannot be told apart
ANY_NUMBER = frozenset({"any", "any age", "all ages"})

_N = r"-?(?:\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d{1,3})?"
_UNIT = r" ?(?P<unit>[^\d(),;]*)"
_EXTREMES = re.compile(
    rf"(?:\((?P<least>{_N}) ?[-–] ?\) ?)?(?P<low>{_N})(?: ?[-–] ?(?P<high>{_N}))?(?: ?\([-–] ?(?P<most>{_N})\))?{_UNIT}"
)
_MEAN = re.compile(rf"(?P<mean>{_N}) ?(?:±|\+/?-) ?(?P<deviation>{_N}){_UNIT}")
# A comma between digits is a decimal comma, and one in an interval such as [2, 5) is part of it.
_ITEMS = re.compile(r'(?:"[^"]*"|\[[^\[\]()]*[\])]|(?<=\d),(?=\d)|[^,;])+')


class Measure(NamedTuple):
    """One range of a cell. With a `mean`, the four ends follow from it."""

    low: float
    high: float
    least: float | None = None
    most: float | None = None
    mean: float | None = None
    deviation: float | None = None
    brackets: int = 0  # 0 common, 1 less common, 2 rare
    unit: str = ""

    @property
    def reach(self) -> tuple[float, float]:
        return self.low if self.least is None else self.least, self.high if self.most is None else self.most


def measurement_text(
    low: float | None = None,
    high: float | None = None,
    least: float | None = None,
    most: float | None = None,
    mean: float | None = None,
    deviation: float | None = None,
) -> str:
    """One range of a cell, from whichever figures a source gives. Blank if it gives none."""
    if low is None and high is None and mean is not None and deviation:
        return f"{mean:.12g} ± {abs(deviation):.12g}"
    if low is None and high is None and mean is not None and (least is None or most is None):
        low = high = mean
    low, high = least if low is None else low, most if high is None else high
    if low is None or high is None:
        return f"<={high:.12g}" if high is not None else f">={low:.12g}" if low is not None else ""
    low, high = sorted((low, high))
    before = f"({least:.12g}-)" if least is not None and least < low else ""
    after = f"(-{most:.12g})" if most is not None and most > high else ""
    return before + (f"{low:.12g}" if low == high else f"{low:.12g}-{high:.12g}") + after


def measurement_in(text: str) -> list[Measure]:
    return list(parts_of(text)[0])


@lru_cache(50_000)
def parts_of(text: str) -> tuple[tuple[Measure, ...], tuple[tuple[str, int], ...]]:
    """The ranges of a cell, and its other words, such as `absent`, each with its brackets."""
    measures, words = [], []
    for item in filter(None, (" ".join(each.split()) for each in _ITEMS.findall(text))):
        brackets = 0
        while not (measure := _measure(item)) and item.startswith("(") and item.endswith(")"):
            item, brackets = item[1:-1].strip(), min(brackets + 1, 2)
        if measure:
            measures.append(measure._replace(brackets=brackets))
        else:
            words.append((item.strip('"'), brackets))
    return tuple(measures), tuple(words)


def _measure(text: str) -> Measure | None:
    if fold(text) in ANY_NUMBER:
        return Measure(-math.inf, math.inf)
    if span := range_in(text, single=True):
        high = span.high if span.high_included else -just_above(-span.high)
        found = Measure(span.start, high, unit=span.unit)
    elif match := _MEAN.fullmatch(text):
        mean, deviation = number_in(match["mean"]) or 0.0, abs(number_in(match["deviation"]) or 0.0)
        ends = (mean + deviation * times for times in (-1, 1, -EXTREME_DEVIATIONS, EXTREME_DEVIATIONS))
        usual_low, usual_high, *extremes = (float(f"{max(end, 0) if mean > 0 else end:.10g}") for end in ends)
        found = Measure(usual_low, usual_high, extremes[0], extremes[1], mean, deviation, unit=match["unit"])
    elif "(" in text and (match := _EXTREMES.fullmatch(text)):
        least, low, top, most = (number_in(match[end] or "") for end in ("least", "low", "high", "most"))
        found = Measure(low or 0.0, (low or 0.0) if top is None else top, least, most, unit=match["unit"])
    else:
        return None
    ordered = found.reach[0] <= found.low <= found.high <= found.reach[1]
    return found if ordered and all(abs(end) < LARGEST or math.isinf(end) for end in found.reach) else None


def make_measured(variable: Variable, *, counts: bool = False) -> None:
    """Makes a finding a measured one, with bins that suit the ranges in its cells."""
    variable.measured = "count" if counts else "number"
    variable.states = states_for(variable, texts_of(variable))


def is_as_cut(variable: Variable) -> bool:
    """Whether its bins follow from its cells, and need not be written down."""
    try:
        return in_ranges(variable) and variable.states == states_for(variable, texts_of(variable))
    except InputError:
        return False


def in_ranges(variable: Variable) -> bool:
    """Whether no cell gives shares of the bins, as a learned one does, so that they can be cut again."""
    written = [*variable.table.cells.values(), variable.table.background, variable.table.explained]
    return bool(variable.measured) and all(isinstance(cell, str) and not gives_shares(cell) for cell in written)


def gives_shares(text: str) -> bool:
    return bool(re.search(r"(?<![<>])=(?!<)", text))


def states_for(variable: Variable, texts: Iterable[str]) -> list[State]:
    """Its values that are words, and then the bins."""
    measures = [measure for text in texts for measure in parts_of(text)[0]]
    counts = variable.measured == "count"
    if not any(math.isfinite(end) for measure in measures for end in measure.reach):
        raise InputError(_("“{}” has no range of numbers. Write one like 7-30 for some diagnosis.", variable.name))
    bins = pairwise([*_cuts(measures, counts), math.inf])
    return [*words_of(variable), *(State(key=_name(*b, counts), low=finite(b[0]), high=finite(b[1])) for b in bins)]


def words_of(variable: Variable) -> list[State]:
    return [state for state in variable.states if state.low is None and state.high is None]


def offered(variable: Variable) -> list[State]:
    """The values that people choose from. They never see a bin."""
    return words_of(variable) if variable.measured else variable.states


def in_present_bins(variable: Variable, values: Sequence[str]) -> tuple[str, ...]:
    """An answer that was stored before an edit cut the bins again. A bin's key names its range."""
    if not variable.measured:
        return tuple(values)
    found, keys = list[str](), variable.state_keys
    for value in values:
        span = None if value in keys else range_in(value, single=True)
        found += [state.key for state in variable.states if span and span.covers(state)] or [value]
    return tuple(dict.fromkeys(found))


def span_of(variable: Variable) -> tuple[float, float] | None:
    """The least and the greatest number that any cell names."""
    ends = [end for text in set(texts_of(variable)) for each in parts_of(text)[0] for end in each.reach]
    named = [float(f"{end:.10g}") for end in ends if math.isfinite(end)]
    return (min(named), max(named)) if named else None


class Bins:
    """A measured finding's states, ready to read many cells."""

    def __init__(self, variable: Variable) -> None:
        self.variable, states = variable, variable.states
        self.low = np.array([-math.inf if state.low is None else state.low for state in states])
        self.high = np.array([math.inf if state.high is None else state.high for state in states])
        self.is_bin = np.isfinite(self.low) | np.isfinite(self.high)
        edges = np.concatenate([self.low, self.high])
        edges = edges[np.isfinite(edges)]
        first, last = (edges.min(), edges.max()) if edges.size else (0.0, 1.0)
        self.tolerance = _Tolerance(float(first), float(last))
        self.middle = (np.maximum(self.low, first) + np.minimum(self.high, last)) / 2
        words = [(position, states[position]) for position in np.flatnonzero(~self.is_bin).tolist()]
        self.words = {fold(name): i for i, s in words for name in (*s.synonyms, s.name, s.key)}

    def weights(self, text: str, scale: Scale) -> list[float]:
        """As in a list of values, a usual number weighs 1, and every state gets the scale's floor."""
        measures, words = self._parts(text)
        by_brackets = scale.common, scale.less_common, scale.rare
        weights = np.zeros(len(self.low))
        for measure in measures:
            near = self._nearness(*self._usual(measure))
            if measure.reach != (measure.low, measure.high):
                near = np.maximum(near, self._nearness(*measure.reach) * scale.less_common / scale.common)
            weights = np.maximum(weights, near * by_brackets[measure.brackets])
        if measures and not weights.any():
            raise InputError(_("“{}” is outside the ranges of the values.", text[:80]))
        whole = weights.sum() / weights.max() if measures else 1.0  # a word is as likely as a whole range
        for position, brackets in words:
            weights[position] = whole * by_brackets[brackets]
        return (weights + scale.floor).tolist()

    def described(self, text: str) -> Bools:
        """The states that a cell allows, with its extremes and without its soft edges."""
        measures, words = self._parts(text)
        allowed = np.zeros(len(self.low), dtype=bool)
        for measure in measures:
            allowed |= self._reached(*self._usual(measure)) | self._reached(*measure.reach)
        allowed[[position for position, _brackets in words]] = True
        return allowed

    def _parts(self, text: str) -> tuple[Sequence[Measure], list[tuple[int, int]]]:
        measures, words = parts_of(text)
        for word, _brackets in words:
            if fold(word) not in self.words:
                raise InputError(
                    _("“{}” is not a range of numbers. Write it like 7-30, (5-)7-30(-40), <5, 12 or 12 ± 2.", word[:80])
                )
        for measure in measures:
            if measure.unit and not same_unit(measure.unit, self.variable.unit):
                raise InputError(_("“{}” is not in the unit of “{}”. Convert it.", text[:80], self.variable.name))
        return measures, [(self.words[fold(word)], brackets) for word, brackets in words]

    def _usual(self, measure: Measure) -> tuple[float, float]:
        """A lone figure that is not a count stands for those around it."""
        about = self.tolerance(measure.low) if measure.low == measure.high and self.variable.measured != "count" else 0
        return measure.low - about, measure.high + about

    def _reached(self, low: float, high: float) -> Bools:
        return self.is_bin & (self.low <= high) & (low < self.high)

    def _nearness(self, low: float, high: float) -> Floats:
        below, above = ((end, self.tolerance(end) or 1 / LARGEST) for end in (low, high))
        deviations = np.maximum((below[0] - self.middle) / below[1], (self.middle - above[0]) / above[1])
        reached = self._reached(low, high)
        # Each bin of a narrow range is likelier, so its edge is lower: a near miss never beats a wide range's hit.
        edge = JUST_OUTSIDE * reached.mean()
        with np.errstate(over="ignore"):  # a bin that is vastly far off weighs 0
            return np.where(reached, 1.0, self.is_bin * edge * np.exp(-(deviations**2) / 2))


def same_unit(one: str, other: str) -> bool:
    return one.casefold().removesuffix("s") == other.casefold().removesuffix("s")


class _Tolerance(NamedTuple):
    """The deviation of a soft edge at a number. On a scale that passes through zero it is the same everywhere."""

    first: float
    last: float

    def __call__(self, number: float) -> float:
        widest = (self.last - self.first or abs(self.last) or 1.0) / LEAST_STEPS
        return widest / 2 if self.first < 0 else min(TOLERANCE * abs(number), widest)


def texts_of(variable: Variable) -> list[str]:
    written = [*variable.table.cells.values(), variable.table.background, variable.table.explained]
    return [cell for cell in written if isinstance(cell, str) and not gives_shares(cell)]


def _cuts(measures: Sequence[Measure], counts: bool) -> list[float]:
    """Where each bin starts. What is never negative starts at 0."""
    numbers = sorted({end for each in measures for end in (each.low, each.high, *each.reach) if math.isfinite(end)})
    tolerance, start = _Tolerance(numbers[0], numbers[-1]), 0.0 if numbers[0] >= 0 else -math.inf
    ends: Counter[float] = Counter()
    for each in measures:
        for low, high in {(each.low, each.high), each.reach}:
            if counts:
                ends.update((np.ceil(low) - 0.5, np.floor(high) + 0.5))
            elif each.mean is None and (low < high or low == 0):
                ends.update((low, just_above(high)))
    ranked = sorted((end for end in ends if math.isfinite(end)), key=lambda end: (-ends[end], end))
    exact = [float(end) for end in ranked[:MOST_ENDS]]
    first = next((number for number in numbers if number > start), 1.0)
    last = numbers[-1] + MARGIN * tolerance(numbers[-1])
    steps = _steps(first - MARGIN * tolerance(first), last, tolerance, MOST_CUTS - len(exact))
    if counts:
        between = [math.floor(cut) + 0.5 for cut, _step in steps]
    else:
        between = [cut for cut, step in steps if all(abs(cut - end) > step / 2 for end in exact)]
    by_name = {_name(cut, math.inf, counts): cut for cut in sorted({*exact, *between}) if cut > start}
    return [start, *by_name.values()]


def _steps(first: float, last: float, tolerance: _Tolerance, most: int) -> list[tuple[float, float]]:
    """Round numbers about a deviation apart, or further if they would be too many, each with that distance."""
    stride = 1.0
    while True:
        steps, number = list[tuple[float, float]](), first
        while len(steps) <= most:
            step = stride * tolerance(number) or 1.0
            steps.append((round(number, -math.floor(math.log10(step / 2))), step))
            if number >= last:
                return steps
            number += step
        stride *= 1.25


def _name(low: float, high: float, counts: bool) -> str:
    if counts:
        low, high = float(np.ceil(low)), float(np.floor(high))
        if math.isinf(low) or math.isinf(high):
            return f"up to {high:.0f}" if math.isinf(low) else f"{low:.0f} or more"
        return f"{low + 0:.0f}" if low == high else f"{low + 0:.0f} to {high:.0f}"
    return f"{low:.12g}" if high == just_above(low) else range_name(finite(low), finite(high))
