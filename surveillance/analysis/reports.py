"""Cases, prevalence, predictors and breakdowns over some days, worked out once so that pages need read no records.

A report is JSON: {"first", "last", "records", "sampled", "stamp", "causes": [{"key", "name", "cases", "prevalence",
"prior", "rules": [Rule], "tree": [Rule], "groups": [[attribute, [[value, records, cases]]]]}]}.

Cases are always what the detector counts, `Scored.watched`. The prevalence and the `tree` that sharpens one record
rest on priors that were fitted to these days, and are never shown as cases.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import F, QuerySet

from engine.arrays import Floats, Ints, top
from engine.outbreaks import CASES, SUMS, Candidates, Patterns, Reweighted, Rule, Scored, fitted_posteriors, is_borrowed
from knowledge.core.document import content_hash
from knowledge.models import KnowledgeBase
from surveillance.analysis.model import Lens, Model, Observed
from surveillance.context import events_met
from surveillance.models import Day, Event, Record
from surveillance.watches import real_sources

MAX_RECORDS = 20_000  # a longer window is sampled
_SAMPLE_ENTRIES = 20_000_000  # records x the numbers that each brings, which bounds the time of a report
MAX_CAUSES = 30  # the commonest, in the dashboard's report
MAX_GROUPS = 12  # values of an attribute, in a breakdown
# An outbreak's source shows best in its first weeks, before it spreads from person to person.
TRACED = timedelta(days=28)
_PRIME, _STRIDE = 10_007, 6_185  # spreads consecutive ids evenly, whatever cycle the file had

Report = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    """The records of some days, or an even share of them."""

    patterns: Patterns
    rows: Ints  # each record's pattern
    dates: Sequence[date]
    attributes: Sequence[dict[str, str]]
    total: int  # records that they stand for
    _scored: list[tuple[Scored, Reweighted]] = field(default_factory=list, init=False, compare=False)

    def scored(self, model: Model) -> tuple[Scored, Reweighted]:
        """The patterns' scores, and their probabilities under fitted priors. Kept for the next report."""
        if not self._scored:
            scores, counts = model.scorer.score(self.patterns), np.bincount(self.rows).astype(float)
            self._scored.append((scores, fitted_posteriors(model.scorer, self.patterns, scores, counts)))
        return self._scored[0]


def sample_size(model: Model) -> int:
    """The most records that are scored for one figure."""
    return min(
        MAX_RECORDS, max(500, _SAMPLE_ENTRIES // (len(model.scorer.diagnoser.findings) + SUMS * len(model.keys)))
    )


def cases_on(days: QuerySet[Day], model: Model) -> Floats:
    """The cases of each column on these days, never sampled. A day that waits to be analysed adds none."""
    cases = np.zeros(len(model.keys))
    for tally in days.values_list("tally", flat=True).iterator(100):
        if len(tally) == 4 * SUMS * len(cases):
            cases += np.frombuffer(tally, "<f4").reshape(SUMS, -1)[CASES]
    return cases


def stamp_of(base: KnowledgeBase, first: date, last: date) -> str:
    """Changes whenever anything behind a report on these days does."""
    days = Day.objects.filter(source__in=real_sources(base), date__range=(first, last)).order_by("pk")
    events = Event.objects.filter(base=base, first__lte=last, last__gte=first).values_list("pk")
    return content_hash(repr((first, last, list(days.values_list("pk", "revision", "scored_with")), list(events))))


def window_report(
    base: KnowledgeBase,
    lens: Lens,
    first: date,
    last: date,
    column: int | None = None,
    traced: date = date.max,
    kept: dict[str, Sample] | None = None,
) -> Report:
    """The report on one column, or on the commonest. Predictors are sought among the records up to `traced`.

    `kept` holds the last sample from call to call, since alerts that are raised together often have the same days.
    """
    stamp, kept = stamp_of(base, first, last), {} if kept is None else kept
    days = Day.objects.filter(source__in=real_sources(base), date__range=(first, last))
    if stamp not in kept:
        kept.clear()
        kept[stamp] = _sample(base, lens, first, last, sum(days.values_list("records", flat=True)))
    cases = cases_on(days, lens.model)
    return report_on(lens.model, kept[stamp], first, last, cases, column, traced) | {"stamp": stamp}


def _sample(base: KnowledgeBase, lens: Lens, first: date, last: date, total: int) -> Sample:
    events = list(Event.objects.filter(base=base, first__lte=last, last__gte=first))
    rows = _records(base, lens, first, last, total)
    attributes = _attributes([(row[0], json.loads(row[3])) for row in rows], events)
    return Sample(*lens.cases([Observed(*row[:3]) for row in rows]), [row[0] for row in rows], attributes, total)


def report_on(
    model: Model, sample: Sample, first: date, last: date, cases: Floats, column: int | None, traced: date
) -> Report:
    """`cases` are each column's over all the records, sampled or not."""
    size = len(sample.rows)
    report = {"first": str(first), "last": str(last), "records": sample.total, "sampled": size < sample.total}
    if not (size and sample.total):
        return report | {"causes": []}
    (scores, fitted), counts = sample.scored(model), np.bincount(sample.rows).astype(float)
    priors = scores.by_context(counts) @ scores.context_priors / size
    # One made-up record at the prior: a cause that no record shows is rare, not impossible.
    prevalences = np.append(fitted.sums(counts) + priors, counts @ scores.unexplained) / (size + 1)
    candidates, scale = Candidates(sample.attributes), sample.total / size
    early = np.flatnonzero([day <= traced for day in sample.dates])

    def cause(at: int) -> Report:
        posteriors = fitted.column(at) if at < len(model.causes) else scores.unexplained
        tree = candidates.rules(posteriors[sample.rows], np.random.default_rng(0), early)
        if tree and at < len(model.causes):
            inside = np.bincount(sample.rows[candidates.meeting(tree[0].condition)], minlength=len(counts))
            tried = len(candidates.conditions)
            if is_borrowed(scores, counts, inside.astype(float), at, tried, model.scorer.misattribution):
                tree = []
        labels = scores.watched_column(at)[sample.rows]
        return {
            "key": model.keys[at],
            "name": model.names[at],
            "cases": float(cases[at]),
            "prevalence": prevalences[at],
            "prior": [*priors.tolist(), None][at],
            "tree": [asdict(rule) for rule in tree],
            "rules": [asdict(_scaled(candidates.recounted(rule, labels), scale)) for rule in tree],
            "groups": _groups(candidates, labels, scale),
        }

    columns = [*top(prevalences[:-1], MAX_CAUSES), len(model.causes)] if column is None else [column]
    return report | {"causes": [cause(at) for at in columns]}


def _records(base: KnowledgeBase, lens: Lens, first: date, last: date, total: int) -> list[tuple[Any, ...]]:
    records = Record.objects.filter(source__in=real_sources(base), date__range=(first, last))
    if total > (most := sample_size(lens.model)):
        records = records.alias(lot=F("pk") * _STRIDE % _PRIME).filter(lot__lt=max(1, _PRIME * most // total))
    # In an order of their own, so that the shuffles behind the predictors do not depend on the order of arrival.
    return sorted(records.values_list("date", "answers", "complete", "attributes"))


def _attributes(records: list[tuple[date, dict[str, str]]], events: list[Event]) -> list[dict[str, str]]:
    """Each record's attributes, with events joined in and letter case made uniform."""
    names = _usual_spellings(Counter(name for _, own in records for name in own))
    values = _usual_spellings(Counter(pair for _, own in records for pair in own.items()))
    return [
        {names[name]: values[name, value][1] for name, value in own.items()} | events_met(events, day, own)
        for day, own in records
    ]


def _scaled(rule: Rule, scale: float) -> Rule:
    return replace(
        rule,
        records=round(rule.records * scale),
        cases=rule.cases * scale,
        other_records=round(rule.other_records * scale),
        other_cases=rule.other_cases * scale,
    )


def _groups(candidates: Candidates, labels: Floats, scale: float) -> list[tuple[str, list[Any]]]:
    groups: dict[str, list[Any]] = {}
    for condition, records, cases in sorted(candidates.totals(labels), key=lambda total: -total[2]):
        if condition.relation == "=" and len(groups.setdefault(condition.attribute, [])) < MAX_GROUPS:
            groups[condition.attribute].append([condition.value, round(records * scale), cases * scale])
    return sorted(groups.items())


def _usual_spellings(counts: Counter[Any]) -> dict[Any, Any]:
    usual: dict[str, Any] = {}
    return {text: usual.setdefault(repr(text).casefold(), text) for text, _ in counts.most_common()}
