"""Telling a swap of part of a page from a request for all of it, and which page a request came from."""

from urllib.parse import urlsplit, urlunsplit

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect


def is_swap(request: HttpRequest) -> bool:
    """htmx also asks for pages when it restores history, and needs them whole then."""
    return "HTTP_HX_REQUEST" in request.META and "HTTP_HX_HISTORY_RESTORE_REQUEST" not in request.META


def leave_for(request: HttpRequest, address: str) -> HttpResponse:
    """A redirect to a whole page, even from a swap."""
    return HttpResponseClientRedirect(address) if is_swap(request) else HttpResponseRedirect(address)


def page_behind(request: HttpRequest) -> str:
    """The page whose form or script sent this request, or else the home page."""
    address = request.headers.get("HX-Current-URL") or request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(address, {request.get_host()}):
        return "/"
    parts = urlsplit(address)
    return urlunsplit(("", "", "/" + parts.path.lstrip("/\\"), parts.query, ""))
