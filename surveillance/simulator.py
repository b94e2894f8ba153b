"""Made-up records from a base, laid out as a source would send them."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

import numpy as np
from django.utils import timezone

from engine import InputError
from engine.arrays import Ints
from engine.messages import message as _
from engine.outbreaks import Curve, Scenario, StateCurve, Stream, generate
from knowledge.core.compiled import Compiled
from knowledge.core.names import Index
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from surveillance.context import Calendar
from surveillance.intake.dates import EARLIEST, read_date
from surveillance.intake.loading import load_rows
from surveillance.models import Delivery
from surveillance.sources import keep_attributes, save_source, source_named
from surveillance.watches import current_version, watch_of

MAX_DAYS, MAX_RECORDS, MAX_A_DAY = 7500, 5_000_000, 100_000
MAX_DRAWS_A_DAY = 50_000_000  # records times variables
EXPOSED_CASES, EXPOSED_OTHERS = 0.85, 0.05
_DRAWS = 1_000_000  # made at once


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
        self._columns = [at for at, pair in enumerate(pairs) if not pair]

    @property
    def kept(self) -> list[str]:
        return [*self.attributes, *filter(None, [self.exposure])]

    @property
    def header(self) -> list[str]:
        return ["id", "date", "findings", *(self.diagnoser.findings[at] for at in self._columns), *self.kept]

    def rows(self) -> Iterator[list[str]]:
        """The same settings and seed give the same rows."""
        rng, made = np.random.default_rng(self.seed), 0
        step = max(1, int(_DRAWS / (self._busiest * len(self.diagnoser.network) + 1)))
        for start in range(0, len(self.dates), step):
            stream = generate(self.diagnoser, self.scenario, np.arange(start, min(start + step, len(self.dates))), rng)
            columns = [*self._findings(stream), *self._attributes(stream, rng)]
            for day, *cells in zip(stream.days, *columns, strict=True):
                made += 1
                yield [f"{self.seed}-{made}", self.dates[day].isoformat(), *cells]

    def load(self, source_name: str, progress: Callable[..., None] = lambda *_: None) -> Delivery:
        source = source_named(self.base, source_name)
        keep_attributes(source, self.kept)
        save_source(source)
        rows, name = enumerate(self.rows(), start=2), _("Simulation with seed {}", self.seed)
        return load_rows(source, name, self.header, rows, lambda done: progress(done, max(done, self._total), name))

    def _findings(self, stream: Stream) -> Iterator[Sequence[str]]:
        names = np.array(self.diagnoser.findings, dtype=object)
        listed = names[self._listed]
        yield [";".join(listed[present]) for present in stream.codes[:, self._listed] == self._present]
        for at in self._columns:
            yield np.array([*self.diagnoser.network[names[at]].states, ""])[stream.codes[:, at]].tolist()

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
