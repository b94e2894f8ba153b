"""Who is calling, and what they may reach. After authentication `request.user` is the caller."""

from django.contrib.auth.models import AnonymousUser
from django.http import Http404, HttpRequest
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer
from ninja.utils import check_csrf

from diagnose.cases.keys import user_of
from engine.messages import message as _
from knowledge import access
from knowledge.models import KnowledgeBase, Version


class AnyCaller(HttpBearer):
    """A key, a signed-in browser, or nobody."""

    def __call__(self, request: HttpRequest) -> bool:
        if request.headers.get(self.header, "").lower().startswith(self.openapi_scheme):
            return bool(super().__call__(request))
        # Another site can make a browser send its cookie but not its CSRF token, so without that it is nobody.
        if request.user.is_authenticated and check_csrf(request) is not None:
            request.user = AnonymousUser()
        return True

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        user = user_of(token.strip())
        if user is None:
            raise AuthenticationError(
                message=_("This API key is unknown or revoked. Make a new one at /accounts/keys/.")
            )
        request.user = user
        return True


class SignedIn(AnyCaller):
    def __call__(self, request: HttpRequest) -> bool:
        if not (super().__call__(request) and request.user.is_authenticated):
            raise AuthenticationError(message=_("This call needs an API key: send “Authorization: Bearer KEY”."))
        return True


def published(request: HttpRequest, slug: str) -> Version:
    """A private base and a missing one get the same reply, so that a slug gives nothing away."""
    base = KnowledgeBase.objects.select_related("current").filter(slug=slug).first()
    if base is None or base.current is None or not access.allowed(request.user, base, access.VIEW):
        raise Http404(_("No published knowledge base of that name is open to you. A private one needs an API key."))
    base.current.base = base
    return base.current
