"""The progress of a job."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect

from jobs.models import Job
from pages.htmx import is_swap


@require_safe
@never_cache
@login_required
def job(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    job = get_object_or_404(Job, pk=job_id)
    if job.user_id != request.user.pk and not request.user.is_superuser:
        raise Http404
    partial = is_swap(request)
    if job.status == Job.Status.DONE and job.result_url:
        return HttpResponseClientRedirect(job.result_url) if partial else redirect(job.result_url)
    return render(request, "job.html#progress" if partial else "job.html", {"job": job})
