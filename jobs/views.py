"""The progress of a job, and cancelling it."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from jobs import queue
from jobs.lanes import why_waiting
from jobs.models import Job
from pages.htmx import is_swap, page_behind

MOST_LISTED, MOST_FAILED = 200, 20


def _open_to(request: HttpRequest) -> QuerySet[Job]:
    return Job.objects.all() if request.user.is_superuser else Job.objects.filter(user=request.user.pk)


@require_safe
@never_cache
@login_required
def unfinished(request: HttpRequest) -> HttpResponseBase:
    """Those that failed are here too, since whoever left a job's page would not hear of it otherwise."""
    jobs = _open_to(request).select_related("base", "user").defer("arguments")
    listed = {
        "jobs": jobs.filter(status__in=Job.UNFINISHED).order_by("created_at")[:MOST_LISTED],
        "failed": jobs.filter(status=Job.Status.FAILED)[:MOST_FAILED],
    }
    return render(request, "jobs.html", listed)


@require_POST
@login_required
def cancel(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    job = get_object_or_404(_open_to(request), pk=job_id)
    queue.cancel(job)
    back = request.POST.get("back")
    return redirect(job.get_absolute_url() + ("?" + urlencode({"back": back}) if back else ""))


@require_safe
@never_cache
@login_required
def job(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    if is_swap(request) and not _open_to(request).filter(pk=job_id).exists():
        messages.info(request, _("That job was cancelled, since what it was working on has been deleted."))
        return HttpResponseClientRedirect(reverse("jobs"))
    job = get_object_or_404(_open_to(request), pk=job_id)
    partial, following = is_swap(request), job.result_url if job.status == Job.Status.DONE else ""
    # A page whose job can fail in part shows the problems itself, beside what was done.
    if job.status == Job.Status.FAILED and url_has_allowed_host_and_scheme(request.GET.get("report_to"), None):
        following = request.GET["report_to"]
        for problem in job.problems:
            messages.error(request, problem)
    if following:
        return HttpResponseClientRedirect(following) if partial else HttpResponseRedirect(following)
    if partial and not job.is_unfinished:
        return HttpResponseClientRefresh()  # the button that cancels lies outside the part that is swapped
    back = request.GET.get("back", "")  # after a cancellation, the page behind is this one
    back = back if url_has_allowed_host_and_scheme(back, None) else page_behind(request)
    context: dict[str, object] = {"job": job, "back": "" if back == "/" or back.startswith(request.path) else back}
    if job.status == Job.Status.WAITING:
        context["wait"] = why_waiting(job)
    return render(request, "job.html#progress" if partial else "job.html", context)
