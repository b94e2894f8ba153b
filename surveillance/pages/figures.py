"""Readings and reports, made ready for templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
from django.db.models import Max, Q, QuerySet, Sum
from django.utils import timezone

from charts import Band, Chart, Mark, Series, line_chart
from engine.messages import message as _
from surveillance.analysis.model import Model
from surveillance.models import Alert, Reading, Source, Watch
from surveillance.pages.frame import UNEXPLAINED_NAME, link
from surveillance.wording import amount, cause_in, condition_in_words, reason, rule_in_words, rules_of, scope_in_words

PERIODS = 90  # in a chart


def with_gaps(dates: Sequence[date], values: Any) -> tuple[list[date], Any]:
    """Adds a NaN wherever periods are missing, so that silence breaks the line instead of reading as zero."""
    steps = [(later - earlier).days for earlier, later in pairwise(dates)]
    usual = median(steps or [1])
    after = [position + 1 for position, step in enumerate(steps) if step > 1.5 * usual]
    days = sorted([*dates, *(dates[position] - timedelta(days=1) for position in after)])
    return days, np.insert(np.asarray(values, dtype=float), after, np.nan, axis=0)


class Trends:
    """Each cause's soft count over the latest periods, with the range that was expected."""

    def __init__(self, watch: Watch, model: Model, until: date = date.max) -> None:
        readings = Reading.objects.filter(base=watch.base, date__lte=until).order_by("-date")[:PERIODS]
        # Readings of another size were made with an earlier version, and are about to be replaced.
        rows = sorted((r.date, bytes(r.values)) for r in readings if len(r.values) == 12 * len(model.keys))
        self._model, self._dates = model, [day for day, _values in rows]
        self._values = np.frombuffer(b"".join(values for _day, values in rows), "<f4").reshape(-1, 3, len(model.keys))
        shown = watch.base.alerts.filter(withdrawn=False, date__range=(min(self._dates, default=until), until))
        self._alerts = list(shown.values_list("diagnosis", "date"))

    def chart(self, key: str) -> Chart | None:
        if key not in self._model.columns or not self._dates:
            return None
        column = self._model.columns[key]
        days, values = with_gaps(self._dates, self._values[:, :, column])
        observed, expected, reach = values[:, 0], values[:, 1], 2 * np.sqrt(values[:, 2])
        # The first days' range is so wide that it would flatten the rest.
        high = np.minimum(expected + reach, 1.2 * max(np.nanmax(observed), np.nanmedian(expected + reach)))
        return line_chart(
            self._model.names[column] or str(UNEXPLAINED_NAME),
            [Series(_("Cases") if key else _("Records"), days, observed.round(1))],
            x_label=_("Date"),
            y_label=_("Sum of probabilities"),
            band=Band(_("Expected range"), days, np.clip(expected - reach, 0, high).round(1), high.round(1)),
            marks=[Mark(day, _("Alert")) for diagnosis, day in self._alerts if diagnosis == key],
        )


def findings_on(watch: Watch, report: dict[str, Any], key: str) -> dict[str, Any]:
    """What a report says of one cause, with a link from each figure to the records behind it."""
    cause = cause_in(report, key)
    if not cause:
        return {}
    span = {"cause": key or "-", "first": report["first"], "last": report["last"]}
    rules = [
        {
            "rule": rule,
            "condition": condition_in_words(rule.condition),
            "scope": scope_in_words(rule),
            "cases": amount(rule.cases),
            "other_cases": amount(rule.other_cases),
            "link": rule.condition.relation == "="
            and link(watch, "records", **span, attribute=rule.condition.attribute, value=rule.condition.value),
        }
        for rule in rules_of(report, key)
    ]
    groups = [
        (
            attribute,
            [
                (
                    value,
                    records,
                    amount(cases),
                    cases / records,
                    link(watch, "records", **span, attribute=attribute, value=value),
                )
                for value, records, cases in values
            ],
        )
        for attribute, values in cause["groups"]
    ]
    return cause | span_of(report) | {"rules": rules, "groups": groups, "link": link(watch, "records", **span)}


def span_of(report: dict[str, Any]) -> dict[str, Any]:
    dates = {end: date.fromisoformat(report[end]) for end in ("first", "last")}
    return dates | {"records": report["records"], "sampled": report["sampled"]}


def described(alerts: QuerySet[Alert] | Sequence[Alert]) -> list[tuple[Alert, str, list[str]]]:
    """Each alert with its reason and predictors in words."""
    return [(each, reason(each), list(map(rule_in_words, rules_of(each.report, each.diagnosis)))) for each in alerts]


@dataclass(frozen=True)
class Status:
    source: Source
    latest: date | None
    recent: int  # records in the window

    @property
    def silent(self) -> bool:
        return self.latest is None or (timezone.localdate() - self.latest).days > self.source.patience


def statuses(watch: Watch) -> list[Status]:
    recent = Q(days__date__gte=watch.report.get("first", date.max))
    sources = watch.base.sources.annotate(latest=Max("days__date"), recent=Sum("days__records", filter=recent))
    found = [Status(source, source.latest, source.recent or 0) for source in sources]
    return sorted(found, key=lambda status: (not status.silent, status.source.key))
