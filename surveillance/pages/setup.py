"""Settings, known events, the dated table of context, and the simulator."""

from functools import partial
from itertools import chain
from typing import Any

from django.conf import settings as site
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect

from engine import InputError
from engine.messages import message as _
from knowledge.core.tabular.reading import read_table
from knowledge.core.tabular.writing import csv_lines
from knowledge.previews import preview
from surveillance.analysis.model import Lens
from surveillance.context import add_spans, remove_span
from surveillance.intake.context_table import context_understood, read_context
from surveillance.models import Context, Event, Watch
from surveillance.pages.forms import ContextForm, EventForm, RemovalForm, SimulationForm, WatchForm
from surveillance.pages.frame import link, official_page, show, to_job
from surveillance.schedule import analysis_job, simulation_job
from surveillance.watches import change_watch


@official_page("GET", "POST")
def settings(request: HttpRequest, watch: Watch) -> HttpResponse:
    form = WatchForm(request.POST if request.method == "POST" else None, watch, Lens(watch).model)
    if form.is_valid():
        change_watch(watch.base, **form.cleaned_data)
        return to_job(request, watch, analysis_job, _("Analysing the records"))
    officials = watch.base.officials.filter(is_active=True)
    return show(request, watch, "settings", form=form, officials=officials, mail=site.MAIL_CONFIGURED)


@official_page("GET", "POST")
def context(request: HttpRequest, watch: Watch) -> HttpResponse:
    lens, action = Lens(watch), request.POST.get("action")
    event = EventForm(request.POST if action == "event" else None, instance=Event(base=watch.base))
    data, files = (request.POST, request.FILES) if action == "table" else (None, None)
    table = ContextForm(data, files)
    removal = RemovalForm(request.POST)
    spans: list[Any] = [event.instance] if event.is_valid() else []
    if table.is_valid():
        model, order = lens.model.compiled, table.cleaned_data["date_order"]
        if shown := preview(request, table, partial(context_understood, watch.base, model, order), ("action",)):
            return shown
        try:
            file = table.cleaned_data["file"]
            spans = read_context(watch.base, model, read_table(file, file.name), order)
        except InputError as error:
            table.add_error("file", str(error))
    if spans:
        add_spans(spans)
    elif removal.is_valid():
        kind = Event if removal.cleaned_data["kind"] == "event" else Context
        remove_span(get_object_or_404(kind, base=watch.base, pk=removal.cleaned_data["remove"]))
    else:
        rows, events = (kind.objects.filter(base=watch.base).order_by("-first", "pk") for kind in (Context, Event))
        variables = [(v, v.key in lens.calendar.rules) for v in lens.model.compiled.document.with_role("context")]
        page = Paginator(rows, 20).get_page(request.GET.get("page"))
        forms: dict[str, Any] = {"event_form": event, "table_form": table}
        return show(request, watch, "context", events=events[:200], page=page, variables=variables, **forms)
    messages.success(request, _("Saved. The analysis follows within a minute."))
    return redirect(link(watch, "context"))


@official_page("GET", "POST")
def simulator(request: HttpRequest, watch: Watch) -> HttpResponseBase:
    form = SimulationForm(request.POST if request.method == "POST" else None, watch, Lens(watch).model)
    if not form.is_valid():
        return show(request, watch, "simulator", form=form)
    if "download" in request.POST:
        lines = csv_lines(chain([form.simulation.header], form.simulation.rows()))
        headers = {"Content-Disposition": f'attachment; filename="{watch.base.slug}-simulated.csv"'}
        return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)
    source = form.cleaned_data.pop("source")
    return to_job(request, watch, simulation_job, _("Simulating records"), source=source, settings=form.cleaned_data)
