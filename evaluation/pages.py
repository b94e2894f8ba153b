"""What the views and forms of evaluation and learning share."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from evaluation import reports
from jobs.models import Job
from jobs.queue import start_job
from jobs.registry import Work
from knowledge.core.tabular.writing import csv_lines
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled

PER_PAGE = 50
MOST_SUGGESTIONS = 1000
LINES_AT_ONCE = 1000  # each piece of a streamed response costs an encoding and a write to the socket


def page_of(request: HttpRequest, listed: QuerySet | Sequence, size: int = PER_PAGE) -> Page:
    return Paginator(listed, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest, mine: bool = True) -> dict[str, Any]:
    """A form's arguments. It is bound if the request is a POST and, on a page of several forms, was sent by it."""
    sent = {"data": request.POST, "files": request.FILES} if request.method == "POST" and mine else {}
    return {"label_suffix": "", **sent}


def form_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """A page that answers a POST with itself has refused it."""
    return render(request, template, context, status=422 if request.method == "POST" else 200)


def counted(*things: tuple[str, int]) -> list[str]:
    """Lines for a page that says what will go."""
    return [f"{name}: {count:,}" for name, count in things if count]


def version_field(base: KnowledgeBase) -> forms.ModelChoiceField:
    versions = base.versions.exclude(number=None)
    return forms.ModelChoiceField(versions, label=_("Version"), to_field_name="number", empty_label=None)


def truth_field(label: Any, longest: int | None = 200) -> forms.CharField:
    help_text = _("Leave it empty to have it found.")
    return forms.CharField(label=label, required=False, max_length=longest, help_text=help_text)


def signed_in(request: HttpRequest) -> User:
    """For views behind a right that visitors never have."""
    return cast(User, request.user)


def job_for(request: HttpRequest, base: KnowledgeBase | None, work: Work, title: str, /, **arguments: Any) -> Job:
    """Starts it for whoever is signed in."""
    return start_job(work, title, user=signed_in(request), base=base, **arguments)


def csv_download(rows: Iterable[Sequence[Any]], name: str) -> HttpResponseBase:
    lines = csv_lines(rows)
    pieces = iter(lambda: "".join(islice(lines, LINES_AT_ONCE)), "")
    return _attached(StreamingHttpResponse(pieces, content_type="text/csv; charset=utf-8"), f"{name}.csv")


def report_download(sections: Sequence[reports.Section], name: str, extension: str) -> HttpResponseBase:
    if extension == "csv":
        return csv_download(reports.tidy_rows(sections), name)
    if extension == "json":
        return _attached(JsonResponse({"sections": reports.stored(sections)}), f"{name}.json")
    raise Http404


def _attached(response: HttpResponseBase, name: str) -> HttpResponseBase:
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


def diagnosis_names(version: Version | None) -> list[str]:
    """Suggestions for a text box. A longer list would slow the page more than it helps."""
    diagnoses = compiled(version).diagnoses if version else []
    return [diagnosis.name for diagnosis in diagnoses] if len(diagnoses) <= MOST_SUGGESTIONS else []
