"""The records behind a figure. They are chosen by the rule that the reports use, and counted in the same way."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
from django.db.models import QuerySet

from engine.outbreaks import Condition
from surveillance.analysis.model import Lens, Observed
from surveillance.analysis.reports import sample_size
from surveillance.context import events_met
from surveillance.models import Event, Record

Test = tuple[Condition, bool]  # and whether a record must meet it or fail it


@dataclass(frozen=True)
class Selection:
    ids: list[int]  # the likeliest first, and then the newest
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
    sample = rows[:: math.ceil(len(rows) / sample_size(lens.model))]
    patterns, positions = lens.cases([Observed(*row[3:]) for row in sample])
    cases, sampled = lens.model.scorer.score(patterns).watched_column(column)[positions], len(sample) < len(rows)
    # Of too many to score, it is known only which ones the analysis found likely.
    weights = np.array([f",{column}," in row[1] for row in rows], dtype=float) if sampled else cases
    ids = [rows[at][0] for at in np.argsort(-weights, kind="stable")]
    return Selection(ids, float(cases.mean() * len(rows)), sampled)
