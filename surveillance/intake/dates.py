"""Dates as sources write them. One that could be two days is never guessed."""

import re
import warnings
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from dateutil import parser

from engine import InputError
from engine.messages import message as _

_TIME = r"(?:[T ,]+\d{1,2}[:.]\d\d.*)?"
_NUMBERS = re.compile(rf"(\d{{1,4}})([-/.]) ?(\d{{1,2}})\2 ?(\d{{1,4}})\.?{_TIME}", re.ASCII)
_SPREADSHEET_DAYS = re.compile(r"(\d{5})(?:[.,]\d+)?", re.ASCII)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
EARLIEST = date(1950, 1, 1)


def read_date(text: str, order: str = "") -> date:
    """`order` is "dmy", "mdy", "ymd", or empty if it is not known. A time of day is ignored."""
    text = text.strip()
    if not text:
        raise InputError(_("The date is missing. Write it like 2024-03-31."))
    try:
        found = _read(text[:100], order)
    except InputError:
        raise
    except (ValueError, ArithmeticError):
        raise InputError(_("“{}” is not a date. Write it like 2024-03-31.", text[:40])) from None
    if found < EARLIEST:
        raise InputError(_("“{}” is before {}. Check the year.", text[:40], EARLIEST.year))
    return found


def order_shown_by(texts: Iterable[str]) -> str:
    """The order of day and month that some dates prove, or nothing if they do not depend on it."""
    proof: dict[str, str] = {}
    doubtful = ""
    for text in texts:
        match = _NUMBERS.fullmatch(text.strip())
        if not match or len(match[1]) > 2:
            continue
        first, second = int(match[1]), int(match[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            proof.setdefault("dmy" if first > 12 else "mdy", text)
        elif first != second and max(first, second) <= 12 and match[2] != ".":
            doubtful = doubtful or text
    if len(proof) == 2:
        raise InputError(
            _("“{}” has the day first and “{}” the month. Use one order throughout.", proof["dmy"], proof["mdy"])
        )
    if doubtful and not proof:
        remedy = _("Set the source's order of dates (--date-order dmy or mdy), or write dates like 2024-03-31.")
        raise InputError(_("“{}” could have the day or the month first. {}", doubtful[:40], remedy))
    return next(iter(proof), "")


def _read(text: str, order: str) -> date:
    if match := _NUMBERS.fullmatch(text):
        return _from_numbers(match, order)
    if match := _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(days=int(match[1]))
    if not re.search(r"[^\W\d]{3}", text):
        return datetime.fromisoformat(text).date()
    # The parser fills gaps from a default, so two defaults that disagree show that a part is missing.
    with warnings.catch_warnings(action="ignore"):
        one, other = (parser.parse(text, default=datetime(n, n - 1999, n - 1999), dayfirst=True) for n in (2000, 2004))
    if one != other:
        raise ValueError(text)
    return one.date()


def _from_numbers(match: re.Match[str], order: str) -> date:
    first, second, third = int(match[1]), int(match[3]), int(match[4])
    if len(match[1]) == 4 or (order == "ymd" and len(match[4]) < 4):
        return date(_year(match[1]), second, third)
    if len(match[4]) not in (2, 4):
        raise ValueError(match[0])
    if order not in ("dmy", "mdy"):
        # No country writes the month first with dots.
        order = order_shown_by([match[0]]) or "dmy"
    return date(_year(match[4]), second, first) if order == "dmy" else date(_year(match[4]), first, second)


def _year(digits: str) -> int:
    number = int(digits)
    return number if len(digits) > 2 else number + (2000 if number < 70 else 1900)
