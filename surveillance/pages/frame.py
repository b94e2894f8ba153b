"""What all of the official's pages share."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from typing import Any
from urllib.parse import urlencode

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
                return view(request, watch_of(base), **parts)
            except InputError as error:
                return render(request, "problem.html", {"problems": error.problems}, status=409)

        allowed = [*methods, "HEAD"] if "GET" in methods else list(methods)
        return require_http_methods(allowed)(never_cache(requires(WATCH)(with_watch)))

    return decorate


def show(request: HttpRequest, watch: Watch, template: str, tab: str = "", **context: Any) -> HttpResponse:
    """`tab` is the one to mark, if it is not named as the template is."""
    tabs = [(link(watch, name), label, name == (tab or template)) for name, label in TABS.items()]
    frame = {"base": watch.base, "watch": watch, "tabs": tabs}
    return render(request, f"surveillance/{template}.html", frame | context)


def link(watch: Watch, name: str, **query: str | int | date) -> str:
    return reverse(f"surveillance:{name}", args=[watch.base.slug]) + (f"?{urlencode(query)}" if query else "")


def to_job(request: Any, watch: Watch, function: Callable[..., str], title: str, **arguments: Any) -> HttpResponse:
    return redirect(start_job(function, title, user=request.user, base=watch.base, slug=watch.base.slug, **arguments))
