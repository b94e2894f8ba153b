"""Scores the records of stale days, a bounded number at a time, and sums each day."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from django.db import transaction

from engine.arrays import Floats
from engine.outbreaks import RECORDS
from knowledge.models import KnowledgeBase
from surveillance.analysis.model import Lens, Observed
from surveillance.bulk import write_likely
from surveillance.models import Day, Record

PAGE = 10_000
LIKELY = 0.1  # the probability from which a record is listed under a cause


class StaleDay(NamedTuple):
    pk: int
    source: int
    date: date
    revision: int


class StaleRecord(NamedTuple):
    day: StaleDay
    pk: int
    likely: str
    observed: Observed


def summarise(base: KnowledgeBase, lens: Lens, progress: Callable[[int, int], None]) -> None:
    """A day is saved whole or not at all, and only if its records have not changed meanwhile."""
    stamp = cache(lens.stamp)
    days = Day.objects.filter(source__base=base).order_by("date", "source")
    listed = days.values_list("pk", "source", "date", "revision", "scored_with")
    stale = [StaleDay(*row[:4]) for row in listed if row[4] != stamp(row[2])]
    rows, done = _rows(stale), 0
    sums: dict[StaleDay, Floats] = {}
    while chunk := list(islice(rows, min(PAGE, lens.model.scorer.chunk))):
        _score(lens, chunk, sums)
        finished = {day: sums.pop(day) for day in list(sums) if day != chunk[-1].day}
        _save(finished, stamp)
        done += len(finished)
        progress(done, len(stale))
    _save(sums, stamp)


def _rows(days: list[StaleDay]) -> Iterator[StaleRecord]:
    """By pages, since a cursor that stayed open would pin SQLite's snapshot and make the next write fail."""
    for day in days:
        records = Record.objects.filter(source=day.source, date=day.date).order_by("pk")
        after = 0
        while True:
            page = list(records.filter(pk__gt=after).values_list("pk", "likely", "answers", "complete")[:PAGE])
            if not page and not after:
                Day.objects.filter(pk=day.pk, revision=day.revision).delete()
            yield from (
                StaleRecord(day, pk, likely, Observed(day.date, text, whole)) for pk, likely, text, whole in page
            )
            if len(page) < PAGE:
                break
            after = page[-1][0]


def _score(lens: Lens, chunk: list[StaleRecord], sums: dict[StaleDay, Floats]) -> None:
    cases, patterns = lens.cases([row.observed for row in chunk])
    scores = lens.model.scorer.score(cases)
    for day, members in groupby(range(len(chunk)), key=lambda position: chunk[position].day):
        distinct, counts = np.unique(patterns[list(members)], return_counts=True)
        sums[day] = sums.get(day, 0) + scores.tally(distinct, counts.astype(float))

    labels = [f",{','.join(map(str, np.flatnonzero(row)))}," for row in scores.watched >= LIKELY]
    changed: dict[str, list[int]] = {}
    for row, pattern in zip(chunk, patterns, strict=True):
        if row.likely != labels[pattern]:
            changed.setdefault(labels[pattern], []).append(row.pk)
    with transaction.atomic():
        for label, pks in changed.items():
            write_likely(label, pks)


def _save(sums: dict[StaleDay, Floats], stamp: Callable[[date], str]) -> None:
    days = list(sums)
    for start in range(0, len(days), 100):
        with transaction.atomic():
            for day in days[start : start + 100]:
                Day.objects.filter(pk=day.pk, revision=day.revision).update(
                    scored_with=stamp(day.date),
                    records=round(sums[day][RECORDS, 0]),
                    tally=sums[day].astype("<f4").tobytes(),
                )
