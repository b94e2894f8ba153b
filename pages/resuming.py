"""An ended sign-in leads to the whole sign-in page and back again, and what was sent is kept meanwhile.

Anyone who has one of an account's old pages can have an entry kept for it. So an entry opens only in the browser that
sent it, and goes without a question only while its sender can be taken to be still at that browser.
"""

import base64
import hashlib
import secrets
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from pages.htmx import is_swap, leave_for, page_behind
from pages.models import LIFETIME, KeptEntry, Reply, index_of, seal
from pages.settling import settle
from pages.stamps import NOBODY, TOKEN, account_of, fingerprint, has_password, made_for

MOST_KEPT = 5  # for one account
MAX_KEPT_BYTES = 16 * 2**20  # of files; as much as someone who is not signed in may send
KEPT = "kept_entry"
BROWSER, SIGNED_OUT = "kept_by", "signed_out"  # cookies
STILL_THERE = timedelta(minutes=5)  # time enough to find a password


def asks_to_sign_in(response: HttpResponseBase) -> bool:
    location = response.get("Location", "")
    return "next=" in location and urlsplit(location).path in (reverse("login"), reverse("admin:login"))


class SignInAgain(MiddlewareMixin):
    """Views only ever redirect to the sign-in page. This sees to it that nothing is lost on the way."""

    def process_view(self, request: HttpRequest, *arguments: Any) -> HttpResponseBase | None:
        """A page that was made for one account does nothing in the name of another."""
        sender = made_for(request)
        if sender in (None, NOBODY) or account_of(request) in (sender, NOBODY):
            return None
        name = request.resolver_match.url_name if request.resolver_match else ""
        return None if name in ("login", "logout") else _to_sign_in(request)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if (is_swap(request) or made_for(request)) and asks_to_sign_in(response) and not request.user.is_authenticated:
            return _to_sign_in(request)
        if request.method == "POST" and request.path == reverse("logout"):
            _set_cookie(response, SIGNED_OUT, "1")
        elif SIGNED_OUT in request.COOKIES and request.path == reverse("login") and request.user.is_authenticated:
            response.delete_cookie(SIGNED_OUT)
        return response


def _set_cookie(response: HttpResponseBase, name: str, value: str) -> None:
    response.set_cookie(name, value, max_age=LIFETIME, httponly=True, samesite="Lax", secure=settings.HTTPS)


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    query, browser = {"next": page_behind(request)}, request.COOKIES.get(BROWSER) or secrets.token_urlsafe()
    if made_for(request) not in (None, NOBODY) and not _was_done(request):
        secret = quote(request.POST.get(KEPT, ""), safe="") or _keep(request, browser)
        query = {"next": reverse("resume", args=[secret]), "entry": "kept"} if secret else query | {"entry": "lost"}
    address = f"{reverse('login')}?{urlencode(query)}"
    response = leave_for(request, address)
    if query.get("entry") == "kept":
        _set_cookie(response, BROWSER, browser)
    return response


def _was_done(request: HttpRequest) -> bool:
    """A reload of what was sent before the sign-in ended is no new entry."""
    return Reply.objects.filter(index=index_of(fingerprint(request, str(made_for(request))))).exists()


def _keep(request: HttpRequest, browser: str) -> str:
    """The secret that opens the entry in this browser, or nothing if it cannot be kept."""
    files = [(name, file) for name in request.FILES for file in request.FILES.getlist(name)]
    if has_password(request) or sum(file.size or 0 for _name, file in files) > MAX_KEPT_BYTES:
        return ""
    entry = {
        "address": request.get_full_path(),
        "page": page_behind(request),
        "signed_out": SIGNED_OUT in request.COOKIES,
        "fields": [(name, values) for name, values in request.POST.lists() if name != TOKEN],
        "files": [(name, file.name, base64.b64encode(file.read()).decode()) for name, file in files],
    }
    secret, account = secrets.token_urlsafe(), str(made_for(request))
    key = _key(secret, browser)
    KeptEntry.objects.create(index=index_of(key), account=account, content=seal(key, entry))
    surplus = KeptEntry.objects.filter(account=account).order_by("-pk").values_list("pk", flat=True)[MOST_KEPT:]
    KeptEntry.objects.filter(pk__in=list(surplus)).delete()
    return secret


def _key(secret: str, browser: str) -> str:
    return f"{secret}:{hashlib.sha256(browser.encode()).hexdigest()}"


def _kept(key: str) -> KeptEntry | None:
    return KeptEntry.objects.filter(index=index_of(key), created_at__gt=timezone.now() - LIFETIME).first()


@require_safe
@never_cache
@login_required
def resume(request: HttpRequest, secret: str) -> HttpResponse:
    """Where signing in leads: a form that sends the kept entry to where it was going."""
    key = _key(secret, request.COOKIES.get(BROWSER, ""))
    kept = _kept(key)
    if kept is None:
        messages.info(request, _("What was kept has been sent already, is over a day old, or is another browser's."))
    elif kept.account != account_of(request):
        messages.warning(request, _("What was kept is another account's, so it was not sent."))
    else:
        entry = kept.opened(key)
        at_once = not entry["signed_out"] and timezone.now() - kept.created_at < STILL_THERE
        context = {"secret": secret, "address": entry["address"], "back": entry["page"], "at": kept.created_at}
        return render(request, "resume.html", context | {"at_once": at_once})
    return redirect("home")


class KeptEntries(MiddlewareMixin):
    """Gives the view a kept entry's fields and files, in place of the form of `resume`."""

    def process_view(self, request: Any, *arguments: Any) -> HttpResponseBase | None:
        if made_for(request) is None or KEPT not in request.POST or not request.user.is_authenticated:
            return None
        key = _key(request.POST[KEPT], request.COOKIES.get(BROWSER, ""))
        kept = _kept(key)
        entry = kept.opened(key) if kept and kept.account == account_of(request) else None
        if not (kept and entry and entry["address"] == request.get_full_path() and kept.delete()[0]):
            return redirect("home")
        request.kept_entry = kept
        del request.POST[KEPT]
        for name, values in entry["fields"]:
            request.POST.setlist(name, values)
        for name, file_name, content in entry["files"]:
            request.FILES.appendlist(name, SimpleUploadedFile(file_name, base64.b64decode(content)))
        return None

    def process_response(self, request: Any, response: HttpResponseBase) -> HttpResponseBase:
        """An entry that the server could not take just now is put back, so that it can be sent again."""
        if hasattr(request, "kept_entry") and (response.status_code >= 500 or response.status_code == 429):
            settle(partial(KeptEntry.objects.bulk_create, [request.kept_entry], ignore_conflicts=True))
        return response
