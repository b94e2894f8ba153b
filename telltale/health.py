"""Probes for a load balancer. They answer before host and HTTPS checks, since probes come by bare address."""

from collections.abc import Callable

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from jobs.heartbeat import a_worker_is_alive
from knowledge.commands import needs_migrating

Handler = Callable[[HttpRequest], HttpResponseBase]

PROBES = ("/healthz", "/readyz", "/workerz")


def health_middleware(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path == "/healthz":
            return JsonResponse({"status": "alive"})
        if request.path == "/readyz":
            return _probe(lambda: not needs_migrating(), "ready", "the database needs `telltale migrate`")
        if request.path == "/workerz":
            return _probe(a_worker_is_alive, "working", "no job worker is alive")
        return get_response(request)

    return middleware


def _probe(is_well: Callable[[], bool], good: str, bad: str) -> HttpResponse:
    try:
        status = good if is_well() else bad
    except DatabaseError:
        status = "the database does not answer"
    return JsonResponse({"status": status}, status=200 if status == good else 503)
