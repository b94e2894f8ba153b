"""The dashboard's figures. The database does the counting, in a fixed number of queries."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from operator import itemgetter
from typing import Any

from django.db.models import CharField, Count, Q, QuerySet
from django.db.models.functions import Cast, Left

import charts
from diagnose.models import Event, Session
from engine.messages import message as _
from evaluation.logs.credit import CONFIRMED, Credit
from evaluation.logs.filters import FINISHED, abandoned
from evaluation.reports import Cell, Section, Table, share, text_of
from evaluation.wording import Wording
from knowledge.models import KnowledgeBase

RECENT = 5000  # the sessions whose every event is counted for the tables of questions
LISTED = 10
LONGEST_DAILY = 120  # days; a longer period is charted by the week
MOST_QUESTIONS = 30  # longer sessions share the last point of the chart


@dataclass(frozen=True)
class Summary:
    sessions: int
    totals: Table
    days: Table
    lengths: Table
    details: list[Section]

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
        return [Section(title=_("Use"), tables=[self.totals, self.days, self.lengths]), *self.details]


def summarise(base: KnowledgeBase, sessions: QuerySet[Session]) -> Summary:
    wording = Wording.of(base.current)
    counts = {"started": Count("*"), "done": Count("finished_at"), "left": Count("pk", filter=abandoned())}
    # The day as text, because SQLite would call back into Python for every row to truncate a time. Times are UTC.
    by_day = list(sessions.values_list(Left(Cast("started_at", CharField()), 10)).annotate(**counts).order_by())
    by_length = list(sessions.filter(FINISHED | abandoned()).values_list("answered").annotate(**counts).order_by())
    total, finished, left = (sum(row[column] for row in by_day) for column in (1, 2, 3))
    judged, earned = Credit(base, sessions).by_label()
    right = share(sum(earned.values()) / judged.total(), judged.total()) if judged else None
    totals: list[list[Cell]] = [
        [_("Sessions"), total],
        [_("Finished"), share(finished / total) if total else None],
        [_("Abandoned"), share(left / total) if total else None],
        [_("Answers to finish"), sum(row[0] * row[2] for row in by_length) / finished if finished else None],
        [_("Confirmed"), sessions.filter(CONFIRMED).count()],
        [_("Right, of those with answers"), right],
    ]
    details = [
        Section(title=_("Troublesome questions"), tables=_questions(sessions, wording)),
        Section(title=_("Accuracy"), tables=[_by_diagnosis(judged, earned, wording)]),
    ]
    return Summary(total, Table(_("Totals"), ["", _("Value")], totals), _use(by_day), _lengths(by_length), details)


def _use(by_day: list[tuple[str, int, int, int]]) -> Table:
    counted = {date.fromisoformat(day): counts for day, *counts in by_day}
    first, last = min(counted, default=date.max), max(counted, default=date.min)
    width = 7 if (last - first).days > LONGEST_DAILY else 1
    # Weeks end on the last day, or the chart would close on a part of one and look like a collapse.
    first += timedelta((last - first).days % width + 1 - width) if counted else timedelta()
    periods = [[0, 0, 0] for _period in range((last - first).days // width + 1)]
    for day, counts in counted.items():
        place = (day - first).days // width
        periods[place] = [before + count for before, count in zip(periods[place], counts, strict=True)]
    title, period = (_("Sessions a week"), _("Week from")) if width > 1 else (_("Sessions a day"), _("Day"))
    rows: list[list[Cell]] = [[str(first + timedelta(place * width)), *counts] for place, counts in enumerate(periods)]
    return Table(title, [period, _("Started"), _("Finished"), _("Abandoned")], rows)


def _lengths(by_length: list[tuple[int, int, int, int]]) -> Table:
    finished, left = Counter[int](), Counter[int]()
    for answered, _started, done, gone in by_length:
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


def _by_diagnosis(judged: Counter[str], earned: dict[str, float], wording: Wording) -> Table:
    rows: list[list[Cell]] = [
        [wording.diagnosis(label), count, share(earned[label] / count, count)]
        for label, count in judged.most_common(3 * LISTED)
    ]
    note = _(
        "A session is right if the confirmed diagnosis led after its last answer. "
        "Tied leaders share the credit. 95% intervals in brackets."
    )
    return Table(_("Accuracy on confirmed cases"), [_("Confirmed diagnosis"), _("Sessions"), _("Right")], rows, note)
