"""The learning pages of the admin."""

from pathlib import PurePath
from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from engine.messages import message as _
from evaluation.confirmed import confirmed_sessions
from evaluation.learning import drafting, forms, jobs
from evaluation.learning.charts import charts_of, with_curves
from evaluation.learning.reports import FEW_CASES, support_rows
from evaluation.models import Proposal
from evaluation.pages import csv_download, form_page, job_for, page_of, posted, signed_in
from evaluation.previews import new_cases_understood, preview_cases
from evaluation.reports import restored
from evaluation.wording import as_message
from jobs.queue import keep_upload
from knowledge.access import EDIT, requires
from knowledge.drafts import LARGE, is_large
from knowledge.models import KnowledgeBase
from knowledge.previews import draft_names, preview
from knowledge.workbench.reports import read_report

FORMS: dict[str, type[forms.CasesForm]] = {
    Proposal.Path.EXPERT: forms.ExpertForm,
    Proposal.Path.TABLES: forms.TablesForm,
    Proposal.Path.OBSERVERS: forms.ObserversForm,
    Proposal.Path.CALIBRATE: forms.CalibrationForm,
}
RECENT = 20
TABLES_A_PAGE = 25
QUICK_TO_COMPARE = LARGE // 4  # a result's standing takes four documents

get_or_post = require_http_methods(["GET", "POST"])


@get_or_post
@staff_member_required
def new(request: HttpRequest) -> HttpResponse:
    form = forms.NewBaseForm(**posted(request))
    if form.is_valid():
        if page := preview(request, form, new_cases_understood):
            return page
        proposal = _start(request, Proposal.Path.NEW, None, form.cleaned_data["file"])
        return _survey(request, proposal, "", form.cleaned_data["missing"])
    return form_page(request, "learning/new.html", {"title": _("Learn a knowledge base from cases"), "form": form})


@get_or_post
@staff_member_required
def columns(request: HttpRequest, number: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.objects.exclude(report={}), pk=number, user=signed_in(request))
    if proposal.base:
        return redirect(proposal)
    survey, stem = proposal.report, PurePath(proposal.file_name).stem
    picking = "diagnosis" in request.POST
    picker = forms.DiagnosisForm(survey, **posted(request, picking))
    if picker.is_valid():
        return _survey(request, proposal, picker.cleaned_data["diagnosis"], survey["missing"])
    initial = {"name": stem, "slug": slugify(stem)[:60]}
    form = forms.ColumnsForm(survey, initial, **posted(request, not picking))
    if form.is_valid():
        return _job(request, jobs.learn_new, _("Learning from the cases"), proposal, **form.options())
    context = {"title": _("Check the columns"), "survey": survey, "picker": picker, "form": form}
    return form_page(request, "learning/columns.html", context)


@require_GET
@requires(EDIT)
def improve(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    proposals = (
        base.proposals.filter(content__isnull=False).defer("report", "support", "counted").select_related("user")
    )
    context = {"confirmed": confirmed_sessions(base).count(), "proposals": proposals[:RECENT]}
    return _page(request, "improve", base, _("Learn from cases"), context)


@get_or_post
@requires(EDIT)
def start(request: HttpRequest, base: KnowledgeBase, path: str) -> HttpResponse:
    if path not in FORMS:
        raise Http404
    confirmed, title = confirmed_sessions(base).count(), as_message(Proposal.Path(path).label)
    form = FORMS[path](base, confirmed, **posted(request))
    if form.is_valid():
        file, missing = form.cleaned_data["file"], form.cleaned_data.get("missing", "")
        if file and (page := preview_cases(request, form, draft_names(base), missing)):
            return page
        proposal = _start(request, path, base, form.cleaned_data["file"])
        return _job(request, jobs.improve, title, proposal, truth=form.cleaned_data["truth"], options=form.options())
    return _page(request, "start", base, title, {"form": form, "confirmed": confirmed, "path": path})


@require_GET
@requires(EDIT)
def report(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponse:
    proposal = _finished(base, number)
    context = {
        "proposal": proposal,
        "report": proposal.report,
        "standing": _standing(request, proposal, base),
        "can_repeat": "asked" in proposal.report and (not proposal.upload or default_storage.exists(proposal.upload)),
        "charts": charts_of(proposal.report, proposal.support),
        "groups": with_curves(proposal.report.get("groups", [])),
        "sections": restored(proposal.report.get("sections", [])),
    }
    name = "calibration" if proposal.path == Proposal.Path.CALIBRATE else "report"
    return _page(request, name, base, str(proposal), context)


def _standing(request: HttpRequest, proposal: Proposal, base: KnowledgeBase) -> drafting.Standing | None:
    """None for a new base, and for a large one until a job has worked it out."""
    if proposal.path == Proposal.Path.NEW:
        return None
    if not is_large(base, QUICK_TO_COMPARE):
        return drafting.standing(proposal, base, signed_in(request))
    token = request.GET.get("standing")
    found = read_report(drafting.Standing, token, request.user.pk, base.pk) if token else None
    return found if found and found.revision == base.revision else None


@require_POST
@requires(EDIT)
def review(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponse:
    return _job(request, jobs.review, _("Comparing with the draft"), _finished(base, number), user_id=request.user.pk)


@require_POST
@requires(EDIT)
def again(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponse:
    """The same cases and options, on the draft as it stands."""
    earlier = _finished(base, number)
    if "asked" not in earlier.report:
        return redirect("learning:improve", base.slug)
    proposal = drafting.start_proposal(earlier.path, signed_in(request), base, earlier.upload, earlier.file_name)
    return _job(request, jobs.improve, _("Learning from the cases"), proposal, **earlier.report["asked"])


@require_GET
@requires(EDIT)
def support(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponseBase:
    proposal = _finished(base, number)
    if "csv" in request.GET:
        return csv_download(support_rows(proposal.support), f"{base.slug}-support")
    context = {"proposal": proposal, "page": page_of(request, proposal.support, TABLES_A_PAGE), "few": FEW_CASES}
    return _page(request, "support", base, _("The records behind each row"), context)


@require_POST
@requires(EDIT)
def adopt(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponse:
    proposal, over = _finished(base, number), request.POST.get("over", "")
    if not (over.isdecimal() and len(over) < 10):
        return HttpResponseBadRequest()
    return _job(request, jobs.adopt, _("Changing the draft"), proposal, user_id=request.user.pk, over=int(over))


@require_POST
@requires(EDIT)
def discard(request: HttpRequest, base: KnowledgeBase, number: int) -> HttpResponse:
    return _job(request, jobs.discard, _("Changing the draft"), _finished(base, number), user_id=request.user.pk)


def _start(request: HttpRequest, path: str, base: KnowledgeBase | None, file: UploadedFile | None) -> Proposal:
    upload, name = (keep_upload(file), file.name or "") if file else ("", "")
    return drafting.start_proposal(path, signed_in(request), base, upload, name)


def _survey(request: HttpRequest, proposal: Proposal, diagnosis: str, missing: str) -> HttpResponse:
    return _job(request, jobs.survey, _("Reading the cases"), proposal, diagnosis=diagnosis, missing=missing)


def _job(request: HttpRequest, function: Any, title: str, proposal: Proposal, **arguments: Any) -> HttpResponse:
    return redirect(job_for(request, proposal.base, function, title, proposal_id=proposal.pk, **arguments))


def _finished(base: KnowledgeBase, number: int) -> Proposal:
    return get_object_or_404(base.proposals.select_related("version"), pk=number, content__isnull=False)


def _page(request: HttpRequest, name: str, base: KnowledgeBase, title: str, context: dict[str, Any]) -> HttpResponse:
    return form_page(request, f"learning/{name}.html", {"base": base, "tab": "learn", "title": title, **context})
