"""An action happens once: a form that arrives again, unchanged, gets the reply that it got the first time."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from django.contrib import messages
from django.db import Error as DatabaseError
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from pages.htmx import page_behind
from pages.models import Reply, index_of, seal
from pages.resuming import asks_to_sign_in
from pages.settling import settle
from pages.stamps import account_of, fingerprint, has_password, made_for
from pages.waiting import aside

MOST_REPLIES = 5000  # to accounts, and as many to visitors, who so cannot push out those of accounts
MAX_REPLY_BYTES = 64 * 2**10  # compressed, which is a page of about 500 kB
PRUNE_EVERY = 100
DOUBLE_TAP = timedelta(seconds=3)  # a repeat within this time was not meant, so it needs no explaining
PATIENCE_SECONDS, POLL_SECONDS = 30, 0.05

View = TypeVar("View", bound=Callable[..., Any])


def logs_request_id(view: View) -> View:
    """For a view that tells a repeat by the field `request_id`, in a write that it makes anyway."""
    view.logs_request_id = True  # type: ignore[attr-defined]
    return view


def repeatable(view: View) -> View:
    """For a button that people come back to and press again on purpose. Only a double tap is then a repeat."""
    view.repeatable = True  # type: ignore[attr-defined]
    return view


class Once(MiddlewareMixin):
    """The unique index of `Reply` decides between two copies that race, in whichever processes they run."""

    def process_view(self, request: Any, view: Any, *arguments: Any) -> HttpResponseBase | None:
        if made_for(request) is None or has_password(request):
            return None
        if getattr(view, "logs_request_id", False):
            if "request_id" not in request.POST:
                request.POST["request_id"] = fingerprint(request, request.made_for)
            return None
        secret, deadline = fingerprint(request, account_of(request)), time.monotonic() + PATIENCE_SECONDS
        earlier = Reply.objects.filter(index=index_of(secret))
        if getattr(view, "repeatable", False):
            earlier.filter(created_at__lt=timezone.now() - DOUBLE_TAP).delete()
        while time.monotonic() < deadline:
            if (first := earlier.first()) is None:
                if claim := _claim(request, secret):
                    request.claim = claim, secret
                    return None
            elif first.content is not None:
                return _repeat(request, first, secret)
            with aside():
                time.sleep(POLL_SECONDS)
                while earlier.filter(content=None).exists() and time.monotonic() < deadline:
                    time.sleep(POLL_SECONDS)
        problem = _("This was sent before, and has not finished. Go back and see whether it was done.")
        return render(request, "problem.html", {"problems": [problem], "back": page_behind(request)}, status=409)

    def process_response(self, request: Any, response: Any) -> HttpResponseBase:
        if hasattr(request, "claim"):
            claim, secret = request.claim
            row = Reply.objects.filter(pk=claim.pk)
            if _changed_nothing(response):
                settle(row.delete)
            else:
                settle(partial(row.update, content=_sealed(request, response, secret)))
        return response


def _claim(request: Any, secret: str) -> Reply | None:
    form = index_of(account_of(request) + request.form_token + request.path + request.POST.get("request_id", ""))
    claim = Reply(index=index_of(secret), form=form, anonymous=request.user.is_anonymous)
    try:
        with transaction.atomic():
            # Someone who sends A, then B, then A from one page has changed her mind twice.
            Reply.objects.filter(form=form, content__isnull=False).exclude(index=index_of(secret)).delete()
            claim.save()
            if claim.pk % PRUNE_EVERY == 0:
                _prune()
    except IntegrityError:
        return None
    except DatabaseError:
        if claim.pk:  # it may be only the news of the commit that was lost
            settle(Reply.objects.filter(index=claim.index, created_at=claim.created_at).delete)
        raise
    return claim


def _prune() -> None:
    for anonymous in (True, False):
        replies = Reply.objects.filter(anonymous=anonymous)
        if surplus := replies.order_by("-pk").values_list("pk", flat=True)[MOST_REPLIES - PRUNE_EVERY :].first():
            replies.filter(pk__lte=surplus).delete()


def _changed_nothing(response: HttpResponseBase) -> bool:
    refused = response.status_code >= 400 or asks_to_sign_in(response)
    return refused or response.streaming or "Content-Disposition" in response


def _sealed(request: HttpRequest, response: HttpResponse, secret: str) -> bytes:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    content = seal(secret, [response.status_code, dict(response.items()), cookies, response.content.decode("latin-1")])
    return (
        content if len(content) <= MAX_REPLY_BYTES else seal(secret, [302, {"Location": page_behind(request)}, [], ""])
    )


def _repeat(request: HttpRequest, first: Reply, secret: str) -> HttpResponse:
    status, headers, cookies, body = first.opened(secret)
    reply = {"content": body.encode("latin-1"), "status": status, "headers": headers}
    response = HttpResponseRedirect(headers["Location"], **reply) if "Location" in headers else HttpResponse(**reply)
    if timezone.now() - first.created_at <= DOUBLE_TAP:
        # The browser threw the first reply away, with its messages.
        for cookie in cookies:
            response.cookies.load(cookie)
    elif "Location" in response:
        messages.info(request, _("That had been sent already, so it was not done a second time."))
    return response
