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
from engine.outbreaks import RECORDS, SUMS
from surveillance.analysis.model import Lens
from surveillance.analysis.replay import Replay
from surveillance.context import days_from
from surveillance.models import Alert, Day, Reading, Source, Watch
from surveillance.watches import real_sources

ENTRIES = 1_000_000  # of tallies in memory at once


@dataclass(frozen=True)
class Detected:
    alerts: list[Alert]  # unsaved
    latest: date | None
    thresholds: dict[str, object]  # for `Watch.thresholds`
    inherited: date  # the days before this were judged by an earlier release, and have not changed since


def detect(watch: Watch, lens: Lens) -> Detected:
    """Saves each day's reading and each source's patience, and returns the alerts that the records raise."""
    model, base = lens.model, watch.base
    span = Day.objects.filter(source__in=real_sources(base)).aggregate(first=Min("date"), last=Max("date"))
    if span["first"] is None:
        Reading.objects.filter(base=base).delete()
        return Detected([], None, watch.thresholds, date.min)
    Reading.objects.filter(base=base).exclude(date__range=(span["first"], span["last"])).delete()

    purpose, thresholds = lens.purpose(watch), lens.thresholds(watch)
    inherited = _inherited(watch) if watch.thresholds.get("for") == purpose else date.min
    sources = list(real_sources(base).filter(days__isnull=False).distinct())
    replay = Replay(model, thresholds, watch.watched, len(sources))
    for block in _blocks(sources, days_from(span["first"], span["last"]), len(model.keys)):
        readings = {
            day: (round(tallies[:, RECORDS, 0].sum()), reading.astype("<f4").tobytes())
            for day, tallies in block.items()
            if (reading := replay.advance(day, tallies)) is not None
        }
        _save_readings(watch, min(block), max(block), readings)

    for source, patience in zip(sources, replay.monitor.patience()[0], strict=True):
        if source.patience != patience:
            Source.objects.filter(pk=source.pk).update(patience=min(int(patience), 3650))
    kept: dict[str, object] = {"for": purpose, "known": thresholds.known, "inherited": inherited.isoformat()}
    return Detected(replay.alerts(), span["last"], kept, inherited)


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


def _save_readings(watch: Watch, first: date, last: date, new: dict[date, tuple[int, bytes]]) -> None:
    stored = Reading.objects.filter(base=watch.base, date__range=(first, last))
    old = {day: (records, bytes(values)) for day, records, values in stored.values_list("date", "records", "values")}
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
