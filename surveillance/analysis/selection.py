"""The records behind a figure. They are chosen by the rule that the reports use, and counted in the same way."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from django.db.models import QuerySet

from engine.outbreaks import Condition
from surveillance.analysis.model import Lens, Observed
from surveillance.analysis.reports import sample_size
from surveillance.context import events_met
from surveillance.models import Event, Record

Test = tuple[Condition, bool]  # and whether a record must meet it or fail it


@dataclass(frozen=True)
class Selection:
    ids: list[int]  # the likely ones first, and then the newest
    likely: int = 0
    cases: float = 0.0
    sampled: bool = False  # the cases are estimated


def select(
    lens: Lens, records: QuerySet[Record], tests: Sequence[Test], events: list[Event], column: int | None
) -> Selection:
    """Compared here and not in SQL, where "SÜD" is not "Süd" and text has no ranges."""
    records = records.order_by("-date", "-pk")
    if column is None and not tests:
        return Selection(list(records.values_list("pk", flat=True)))

    @cache
    def passes(day: date, text: str) -> bool:
        own = json.loads(text)
        attributes = own | events_met(events, day, own)
        return all(condition.holds(attributes) == wanted for condition, wanted in tests)

    listed = records.values_list("pk", "likely", "attributes", "date", "answers", "complete")
    rows = [row for row in listed if not tests or passes(row[3], row[2])]
    if column is None or not rows:
        return Selection([row[0] for row in rows])
    rows.sort(key=lambda row: f",{column}," not in row[1])
    sample = rows[:: math.ceil(len(rows) / sample_size(lens.model))]
    patterns, positions = lens.cases([Observed(*row[3:]) for row in sample])
    cases = lens.model.scorer.score(patterns).watched[positions, column].mean() * len(rows)
    likely = sum(f",{column}," in row[1] for row in rows)
    return Selection([row[0] for row in rows], likely, float(cases), len(sample) < len(rows))
