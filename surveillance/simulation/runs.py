"""A simulation goes through the detector in memory, alone, and leaves one row that nothing else reads."""

from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
from django.db import transaction

from engine import InputError
from engine.arrays import Floats, Ints, top
from engine.messages import message as _
from engine.outbreaks import SUMS, Patterns
from knowledge.models import KnowledgeBase
from surveillance.analysis.model import Lens, Model
from surveillance.analysis.replay import Replay
from surveillance.analysis.reports import TRACED, Sample, report_on, sample_size
from surveillance.models import MAX_NAME, Alert, SimulatedRun
from surveillance.simulation.records import Simulation
from surveillance.watches import watch_of

MAX_RUNS = 100  # that one base keeps
MAX_READINGS = 5_000_000  # days times causes, which a run holds in memory
MAX_TRACED = 10  # alerts of a run that get predictors and a chart: the latest
COMMONEST = 3  # causes that are charted in any case
FACTS = ("kind", "diagnosis", "name", "ongoing", "reasons", "report")
DATES = ("start", "date", "last")


def check_room(base: KnowledgeBase, name: str) -> None:
    if not 0 < len(name.strip()) <= MAX_NAME or not name.strip().isprintable():
        raise InputError(_("Give the run a name of 1 to {} printable characters.", MAX_NAME))
    if base.simulated_runs.count() >= MAX_RUNS:
        raise InputError(_("A knowledge base keeps at most {} simulated runs. Delete one in the simulator.", MAX_RUNS))


def run_simulation(
    base: KnowledgeBase, name: str, settings: dict[str, Any], progress: Callable[..., None] = lambda *_: None
) -> SimulatedRun:
    """Under the base's own false-alarm rate and watched diseases. The same run made again replaces itself."""
    check_room(base, name)
    simulation, watch = Simulation(base, **settings), watch_of(base)
    lens = Lens(watch)
    if len(simulation.dates) > (most := MAX_READINGS // len(lens.model.keys)):
        raise InputError(_("A run on a base with so many diagnoses covers at most {:,} days. Give fewer.", most))
    replay = Replay(lens.model, lens.thresholds(watch), watch.watched, sources=1)
    readings, records = {}, {}
    for block in simulation.blocks():
        for number in block.days:
            day, codes = simulation.dates[number], block.stream.codes[block.stream.days == number]
            records[day] = len(codes)
            if (reading := replay.advance(day, _tally(lens.model, codes)[None])) is not None:
                readings[day] = reading
            progress(number, len(simulation.dates), _("Simulating records"))

    alerts = sorted(replay.alerts(), key=lambda alert: (alert.date, alert.kind, alert.diagnosis))
    _trace(lens.model, simulation, alerts[-MAX_TRACED:], readings, records)
    planted = simulation.planted()
    result = {
        "first": str(simulation.dates[0]),
        "last": str(simulation.dates[-1]),
        "records": sum(records.values()),
        "false_alarms": watch.false_alarms,
        "planted": [{"key": each.key, "name": each.name, "start": str(day)} for each, day in planted],
        "alerts": [{f: getattr(a, f) for f in FACTS} | {f: str(getattr(a, f)) for f in DATES} for a in alerts],
        "dates": [str(day) for day in readings],
        "trends": _trends(lens.model, readings, [each.key for each, _day in planted], alerts[-MAX_TRACED:]),
    }
    fields = {"name": name.strip(), "version": lens.version, "settings": settings | {"start": result["first"]}}
    with transaction.atomic():
        base.simulated_runs.filter(**fields).delete()
        return SimulatedRun.objects.create(base=base, result=result, **fields)


def alerts_of(run: SimulatedRun) -> list[Alert]:
    """For wording only. They have no base, so the database would refuse them."""
    return [Alert(**each | {name: date.fromisoformat(each[name]) for name in DATES}) for each in run.result["alerts"]]


def _tally(model: Model, codes: Ints) -> Floats:
    tally, chunk = np.zeros((SUMS, len(model.keys))), model.scorer.chunk
    distinct, counts = np.unique(codes, axis=0, return_counts=True)
    for start in range(0, len(distinct), chunk):
        part = counts[start : start + chunk].astype(float)
        tally += model.scorer.score(Patterns(distinct[start : start + chunk], {})).tally(np.arange(len(part)), part)
    return tally


def _trace(
    model: Model, simulation: Simulation, alerts: list[Alert], readings: dict[date, Floats], records: dict[date, int]
) -> None:
    """Gives each alert its report. The records are made a second time, since there may be too many to hold."""
    totals = [sum(count for day, count in records.items() if each.start <= day <= each.until) for each in alerts]
    kept: list[list[tuple[Ints, date, dict[str, str]]]] = [[] for _alert in alerts]
    rng = np.random.default_rng(0)
    for block in simulation.blocks() if alerts else ():
        days, lots = block.stream.days, rng.random(len(block.stream.days))
        for alert, total, rows in zip(alerts, totals, kept, strict=True):
            first, last = ((day - simulation.dates[0]).days for day in (alert.start, alert.until))
            for row in np.flatnonzero((first <= days) & (days <= last) & (lots * total < sample_size(model))).tolist():
                attributes = {name: values[row] for name, values in block.attributes.items()}
                rows.append(
                    (block.stream.codes[row].astype(model.scorer.code_type), simulation.dates[days[row]], attributes)
                )
    for alert, total, rows in zip(alerts, totals, kept, strict=True):
        codes, dates, attributes_of = zip(*rows, strict=True)
        distinct, positions = np.unique(codes, axis=0, return_inverse=True)
        sample = Sample(Patterns(distinct, {}), positions, dates, attributes_of, total)
        cases = np.sum([each[0] for day, each in readings.items() if alert.start <= day <= alert.until], axis=0)
        column = model.columns[alert.diagnosis]
        alert.report = report_on(model, sample, alert.start, alert.until, cases, column, alert.date + TRACED)


def _trends(model: Model, readings: dict[date, Floats], planted: list[str], alerts: list[Alert]) -> list[Any]:
    """The key, name and readings of each cause that the run's page charts."""
    cases = sum((each[0, :-1] for each in readings.values()), np.zeros(len(model.causes)))
    keys = [*planted, *(alert.diagnosis for alert in alerts)] or [model.keys[at] for at in top(cases, COMMONEST)]
    columns = [model.columns[key] for key in dict.fromkeys(keys) if key in model.columns]
    return [[model.keys[at], model.names[at], [each[:, at].tolist() for each in readings.values()]] for at in columns]
