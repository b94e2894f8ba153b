"""The progress of a job."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect

from jobs.models import Job
from pages.htmx import is_swap, page_behind


@require_safe
@never_cache
@login_required
def job(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    job = get_object_or_404(Job, pk=job_id)
    if job.user_id != request.user.pk and not request.user.is_superuser:
        raise Http404
    partial, following = is_swap(request), job.result_url if job.status == Job.Status.DONE else ""
    # A page whose job can fail in part shows the problems itself, beside what was done.
    if job.status == Job.Status.FAILED and url_has_allowed_host_and_scheme(request.GET.get("report_to"), None):
        following = request.GET["report_to"]
        for problem in job.problems:
            messages.error(request, problem)
    if following:
        return HttpResponseClientRedirect(following) if partial else HttpResponseRedirect(following)
    back = page_behind(request)
    context = {"job": job, "back": "" if back == "/" or back.startswith(request.path) else back}
    return render(request, "job.html#progress" if partial else "job.html", context)
