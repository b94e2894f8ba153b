"""Telling a swap of part of a page from a request for all of it."""

from django.http import HttpRequest


def is_swap(request: HttpRequest) -> bool:
    """htmx also asks for pages when it restores history, and needs them whole then."""
    return "HTTP_HX_REQUEST" in request.META and "HTTP_HX_HISTORY_RESTORE_REQUEST" not in request.META
