"""Reviewing and publishing the draft, the history of versions and changes, and going back."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from engine.messages import message as _
from jobs.progress import Progress
from knowledge import drafts, publishing
from knowledge.core.document import Document
from knowledge.models import Change, KnowledgeBase
from knowledge.workbench import replacing
from knowledge.workbench.checks import refuse_errors
from knowledge.workbench.diff import Difference, difference
from knowledge.workbench.reports import keep_report
from knowledge.workbench.review import Review, bring_back_case, review_of
from knowledge.workbench.views.frame import address, editor_job, editor_page, page_of, report_at, run, show, user_of
from knowledge.workbench.views.working import asking, local

CASES_WITHOUT_A_JOB = 100


@editor_page
def publish(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    large = drafts.is_large(base)
    if "revision" in request.POST:
        revision = request.POST.get("revision", "")
        arguments = {"revision": int(revision) if revision.isdecimal() and len(revision) < 10 else 0}
        note = request.POST.get("note", "")[:2000]
        return run(request, base, publish_draft, _("Publishing"), large, note=note, **arguments)
    if request.method == "POST":
        return run(request, base, review_draft, _("Checking the draft"), True)
    review = report_at(request, base, Review, "review")
    if not (review or large) and base.reference_cases.count() <= CASES_WITHOUT_A_JOB:
        review = review_of(base, lambda *_done: None)
    review = review if review and review.revision == base.revision else None
    edited = drafts.has_unpublished_edits(base) or not base.current
    return show(request, base, "publish", _("Check and publish"), review=review, edited=edited)


@editor_job("workbench.review")
def review_draft(progress: Progress, base: KnowledgeBase, user: User) -> str:
    return address("publish", base, review=keep_report(review_of(base, progress), user.pk, base.pk))


@editor_job("workbench.publish")
def publish_draft(progress: Progress, base: KnowledgeBase, user: User, revision: int, note: str) -> str:
    # A second click, or a job that is run again, must not make a second version.
    if not base.current or drafts.has_unpublished_edits(base):
        refuse_errors(drafts.load_draft(base, tables=()))
        publishing.publish(base, user, note, revision)
    return address("sharing", base, published=1)


@editor_page
def try_draft(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    """Hand over to the interview's preview, by way of a job if freezing the draft would take long."""
    if request.method != "POST":
        return show(request, base, "try", _("Try the draft"), tab="publish")
    if drafts.is_large(base) and not publishing.ready_preview(base):
        return run(request, base, prepare_preview, _("Preparing the draft"), True)
    return redirect("diagnose:preview", base.slug, preserve_request=True)


@editor_job("workbench.preview")
def prepare_preview(progress: Progress, base: KnowledgeBase, user: User) -> str:
    publishing.preview(base)
    return address("try", base)


@editor_page
def history(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST":
        return _go_back(request, base)
    versions = base.versions.exclude(number=None).select_related("published_by")
    versions = versions.annotate(document=F("content__current_digest"))
    context = {
        "versions": page_of(request, versions, 15, "versions"),
        "live": versions.filter(pk=base.current_id or 0).values_list("document", flat=True).first(),
        "page": page_of(request, base.changes.select_related("user"), 40),
        "difference": report_at(request, base, Difference, "difference"),
    }
    return show(request, base, "history", _("History"), **context)


def _go_back(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if (number := request.POST.get("bring_back", "")).isdecimal() and len(number) < 10:
        bring_back_case(
            base, user_of(request), get_object_or_404(base.changes, pk=number, action__in=Change.HOLDING_CASES)
        )
        return redirect(address("references", base))
    works = {"roll_back": roll_back, "restore": restore, "compare": compare, "undo": undo}
    name = next((name for name in works if name in request.POST), "")
    number = request.POST.get(name, "")
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    arguments: dict[str, Any] = {"number": int(number)}
    if name == "undo":
        get_object_or_404(base.changes, pk=number, before__isnull=False)
        arguments["back"] = local(request.POST.get("back", ""))
    else:
        get_object_or_404(base.versions, number=number)
    return run(request, base, works[name], _("Going through the history"), drafts.is_large(base), **arguments)


@editor_job("workbench.roll_back")
def roll_back(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    version, back = base.versions.get(number=number), address("history", base)
    if base.current and drafts.same_document(base.current.content_id, version.content_id):
        return back
    return asking(base, user, replacing.ask(base, user, "roll_back", {"number": number}, back))


@editor_job("workbench.restore")
def restore(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    return asking(base, user, replacing.ask(base, user, "restore", {"number": number}, address("history", base)))


@editor_job("workbench.undo")
def undo(progress: Progress, base: KnowledgeBase, user: User, number: int, back: str = "") -> str:
    """Her own last change is undone at once, since nothing else goes with it."""
    pending = replacing.ask(base, user, "undo", {"number": number}, back or address("history", base))
    if pending.newest_change == number and base.changes.get(pk=number).user == user:
        changed = replacing.go_ahead(base, user, pending)
        return asking(base, user, changed) if changed else pending.then
    return asking(base, user, pending)


@editor_job("workbench.compare")
def compare(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    newest_first = base.versions.filter(number__lte=number).select_related("content")[:2]
    documents = [version.content.document() for version in newest_first]
    found = difference(documents[1] if len(documents) > 1 else Document(), documents[0])
    return address("history", base, difference=keep_report(found, user.pk, base.pk), version=number)
