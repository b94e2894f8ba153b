"""Settings, known events, and the dated table of context."""

from functools import partial
from typing import Any

from django.conf import settings as site
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.formats import date_format

from engine import InputError
from engine.messages import message as _
from knowledge.core.tabular.reading import read_table
from knowledge.previews import preview
from pages.removing import ask_first
from surveillance.analysis.model import Lens
from surveillance.context import add_spans, remove_span
from surveillance.intake.context_table import context_understood, read_context
from surveillance.mailing import undelivered
from surveillance.models import Context, Event, Watch
from surveillance.pages.forms import ContextForm, EventForm, RemovalForm, WatchForm
from surveillance.pages.frame import link, official_page, show, to_job
from surveillance.pages.losses import lost_with_settings
from surveillance.schedule import analysis_job
from surveillance.watches import change_watch
from surveillance.wording import context_in_words


@official_page("GET", "POST")
def settings(request: HttpRequest, watch: Watch) -> HttpResponse:
    form = WatchForm(request.POST if request.method == "POST" else None, watch, Lens(watch).model)
    if form.is_valid():
        if goes := list(lost_with_settings(watch, form.changes())):
            stays, back = _("Changing the settings back restores them."), link(watch, "settings")
            if page := ask_first(
                request, _("Save these settings?"), goes=goes, stays=stays, button=_("Save"), back=back
            ):
                return page
        change_watch(watch.base, **form.changes())
        return to_job(request, watch, analysis_job, _("Analysing the records"))
    officials = [(each, undelivered(watch, each)) for each in watch.base.officials.filter(is_active=True)]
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
        # A colleague may have removed it already.
        for span in kind.objects.filter(base=watch.base, pk=removal.cleaned_data["remove"]):
            if asking := _ask_to_remove(request, watch, lens, span):
                return asking
            remove_span(span)
    else:
        rows = Context.objects.filter(base=watch.base).order_by("-first", "pk")
        events = Event.objects.filter(base=watch.base).order_by("-first", "pk")
        variables = [(v, v.key in lens.calendar.rules) for v in lens.model.compiled.document.with_role("context")]
        page = Paginator(rows, 20).get_page(request.GET.get("page"))
        forms: dict[str, Any] = {"event_form": event, "table_form": table}
        forms["rows"] = [(row, context_in_words(lens.model.compiled, row)) for row in page]
        return show(request, watch, "context", events=events[:200], page=page, variables=variables, **forms)
    messages.success(request, _("Saved. The analysis follows within a minute."))
    return redirect(link(watch, "context"))


def _ask_to_remove(request: HttpRequest, watch: Watch, lens: Lens, span: Event | Context) -> HttpResponse | None:
    dates = date_format(span.first), date_format(span.last)
    if isinstance(span, Event):
        name, goes = span.name, _("The event at {}, from {} to {}, as a possible predictor", span.place, *dates)
    else:
        name, goes = context_in_words(lens.model.compiled, span), _("This value for the days from {} to {}", *dates)
    question, stays = _("Remove “{}”?", name), _("The records stay, and you can add it again.")
    return ask_first(request, question, goes=[goes], stays=stays, button=_("Remove"), back=link(watch, "context"))
