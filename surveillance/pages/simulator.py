"""The simulator, and each run that it has kept."""

from datetime import date
from itertools import chain
from typing import Any

import numpy as np
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from engine import InputError
from engine.messages import message
from knowledge.core.tabular.writing import csv_lines
from pages.removing import ask_first
from surveillance.analysis.model import Lens
from surveillance.models import MAX_NAME, Alert, SimulatedRun, Watch
from surveillance.pages.figures import described, findings_on, trend_chart
from surveillance.pages.forms import DATE_INPUT, Lines, Plain, as_form_error
from surveillance.pages.frame import link, official_page, show, to_job
from surveillance.schedule import simulation_job
from surveillance.simulation.records import Simulation
from surveillance.simulation.runs import alerts_of, check_room


class SimulationForm(Plain, forms.Form):
    days = forms.IntegerField(label=_("Days"), initial=84, min_value=1)
    start = forms.CharField(
        label=_("First day"), required=False, widget=DATE_INPUT, help_text=_("Left empty, the last day is today.")
    )
    volume = forms.CharField(
        label=_("Ordinary records a day"), initial="100", help_text=_("A number, or a curve such as 0:100 83:150.")
    )
    weekend = forms.FloatField(label=_("Volume at weekends, against weekdays"), initial=1, min_value=0)
    outbreaks = Lines(label=_("Outbreaks"), help_text=_("A diagnosis, @, and a curve of further cases a day."))
    probabilities = Lines(
        label=_("Probabilities"), help_text=_("A diagnosis or variable=state, @, and a curve of its probability.")
    )
    attributes = Lines(label=_("Attributes"), initial="district=North,South,East,West", help_text=_("Drawn evenly."))
    exposure = forms.CharField(
        label=_("Exposure"),
        required=False,
        initial=_("attended the fair"),
        help_text=_("A yes/no attribute that most outbreak cases have, and few others."),
    )
    seed = forms.IntegerField(label=_("Seed"), initial=0, min_value=0, help_text=_("The same seed, the same records."))
    name = forms.CharField(label=_("Name of the run"), initial=_("Simulation"), max_length=MAX_NAME)

    def __init__(self, data: Any, watch: Watch, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.base = watch.base
        self.settings: dict[str, Any] = {}

    def clean_name(self) -> str:
        if "download" not in self.data:
            with as_form_error():
                check_room(self.base, self.cleaned_data["name"])
        return self.cleaned_data["name"]

    def clean(self) -> None:
        """The settings are added one at a time, so that an error stands by the one that brought it."""
        for name in [name for name in self.cleaned_data if name != "name"]:
            try:
                self.simulation = Simulation(self.base, **self.settings, **{name: self.cleaned_data[name]})
            except InputError as error:
                self.add_error(name, list(error.problems))
            else:
                self.settings[name] = self.cleaned_data[name]


@official_page("GET", "POST")
def simulator(request: HttpRequest, watch: Watch) -> HttpResponseBase:
    runs = watch.base.simulated_runs.defer("result")
    like = next((run for run in runs if str(run.pk) == request.GET.get("like")), None)
    initial: dict[str, Any] = {"outbreaks": f"{Lens(watch).model.causes[0].name}@70:0 83:20"}
    if like:
        initial = {"outbreaks": "", "attributes": "", "exposure": "", **like.settings, "name": like.name}
    form = SimulationForm(request.POST if request.method == "POST" else None, watch, initial)
    if not form.is_valid():
        return show(request, watch, "simulator", form=form, runs=runs)
    if "download" in request.POST:
        lines = csv_lines(chain([form.simulation.header], form.simulation.rows()))
        headers = {"Content-Disposition": f'attachment; filename="{watch.base.slug}-simulated.csv"'}
        return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)
    title, name = message("Simulating records"), form.cleaned_data["name"]
    return to_job(request, watch, simulation_job, title, source=name, settings=form.settings)


@official_page("GET")
def run(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found = get_object_or_404(watch.base.simulated_runs.select_related("version"), pk=pk)
    result, alerts = found.result, alerts_of(found)
    dates = [date.fromisoformat(day) for day in result["dates"]]
    charts = [
        trend_chart(name, dates, np.array(values), [alert.date for alert in alerts if alert.diagnosis == key])
        for key, name, values in result["trends"]
        if dates
    ]
    return show(
        request,
        watch,
        "simulated_run",
        "simulator",
        run=found,
        first=date.fromisoformat(result["first"]),
        last=date.fromisoformat(result["last"]),
        planted=[_outcome(each, alerts) for each in result["planted"]],
        alerts=[(*words, findings_on(None, words[0].report, words[0].diagnosis)) for words in described(alerts)],
        charts=charts,
    )


def _outcome(planted: dict[str, str], alerts: list[Alert]) -> dict[str, Any]:
    """When a planted outbreak began, and on which of its days it was first raised."""
    start = date.fromisoformat(planted["start"])
    raised = min((a.date for a in alerts if a.diagnosis == planted["key"] and a.date >= start), default=None)
    return {"name": planted["name"], "start": start, "raised": raised, "day": raised and (raised - start).days + 1}


@official_page("GET", "POST")
def delete_run(request: HttpRequest, watch: Watch, pk: int) -> HttpResponse:
    found: SimulatedRun = get_object_or_404(watch.base.simulated_runs, pk=pk)
    question = message("Delete the run “{}”?", found)
    goes = [message("Its settings, its charts and the alerts that it would raise")]
    stays = message("The same settings and seed would make it again.")
    if page := ask_first(
        request, question, goes=goes, stays=stays, button=message("Delete the run"), back=found.get_absolute_url()
    ):
        return page
    found.delete()
    messages.success(request, message("“{}” was deleted.", found))
    return redirect(link(watch, "simulator"))
