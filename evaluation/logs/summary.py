"""The dashboard's figures. The database does the counting, in a fixed number of queries."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import CharField, Count, F, Q, QuerySet
from django.db.models.functions import Cast, Left

import charts
from diagnose.models import Event, Session
from engine.messages import message as _
from evaluation.logs.credit import Credit, Labels
from evaluation.logs.filters import abandoned
from evaluation.reports import Cell, Section, Table, share, text_of
from evaluation.wording import Wording
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase

RECENT = 5000  # the sessions whose every event is counted for the tables of questions
LISTED = 10
MOST_LACKING = 100
LONGEST_DAILY = 120  # days; a longer period is charted by the week
MOST_QUESTIONS = 30  # longer sessions share the last point of the chart


class Counted(NamedTuple):
    """The sessions of one day that have so many answers."""

    day: str
    answered: int
    started: int
    done: int
    left: int


@dataclass(frozen=True)
class Summary:
    sessions: int
    totals: Table
    days: Table
    lengths: Table
    details: list[Section]
    confirmed: int
    scored: int
    lacking: Table

    @property
    def headlines(self) -> list[tuple[str, str]]:
        return [(text_of(name), text_of(value)) for name, value in self.totals.rows]

    @property
    def use(self) -> charts.Chart:
        days = [date.fromisoformat(day) for day in self.days.column(0)]
        series = [charts.Series(self.days.header[column], days, self.days.column(column)) for column in (1, 2, 3)]
        return charts.line_chart(self.days.title, series, x_label=self.days.header[0], y_label=_("Sessions"))

    @property
    def sections(self) -> list[Section]:
        gaps = [Section(title=self.lacking.title, tables=[self.lacking])] if self.lacking.rows else []
        return [Section(title=_("Use"), tables=[self.totals, self.days, self.lengths]), *self.details, *gaps]


def summarise(base: KnowledgeBase, sessions: QuerySet[Session]) -> Summary:
    wording = Wording.of(base.current)
    counts = {"started": Count("*"), "done": Count("finished_at"), "left": Count("pk", filter=abandoned())}
    # The day as text, because SQLite would call back into Python for every row to truncate a time. Times are UTC.
    day = Left(Cast("started_at", CharField()), 10)
    # Grouped by the day first, the rows come from the index nearly sorted.
    grouped = sessions.annotate(day=day, length=F("answered") + 0).values_list("day", "length").annotate(**counts)
    counted = list(map(Counted._make, grouped.order_by()))
    total, finished, left = (sum(getattr(row, name) for row in counted) for name in counts)
    credit = Credit(base, sessions)
    (judged, earned), confirmed = credit.by_label(), credit.labels.sessions.total()
    right = share(sum(earned.values()) / judged.total(), judged.total()) if judged else None
    totals: list[list[Cell]] = [
        [_("Sessions"), total],
        [_("Finished"), share(finished / total) if total else None],
        [_("Abandoned"), share(left / total) if total else None],
        [_("Answers to finish"), sum(row.answered * row.done for row in counted) / finished if finished else None],
        [_("Confirmed"), confirmed],
        [_("Right, of those scored"), right],
    ]
    details = [
        Section(title=_("Troublesome questions"), tables=_questions(sessions, wording)),
        Section(title=_("Accuracy"), tables=[_by_diagnosis(judged, earned, wording)]),
    ]
    tables = Table(_("Totals"), ["", _("Value")], totals), _use(counted), _lengths(counted)
    return Summary(total, *tables, details, confirmed, judged.total(), _lacking(credit.labels))


def _use(counted: list[Counted]) -> Table:
    days = [date.fromisoformat(row.day) for row in counted]
    first, last = min(days, default=date.max), max(days, default=date.min)
    width = 7 if (last - first).days > LONGEST_DAILY else 1
    # Weeks end on the last day, or the chart would close on a part of one and look like a collapse.
    first += timedelta((last - first).days % width + 1 - width) if counted else timedelta()
    periods = [[0, 0, 0] for _period in range((last - first).days // width + 1)]
    for day, (_day, _answered, *counts) in zip(days, counted, strict=True):
        place = (day - first).days // width
        periods[place] = [before + count for before, count in zip(periods[place], counts, strict=True)]
    title, period = (_("Sessions a week"), _("Week from")) if width > 1 else (_("Sessions a day"), _("Day"))
    rows: list[list[Cell]] = [[str(first + timedelta(place * width)), *counts] for place, counts in enumerate(periods)]
    return Table(title, [period, _("Started"), _("Finished"), _("Abandoned")], rows)


def _lengths(counted: list[Counted]) -> Table:
    finished, left = Counter[int](), Counter[int]()
    for _day, answered, _started, done, gone in (row for row in counted if row.done or row.left):
        finished[min(answered, MOST_QUESTIONS)] += done
        left[min(answered, MOST_QUESTIONS)] += gone
    longest = max(finished, default=-1)
    header = [_("Questions answered"), _("Finished"), _("Abandoned")]
    rows: list[list[Cell]] = [[answered, finished[answered], left[answered]] for answered in range(longest + 1)]
    note = _("The last point includes longer sessions.") if longest == MOST_QUESTIONS else ""
    return Table(_("Questions per session"), header, rows, note, drawn="lines", axis=_("Sessions"))


def _questions(sessions: QuerySet[Session], wording: Wording) -> list[Table]:
    events = Event.objects.filter(session__in=sessions.order_by("-started_at").values("pk")[:RECENT])
    counts = events.values("finding").annotate(
        asked=Count("session", distinct=True),
        skipped=Count("session", distinct=True, filter=Q(kind=Event.Kind.SKIPPED)),
        changed=Count("session", distinct=True, filter=Q(revised=True)),
    )
    counted: list[Any] = list(counts.order_by("finding"))

    def most(title: str, heading: str, count: str) -> Table:
        worst = sorted(filter(itemgetter(count), counted), key=itemgetter(count), reverse=True)[:LISTED]
        rows = [[wording.finding(r["finding"]), r["asked"], r[count], share(r[count] / r["asked"])] for r in worst]
        note = _("Counted in the latest {:,} sessions at most.", RECENT)
        return Table(title, [_("Question"), _("Came up in"), heading, _("Share")], rows, note)

    return [most(_("Most skipped"), _("Skipped in"), "skipped"), most(_("Most revised"), _("Revised in"), "changed")]


def _by_name(counts: Mapping[str, float], name_of: Callable[[str], str]) -> dict[str, float]:
    """Labels that are shown alike, or differ only in spelling, are summed under the first."""
    names: dict[str, str] = {}
    summed = defaultdict[str, float](int)
    for label, count in counts.items():
        summed[names.setdefault(fold(name := name_of(label)), name)] += count
    return summed


def _lacking(labels: Labels) -> Table:
    named = Counter[str]()
    for label, gaps in labels.gaps.items():
        named.update(dict.fromkeys(gaps, labels.sessions[label]))
    counts = Counter(_by_name(named, str))
    rows: list[list[Cell]] = [[name, count] for name, count in counts.most_common(MOST_LACKING)]
    note = _("No answer could have led to these, so they are not scored here or in a run. An editor can add them.")
    return Table(_("Diagnoses that the base lacks"), [_("Confirmed diagnosis"), _("Sessions")], rows, note)


def _by_diagnosis(judged: Counter[str], earned: dict[str, float], wording: Wording) -> Table:
    counts, credit = Counter(_by_name(judged, wording.diagnosis)), _by_name(earned, wording.diagnosis)
    rows: list[list[Cell]] = [
        [name, count, share(credit[name] / count, count)] for name, count in counts.most_common(3 * LISTED)
    ]
    note = _(
        "A session is right if the confirmed diagnosis led after its last answer. "
        "Tied leaders share the credit, and so do several causes. 95% intervals in brackets."
    )
    return Table(_("Accuracy on confirmed cases"), [_("Confirmed diagnosis"), _("Sessions"), _("Right")], rows, note)
