"""The dashboard, and one cause in detail."""

from django.http import Http404, HttpRequest, HttpResponse

from charts import figure
from engine.messages import message as _
from surveillance.analysis.model import UNEXPLAINED, Lens
from surveillance.models import Watch
from surveillance.pages.alerts import OPEN
from surveillance.pages.figures import Trends, described, findings_on, span_of, statuses
from surveillance.pages.frame import UNEXPLAINED_NAME, link, official_page, show, to_job
from surveillance.schedule import analysis_job
from surveillance.wording import amount

CHARTS, ALERTS, SOURCES = 6, 5, 12


@official_page("GET")
def dashboard(request: HttpRequest, watch: Watch) -> HttpResponse:
    sources = [status for status in statuses(watch) if not status.source.simulated]
    if not watch.report:
        return show(request, watch, "dashboard", "dashboard", sources=sources)
    open_alerts = watch.base.alerts.filter(OPEN)
    alerts = list(open_alerts.order_by("-date")[:ALERTS])
    alerted = [alert.diagnosis for alert in alerts if alert.ongoing]
    causes = [
        cause
        | {"link": link(watch, "cause", cause=cause["key"] or "-"), "alerted": cause["key"] in alerted}
        | {"found": figure(cause["prevalence"], percent=True), "expected": figure(cause["prior"], percent=True)}
        | {"cases": amount(cause["cases"]) if "cases" in cause else "–"}
        for cause in watch.report["causes"]
    ]
    commonest = dict.fromkeys([*alerted, *(alert.diagnosis for alert in alerts), *(cause["key"] for cause in causes)])
    trends = Trends(watch, Lens(watch).model)
    keys = [*[key for key in commonest if key != UNEXPLAINED][: CHARTS - 1], UNEXPLAINED]
    return show(
        request,
        watch,
        "dashboard",
        "dashboard",
        window=span_of(watch.report),
        records_link=link(watch, "records", first=watch.report["first"], last=watch.report["last"]),
        alerts=described(alerts),
        open_alerts=open_alerts.count(),
        causes=causes,
        charts=[chart for key in keys if (chart := trends.chart(key))],
        sources=sources[:SOURCES],
        source_count=len(sources),
        silent=sum(status.silent for status in sources),
    )


@official_page("GET")
def cause(request: HttpRequest, watch: Watch) -> HttpResponse:
    model, key = Lens(watch).model, request.GET.get("cause", "-")
    key = UNEXPLAINED if key == "-" else key
    if key not in model.columns:
        raise Http404
    return show(
        request,
        watch,
        "cause",
        "dashboard",
        name=model.names[model.columns[key]] or UNEXPLAINED_NAME,
        chart=Trends(watch, model).chart(key),
        found=findings_on(watch, watch.report, key),
        alerts=described(watch.base.alerts.filter(diagnosis=key, withdrawn=False).order_by("-date")[:ALERTS]),
    )


@official_page("POST")
def analyse_now(request: HttpRequest, watch: Watch) -> HttpResponse:
    return to_job(request, watch, analysis_job, _("Analysing the records"))
