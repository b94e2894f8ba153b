"""The administrator's page of examples."""

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine.messages import message as _
from jobs.progress import Progress
from jobs.queue import start_job
from jobs.registry import job
from knowledge.examples.installing import Standing
from telltale.examples.catalogue import EXAMPLES, having, overview, take_up, worded


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def examples(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not (isinstance(user, User) and user.is_superuser):
        raise PermissionDenied
    if request.method == "POST":
        named = [slug for slug in EXAMPLES if slug == request.POST.get("install")]
        slugs = named or [example.slug for example in having([Standing.OUTDATED]) if "update" in request.POST]
        if not slugs:
            return redirect("examples")
        title = _("Taking up the examples")
        return redirect(start_job(_take_up, title, user=user, slugs=slugs, again=bool(named), by=user.pk))
    rows = [
        {"slug": example.slug, "title": example.title, "standing": standing, "words": worded(standing)}
        for example, standing in overview()
    ]
    outdated = any(row["standing"] == Standing.OUTDATED for row in rows)
    return render(request, "examples/page.html", {"title": _("The examples"), "rows": rows, "outdated": outdated})


@job("examples.take_up")
def _take_up(progress: Progress, slugs: list[str], again: bool, by: int) -> str:
    user = User.objects.filter(pk=by).first()
    for done, slug in enumerate(slugs):
        progress(done, len(slugs), EXAMPLES[slug].title)
        take_up(EXAMPLES[slug], user, again=again)
    return reverse("examples")
