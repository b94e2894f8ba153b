"""Answers and amounts as the console and its report show them."""

import math
from collections.abc import Sequence

from engine.messages import message as _
from knowledge.core.document import Variable


def stated(finding: Variable, values: Sequence[str], number: float | None = None) -> str:
    if not values:
        return _("can't tell")
    names = [finding.state(value).name.strip() for value in values]
    if number is not None:
        return f"{number:g} {finding.unit}".strip() + f" ({names[0]})"
    return names[0] if len(names) == 1 else _(" or ").join(names)


def amount(value: float, *, signed: bool = False) -> str:
    """About three figures, without an exponent. Something small is never shown as nothing."""
    if value == 0:
        return "0"
    places = min(max(2 - math.floor(math.log10(abs(value))), 0), 6)
    text = f"{abs(value):,.{places}f}"
    return ("−" if value < 0 else "+" if signed else "") + (text.rstrip("0").rstrip(".") if places else text)
