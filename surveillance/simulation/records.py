"""Made-up records from a base, laid out as a source would send them."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from engine import InputError
from engine.arrays import Ints
from engine.messages import message as _
from engine.outbreaks import Curve, Scenario, StateCurve, Stream, generate
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.names import Index, fold
from knowledge.core.vocabulary import FINDINGS, LISTS, OPENING
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.context import Calendar
from surveillance.intake.dates import EARLIEST, read_date
from surveillance.watches import current_version, watch_of

MAX_DAYS, MAX_RECORDS, MAX_A_DAY = 7500, 5_000_000, 100_000
MAX_DRAWS_A_DAY = 50_000_000  # records times variables
EXPOSED_CASES, EXPOSED_OTHERS = 0.85, 0.05
_DRAWS = 1_000_000  # made at once
RESERVED = ("id", "date", *LISTS)  # columns that mean something else in a file of records


class Block(NamedTuple):
    days: list[int]  # counted from the first
    stream: Stream
    attributes: dict[str, Sequence[str]]


class Simulation:
    """Its settings are text as people type it, so the form, the job and the command all pass the same.

    A curve is "100", or "day:value" points such as "0:100 30:150". `probabilities` and `outbreaks` hold "NAME@CURVE",
    where NAME is a diagnosis or "variable=state". `attributes` hold "name=value,value,…", which are drawn evenly.
    `exposure` names a yes/no attribute that most outbreak cases have, and few others.
    """

    def __init__(
        self,
        base: KnowledgeBase,
        *,
        days: int = 84,
        start: str = "",
        volume: str = "100",
        weekend: float = 1.0,
        probabilities: Sequence[str] = (),
        outbreaks: Sequence[str] = (),
        attributes: Sequence[str] = (),
        exposure: str = "",
        seed: int = 0,
    ) -> None:
        if not (1 <= days <= MAX_DAYS and 0 <= weekend <= 10 and seed >= 0):
            raise InputError(_("Give 1 to {:,} days, a weekend factor of 0 to 10, and a seed of 0 or more.", MAX_DAYS))
        self.base, self.seed, self.exposure = base, seed, exposure.strip()
        self.compiled = compiled(current_version(base))
        self.diagnoser = self.compiled.diagnoser(slip=0.0)
        first = read_date(start) if start else timezone.localdate() - timedelta(days=days - 1)
        if first < EARLIEST or (timezone.localdate() - first).days < days - 1:
            raise InputError(_("The simulation would run into the future. Start it earlier, or give fewer days."))
        self.dates = [first + timedelta(days=number) for number in range(days)]
        self.attributes = dict(map(_attribute, attributes))
        self.scenario = Scenario(
            volume=_curve(volume),
            week=tuple(weekend if (first.weekday() + number) % 7 >= 5 else 1.0 for number in range(7)),
            probabilities=tuple(_state_curve(self.compiled, text) for text in probabilities),
            outbreaks=tuple(_state_curve(self.compiled, text) for text in outbreaks),
            context=self._context(self.dates),
        )
        self._check()
        findings = [self.compiled.findings[key] for key in self.diagnoser.findings]
        pairs = [
            self.compiled.names.yes_and_no(f) if f.role == "finding" and ";" not in f.key else None for f in findings
        ]
        self._listed = [at for at, pair in enumerate(pairs) if pair]
        self._present = [self.diagnoser.network[f.key].index[p[0]] for f, p in zip(findings, pairs, strict=True) if p]
        # A finding that is named like another column, as the soybean's "date" is, goes in the list as "date=april".
        self._list = OPENING if any(fold(finding.key) == FINDINGS for finding in findings) else FINDINGS
        others = [at for at, pair in enumerate(pairs) if not pair]
        self._paired = [at for at in others if fold(findings[at].key) in RESERVED]
        self._columns = [at for at in others if at not in self._paired]

    @property
    def kept(self) -> list[str]:
        return [*self.attributes, *filter(None, [self.exposure])]

    @property
    def header(self) -> list[str]:
        return ["id", "date", self._list, *(self.diagnoser.findings[at] for at in self._columns), *self.kept]

    def blocks(self) -> Iterator[Block]:
        """The same settings and seed give the same records."""
        rng = np.random.default_rng(self.seed)
        step = max(1, int(_DRAWS / (self._busiest * len(self.diagnoser.network) + 1)))
        for start in range(0, len(self.dates), step):
            days = np.arange(start, min(start + step, len(self.dates)))
            stream = generate(self.diagnoser, self.scenario, days, rng)
            yield Block(days.tolist(), stream, dict(zip(self.kept, self._attributes(stream, rng), strict=True)))

    def rows(self) -> Iterator[list[str]]:
        made = 0
        for _days, stream, attributes in self.blocks():
            for day, *cells in zip(stream.days, *self._findings(stream), *attributes.values(), strict=True):
                made += 1
                yield [f"{self.seed}-{made}", self.dates[day].isoformat(), *cells]

    def planted(self) -> list[tuple[Diagnosis, date]]:
        """The diagnosis of each outbreak, and the first day on which its curve is above 0."""
        by_state = {(each.variable, each.state): each for each in self.compiled.diagnoses}
        rates = self.scenario.rates(np.arange(len(self.dates)))[:, 1:].T
        return [
            (by_state[each.variable, each.state], self.dates[(rate > 0).argmax()])
            for each, rate in zip(self.scenario.outbreaks, rates, strict=True)
            if (each.variable, each.state) in by_state and rate.any()
        ]

    def _findings(self, stream: Stream) -> Iterator[Sequence[str]]:
        names = np.array(self.diagnoser.findings, dtype=object)

        def cells(at: int, prefix: str = "") -> list[str]:
            states = [prefix + state for state in self.diagnoser.network[names[at]].states]
            return np.array([*states, ""])[stream.codes[:, at]].tolist()

        listed = names[self._listed]
        lists = [";".join(listed[present]) for present in stream.codes[:, self._listed] == self._present]
        for at in self._paired:
            lists = [";".join(filter(None, pair)) for pair in zip(lists, cells(at, f"{names[at]}="), strict=True)]
        yield lists
        yield from map(cells, self._columns)

    def _attributes(self, stream: Stream, rng: np.random.Generator) -> Iterator[Sequence[str]]:
        for values in self.attributes.values():
            yield rng.choice(values, len(stream.days)).tolist()
        if self.exposure:
            exposed = rng.random(len(stream.days)) < np.where(stream.extra, EXPOSED_CASES, EXPOSED_OTHERS)
            yield np.where(exposed, "yes", "no").tolist()

    def _context(self, dates: list[date]) -> dict[str, Ints]:
        """Context that the calendar knows for every day is fixed. Any other is sampled."""
        calendar = Calendar.of(self.compiled, watch_of(self.base))
        known = [calendar.context(day) for day in dates]
        return {
            key: np.array([self.diagnoser.network[key].index[day[key]] for day in known])
            for key in known[0]
            if all(key in day for day in known)
        }

    @property
    def _busiest(self) -> float:
        scenario = self.scenario
        return scenario.volume.peak * max(scenario.week) + sum(outbreak.curve.peak for outbreak in scenario.outbreaks)

    @property
    def _total(self) -> float:
        return float(self.scenario.rates(np.arange(len(self.dates))).sum())

    def _check(self) -> None:
        taken = {*RESERVED, *map(fold, self.compiled.findings)} if self.kept else set()
        for name in self.kept:
            if fold(name) in taken:
                raise InputError(_("“{}” already names a column or a finding. Give the attribute another name.", name))
            taken.add(fold(name))
        if any(each.curve.peak > 1 for each in self.scenario.probabilities):
            raise InputError(_("A probability is above 1. Write 30% as 0.3."))
        most = min(MAX_A_DAY, MAX_DRAWS_A_DAY // len(self.diagnoser.network))
        if self._busiest > most or self._total > MAX_RECORDS:
            raise InputError(
                _("A simulation makes at most {:,} records a day and {:,} in all. Ask for fewer.", most, MAX_RECORDS)
            )


def _curve(text: str) -> Curve:
    points = [point.rpartition(":") for point in re.split(r"[\s;]+|,(?=\s*\d+\s*:)", text.strip()) if point]
    try:
        numbers = tuple((float(day or 0), float(value)) for day, _colon, value in points)
    except ValueError:
        raise InputError(
            _("“{}” is not a curve. Write a number, or day:value points like 0:100 30:150.", text[:80])
        ) from None
    # A bare number holds for the whole simulation.
    return Curve(numbers if ":" in text or len(numbers) != 1 else (numbers[0], (MAX_DAYS, numbers[0][1])))


def _state_curve(base: Compiled, text: str) -> StateCurve:
    name, at, curve = text.rpartition("@")
    if not at:
        raise InputError(
            _("“{}” needs a name and a curve. Write it like {}@60:0 70:10.", text[:80], base.diagnoses[0].key)
        )
    for equals in re.finditer("=", name):
        variables = Index((variable, key, variable.label, ()) for key, variable in base.variables.items())
        for variable in variables.find(name[: equals.start()]):
            for state in base.names.values(variable, name[equals.end() :]):
                return StateCurve(variable.key, state, _curve(curve))
    diagnosis = base.diagnoses[base.names.diagnoses(name)[0]]
    return StateCurve(diagnosis.variable, diagnosis.state, _curve(curve))


def _attribute(text: str) -> tuple[str, list[str]]:
    name, _equals, listed = text.partition("=")
    values = [value.strip() for value in listed.split(",") if value.strip()]
    if not (name.strip() and values):
        raise InputError(_("“{}” is not an attribute with values. Write it like district=North,South.", text[:80]))
    return name.strip(), values
