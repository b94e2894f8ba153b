"""Prevalence, predictors and breakdowns over some days, worked out once so that no page has to read many records.

A report is JSON: {"first", "last", "records", "sampled", "stamp", "causes": [{"key", "name", "prevalence", "prior",
"rules": [predictors.Rule], "groups": [[attribute, [[value, records, cases]]]]}]}.
"""

import json
from collections import Counter
from dataclasses import asdict, replace
from datetime import date
from typing import Any

import numpy as np
from django.db.models import F

from engine.arrays import Floats, top
from engine.outbreaks import Candidates, fitted_posteriors
from knowledge.core.document import content_hash
from knowledge.models import KnowledgeBase
from surveillance.analysis.model import Lens, Observed
from surveillance.context import events_met
from surveillance.models import Day, Event, Record

MAX_RECORDS = 20_000  # a longer window is sampled
MAX_CAUSES = 30  # the commonest, in the dashboard's report
MAX_GROUPS = 12  # values of an attribute, in a breakdown
_PRIME, _STRIDE = 10_007, 6_185  # spreads consecutive ids evenly, whatever cycle the file had

Report = dict[str, Any]


def window_report(
    base: KnowledgeBase, lens: Lens, first: date, last: date, old: Report, column: int | None = None
) -> Report:
    """The report on one column, or on the commonest. `old` is returned if nothing behind it has changed."""
    days = Day.objects.filter(source__base=base, date__range=(first, last)).order_by("pk")
    summaries = list(days.values_list("records", "pk", "revision", "scored_with"))
    events = list(Event.objects.filter(base=base, first__lte=last, last__gte=first))
    stamp = content_hash(repr((first, last, column, summaries, [event.pk for event in events])))
    if old.get("stamp") == stamp:
        return old
    total = sum(summary[0] for summary in summaries)
    rows = _records(base, lens, first, last, total)
    report = {"first": str(first), "last": str(last), "records": total, "sampled": len(rows) < total, "stamp": stamp}
    return report | {"causes": _causes(lens, rows, events, total, column) if rows and total else []}


def _records(base: KnowledgeBase, lens: Lens, first: date, last: date, total: int) -> list[tuple[Any, ...]]:
    records = Record.objects.filter(source__in=base.sources.all(), date__range=(first, last))
    most = min(MAX_RECORDS, max(500, 10 * lens.model.scorer.chunk))
    if total > most:
        records = records.alias(lot=F("pk") * _STRIDE % _PRIME).filter(lot__lt=max(1, _PRIME * most // total))
    # In an order of their own, so that the shuffles behind the predictors do not depend on the order of arrival.
    return sorted(records.values_list("date", "answers", "complete", "attributes"))


def _causes(
    lens: Lens, rows: list[tuple[Any, ...]], events: list[Event], total: int, column: int | None
) -> list[Report]:
    model = lens.model
    cases, patterns = lens.cases([Observed(*row[:3]) for row in rows])
    scores, shares = model.scorer.score(cases), np.bincount(patterns) / len(rows)
    labels = np.column_stack([fitted_posteriors(model.scorer, cases, scores, shares * len(rows)), scores.unexplained])
    priors = shares @ scores.priors
    # One made-up record at the prior: a cause that no record shows is rare, not impossible.
    prevalences = (len(rows) * shares @ labels + np.append(priors, 0)) / (len(rows) + 1)
    expected = [*priors.tolist(), None]
    attributes = _Attributes([(row[0], json.loads(row[3])) for row in rows], events, total / len(rows))
    columns = [*top(prevalences[:-1], MAX_CAUSES), len(model.causes)] if column is None else [column]
    return [
        {"key": model.keys[at], "name": model.names[at], "prevalence": prevalences[at], "prior": expected[at]}
        | attributes.against(labels[patterns, at])
        for at in columns
    ]


class _Attributes:
    """The attributes of a window's records, with events joined in and letter case made uniform."""

    def __init__(self, records: list[tuple[date, dict[str, str]]], events: list[Event], scale: float) -> None:
        names = _usual_spellings(Counter(name for _, own in records for name in own))
        values = _usual_spellings(Counter(pair for _, own in records for pair in own.items()))
        rows = [
            {names[name]: values[name, value][1] for name, value in own.items()} | events_met(events, day, own)
            for day, own in records
        ]
        self.scale = scale  # from the sample to the whole window
        self.candidates = Candidates(rows)

    def against(self, labels: Floats) -> Report:
        rules = [
            replace(
                rule,
                records=round(rule.records * self.scale),
                cases=rule.cases * self.scale,
                other_records=round(rule.other_records * self.scale),
                other_cases=rule.other_cases * self.scale,
            )
            for rule in self.candidates.rules(labels, np.random.default_rng(0))
        ]
        groups: dict[str, list[Any]] = {}
        for condition, records, cases in sorted(self.candidates.totals(labels), key=lambda total: -total[2]):
            if condition.relation == "=" and len(groups.setdefault(condition.attribute, [])) < MAX_GROUPS:
                groups[condition.attribute].append([condition.value, round(records * self.scale), cases * self.scale])
        return {"rules": [asdict(rule) for rule in rules], "groups": sorted(groups.items())}


def _usual_spellings(counts: Counter[Any]) -> dict[Any, Any]:
    usual: dict[str, Any] = {}
    return {text: usual.setdefault(repr(text).casefold(), text) for text, _ in counts.most_common()}
