"""Readings and reports, made ready for templates."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
from django.db.models import Max, Q, QuerySet, Sum
from django.utils import timezone

from charts import Band, Chart, Mark, Series, line_chart
from engine.arrays import Floats
from engine.messages import message as _
from engine.outbreaks import Condition, Rule
from surveillance.analysis.model import Model
from surveillance.analysis.selection import Test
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
    """Each cause's cases over the latest periods, with the range that was expected."""

    def __init__(self, watch: Watch, model: Model, until: date = date.max, periods: int = PERIODS) -> None:
        readings = Reading.objects.filter(base=watch.base, date__lte=until).order_by("-date")[:periods]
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
        raised = [day for diagnosis, day in self._alerts if diagnosis == key]
        return trend_chart(self._model.names[column], self._dates, self._values[:, :, column], raised)


def trend_chart(name: str, dates: Sequence[date], readings: Floats, raised: Sequence[date]) -> Chart:
    """One cause's cases, against what was expected. `readings` is (dates, 3), as `Replay` gives them."""
    days, values = with_gaps(dates, readings)
    observed, expected, reach = values[:, 0], values[:, 1], 2 * np.sqrt(values[:, 2])
    # The first days' range is so wide that it would flatten the rest.
    high = np.minimum(expected + reach, 1.2 * max(np.nanmax(observed), np.nanmedian(expected + reach)))
    return line_chart(
        name or str(UNEXPLAINED_NAME),
        [Series(_("Cases"), days, observed.round(2))],
        x_label=_("Date"),
        y_label=_("Cases"),
        band=Band(_("Expected range"), days, np.clip(expected - reach, 0, high).round(1), high.round(1)),
        marks=[Mark(day, _("Alert")) for day in raised],
    )


@dataclass(frozen=True)
class Count:
    """Some records, the cases that they add up to, and the address of their list."""

    label: str
    records: int
    exact: float
    link: str

    @property
    def cases(self) -> str:
        return amount(self.exact)

    @property
    def share(self) -> float:
        return self.exact / self.records


def findings_on(watch: Watch | None, report: dict[str, Any], key: str) -> dict[str, Any]:
    """What a report says of one cause. With a watch, each figure links to the records behind it."""
    cause = cause_in(report, key)
    if "cases" not in cause:  # also a report of the first release, whose records are gone
        return {}

    def count(label: str, records: int, cases: float, tests: Sequence[Test] = ()) -> Count:
        query = {"cause": key or "-", "first": report["first"], "last": report["last"]}
        if tests:
            query["where"] = json.dumps([[*astuple(each), wanted] for each, wanted in tests], ensure_ascii=False)
        return Count(label, records, cases, link(watch, "records", **query) if watch else "")

    def split(rule: Rule) -> dict[str, Any]:
        scope = [(each, each in rule.within) for each in (*rule.within, *rule.outside)]
        label = condition_in_words(rule.condition)
        return {
            "scope": scope_in_words(rule),
            "inside": count(label, rule.records, rule.cases, [*scope, (rule.condition, True)]),
            "others": count(label, rule.other_records, rule.other_cases, [*scope, (rule.condition, False)]),
        }

    def breakdown(attribute: str, values: list[Any]) -> list[Count]:
        conditions = [Condition(attribute, "=", value) for value, _records, _cases in values]
        counts = [count(c.value, row[1], row[2], [(c, True)]) for row, c in zip(values, conditions, strict=True)]
        if (rest := report["records"] - sum(each.records for each in counts)) > 0 and not report["sampled"]:
            cases = max(0.0, cause["cases"] - sum(each.exact for each in counts))
            counts.append(count(_("Other or none"), rest, cases, [(each, False) for each in conditions]))
        return counts

    return span_of(report) | {
        "all": count(_("All"), report["records"], cause["cases"]),
        "prevalence": cause["prevalence"],
        "rules": [split(rule) for rule in rules_of(report, key)],
        "groups": [(attribute, breakdown(attribute, values)) for attribute, values in cause["groups"]],
    }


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
    link: str  # to their list

    @property
    def silent(self) -> bool:
        overdue = self.latest is None or (timezone.localdate() - self.latest).days > self.source.patience
        return overdue and not self.source.simulated


def statuses(watch: Watch) -> list[Status]:
    recent = Q(days__date__range=[watch.report.get(end, date.max) for end in ("first", "last")])
    sources = watch.base.sources.annotate(latest=Max("days__date"), recent=Sum("days__records", filter=recent))
    window = {end: watch.report[end] for end in ("first", "last") if watch.report}
    found = [Status(s, s.latest, s.recent or 0, link(watch, "records", source=s.pk, **window)) for s in sources]
    return sorted(found, key=lambda status: (not status.silent, status.source.key))
