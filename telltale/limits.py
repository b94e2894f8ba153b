"""Limits on how often one address may ask, and on how much it may send."""

import logging
import math
import sys
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import BadRequest, TooManyFieldsSent, TooManyFilesSent
from django.db import DataError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views import defaults

from jobs.outages import StorageAway, is_database_away, is_disk_full
from jobs.queue import noting_uploads
from jobs.removals import drop_uploads
from pages.senders import NoRoom, current_request, sender_of, strangers_limit
from pages.sharing import Tally
from telltale.charsets import UNREADABLE

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 60
# A page brings many pictures, and they cost little.
PICTURES, PICTURE_WEIGHT = "/pictures/", 0.1
UNREAD = "telltale.unread"  # where `serve` has left a body unread, the status that says why
WAITED = "telltale.waited"  # the seconds for which `serve` kept a request waiting for its turn
RETRY_SECONDS = 5  # while the database or the file storage is away, or the server is busy


class RequestLimits:
    """The processes of one server count in shared memory, which keeps the database out of the path of every request."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.requests = Tally(WINDOW_SECONDS)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if settings.RATE_LIMIT and (seconds := self.seconds_to_wait(request)):
            message = ngettext(
                "Too many requests came from your address. Try again in %(seconds)d second.",
                "Too many requests came from your address. Try again in %(seconds)d seconds.",
                seconds,
            )
            return too_busy(request, message % {"seconds": seconds}, seconds)
        if request.META.get(UNREAD) == 429:
            return too_busy(request, _("Your network is sending too much at once. Try again shortly."))
        if "%00" in request.META.get("QUERY_STRING", "") or "\0" in request.path:
            return refusal(request, 400, _("The address holds a null character, which no name can. Remove it."))
        if request.META.get(UNREAD) == 507:
            return _disk_full(request)
        length = str(request.META.get("CONTENT_LENGTH") or "")
        if length.isdecimal() and (
            int(length) > (limit := size_limit(request, int(length))) or request.META.get(UNREAD)
        ):
            message = _("This upload is over the limit of %(size)d MB. Sign in, or send it in smaller parts.")
            return refusal(request, 413, message % {"size": limit // 2**20})
        if request.META.get(UNREADABLE):
            raise BadRequest("The form is not in UTF-8")
        token = current_request.set(request)
        try:
            with noting_uploads() as uploads:
                reply = self.get_response(request)
        finally:
            current_request.reset(token)
        if reply.status_code == 507:  # the first files of a batch would keep the disk full for a week
            drop_uploads(*uploads)
        return _explained(request, reply) if reply.status_code == 405 else reply

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, NoRoom):
            return too_busy(request, str(error.problems[0]), error.seconds)
        # PostgreSQL refuses text with a null character, wherever in a form or a JSON body it came.
        if isinstance(error, DataError) and "NUL" in str(error):
            return refusal(request, 400, _("The text holds a null character, which cannot be stored. Remove it."))
        return None

    def seconds_to_wait(self, request: HttpRequest) -> int:
        weight = PICTURE_WEIGHT if request.path.startswith(PICTURES) else 1
        count, seconds = self.requests.add(sender_of(request), weight)
        return math.ceil(seconds) if count > settings.RATE_LIMIT else 0


def too_busy(request: HttpRequest, message: str, seconds: int = RETRY_SECONDS) -> HttpResponse:
    response = refusal(request, 429, message)
    response["Retry-After"] = seconds
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django's own page would not say which of its limits a form has passed."""
    if isinstance(exception, TooManyFilesSent):
        message = _("More than %(most)d files were sent at once, which is the limit. Send them in smaller batches.")
        return refusal(request, 400, message % {"most": settings.DATA_UPLOAD_MAX_NUMBER_FILES})
    if isinstance(exception, TooManyFieldsSent):
        message = _("The form has more than %(most)d fields, which is the limit. Send it in smaller parts.")
        return refusal(request, 400, message % {"most": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS})
    return defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this for an error in any view or middleware, while it is being handled."""
    error = sys.exception()
    if is_disk_full(error):
        return _disk_full(request)
    if is_database_away(error):
        message = _("The database does not answer just now. Nothing that you had saved is lost. Try again in a minute.")
        return _away(request, message)
    if isinstance(error, StorageAway):
        message = _(
            "Pictures and files cannot be reached just now. Nothing that you had saved is lost. Try again in a minute."
        )
        return _away(request, message)
    return defaults.server_error(request)


def _away(request: HttpRequest, message: str) -> HttpResponse:
    response = refusal(request, 503, message)
    response["Retry-After"] = RETRY_SECONDS
    return response


def _disk_full(request: HttpRequest) -> HttpResponse:
    logger.error("The disk is full")
    message = _(
        "The server's disk is full, so this was not saved. What you saved before is kept. Tell the administrator."
    )
    return refusal(request, 507, message)


def _explained(request: HttpRequest, response: HttpResponseBase) -> HttpResponse:
    """Django and Ninja refuse a method with a blank reply."""
    words = {"method": request.method, "allowed": response.get("Allow", "")}
    if request.path.startswith("/api/"):
        message = _("This call does not take %(method)s. Use %(allowed)s.") % words
    else:
        message = _("This address belongs to a button, and is not a page. Go back, and use the button.")
    explained = refusal(request, 405, message)
    explained["Allow"] = words["allowed"] or ""
    return explained


def size_limit(request: HttpRequest, length: int) -> int:
    """Only people who are signed in may send large uploads to any page. Looking that up is spared for small ones."""
    if length <= settings.MAX_ANONYMOUS_REQUEST_BYTES:
        return settings.MAX_ANONYMOUS_REQUEST_BYTES
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return settings.MAX_REQUEST_BYTES if get_user(request).is_authenticated else strangers_limit(request)


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message, "problems": [message]}, status=status)
    return HttpResponse(render_to_string("problem.html", {"problems": [message]}), status=status)
