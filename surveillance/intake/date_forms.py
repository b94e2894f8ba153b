"""Every day that the text of one date could mean, by the order of its parts."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

# Day, month and year in three orders; year and ISO week; and year and month, which is only there to be told from it.
DMY, MDY, YMD, WEEK, MONTH = FORMATS = ("dmy", "mdy", "ymd", "yw", "ym")
LONGEST = 100  # characters
REMEMBERED = 50_000
CENTURY_PIVOT = 70  # a two-digit year below it is in this century
YEARS = range(1900, 2100)  # four digits that can be told as a year when no separator stands beside them
SPREADSHEET_EPOCH = date(1899, 12, 30)

Readings = Mapping[str, date]

# In English, German, French, Italian, Spanish, Portuguese and Dutch, without accents. Each may be cut short.
_MONTHS = (
    "january januar janner janvier gennaio enero janeiro januari",
    "february februar fevrier febbraio febrero fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril aprile abril",
    "may mai maggio mayo maio mei",
    "june juni juin giugno junio junho",
    "july juli juillet luglio julio julho",
    "august aout agosto augustus",
    "september septembre settembre septiembre setembro",
    "october oktober octobre ottobre octubre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre dicembre diciembre dezembro",
)
_WEEKDAYS = (
    "monday montag lundi lunedi lunes maandag",
    "tuesday dienstag mardi martedi martes dinsdag",
    "wednesday weds mittwoch mercredi mercoledi miercoles woensdag",
    "thursday donnerstag jeudi giovedi jueves donderdag",
    "friday freitag vendredi venerdi viernes vrijdag",
    "saturday samstag samedi sabato sabado zaterdag",
    "sunday sonntag dimanche domenica domingo zondag",
)
_FILLERS = frozenset({"st", "nd", "rd", "th", "er", "of", "de", "at", "t", "z", "h", "hrs", "am", "pm", "uhr", "utc"})
_TIME = re.compile(
    r"(?<!\d)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]\.?m\b\.?)?"
    r"( ?(z|utc|(?!sat|oct|okt|out|set|sept|mrt)[a-z]{1,4}t)\b)?( ?[-+]\d\d(:?\d\d)?)?( \(.*\))?"
)
_SAS_TIME = re.compile(r"(?<=[a-z]{3})(\d{2}|\d{4}):")  # 20DEC26:10:00:00
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?", re.ASCII)
_WEEK_WORD = r"(?:w|wk|week|kw|cw)"
_WEEKS = (
    re.compile(rf"(?P<year>\d{{4}})[-/ _]*{_WEEK_WORD}[-. ]*(?P<week>\d\d?)(?:-?(?P<day>[1-7]))?"),
    re.compile(rf"{_WEEK_WORD}[-. ]*(?P<week>\d\d?)[-/ ,]+(?P<year>\d{{4}})(?P<day>)"),
)


def readings_of(text: str) -> Readings:
    """In the order of FORMATS. A text that leaves no doubt has the same day for all; one that is no date has none."""
    if len(text) > LONGEST:
        return {}
    text = text.strip().casefold()
    return _readings(_TIME.sub(" ", _SAS_TIME.sub(r"\1 ", text)).strip() if ":" in text else text)


@lru_cache(REMEMBERED)
def _readings(text: str) -> Readings:
    if serial := _SERIAL.fullmatch(text):
        return dict.fromkeys(FORMATS, SPREADSHEET_EPOCH + timedelta(days=int(serial[1])))
    if week := _WEEKS[0].fullmatch(text) or _WEEKS[1].fullmatch(text):
        with suppress(ValueError):
            day = date.fromisocalendar(int(week["year"]), int(week["week"]), int(week["day"] or 1))
            return dict.fromkeys(FORMATS, day)
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parts, weekdays = [], set(range(7))
    for word in re.findall(r"\d+|[^\W\d_年月日]+", letters):
        if word.isdecimal() or _named(word, _MONTHS, 3):
            parts.append(word)
        elif word not in _FILLERS:
            weekdays &= {number - 1 for number in _named(word, _WEEKDAYS, 2)}
    found: dict[str, date] = {}
    for formats, year, month, day_of_month in _candidates(parts):
        with suppress(ValueError):
            day = _day(formats, year, month, day_of_month)
            if day.weekday() in weekdays:
                found |= dict.fromkeys(formats, day)
    return {name: found[name] for name in FORMATS if name in found}


def _candidates(parts: list[str]) -> Iterator[tuple[tuple[str, ...], str, str, str]]:
    """Formats, each with the year, month (or week) and day that it would take the parts for."""
    first = parts[0] if parts else ""
    if first.isdecimal() and len(first) in (6, 8, 12, 14) and _is_time(parts[1:]):
        if len(first) == 6:
            yield from _candidates([first[:2], first[2:4], first[4:]])
            yield from _candidates([first[:4], first[4:]]) if len(parts) == 1 else ()
        elif int(first[4:8]) in YEARS:
            yield from _candidates([first[:2], first[2:4], first[4:8]])
        else:
            yield FORMATS, first[:4], first[4:6], first[6:8]
    elif len(parts) == 2 and all(map(str.isdecimal, parts)):
        year, number = parts if len(first) == 4 else reversed(parts)
        if len(year) == 4 and len(number) <= 2 and int(year) in YEARS:
            yield from (((name,), year, number, "1") for name in (WEEK, MONTH))
    elif len(parts) >= 3 and _is_time(parts[3:]):
        yield from _orders(*parts[:3])


def _orders(first: str, second: str, third: str) -> Iterator[tuple[tuple[str, ...], str, str, str]]:
    if not first.isdecimal():
        yield FORMATS, third, first, second
    elif len(first) == 4:
        yield FORMATS, first, second, third
    elif not second.isdecimal() and len(third) == 4:
        yield FORMATS, third, second, first
    else:
        # Whoever puts the month first in numbers still writes 24-Mar-04 with the year last.
        yield (DMY,) if second.isdecimal() else (DMY, MDY), third, second, first
        if second.isdecimal():
            yield (MDY,), third, first, second
        if len(first) == 2:
            yield (YMD,), first, second, third


def _day(formats: tuple[str, ...], year: str, month: str, day: str) -> date:
    if len(year) not in (2, 4) or len(day) > 2:
        raise ValueError(year)
    if formats == (WEEK,):
        return date.fromisocalendar(int(year), int(month), 1)
    (number,) = [int(month)] if month.isdecimal() and len(month) <= 2 else _named(month, _MONTHS, 3)
    return date(_year(year), number, int(day))


def _year(digits: str) -> int:
    number = int(digits)
    return number if len(digits) > 2 else number + (2000 if number < CENTURY_PIVOT else 1900)


def _named(word: str, names: tuple[str, ...], shortest: int) -> set[int]:
    """The months or weekdays, counted from 1, whose name starts with a word."""
    return {number for number, own in enumerate(names, 1) if len(word) >= shortest and f" {word}" in f" {own}"}


def _is_time(parts: list[str]) -> bool:
    """Nothing, or a time without colons, such as 1435, 14.35 or 143500+0100. Not a second date."""
    if not all(map(str.isdecimal, parts)):
        return False
    if parts and len(parts[0]) > 2:
        return len(parts[0]) in (3, 4, 6) and len(parts) <= 2
    return all(len(part) != 4 for part in parts[1:3])
