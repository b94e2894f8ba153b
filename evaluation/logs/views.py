from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from diagnose.models import Session
from evaluation.logs import exports
from evaluation.logs.credit import Credit
from evaluation.logs.filters import OUTCOMES, SessionFilter, progress_of
from evaluation.logs.lab_views import ResultForm, save_result
from evaluation.logs.replay import replay
from evaluation.logs.summary import summarise
from evaluation.models import Assignment
from evaluation.pages import csv_download, diagnosis_names, form_page, page_of, posted, report_download
from evaluation.wording import Wording
from knowledge.access import EVALUATE, bases_for, requires
from knowledge.models import KnowledgeBase

MOST_CONFIRMATIONS = 20


@require_safe
@login_required
def bases(request: HttpRequest) -> HttpResponseBase:
    used = Count("sessions", filter=Q(sessions__purpose=Session.Purpose.USE))
    assigned = bases_for(request.user, EVALUATE).annotate(used=used).order_by("name", "slug")
    return render(request, "evaluation/bases.html", {"page": page_of(request, assigned)})


@require_safe
@requires(EVALUATE)
def dashboard(request: HttpRequest, base: KnowledgeBase, extension: str = "") -> HttpResponseBase:
    chosen = SessionFilter(base, request.GET)
    summary = summarise(base, chosen.sessions())
    if extension:
        return report_download(summary.sections, f"{base.slug}-dashboard", extension)
    return render(request, "evaluation/dashboard.html", {"base": base, "filter": chosen, "summary": summary})


@require_safe
@requires(EVALUATE)
def sessions(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    chosen, wording = SessionFilter(base, request.GET), Wording.of(base.current)
    # Only ids are paged, so that a late page does not join and read every row before it.
    page = page_of(request, chosen.sessions().order_by("-started_at").values_list("pk", flat=True))
    listed = base.sessions.filter(pk__in=list(page)).select_related("case", "version").order_by("-started_at")
    credit = Credit(base, listed)
    rows = [
        {
            "session": session,
            "progress": OUTCOMES[progress_of(session.finished_at, session.updated_at)],
            "leader": wording.diagnosis(session.leader),
            "confirmed": wording.diagnosis(session.case.confirmed),
            "outcome": credit.outcome(session),
        }
        for session in listed
    ]
    return render(request, "evaluation/sessions.html", {"base": base, "filter": chosen, "page": page, "rows": rows})


@require_safe
@requires(EVALUATE)
def export(request: HttpRequest, base: KnowledgeBase, table: str) -> HttpResponseBase:
    chosen = SessionFilter(base, request.GET)
    if not chosen.is_valid():
        raise BadRequest
    rows = exports.session_rows if table == "sessions" else exports.event_rows
    return csv_download(rows(chosen.sessions()), f"{base.slug}-{table}")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@requires(EVALUATE)
def session(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    sessions = base.sessions.filter(purpose__in=[Session.Purpose.USE, Session.Purpose.STUDY])
    shown = get_object_or_404(sessions.select_related("case", "version"), pk=number)
    in_study = shown.purpose == Session.Purpose.STUDY
    wording = Wording.of(base.current)
    form = ResultForm(initial={"diagnosis": wording.typed(shown.case.confirmed)}, **posted(request))
    if form.is_valid():
        if in_study:
            raise Http404
        if page := save_result(request, base, shown.case.code, form):
            return page
    moments, chart = replay(shown)
    looks = Assignment.objects.select_related("participant__study", "specimen")
    look = looks.filter(session=shown).first() if in_study else None
    history = shown.case.confirmations.select_related("user")[:MOST_CONFIRMATIONS]
    context = {
        "base": base,
        "session": shown,
        "look": look,
        "truth": look and Wording.of(shown.version).diagnosis(look.specimen.truth),
        "confirmations": [(each, wording.diagnosis(each.diagnosis)) for each in history],
        "progress": OUTCOMES[progress_of(shown.finished_at, shown.updated_at)],
        "seconds": sum(moment.event.seconds for moment in moments),
        "revisions": sum(moment.event.revised for moment in moments),
        "moments": moments,
        "chart": chart,
        "form": None if in_study else form,
        "diagnoses": diagnosis_names(base.current),
    }
    return form_page(request, "evaluation/session.html", context)
