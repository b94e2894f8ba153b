"""Pages follow Accept-Language until the visitor chooses, by `?lang=` on any of their addresses."""

import re
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes
from django.utils.translation import get_language
from django.utils.translation.trans_real import parse_accept_lang_header

from pages.languages.speaking import speaking
from pages.languages.tags import ENGLISH, is_tag

PARAMETER = COOKIE = "lang"
API_PARAMETER = "language"
COOKIE_SECONDS = 365 * 24 * 3600
# These have no catalogues. They stay wholly in English, since half a translation is worse than none.
STAFF_PAGES = re.compile(
    r"/(admin/(?!login/)|evaluation/|inbox/|jobs/|accounts/(invite|reset|keys)/|kb/[^/]+/(evaluation|surveillance|preview)/)"
)


class Languages:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if STAFF_PAGES.match(request.path):
            with speaking():
                return self.get_response(request)
        tags = [tag for tag, weight in parse_accept_lang_header(request.headers.get("Accept-Language", "")) if weight]
        if request.path.startswith("/api/"):
            # Programs read its errors, and people only a base's own words. Accept-Language does not count, since
            # a browser sends it for programs that never asked for a translation.
            with speaking(request.GET.get(API_PARAMETER, "").replace("_", "-"), interface=False):
                return self.get_response(request)
        if request.method == "GET" and PARAMETER in request.GET:
            return _choose(request)
        with speaking(request.COOKIES.get(COOKIE, ""), *tags, ENGLISH):
            response = self.get_response(request)
            if response.get("Content-Type", "").startswith("text/html"):
                response.setdefault("Content-Language", str(get_language()))
        return _varying(response, "Accept-Language", "Cookie")


def _varying(response: HttpResponseBase, *headers: str) -> HttpResponseBase:
    if not response.get("Content-Type", "").startswith("image/"):
        patch_vary_headers(response, headers)
    return response


def _choose(request: HttpRequest) -> HttpResponseBase:
    """The parameter leaves the address, or Back and a reload would undo a later choice."""
    query = request.GET.copy()
    tag = query.pop(PARAMETER)[-1].lower()
    path = escape_leading_slashes(escape_uri_path(request.path))
    response = HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
    add_never_cache_headers(response)  # from a cache it would set no cookie
    if is_tag(tag):
        response.set_cookie(COOKIE, tag, max_age=COOKIE_SECONDS, samesite="Lax", secure=settings.HTTPS)
    return response
