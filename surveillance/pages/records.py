"""From a figure down to the records behind it, and their explanations."""

from datetime import date, timedelta
from typing import Any

from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from surveillance.analysis.model import UNEXPLAINED, Lens
from surveillance.analysis.single import examine, explanations
from surveillance.context import having
from surveillance.models import Day, Event, Record, Watch
from surveillance.pages.forms import RecordFilter
from surveillance.pages.frame import official_page, show

PAGE = 25
SEARCHED = 50_000  # records that one page looks through; a link leads on to the days before them


@official_page("GET")
def records(request: HttpRequest, watch: Watch) -> HttpResponse:
    lens, events = Lens(watch), list(Event.objects.filter(base=watch.base))
    form = RecordFilter(request.GET, watch, lens.model, events)
    if not form.is_valid():
        return show(request, watch, "records", form=form)
    chosen = form.cleaned_data
    sources = [chosen["source"]] if chosen["source"] else form.sources
    first, last = chosen["first"] or date.min, chosen["last"] or date.max
    reached = _reach(Day.objects.filter(source__in=sources, date__range=(first, last)))
    within = Record.objects.filter(source__in=sources, date__range=(reached or first, last))
    matching, number = _filtered(within, chosen, lens, events), chosen["page"] or 1
    found = list(matching.select_related("source").order_by("-date", "-pk")[(number - 1) * PAGE : number * PAGE + 1])
    rows = examine(watch, lens, found[:PAGE])
    paging: dict[str, Any] = {"newer": number - 1, "older": len(found) > PAGE and number + 1}
    before = reached and (reached - timedelta(days=1)).isoformat()
    return show(request, watch, "records", form=form, rows=rows, reached=reached, before=before, **paging)


def _reach(days: QuerySet[Day]) -> date | None:
    """The date back to which one page searches, if that leaves earlier days unsearched."""
    total, reached = 0, None
    for day, count in days.values_list("date").annotate(count=Sum("records")).order_by("-date"):
        if total >= SEARCHED:
            return reached
        total, reached = total + count, day
    return None


def _filtered(found: QuerySet[Record], chosen: dict[str, Any], lens: Lens, events: list[Event]) -> QuerySet[Record]:
    if chosen["cause"]:
        column = lens.model.columns[UNEXPLAINED if chosen["cause"] == "-" else chosen["cause"]]
        found = found.filter(likely__contains=f",{column},")
    if chosen["attribute"] and chosen["value"]:
        found = found.filter(having(chosen["attribute"], chosen["value"], events))
    return found


@official_page("GET")
def record(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(Record.objects.select_related("source"), pk=pk, source__base=watch.base)
    lens = Lens(watch)
    [row] = examine(watch, lens, [found])
    sharpened = [cause for cause in row.causes if cause.sharpened is not None]
    return show(request, watch, "record", "records", row=row, sharpened=sharpened, explanations=explanations(lens, row))
