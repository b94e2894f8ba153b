"""From a figure down to the records behind it, and their explanations."""

from dataclasses import replace
from datetime import date, timedelta

from django.core.paginator import Paginator
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from engine.outbreaks import Condition
from surveillance.analysis.model import UNEXPLAINED, Lens
from surveillance.analysis.reports import cases_on
from surveillance.analysis.selection import select
from surveillance.analysis.single import examine, explanations
from surveillance.models import Day, Event, Record, Watch
from surveillance.pages.forms import RecordFilter
from surveillance.pages.frame import UNEXPLAINED_NAME, official_page, show
from surveillance.wording import amount, condition_in_words, narrowing_in_words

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
    days = Day.objects.filter(source__in=sources, date__range=(first, last))
    reached = _reach(days)
    within = Record.objects.filter(source__in=sources, date__range=(reached or first, last))
    tests = chosen["where"] + [(Condition(chosen["attribute"], "=", chosen["value"]), True)] * bool(chosen["value"])
    column = lens.model.columns[UNEXPLAINED if chosen["cause"] == "-" else chosen["cause"]] if chosen["cause"] else None
    selection = select(lens, within, tests, events, column)
    if selection.sampled and not tests:
        cases = cases_on(days.filter(date__gte=reached or first), lens.model)[column]
        selection = replace(selection, cases=float(cases), sampled=False)
    page = Paginator(selection.ids, PAGE).get_page(request.GET.get("page"))
    found = Record.objects.select_related("source").in_bulk(page.object_list)
    rows = examine(watch, lens, [found[pk] for pk in page if pk in found])
    return show(
        request,
        watch,
        "records",
        form=form,
        page=page,
        rows=[(row, None if column is None else float(row.cases[column])) for row in rows],
        selection=selection,
        cause=column is not None and (lens.model.names[column] or UNEXPLAINED_NAME),
        cases=amount(selection.cases),
        narrowed=", ".join(
            condition_in_words(each) if wanted else narrowing_in_words(each, False) for each, wanted in tests
        ),
        reached=reached,
        before=reached and (reached - timedelta(days=1)).isoformat(),
    )


def _reach(days: QuerySet[Day]) -> date | None:
    """The date back to which one page searches, if that leaves earlier days unsearched."""
    total, reached = 0, None
    for day, count in days.values_list("date").annotate(count=Sum("records")).order_by("-date"):
        if total >= SEARCHED:
            return reached
        total, reached = total + count, day
    return None


@official_page("GET")
def record(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(Record.objects.select_related("source"), pk=pk, source__base=watch.base)
    lens = Lens(watch)
    [row] = examine(watch, lens, [found])
    sharpened = [cause for cause in row.causes if cause.sharpened is not None]
    return show(request, watch, "record", "records", row=row, sharpened=sharpened, explanations=explanations(lens, row))
