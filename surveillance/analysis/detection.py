"""Replays the daily summaries through the detector, from the first day on.

Replaying everything costs a fraction of a second a year, and means that the alerts depend only on the records: not on
the order in which they came, on corrections along the way, or on a job that was killed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from django.db.models import Max, Min

from engine.arrays import Floats
from engine.outbreaks import POINTING, SUMS, Episode, Monitor, Period, Thresholds
from surveillance.analysis.model import UNEXPLAINED, Lens, Model
from surveillance.context import days_from
from surveillance.models import Alert, Day, Reading, Source, Watch

TOGETHER = 7  # days within which records that point to a watched disease share an alert
ENTRIES = 4_000_000  # of tallies in memory at once


@dataclass(frozen=True)
class Detected:
    alerts: list[Alert]  # unsaved
    latest: date | None
    thresholds: dict[str, object]  # for `Watch.thresholds`
    inherited: date  # the days before this were judged by an earlier release, and have not changed since


def detect(watch: Watch, lens: Lens) -> Detected:
    """Saves each day's reading and each source's patience, and returns the alerts that the records raise."""
    model, base = lens.model, watch.base
    span = Day.objects.filter(source__base=base).aggregate(first=Min("date"), last=Max("date"))
    if span["first"] is None:
        Reading.objects.filter(base=base).delete()
        return Detected([], None, watch.thresholds, date.min)
    Reading.objects.filter(base=base).exclude(date__range=(span["first"], span["last"])).delete()

    purpose = f"{lens.version.content_id} {watch.false_alarms:g}"
    same = watch.thresholds.get("for") == purpose
    thresholds = Thresholds(model.scorer, watch.false_alarms, watch.thresholds["known"] if same else {})
    inherited = _inherited(watch) if same else date.min
    sources = list(base.sources.filter(days__isnull=False).distinct())
    monitor = Monitor((1, len(sources), len(model.keys)), thresholds, model.scorer.misattribution)
    sightings = _Sightings(model, watch.watched)
    for block in _blocks(sources, days_from(span["first"], span["last"]), len(model.keys)):
        periods = {day: monitor.advance(day, tallies[None]) for day, tallies in block.items()}
        for day, tallies in block.items():
            sightings.add(day, tallies[:, POINTING].sum(axis=0))
        _save_readings(watch, periods)

    for source, patience in zip(sources, monitor.patience()[0], strict=True):
        if source.patience != patience:
            Source.objects.filter(pk=source.pk).update(patience=min(int(patience), 3650))
    episodes = monitor.episodes[0]
    unexplained = [episode for episode in episodes if model.keys[episode.cause] == UNEXPLAINED]
    alerts = [_alert(model, episode, unexplained) for episode in episodes] + sightings.alerts
    kept: dict[str, object] = {"for": purpose, "known": thresholds.known, "inherited": inherited.isoformat()}
    return Detected(alerts, span["last"], kept, inherited)


def _inherited(watch: Watch) -> date:
    if "inherited" in watch.thresholds:
        end = date.fromisoformat(watch.thresholds["inherited"])
    else:  # the first release made the last analysis
        end = date.fromisoformat(watch.report["last"]) + timedelta(days=1) if watch.report else date.min
    changed = Day.objects.filter(source__base=watch.base, revision__gt=watch.analysed_revision, date__lt=end)
    return changed.aggregate(first=Min("date"))["first"] or end


def _blocks(sources: list[Source], days: list[date], columns: int) -> Iterator[dict[date, Floats]]:
    """Each day's tallies, (sources, SUMS, columns), some days at a time."""
    rows = {source.pk: row for row, source in enumerate(sources)}
    size = int(np.clip(ENTRIES // (len(sources) * SUMS * columns), 1, 200))
    for start in range(0, len(days), size):
        block = {day: np.zeros((len(sources), SUMS, columns)) for day in days[start : start + size]}
        stored = Day.objects.filter(source__base=sources[0].base_id, date__range=(min(block), max(block)))
        for source, day, tally in stored.values_list("source", "date", "tally"):
            # A day that arrived since the summaries were made has no tally yet. The next analysis takes it.
            if source in rows and len(tally) == 4 * SUMS * columns:
                block[day][rows[source]] = np.frombuffer(tally, "<f4").reshape(SUMS, columns)
        yield block


def _save_readings(watch: Watch, periods: dict[date, Period | None]) -> None:
    stored = Reading.objects.filter(base=watch.base, date__range=(min(periods), max(periods)))
    old = {day: (records, bytes(values)) for day, records, values in stored.values_list("date", "records", "values")}
    new = {day: (round(period.records.sum()), _values(period)) for day, period in periods.items() if period}
    if gone := old.keys() - new.keys():
        stored.filter(date__in=gone).delete()
    Reading.objects.bulk_create(
        [
            Reading(base=watch.base, date=day, records=n, values=v)
            for day, (n, v) in new.items()
            if old.get(day) != (n, v)
        ],
        update_conflicts=True,
        unique_fields=["base", "date"],
        update_fields=["records", "values"],
    )


def _values(period: Period) -> bytes:
    """The count's forecast, except while some source is too new to have one."""
    share, count = period.share, period.count
    shown = count if np.allclose(count.observed, share.observed) and count.expected.any() else share
    return np.concatenate([shown.observed, shown.expected, shown.variance]).astype("<f4").tobytes()


def _alert(model: Model, episode: Episode, unexplained: list[Episode]) -> Alert:
    key = model.keys[episode.cause]
    return Alert(
        kind=Alert.Kind.UNEXPLAINED if key == UNEXPLAINED else Alert.Kind.EXCESS,
        diagnosis=key,
        name=model.names[episode.cause],
        start=episode.start,
        date=episode.raised,
        last=episode.last,
        ongoing=episode.ongoing,
        reasons={
            "signal": episode.signal,
            "history": episode.history,
            # An unknown disease also raises the cause that it looks most like. Hiding that alert could hide a real one.
            "look_alike": key != UNEXPLAINED and any(map(episode.overlaps, unexplained)),
            **{name: round(getattr(episode, name), 2) for name in ("observed", "expected", "evidence", "threshold")},
        },
    )


class _Sightings:
    """Alerts for records that make a watched disease more likely than not."""

    def __init__(self, model: Model, watched: list[str]) -> None:
        self.alerts: list[Alert] = []
        self._model = model
        self._latest: dict[int, Alert | None] = {model.columns[key]: None for key in watched if key in model.columns}

    def add(self, day: date, pointing: Floats) -> None:
        for column, alert in self._latest.items():
            if alert and (day - alert.last).days > TOGETHER:
                alert.ongoing = False
            if pointing[column] < 0.5:
                continue
            if not (alert and alert.ongoing):
                key, name = self._model.keys[column], self._model.names[column]
                alert = Alert(kind=Alert.Kind.WATCHED, diagnosis=key, name=name, start=day, date=day, ongoing=True)
                self._latest[column] = alert
                self.alerts.append(alert)
            alert.last = day
            alert.reasons = {"records": alert.reasons.get("records", 0) + round(pointing[column])}
