"""The processor time that a visitor with no account may use.

Time is measured rather than foreseen, so one rule covers inference, compiling, packing, decoding and hashing. Past
her budget a visitor is still served with what is spare, and is refused only where she would have to queue for it.
"""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _

from diagnose.cases.keys import user_of
from diagnose.models import Session
from knowledge.core.decoding import seconds_decoding
from pages.senders import sender_of
from pages.sharing import Tally, one_of
from telltale.limits import WAITED, too_busy

HOUR = 3600
FREE_SECONDS = 0.1  # of each request, so that ordinary pages count for nothing
COSTLY_ROUTE_SECONDS = 5  # a sender who is past her budget keeps the routes on which she has spent less
SLOW_SECONDS = 1  # three times what a password takes
SLOW_IN_A_ROW = 2  # the first in each process may have been compiling the base
SLOW_FOR_SECONDS = 300
VERY_SLOW_SECONDS, VERY_SLOW_TIMES = 5, 3  # on one base, in any sessions. Loading it explains one or two
PATIENCE_SECONDS = 0.5  # a request that waited longer has queued


class CpuBudget:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.spent, self.slow, self.very_slow = Tally(HOUR), Tally(SLOW_FOR_SECONDS), Tally(SLOW_FOR_SECONDS)

    def __call__(self, request: Any) -> HttpResponseBase:
        started, decoded = _clock(), seconds_decoding()
        with ExitStack() as request.held:
            response = self.get_response(request)
        if settings.CPU_SECONDS and request.resolver_match and response.status_code != 429:
            self.charge(request, _clock() - started, seconds_decoding() - decoded)
        return response

    def process_view(self, request: Any, *view: Any) -> HttpResponse | None:
        if not (settings.CPU_SECONDS and self.is_past_budget(request)) or _has_account(request):
            return None
        queued = request.META.get(WAITED, 0) > PATIENCE_SECONDS
        if not queued and request.held.enter_context(one_of("spare", 1, wait=False)):
            return None
        return too_busy(request, _("Your network has asked for more work than there is time for. Try again shortly."))

    def is_past_budget(self, request: Any) -> bool:
        if self.slow.total(_page(request)) >= SLOW_IN_A_ROW:
            return True
        sender, route = sender_of(request), request.resolver_match.route
        return self.spent.total((sender, route)) > COSTLY_ROUTE_SECONDS and (
            self.spent.total(sender) > settings.CPU_SECONDS or self.very_slow.total(_base(request)) >= VERY_SLOW_TIMES
        )

    def charge(self, request: Any, seconds: float, decoding: float) -> None:
        sender, page = sender_of(request), _page(request)
        if seconds < SLOW_SECONDS and (count := self.slow.total(page)):
            self.slow.add(page, -count)
        if seconds > FREE_SECONDS and not _has_account(request):
            self.slow.add(page, seconds >= SLOW_SECONDS)
            self.spent.add(sender, seconds - FREE_SECONDS)
            self.spent.add((sender, request.resolver_match.route), seconds - FREE_SECONDS)
            if seconds - decoding >= VERY_SLOW_SECONDS:  # a class's photos take long, and have their own queue
                self.very_slow.add(_base(request), 1)


def _clock() -> float:
    return time.thread_time() + seconds_decoding()


def _page(request: HttpRequest) -> tuple[str, str, int]:
    return sender_of(request), request.path, os.getpid()


def _base(request: Any) -> tuple[str, str, int]:
    """Like `_page`, for the base that the page is about."""
    named = request.resolver_match.kwargs
    slugs = Session.objects.filter(token=named.get("token", "")).values_list("base__slug", flat=True)
    return sender_of(request), named.get("slug") or slugs.first() or request.path, os.getpid()


def _has_account(request: HttpRequest) -> bool:
    key = request.headers.get("Authorization", "").partition(" ")[2].strip()
    return request.user.is_authenticated or bool(key and user_of(key))
