"""Tidy tables of sessions and of their events, streamed. They name no user and hold no session's address."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from diagnose.models import Event, Session
from evaluation.logs.filters import progress_of

CHUNK = 2000
KEPT_VALUES = 4096  # a log repeats a few answers many times
TRUTH = {True: "true", False: "false"}

SESSION_COLUMNS = {
    "session": "pk",
    "case": "case__code",
    "version": "version__number",
    "group": "group",
    "answered": "answered",
    "leader": "leader",
    "leader_probability": "leader_probability",
    "confirmed": "case__confirmed",
    "verified": "case__verified",
    "started": "started_at",
    "finished": "finished_at",
    "last_active": "updated_at",
}
EVENT_COLUMNS = {
    "session": "session_id",
    "step": "sequence",
    "time": "at",
    "seconds": "seconds",
    "kind": "kind",
    "via": "via",
    "finding": "finding",
    "value": "values",
    "number": "number",
    "revised": "revised",
}


def session_rows(sessions: QuerySet[Session]) -> Iterator[list[Any]]:
    yield [*SESSION_COLUMNS, "outcome"]
    rows = sessions.order_by("started_at").values_list(*SESSION_COLUMNS.values()).iterator(CHUNK)
    for *plain, verified, started, finished, active in rows:
        times = _time(started), finished and _time(finished), _time(active)
        yield [*plain, TRUTH[verified], *times, progress_of(finished, active)]


def event_rows(sessions: QuerySet[Session]) -> Iterator[list[Any]]:
    yield list(EVENT_COLUMNS)
    events = Event.objects.filter(session__in=sessions.values("pk")).order_by("session_id", "sequence")
    # As text, which spares making a time and a list for every row. The database keeps its times in UTC.
    columns = EVENT_COLUMNS | {"time": Cast("at", TextField()), "value": Cast("values", TextField())}
    rows = events.values_list(*columns.values()).iterator(CHUNK)
    for session, step, at, *plain, values, number, revised in rows:
        yield [session, step, f"{at[:10]}T{at[11:19]}+00:00", *plain, _joined(values), number, TRUTH[revised]]


@lru_cache(KEPT_VALUES)
def _joined(values: str) -> str:
    return "|".join(json.loads(values))


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
