"""Numbers and dates as places along an axis."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.formats import date_format

from charts.numbers import known, localised


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def place(self, value: Any) -> float:
        """How far along the axis a value lies, from 0 to 100."""
        number = value.toordinal() if isinstance(value, date) else float(value)
        return 100 * (number - self.low) / (self.high - self.low)


def axis_for(values: Iterable[Any], percent: bool, reaching: Sequence[float] = (0,)) -> Axis:
    values = [value for value in values if known(value)] or [0]
    if isinstance(values[0], date):
        return _date_axis(min(values).toordinal(), max(values).toordinal())
    low, high = float(min(*values, *reaching, math.inf)), float(max(*values, *reaching, -math.inf))
    if low == high:
        low, high = min(low, 0), max(high, 0)
    whole = not percent and all(value == round(value) for value in values)
    step = max(_round_step((high - low or 1) / 5), 1 if whole else 0)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [count * step for count in range(first, last + 1)]
    words = [localised(100 * tick, "g") + "%" if percent else localised(tick, ".10g", grouped=True) for tick in ticks]
    return Axis(ticks[0], ticks[-1], list(zip(ticks, words, strict=True)))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


def _date_axis(first: int, last: int) -> Axis:
    days = sorted({first + round((last - first) * part / 3) for part in range(4)})
    pattern = "M Y" if last - first > 300 else "j M"
    return Axis(first, max(last, first + 1), [(day, date_format(date.fromordinal(day), pattern)) for day in days])
