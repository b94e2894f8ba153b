"""The list of alerts, and one alert with its reasons."""

from datetime import timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from engine import InputError
from surveillance.alerts import respond
from surveillance.analysis.identity import size_of
from surveillance.analysis.model import Lens
from surveillance.models import Alert, Watch
from surveillance.pages.figures import PERIODS, Trends, described, findings_on
from surveillance.pages.forms import ResponseForm
from surveillance.pages.frame import official_page, show
from surveillance.wording import reason

CURRENT = Q(withdrawn=False) & ~Q(status=Alert.Status.DISMISSED)
OPEN = CURRENT & (Q(ongoing=True) | Q(status=Alert.Status.NEW))
AFTERMATH = timedelta(weeks=4)  # that an alert's chart shows
FILTERS = {
    "": (_("Current"), CURRENT),
    "open": (_("Open"), OPEN),
    "dismissed": (_("Dismissed"), Q(withdrawn=False, status=Alert.Status.DISMISSED)),
    "withdrawn": (_("Withdrawn"), Q(withdrawn=True)),
}


@official_page("GET")
def alerts(request: HttpRequest, watch: Watch) -> HttpResponse:
    chosen = request.GET.get("show", "") if request.GET.get("show") in FILTERS else ""
    listed = watch.base.alerts.filter(FILTERS[chosen][1]).defer("grounds").order_by("-date", "pk")
    page = Paginator(listed, 20).get_page(request.GET.get("page"))
    filters = [(name, label, name == chosen) for name, (label, _condition) in FILTERS.items()]
    return show(request, watch, "alerts", "alerts", page=page, alerts=described(page), filters=filters)


@official_page("GET", "POST")
def alert(request: Any, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(watch.base.alerts, pk=pk)
    form = ResponseForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            respond(found, request.user, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, list(error.problems))
        else:
            return redirect(found.get_absolute_url() + "#done")
    end = found.until + AFTERMATH
    trends = Trends(watch, Lens(watch).model, end, max(PERIODS, (end - found.start).days + 1))
    return show(
        request,
        watch,
        "alert",
        "alerts",
        alert=found,
        reason=reason(found),
        # A withdrawn alert's figures are history, which the records of today would contradict.
        chart=not found.withdrawn and trends.chart(found.diagnosis),
        found=not found.withdrawn and findings_on(watch, found.report, found.diagnosis),
        successor=found.successors.order_by("pk").last(),
        seen=repr(size_of(found)["excess"]),
        notes=found.notes.select_related("user"),
        form=form,
    )
