"""An ended sign-in leads to the whole sign-in page and back again, and what was sent is kept meanwhile."""

import base64
import secrets
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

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
from pages.models import LIFETIME, KeptEntry, index_of, seal
from pages.stamps import NOBODY, TOKEN, account_of, has_password, made_for

MOST_KEPT = 5  # for one account
MAX_KEPT_BYTES = 16 * 2**20  # of files; as much as someone who is not signed in may send
KEPT = "kept_entry"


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
        return response


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    query = {"next": page_behind(request)}
    if made_for(request) not in (None, NOBODY):
        secret = quote(request.POST.get(KEPT, ""), safe="") or _keep(request)
        query = {"next": reverse("resume", args=[secret]), "entry": "kept"} if secret else query | {"entry": "lost"}
    address = f"{reverse('login')}?{urlencode(query)}"
    return leave_for(request, address)


def _keep(request: HttpRequest) -> str:
    """The secret that opens the entry, or nothing if it cannot be kept."""
    files = [(name, file) for name in request.FILES for file in request.FILES.getlist(name)]
    if has_password(request) or sum(file.size or 0 for _name, file in files) > MAX_KEPT_BYTES:
        return ""
    entry = {
        "address": request.get_full_path(),
        "page": page_behind(request),
        "fields": [(name, values) for name, values in request.POST.lists() if name != TOKEN],
        "files": [(name, file.name, base64.b64encode(file.read()).decode()) for name, file in files],
    }
    secret, account = secrets.token_urlsafe(), str(made_for(request))
    KeptEntry.objects.create(index=index_of(secret), account=account, content=seal(secret, entry))
    surplus = KeptEntry.objects.filter(account=account).order_by("-pk").values_list("pk", flat=True)[MOST_KEPT:]
    KeptEntry.objects.filter(pk__in=list(surplus)).delete()
    return secret


def _kept(secret: str) -> KeptEntry | None:
    return KeptEntry.objects.filter(index=index_of(secret), created_at__gt=timezone.now() - LIFETIME).first()


@require_safe
@never_cache
@login_required
def resume(request: HttpRequest, secret: str) -> HttpResponse:
    """Where signing in leads: a form that sends the kept entry to where it was going."""
    kept = _kept(secret)
    if kept is None:
        messages.info(request, _("What was kept for you has been sent already, or was over a day old."))
    elif kept.account != account_of(request):
        messages.warning(request, _("What was kept is another account's, so it was not sent."))
    else:
        entry = kept.opened(secret)
        return render(request, "resume.html", {"secret": secret, "address": entry["address"], "back": entry["page"]})
    return redirect("home")


class KeptEntries(MiddlewareMixin):
    """Gives the view a kept entry's fields and files, in place of the form of `resume`."""

    def process_view(self, request: Any, *arguments: Any) -> HttpResponseBase | None:
        if made_for(request) is None or KEPT not in request.POST or not request.user.is_authenticated:
            return None
        secret = request.POST[KEPT]
        kept = _kept(secret)
        entry = kept.opened(secret) if kept and kept.account == account_of(request) else None
        if not (kept and entry and entry["address"] == request.get_full_path() and kept.delete()[0]):
            return redirect("home")
        del request.POST[KEPT]
        for name, values in entry["fields"]:
            request.POST.setlist(name, values)
        for name, file_name, content in entry["files"]:
            request.FILES.appendlist(name, SimpleUploadedFile(file_name, base64.b64decode(content)))
        return None
