"""Numbers as text, with the marks of the reader's language. Not for coordinates or form values, which machines read."""

import math
from datetime import date
from typing import Any

from django.utils.formats import date_format, number_format
from django.utils.translation import get_language

from engine.arrays import RANKED_DECIMALS
from pages.languages.tags import ENGLISH, percent_signs


def known(value: Any) -> bool:
    return value is not None and (isinstance(value, date) or math.isfinite(value))


def localised(value: float, spec: str, *, grouped: bool = False) -> str:
    """Python's `format` rounds it by `spec`, since Django would cut the digits off."""
    digits = format(value, spec)
    grouped = grouped and "e" not in digits
    return number_format(digits, force_grouping=grouped) if grouped or "." in digits else digits


def percentage(share: float, places: int = 0) -> str:
    """Rounding must not turn "nearly" into "certainly", so a share that is merely near 0 or 1 is shown as that."""
    least = 10 ** -(places + 2)
    sign, shown = ("<", least) if 0 < share < least else (">", 1 - least) if 1 - least < share < 1 else ("", share)
    before, after = percent_signs(get_language() or ENGLISH)
    return f"{sign}{before}{localised(round(100 * shown, RANKED_DECIMALS), f'.{places}f')}{after}"


def figure(value: Any, percent: bool = False) -> str:
    """A number, a share or a date as reports show it."""
    if not known(value):
        return "–"
    if isinstance(value, date):
        return date_format(value)
    if percent:
        share = round(value, 12)  # sums that should be 0 or 1 miss it by less
        return percentage(share, 0 if share in (0, 1) else 1)
    return localised(value, ".0f" if abs(value) >= 100 or value == round(value) else ".3g", grouped=True)
