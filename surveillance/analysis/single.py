"""One record in full. Worked out when it is looked at, so that a million records need not each store it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from engine.arrays import Floats, top
from engine.outbreaks import leaf_share, sharpened
from surveillance.analysis.model import Lens, Observed
from surveillance.context import events_met
from surveillance.models import Event, Record, Watch
from surveillance.wording import rules_of

SHOWN = 5


@dataclass(frozen=True)
class Cause:
    key: str
    name: str
    probability: float
    sharpened: float | None = None  # with the prior of the record's group, where predictors were found


@dataclass(frozen=True)
class Examined:
    record: Record
    answers: dict[str, Sequence[str]]  # as scored: with its context, and with unlisted findings as absent
    findings: list[str]  # those that are worth listing, in words
    attributes: list[tuple[str, str]]
    causes: list[Cause]
    unexplained: float
    cases: Floats  # what it adds to the cases of each column


def examine(watch: Watch, lens: Lens, records: Sequence[Record]) -> list[Examined]:
    if not records:
        return []
    model, first, last = lens.model, min(r.date for r in records), max(r.date for r in records)
    cases, patterns = lens.cases([Observed(record.date, record.answers, record.complete) for record in records])
    scores = model.scorer.score(cases)
    events = list(Event.objects.filter(base=watch.base, first__lte=last, last__gte=first))
    alerts = watch.base.alerts.filter(withdrawn=False, start__lte=last, last__gte=first)
    reports = [*alerts.values_list("report", flat=True), watch.report]

    def cause(record: Record, attributes: dict[str, str], row: int, column: int) -> Cause:
        key, posterior = model.keys[column], float(scores.posteriors[row, column])
        # A record from after the latest analysis takes the newest predictors.
        covering = [
            r
            for r in reports
            if r and r["first"] <= str(record.date) and (r is watch.report or str(record.date) <= r["last"])
        ]
        share = leaf_share(next(filter(None, (rules_of(report, key, "tree") for report in covering)), []), attributes)
        sharper = (
            None
            if share is None
            else sharpened(posterior, float(scores.context_priors[scores.contexts[row], column]), share)
        )
        return Cause(key, model.names[column], posterior, sharper)

    examined, counted = [], scores.watched
    for record, row in zip(records, patterns.tolist(), strict=True):
        attributes = json.loads(record.attributes)
        attributes |= events_met(events, record.date, attributes)
        answers = {**model.scorer.answers(cases.codes[row]), **cases.choices.get(row, {})}
        causes = [cause(record, attributes, row, column) for column in top(scores.posteriors[row], SHOWN)]
        examined.append(
            Examined(
                record,
                answers,
                _in_words(lens, answers),
                list(attributes.items()),
                causes,
                float(scores.unexplained[row]),
                counted[row],
            )
        )
    return examined


def explanations(lens: Lens, examined: Examined) -> list[tuple[list[str], float]]:
    """The likeliest combinations of causes, by name."""
    model = lens.model
    names = {(cause.variable, cause.state): cause.name for cause in model.causes}
    found = model.scorer.diagnoser.explanations(examined.answers, SHOWN)
    return [([names[cause] for cause in each.causes], each.probability) for each in found]


def _in_words(lens: Lens, answers: dict[str, Sequence[str]]) -> list[str]:
    words = []
    findings = lens.model.compiled.findings
    for key, values in sorted(answers.items(), key=lambda answer: findings[answer[0]].role == "context"):
        finding = findings[key]
        if not (finding.present and finding.role == "finding"):
            words.append(f"{finding.name}: {' / '.join(finding.state(value).name for value in values)}")
        elif list(values) == [finding.present.key]:
            words.append(finding.name)
    return words
