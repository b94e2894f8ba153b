"""Columns whose cells are ranges of one number, such as `7-30` and `35-150`.

Ranges that do not overlap become the finding's values as they are. Otherwise it is a measured finding, whose cells
stay as they were written; see core/measurements.py.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from statistics import median

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.cells import ListedValue
from knowledge.core.document import Scale, State, Variable
from knowledge.core.measurements import gives_shares, measurement_in, parts_of, same_unit, states_for
from knowledge.core.names import fold
from knowledge.core.ranges import Bounds, NumberRange, are_apart, bounds_of, finite, just_above, range_in
from knowledge.files.sheets import layout
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import Spellings, Written

DIGITS = 4  # of a share; the widths that it comes from are no more exact

_GRADE = re.compile(r"[0-4]\+?")
_NOTHING_TO_MEASURE = layout.HEALTHY_NAMES | {"none", "negative", "not applicable"}
_DIGIT = re.compile(r"\d")


def are_ranges(texts: Collection[str], scale: Scale) -> bool:
    """Whether a column is mostly numbers, some of them ranges, and not frequencies such as `80-99%`."""
    distinct = set(texts)
    numbered = [text for text in distinct if _DIGIT.search(text)]
    if 2 * len(numbered) < len(distinct) or all(map(_GRADE.fullmatch, numbered)):
        return False
    if any("%" in text and "=" not in text.lstrip("<>=") for text in numbered):
        return False
    if all(cells.is_share(text) or cells.frequency(text, scale) is not None for text in numbered):
        return False
    spans = []
    for text in numbered:
        with suppress(InputError):
            spans += [range_in(item.value, single=True) for item in _items(text)]
    read = [span for span in spans if span]
    return 2 * len(read) > len(spans) and any(span.low < span.high for span in read)


def settle_ranges(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    """Gives the finding its ranges and its unit. `absent` among them is a value too."""
    spans, words = _read_column(variable, written, outline.values[variable.key].add)
    bounds = bounds_of(spans)
    soft = any(each.reach != (each.low, each.high) for cell in written for each in measurement_in(cell.text))
    if soft or not are_apart(bounds.values()):
        variable.measured = "count" if _are_counts(spans.values()) and not variable.unit else "number"
        settle_measured(outline, variable, written)
        return
    outline.set_states(variable, [*words, *sorted(bounds, key=bounds.__getitem__)])
    for state in variable.states[len(words) :]:
        state.low, state.high = map(finite, bounds[state.key])
    for cell in written:
        with suppress(InputError):
            if (items := _items(cell.text)) != _plain_items(cell.text):
                cell.text = cells.listing(items)


def settle_measured(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    """Its bins follow from its cells, unless the values sheet gives them."""
    names, sound = outline.values[variable.key], []
    for cell in written:
        with suppress(InputError):  # reported with its place when the cells are checked
            measures, words = ((), ()) if gives_shares(cell.text) else parts_of(cell.text)
            variable.unit = variable.unit or next((each.unit for each in measures if each.unit), "")
            for word, _brackets in words:
                if fold(word) in _NOTHING_TO_MEASURE and variable.key not in outline.closed:
                    names.add(word)
            sound += [cell.text] if measures else []
    outline.set_states(variable, list(names.names))
    if not variable.numeric:
        variable.states = states_for(variable, sound)
        outline.values[variable.key] = Spellings(variable.state_keys)


def spread_over_values(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    """For a finding whose ranges the values sheet gives: a cell may be any range, and need not name them."""
    names = outline.values[variable.key]
    for cell in written:
        if _DIGIT.search(cell.text) and cells.shares_of(cell.text, variable, outline.settings.scale) is None:
            with suppress(InputError):  # reported with its place when the cells are checked
                items = [item._replace(value=names.find(item.value) or item.value) for item in _items(cell.text)]
                spans = {i.value: range_in(i.value, single=True) for i in items if i.value not in names.names}
                if all(span and span.unit in ("", variable.unit) for span in spans.values()):
                    bounds = {name: (span.start, span.stop) for name, span in spans.items() if span}
                    cell.text = _spread(items, bounds, variable, outline.settings.scale)


def _plain_items(text: str) -> list[ListedValue]:
    with suppress(InputError):
        return cells.listed_values(text)
    return []


def _items(text: str) -> list[ListedValue]:
    measures = measurement_in(text)
    if len(measures) == 1 and (only := measures[0]).reach != (only.low, only.high):
        ends = [(only.low, only.high, 0), (only.least, only.low, 2), (only.high, only.most, 2)]
        spans = [(a, b, brackets) for a, b, brackets in ends if a is not None and b is not None]
        return [ListedValue(f"{a:.12g}-{b:.12g} {only.unit}".strip(), brackets, None) for a, b, brackets in spans]
    if range_in(text, single=True):  # which may hold a bracket or a decimal comma
        return [ListedValue(text, 0, None)]
    return cells.listed_values(text)


def _read_column(
    variable: Variable, written: Iterable[Written], spelling: Callable[[str], str]
) -> tuple[dict[str, NumberRange], list[str]]:
    """The ranges by their text, and the words. A cell that cannot be read is refused, and left blank."""
    spans, words = dict[str, NumberRange](), dict[str, None]()
    for cell in written:
        text, cell.text = cell.text, ""
        with cell.record.at(cell.column):
            for name in (item.value for item in _items(text)):
                if span := NumberRange() if fold(name) in layout.ANY_VALUE else range_in(name, single=True):
                    _note_unit(variable, span.unit, name)
                    spans[name] = span
                elif fold(name) not in _NOTHING_TO_MEASURE:
                    raise InputError(
                        _("“{}” is not a range of numbers. Write it like 7-30, <5, 12, any or absent.", name[:80])
                    )
                else:
                    words[spelling(name)] = None
            cell.text = text
    return spans, list(words)


def _note_unit(variable: Variable, unit: str, text: str) -> None:
    variable.unit = variable.unit or unit
    if unit and not same_unit(unit, variable.unit):
        problem = _("“{}” is not in {}, as the rest of “{}” is. ", text, variable.unit, variable.key)
        raise InputError(problem + _("Use one unit. If these are names of values, list them in a findings sheet."))


def _are_counts(spans: Collection[NumberRange]) -> bool:
    """Whole numbers, some of them alone, as for petals."""
    whole = all(math.isinf(end) or end.is_integer() for span in spans for end in (span.start, span.high))
    return whole and any(span.low == span.high for span in spans)


def _overlap(one: Bounds, other: Bounds) -> float:
    low, high = max(one[0], other[0]), min(one[1], other[1])
    return high - low if just_above(low) < high else 0.0


def _spread(items: Sequence[ListedValue], bounds: dict[str, Bounds], variable: Variable, scale: Scale) -> str:
    """The cell as exact shares. Each value gets the scale's floor, as in any list."""
    weights = dict.fromkeys(variable.state_keys, 0.0)
    ranged = {state.key: _state_bounds(state) for state in variable.states if (state.low, state.high) != (None, None)}
    # Brackets say how likely each number is, so a narrow range of rare extremes weighs less than a wide one.
    widths = [high - low for low, high in (bounds.get(item.value, (0, math.inf)) for item in items)]
    for item, width in zip(items, widths, strict=True):
        weight = (scale.common, scale.less_common, scale.rare)[item.brackets] if item.share is None else item.share
        weight *= width / max(widths) if item.share is None and math.isfinite(sum(widths)) else 1
        named = item.value not in bounds
        shares = {_word(item.value, variable): 1.0} if named else _shares(bounds[item.value], ranged, item.value)
        for key, share in shares.items():
            weights[key] += weight * share
    total = sum(weights.values()) + scale.floor * len(weights)
    if not total:
        raise InputError(_("Give one of these ranges a share above 0."))
    return cells.listing((ListedValue(key, 0, (w + scale.floor) / total) for key, w in weights.items()), DIGITS)


def _word(name: str, variable: Variable) -> str:
    return Spellings(variable.state_keys).known(name, _("value of “{}”", variable.key))


def _shares(span: Bounds, ranged: dict[str, Bounds], text: str) -> dict[str, float]:
    """An open end is taken to reach one typical value's width beyond the last number."""
    ends = [end for pair in (span, *ranged.values()) for end in pair if math.isfinite(end)]
    typical = median([high - low for low, high in ranged.values() if math.isfinite(high - low)] or [1.0])
    closed = max(span[0], min(ends) - typical), min(span[1], max(ends) + typical)
    widths = {key: _overlap(closed, piece) for key, piece in ranged.items()}
    if not any(widths.values()):
        widths = {key: float(low <= span[0] < high) for key, (low, high) in ranged.items()}
    if not any(widths.values()):
        raise InputError(_("“{}” is outside the ranges of the values.", text))
    return {key: width / sum(widths.values()) for key, width in widths.items()}


def _state_bounds(state: State) -> Bounds:
    return -math.inf if state.low is None else state.low, math.inf if state.high is None else state.high
