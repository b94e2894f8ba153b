"""What is known of a record from its date and place alone: its context, and the events that it may have met."""

import calendar
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from typing import Any

from django.db import transaction

from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import fold
from surveillance.models import Context, Event, Span, Watch
from surveillance.watches import change_watch

AT_EVENT = "yes"


def _season(day: date) -> set[str]:
    return ({"winter"}, {"spring"}, {"summer"}, {"autumn", "fall"})[day.month % 12 // 3]


def _half_year(day: date) -> set[str]:
    return {"summer" if 4 <= day.month <= 9 else "winter"}


def _month(day: date) -> set[str]:
    return {calendar.month_name[day.month].lower(), calendar.month_abbr[day.month].lower()}


def _weekday(day: date) -> set[str]:
    return {calendar.day_name[day.weekday()].lower(), calendar.day_abbr[day.weekday()].lower()}


def _part_of_week(day: date) -> set[str]:
    return {"weekend" if day.weekday() >= 5 else "weekday"}


# Each rule with the number of values that it tells apart, and whether the hemisphere matters.
_RULES: tuple[tuple[Callable[[date], set[str]], int, bool], ...] = (
    (_season, 4, True),
    (_half_year, 2, True),
    (_month, 12, False),
    (_weekday, 7, False),
    (_part_of_week, 2, False),
)
_YEAR = [date(2001, month, day) for month in range(1, 13) for day in range(1, 8)]


class Calendar:
    """The context of each date: from the dated table, or else from the date, if a variable's values name dates."""

    def __init__(self, compiled: Compiled, southern: bool = False, table: Iterable[Context] = ()) -> None:
        self.southern = southern
        variables = {variable.key: variable for variable in compiled.document.with_role("context")}
        self.rules = {key: rule for key, variable in variables.items() if (rule := _rule_for(variable))}
        self._variables = variables
        self._listed: dict[date, dict[str, str]] = {}
        # The latest row wins where two overlap.
        for row in sorted(table, key=lambda row: row.pk):
            if row.variable in variables and any(state.key == row.value for state in variables[row.variable].states):
                for day in days_from(row.first, row.last):
                    self._listed.setdefault(day, {})[row.variable] = row.value

    @classmethod
    def of(cls, compiled: Compiled, watch: Watch) -> "Calendar":
        return cls(compiled, watch.southern, Context.objects.filter(base=watch.base))

    def context(self, day: date) -> dict[str, str]:
        opposite = date(day.year, (day.month + 5) % 12 + 1, 1) if self.southern else day
        found = {
            key: _named(self._variables[key], rule(opposite if seasonal else day))
            for key, (rule, seasonal) in self.rules.items()
        }
        return found | self._listed.get(day, {})


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(days=number) for number in range((last - first).days + 1)]


def _rule_for(variable: Variable) -> tuple[Callable[[date], set[str]], bool] | None:
    for rule, values, seasonal in _RULES:
        if len(variable.states) == values and all(_named(variable, rule(day)) for day in _YEAR):
            return rule, seasonal
    return None


def _named(variable: Variable, names: set[str]) -> str:
    return next((state.key for state in variable.states if {fold(state.key), fold(state.name)} & names), "")


def events_met(events: Iterable[Event], day: date, attributes: dict[str, str]) -> dict[str, str]:
    """The attributes that a record gains from known events."""
    current = [event for event in events if event.first <= day <= event.last]
    places = {(name.casefold(), value.casefold()) for name, value in attributes.items()} if current else set()
    return {event.name: AT_EVENT for event in current if (event.attribute.casefold(), event.place.casefold()) in places}


@transaction.atomic
def add_spans(spans: list[Any]) -> None:
    """Save either events or rows of the dated table, all of one base."""
    type(spans[0]).objects.bulk_create(spans)
    change_watch(spans[0].base)


@transaction.atomic
def remove_span(span: Span) -> None:
    span.delete()
    change_watch(span.base)
