"""What all of the official's pages share."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine import InputError
from jobs.queue import start_job
from knowledge.access import WATCH, View, requires
from knowledge.models import KnowledgeBase
from surveillance.models import Watch
from surveillance.watches import current_version, watch_of

TABS = {
    "dashboard": _("Overview"),
    "alerts": _("Alerts"),
    "records": _("Records"),
    "sources": _("Sources"),
    "context": _("Events and context"),
    "simulator": _("Simulator"),
    "settings": _("Settings"),
}
UNEXPLAINED_NAME = _("Unexplained records")


def official_page(*methods: str) -> Callable[[View], View]:
    """Turns `view(request, watch, …)` into a view of `slug` for the base's officials."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_watch(request: HttpRequest, base: KnowledgeBase, **parts: Any) -> HttpResponseBase:
            try:
                current_version(base)
                watch = watch_of(base)
                _note_origin(request, watch)
                return view(request, watch, **parts)
            except InputError as error:
                return render(request, "problem.html", {"problems": error.problems}, status=409)

        allowed = [*methods, "HEAD"] if "GET" in methods else list(methods)
        return require_http_methods(allowed)(never_cache(requires(WATCH)(with_watch)))

    return decorate


def _note_origin(request: HttpRequest, watch: Watch) -> None:
    """A mail is written outside any request, and its link needs a host."""
    origin = request.build_absolute_uri("/").rstrip("/")
    if settings.MAIL_CONFIGURED and not settings.SITE_URL and watch.origin != origin:
        Watch.objects.update_or_create(base=watch.base, defaults={"origin": origin})


def show(request: HttpRequest, watch: Watch, template: str, tab: str = "", **context: Any) -> HttpResponse:
    """`tab` is the one to mark, if it is not named as the template is."""
    tabs = [(link(watch, name), label, name == (tab or template)) for name, label in TABS.items()]
    frame = {"base": watch.base, "watch": watch, "tabs": tabs}
    refused = request.method == "POST" and any(isinstance(each, BaseForm) and each.errors for each in context.values())
    return render(request, f"surveillance/{template}.html", frame | context, status=422 if refused else 200)


def link(watch: Watch, name: str, **query: str | int | date) -> str:
    return reverse(f"surveillance:{name}", args=[watch.base.slug]) + (f"?{urlencode(query)}" if query else "")


def to_job(request: Any, watch: Watch, function: Callable[..., str], title: str, **arguments: Any) -> HttpResponse:
    return redirect(start_job(function, title, user=request.user, base=watch.base, slug=watch.base.slug, **arguments))
