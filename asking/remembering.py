"""Finding her requests again from the home page.

The cookie of started sessions would not do: it drops a session after twenty others, which is one afternoon in a store.
"""

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase

from asking.models import Enquiry
from diagnose.models import Session
from knowledge import access
from knowledge.models import KnowledgeBase

COOKIE = "asked"
REMEMBERED = 60  # tokens, at most 1.5 kB on each request
DAYS = 400  # the longest that browsers allow


def remember(request: HttpRequest, response: HttpResponseBase, session: Session) -> None:
    """An account remembers its own, so the next person at the same browser does not see them."""
    if session.user_id is None:
        earlier = [token for token in _tokens(request) if token != session.token]
        # Only those whose reply she has read may be pushed out.
        live = Enquiry.objects.filter(Q(unread=True) | ~Q(state=Enquiry.State.ANSWERED), session__token__in=earlier)
        kept = set(live.values_list("session__token", flat=True))
        tokens = ".".join([session.token, *sorted(earlier, key=lambda token: token not in kept)][:REMEMBERED])
        response.set_cookie(COOKIE, tokens, max_age=DAYS * 86400, httponly=True, samesite="Lax", secure=settings.HTTPS)


def is_remembered(request: HttpRequest, session: Session) -> bool:
    """It is not in another browser, nor where cookies are refused, as in another site's frame."""
    return session.user_id is not None or session.token in _tokens(request)


def her_enquiries(request: HttpRequest, base: KnowledgeBase | None = None) -> list[Enquiry]:
    """New replies first, and then the latest."""
    hers = Q(session__token__in=_tokens(request), session__user=None)
    if request.user.is_authenticated:
        hers |= Q(session__user=request.user)
    elif not _tokens(request):
        return []
    visible = Q(base=base) if base else Q(base__in=access.bases_for(request.user, access.VIEW))
    found = Enquiry.objects.filter(hers, visible).select_related("session__version", "session__case")
    return list(found.order_by("-unread", "-updated_at")[:REMEMBERED])


def _tokens(request: HttpRequest) -> list[str]:
    return [token for token in request.COOKIES.get(COOKIE, "").split(".")[:REMEMBERED] if token.isprintable() and token]
