"""Every form carries a stamp, which names the account that its page was made for.

The stamp is signed together with the form's CSRF token. Django masks that afresh for each page, so it also tells one
showing of a form from the next.
"""

import hashlib
import json
from typing import Any

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

STAMP, TOKEN = "form_stamp", "csrfmiddlewaretoken"
NOBODY = "0"


def account_of(request: HttpRequest) -> str:
    return str(request.user.pk or NOBODY)


def stamp(token: str, account: str) -> str:
    return Signer(salt=f"pages.stamp:{token}").sign(account)


def made_for(request: HttpRequest) -> str | None:
    """The account whose page sent this form, or None if it came from no page of ours."""
    return getattr(request, "made_for", None)


def has_password(request: HttpRequest) -> bool:
    """Such a form is never stored, even sealed, and it changes the sign-in, which no stored reply could do."""
    return any(name.rstrip("12") in ("password", "old_password", "new_password") for name in request.POST)


def fingerprint(request: Any, account: str) -> str:
    """The same for each copy of one form, from one showing of its page, that is sent in this account's name."""
    fields = [(name, values) for name, values in request.POST.lists() if name != TOKEN]
    digest = hashlib.sha256(json.dumps([request.form_token, account, request.get_full_path(), fields]).encode())
    for name, files in request.FILES.lists():
        for file in files:
            digest.update(json.dumps([name, file.name, file.size]).encode())
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()


class Stamps(MiddlewareMixin):
    """Reads the stamp, ahead of the CSRF check.

    Signing in changes the CSRF token, which would spoil every page that is open in another tab. Such a page's token is
    let pass when the browser names the form's origin: Django then refuses any origin but ours, which is the stronger
    check. What one account's page may do under another account is for `pages.resuming` to say.
    """

    def process_view(self, request: Any, view: Any, *arguments: Any) -> None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False) or STAMP not in request.POST:
            return
        request.form_token = request.POST.get(TOKEN, "")
        try:
            request.made_for = Signer(salt=f"pages.stamp:{request.form_token}").unsign(request.POST[STAMP])
        except BadSignature:
            return
        request.POST = request.POST.copy()
        del request.POST[STAMP]
        if "HTTP_ORIGIN" in request.META:
            request.COOKIES[settings.CSRF_COOKIE_NAME] = request.form_token
