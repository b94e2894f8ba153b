"""Coming back later: a browser remembers the sessions that it started, with or without an account."""

from django.conf import settings
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponseBase

from diagnose.models import Session
from knowledge import access
from knowledge.models import KnowledgeBase

COOKIE = "started"
REMEMBERED = 20  # tokens, about 500 bytes on each request
OFFERED = 3
DAYS = 90


def remember(request: HttpRequest, response: HttpResponseBase, session: Session) -> None:
    """An account remembers its own sessions, so the next person at the same browser does not see them."""
    if session.user_id is None:
        # Sessions that were started and never used must not push out those that she could carry on with.
        used = set(Session.objects.filter(token__in=_tokens(request), sequence__gt=0).values_list("token", flat=True))
        earlier = sorted(_tokens(request), key=lambda token: token not in used)
        tokens = ".".join([*dict.fromkeys([session.token, *earlier])][:REMEMBERED])
        response.set_cookie(COOKIE, tokens, max_age=DAYS * 86400, httponly=True, samesite="Lax", secure=settings.HTTPS)


def unfinished_sessions(request: HttpRequest, base: KnowledgeBase | None = None) -> list[Session]:
    if request.user.is_authenticated:
        mine = Q(user=request.user) | Q(token__in=_tokens(request))
    elif _tokens(request):
        mine = Q(token__in=_tokens(request))
    else:
        return []
    visible = Q(base=base) if base else Q(base__in=access.bases_for(request.user, access.VIEW))
    unfinished = Q(finished_at=None) | Q(updated_at__gt=F("finished_at"))  # She may have answered more since.
    sessions = Session.objects.filter(mine, visible, unfinished, purpose=Session.Purpose.USE, answered__gt=0)
    return list(sessions.select_related("version").order_by("-updated_at")[:OFFERED])


def _tokens(request: HttpRequest) -> list[str]:
    return [token for token in request.COOKIES.get(COOKIE, "").split(".")[:REMEMBERED] if token.isprintable() and token]
