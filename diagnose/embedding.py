"""Showing a public guide inside a page of another site that the administrator has named.

No page may be framed unless its view says so, and then only as it is shown to someone who is not signed in.
"""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from diagnose.models import Session
from knowledge.models import KnowledgeBase


def allow_framing(request: Any, base: KnowledgeBase, session: Session | None = None) -> None:
    """For the view of a guide's page or of a session, before it renders."""
    nobodys = session is None or (session.user_id is None and session.purpose == Session.Purpose.USE)
    public = base.visibility == KnowledgeBase.Visibility.PUBLIC
    request.may_be_framed = bool(settings.ALLOWED_SITES) and public and nobodys and not request.user.is_authenticated


class Framing(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *arguments: Any) -> None:
        """A page of the institute's own domain sends her cookies with its frame. She gets the guide as anyone would."""
        if request.headers.get("Sec-Fetch-Dest") == "iframe":
            request.user = AnonymousUser()

    def process_response(self, request: HttpRequest, response: Any) -> HttpResponseBase:
        if getattr(request, "may_be_framed", False):
            response._csp_replace = {"frame-ancestors": settings.ALLOWED_SITES}  # as django-csp's `csp_replace` does
            del response["X-Frame-Options"]
        return response
