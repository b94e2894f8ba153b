"""The list of knowledge bases, and the front page of each."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from diagnose.embedding import allow_framing
from diagnose.interview.resuming import unfinished_sessions
from diagnose.models import Session
from knowledge import access
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import shown
from pages.languages import offer

BASES_A_PAGE = 48
LISTED_DIAGNOSES = 24


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    bases = access.bases_for(request.user, access.VIEW).filter(current__isnull=False).select_related("current")
    page = Paginator(bases.order_by("id"), BASES_A_PAGE).get_page(request.GET.get("page"))
    offer(request, (language for base in page if base.current for language in base.current.languages))
    may = {
        right.name.lower(): set(access.bases_for(request.user, right).values_list("pk", flat=True))
        for right in (access.EDIT, access.EVALUATE, access.WATCH)
    }
    return render(request, "home.html", {"page": page, "may": may, "unfinished": unfinished_sessions(request)})


@require_safe
@access.requires(access.VIEW)
def base(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    allow_framing(request, base)
    context = {
        "base": base,
        "may": {right.name.lower(): access.allowed(request.user, base, right) for right in access.Right},
        "unfinished": unfinished_sessions(request, base),
    }
    if base.current:
        offer(request, base.current.languages)
        context |= front_page(base.current)
    return render(request, "base_page.html", context)


def front_page(version: Version) -> dict[str, Any]:
    """What a base's front page shows of a version."""
    base = shown(version)
    return {
        "version": version,
        "about": base.settings,
        "diagnoses": base.diagnoses[:LISTED_DIAGNOSES],
        "more": max(len(base.diagnoses) - LISTED_DIAGNOSES, 0),
        "groups": Session.Group.choices if base.observer_groups else [],
    }
