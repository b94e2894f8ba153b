from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from diagnose.confirming import confirm
from diagnose.models import Session
from engine import InputError
from evaluation.logs import exports, labs
from evaluation.logs.credit import Credit, outcome_of
from evaluation.logs.filters import OUTCOMES, SessionFilter, progress_of
from evaluation.logs.replay import replay
from evaluation.logs.summary import summarise
from evaluation.models import Assignment
from evaluation.pages import csv_download, diagnosis_names, job_for, page_of, posted, report_download, signed_in
from evaluation.wording import Wording, as_message
from jobs.queue import keep_upload
from knowledge.access import EVALUATE, bases_for, requires
from knowledge.models import KnowledgeBase


class ResultForm(forms.Form):
    diagnosis = forms.CharField(
        label=_("Confirmed diagnosis"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"list": "diagnoses"}),
        help_text=_("Leave it empty to withdraw a result."),
    )
    note = forms.CharField(label=_("Note"), required=False, max_length=500)


class CodedResultForm(ResultForm):
    code = forms.CharField(label=_("Short code"), max_length=30)
    field_order = ["code"]

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.fields["diagnosis"].required, self.fields["diagnosis"].help_text = True, ""


class FileForm(forms.Form):
    file = forms.FileField(
        label=_("File of results"),
        help_text=_("CSV or a workbook, with the columns code, diagnosis and, if you like, note."),
    )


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
            "outcome": outcome_of(credit.of(session)) if session.case.confirmed and session.answered else "",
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
    form = ResultForm(initial={"diagnosis": shown.case.confirmed}, **posted(request))
    if form.is_valid():
        if in_study:
            raise Http404
        try:
            confirm(shown.case, form.cleaned_data["diagnosis"], signed_in(request), form.cleaned_data["note"])
            messages.success(request, _("The result is saved."))
            return redirect(request.path)
        except InputError as error:
            form.add_error("diagnosis", str(error))
    moments, chart = replay(shown)
    looks = Assignment.objects.select_related("participant__study", "specimen")
    context = {
        "base": base,
        "session": shown,
        "look": in_study and looks.filter(session=shown).first(),
        "progress": OUTCOMES[progress_of(shown.finished_at, shown.updated_at)],
        "seconds": sum(moment.event.seconds for moment in moments),
        "revisions": sum(moment.event.revised for moment in moments),
        "moments": moments,
        "chart": chart,
        "form": None if in_study else form,
        "diagnoses": diagnosis_names(base.current),
    }
    return render(request, "evaluation/session.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@requires(EVALUATE)
def lab_results(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    from_file = "upload" in request.POST
    single = CodedResultForm(**posted(request, not from_file))
    many = FileForm(**posted(request, from_file))
    user = signed_in(request)
    if many.is_valid():
        file = many.cleaned_data["file"]
        arguments = {"base_id": base.pk, "user_id": user.pk, "upload": keep_upload(file), "name": file.name}
        title = as_message(_("Attaching lab results"))
        return redirect(job_for(request, base, labs.attach_file, title, **arguments))
    if single.is_valid():
        try:
            labs.attach(base, [labs.LabResult(place="", **single.cleaned_data)], user)
            messages.success(request, _("The result is saved."))
            return redirect(request.path)
        except InputError as error:
            single.add_error(None, str(error))
    context = {"base": base, "single": single, "many": many, "diagnoses": diagnosis_names(base.current)}
    attached = request.GET.get("attached", "")
    return render(request, "evaluation/labs.html", context | {"attached": attached if attached.isdecimal() else ""})
