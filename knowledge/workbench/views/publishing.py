"""Reviewing and publishing the draft, the history of versions and changes, and going back."""

from django.contrib.auth.models import User
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from engine.messages import message as _
from jobs.queue import Progress
from knowledge import drafts, publishing
from knowledge.core.document import Document
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench.checks import refuse_errors
from knowledge.workbench.diff import Difference, difference
from knowledge.workbench.reports import keep_report
from knowledge.workbench.review import Review, review_of
from knowledge.workbench.views.frame import address, editor_job, editor_page, page_of, report_at, run, show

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
    works = {"roll_back": roll_back, "restore": restore, "compare": compare, "undo": undo}
    name = next((name for name in works if name in request.POST), "")
    number = request.POST.get(name, "")
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    if name == "undo":
        get_object_or_404(base.changes, pk=number, before__isnull=False)
    else:
        get_object_or_404(base.versions, number=number)
    return run(request, base, works[name], _("Going through the history"), drafts.is_large(base), number=int(number))


@editor_job("workbench.roll_back")
def roll_back(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    version = base.versions.get(number=number)
    if not (base.current and drafts.same_document(base.current.content_id, version.content_id)):
        publishing.roll_back(base, version, user)
    return address("history", base)


@editor_job("workbench.restore")
def restore(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    publishing.restore_draft(base, base.versions.get(number=number).content, user, action("draft.reset", number=number))
    return address("history", base)


@editor_job("workbench.undo")
def undo(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    change = base.changes.get(pk=number)
    line = action("draft.undo", text=change.summary, undone=change.action, data=change.data)
    if change.action == "draft.undo":  # quoting it in turn would nest without end
        line = action("draft.redo")
    if change.before:
        publishing.restore_draft(base, change.before, user, line)
    return address("history", base)


@editor_job("workbench.compare")
def compare(progress: Progress, base: KnowledgeBase, user: User, number: int) -> str:
    newest_first = base.versions.filter(number__lte=number).select_related("content")[:2]
    documents = [version.content.document() for version in newest_first]
    found = difference(documents[1] if len(documents) > 1 else Document(), documents[0])
    return address("history", base, difference=keep_report(found, user.pk, base.pk), version=number)
