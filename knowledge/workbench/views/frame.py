"""What the pages share: their guard, buttons that edit, and work that becomes a job when it is large."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine import InputError
from jobs.progress import Progress
from jobs.queue import start_job
from jobs.registry import job
from knowledge import access
from knowledge.core.collecting import without_collections
from knowledge.models import KnowledgeBase
from knowledge.workbench.reports import Report, read_report
from pages.htmx import is_swap

Work = Callable[..., str]

_NUL = re.compile(r"\x00|\\u0000")  # as itself or inside JSON; PostgreSQL can neither store nor search for it


def reporting(view: access.View) -> access.View:
    """Bad input that the view does not show beside a field comes back as a message on the same page."""

    @wraps(view)
    def reported(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        fields = [*request.GET.lists(), *request.POST.lists()]
        if any(_NUL.search(text) for name, values in fields for text in (name, *values)):
            raise BadRequest
        if request.method == "POST":
            with problems_shown(request):
                return view(request, *args, **kwargs)
            return again(request)
        try:
            return view(request, *args, **kwargs)
        except InputError as error:
            return render(request, "problem.html", {"problems": error.problems}, status=400)

    return never_cache(require_http_methods(["GET", "HEAD", "POST"])(reported))


def editor_page(view: access.View) -> access.View:
    """What a page reads of a large draft is freed as it ends, so nothing is gained by searching that for garbage."""
    return reporting(access.requires(access.EDIT)(without_collections()(view)))


@contextmanager
def problems_shown(request: HttpRequest) -> Iterator[None]:
    """Bad input ends the block, and becomes messages on the page."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            messages.error(request, problem)


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def again(request: HttpRequest, message: str = "") -> HttpResponse:
    if message:
        messages.success(request, message)
    return redirect(request.get_full_path())


def show(request: HttpRequest, base: KnowledgeBase | None, name: str, title: Any, /, **context: Any) -> HttpResponse:
    """A form that is accepted leads to another address, so a page in reply to one shows what was refused.

    htmx would not swap in a reply with that status.
    """
    refused = request.method == "POST" and not is_swap(request) and not context.get("accepted")
    status = HTTPStatus.UNPROCESSABLE_ENTITY if refused else HTTPStatus.OK
    return render(request, f"workbench/{name}.html", {"base": base, "title": title, **context}, status=status)


def address(name: str, base: KnowledgeBase, /, **query: Any) -> str:
    return reverse(f"workbench:{name}", args=[base.slug]) + (f"?{urlencode(query)}" if query else "")


def page_of(request: HttpRequest, items: Any, size: int, parameter: str = "page") -> Page:
    return Paginator(items, size).get_page(request.GET.get(parameter))


def report_at(request: HttpRequest, base: KnowledgeBase | None, kind: type[Report], parameter: str) -> Report | None:
    """The report whose token is this parameter of the address, if it has one."""
    token = request.GET.get(parameter)
    return read_report(kind, token, request.user.pk, base.pk if base else None) if token else None


def run(
    request: HttpRequest, base: KnowledgeBase | None, work: Work, title: str, large: bool, **arguments: Any
) -> HttpResponse:
    """Go to the address that `work(progress, base_id, user_id, …)` returns: at once, or by way of a job."""
    arguments |= {"base_id": base.pk if base else None, "user_id": request.user.pk}
    if large:
        return redirect(start_job(work, title, user=user_of(request), base=base, **arguments))
    return redirect(work(lambda *_done, **_named: None, **arguments))


def editor_job(name: str) -> Callable[[Work], Work]:
    """Makes a job for `run` of `work(progress, base, user, …)`. A job that starts a base is given None for it."""

    def register(work: Work) -> Work:
        def by_ids(progress: Progress, base_id: int | None, user_id: int, *arguments: Any, **named: Any) -> str:
            base = KnowledgeBase.objects.select_related("current").get(pk=base_id) if base_id else None
            return work(progress, base, User.objects.get(pk=user_id), *arguments, **named)

        return job(name)(by_ids)

    return register
