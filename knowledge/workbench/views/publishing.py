"""Reviewing and publishing the draft."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from engine.messages import message as _
from jobs.queue import Progress
from knowledge import drafts, publishing
from knowledge.models import KnowledgeBase
from knowledge.workbench.checks import refuse_errors
from knowledge.workbench.reports import keep_report, read_report
from knowledge.workbench.review import Review, review_of
from knowledge.workbench.views.frame import address, editor_job, editor_page, run, show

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
    review = None
    if token := request.GET.get("review"):
        review = read_report(Review, token, request.user.pk, base.pk)
    elif not large and base.reference_cases.count() <= CASES_WITHOUT_A_JOB:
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
