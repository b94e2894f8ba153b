"""Dates as sources write them. A column is read by one format that fits all of it, and is never guessed."""

from collections.abc import Iterable
from datetime import date
from itertools import combinations

from engine import InputError
from engine.messages import message as _
from surveillance.intake.date_forms import DMY, FORMATS, MDY, MONTH, WEEK, YMD, Readings, readings_of

EARLIEST = date(1950, 1, 1)
MONTHS = 12
HALF_CONVERTED = 3  # distinct dates of each kind, before a pattern among them is no longer chance


class DateColumn:
    """Shown a column's cells one by one, in constant memory, it then says which format they are in.

    A cell that no format fits has no say: its row is rejected later.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._fits: dict[str, str] = {}  # for each format, a cell that it fits and some others do not
        self._misfits: dict[str, str] = {}  # and one that it does not fit
        self._disputed: dict[tuple[str, str], str] = {}  # for two formats, a cell that they read differently
        self._years_ahead = False  # with the year first: 28/12/26 is no record from 2028
        self._dotted = True  # every disputed cell has dots
        self._ordered: set[date] = set()  # a few of the dates that are written in an order of their own
        self._plain: set[date] = set()  # and of those that every format reads alike
        self._split_at_twelve = True
        self._this_year = date.today().year
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        if not (readings := readings_of(text)):
            return
        plain = len(readings) == len(FORMATS)
        self._note_kind(readings[DMY] if plain else readings.get(DMY) or readings.get(MDY), plain)
        if plain:
            return
        for name in FORMATS:
            (self._fits if name in readings else self._misfits).setdefault(name, text)
        self._years_ahead |= YMD in readings and readings[YMD].year > self._this_year
        for one, other in combinations(readings, 2):
            if readings[one] != readings[other]:
                self._disputed.setdefault((one, other), text)
                self._dotted &= text.count(".") > 1

    def _note_kind(self, day: date | None, plain: bool) -> None:
        if day and self._split_at_twelve:
            self._split_at_twelve = plain == (day.day <= MONTHS)
            kind = self._plain if plain else self._ordered
            if len(kind) < HALF_CONVERTED and day.day != day.month:
                kind.add(day)

    @property
    def fitting(self) -> list[str]:
        names = [name for name in FORMATS if name not in self._misfits]
        return [name for name in names if not (name == YMD and self._years_ahead and len(names) > 1)]

    @property
    def proven(self) -> str:
        """The format, if the cells leave no other. A source remembers that one."""
        return self.fitting[0] if len(self.fitting) == 1 else ""

    def format(self, stated: str = "") -> str:
        """The format to read every cell by. `stated` is the source's own, which counts wherever it applies."""
        if self._split_at_twelve and min(len(self._plain), len(self._ordered)) >= HALF_CONVERTED:
            problem = _(
                "Dates after the 12th are text, such as “{}”, and earlier ones are not. A spreadsheet has probably "
                "swapped their days and months. Export the file again without opening it, or write all dates alike.",
                self._example(),
            )
            raise InputError(problem)
        fitting = self.fitting
        if stated and (stated not in self._misfits or (stated in self._fits and not fitting)):
            return stated
        if not fitting:
            first = self._example()
            other = self._misfits[next(iter(readings_of(first)))]
            raise InputError(_("No one format fits both “{}” and “{}”. Use one order throughout.", first, other[:40]))
        if stated in self._fits or (stated in (DMY, MDY) and self.proven in (DMY, MDY)):
            found = {"text": self._misfits[stated][:40], "stated": stated, "fitting": fitting[0]}
            problem = _("“{text}” is not in the source's order of dates, {stated}. The file fits {fitting}. ", **found)
            raise InputError(problem + _remedy(fitting[:1]))
        if self._dotted and DMY in fitting and MDY in fitting:
            fitting.remove(MDY)  # no country writes the month first with dots
        for pair in combinations(fitting, 2):
            if text := self._disputed.get(pair):
                raise InputError(_ambiguity(text, readings_of(text), *pair))
        return fitting[0]

    def _example(self) -> str:
        return next(iter(self._fits.values()))[:40]


def read_date(text: str, format: str = "") -> date:
    """By a column's format. Without one, the text must leave no doubt by itself. A time of day is ignored."""
    text = text.strip()
    if not text:
        raise InputError(_("The date is missing. Write it like 2024-03-31."))
    readings = readings_of(text)
    if not readings:
        raise InputError(_("“{}” is not a date. Write it like 2024-03-31.", text[:40]))
    found = readings.get(format or DateColumn([text]).format())
    if found is None:
        raise InputError(_("“{}” is not in the order of the other dates, {}. Correct it.", text[:40], format))
    if found < EARLIEST:
        raise InputError(_("“{}” is before {}. Check the year.", text[:40], EARLIEST.year))
    return found


def depends_on_format(text: str) -> bool:
    return 0 < len(readings_of(text)) < len(FORMATS)


def _ambiguity(text: str, readings: Readings, one: str, other: str) -> str:
    if (one, other) == (WEEK, MONTH):
        problem = _("“{}” could be a week or a month, and records need a day or a week. ", text[:40])
        return problem + _remedy([WEEK])
    found = {"text": text[:40], "one": readings[one], "other": readings[other], "first": one, "second": other}
    doubts = {MDY: _("the day or the month first"), YMD: _("the year last or first")}
    doubt = doubts.get(other, _("or without a day"))
    problem = _("“{text}” could be {one} ({first}) or {other} ({second}), with {doubt}. ", doubt=doubt, **found)
    return problem + _remedy([name for name in (one, other) if name != MONTH])


def _remedy(formats: list[str]) -> str:
    return _("Choose the order of dates (--date-order {}), or write dates like 2024-03-31.", " or ".join(formats))
