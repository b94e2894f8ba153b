"""Who may do what with a knowledge base. Every view, API call and list asks here."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from knowledge.models import KnowledgeBase

Visitor = AbstractBaseUser | AnonymousUser
View = Callable[..., HttpResponseBase]


class Right(Enum):
    """Each right, with the roles that carry it. Administrators have them all."""

    VIEW = ("editors", "evaluators", "officials")
    EDIT = ("editors",)
    EVALUATE = ("evaluators",)
    CONFIRM = ("editors", "evaluators")
    WATCH = ("officials",)


VIEW, EDIT, EVALUATE, CONFIRM, WATCH = Right


def bases_for(user: Visitor, right: Right) -> QuerySet[KnowledgeBase]:
    bases = KnowledgeBase.objects.all()
    if not (user.is_authenticated and user.is_active):
        return bases.filter(visibility=KnowledgeBase.Visibility.PUBLIC) if right is VIEW else bases.none()
    if getattr(user, "is_superuser", False):
        return bases
    rule = ~Q(visibility=KnowledgeBase.Visibility.PRIVATE) if right is VIEW else Q()
    for role in right.value:
        rule |= Q(pk__in=getattr(KnowledgeBase, role).through.objects.filter(user=user.pk).values("knowledgebase"))
    return bases.filter(rule)


def allowed(user: Visitor, base: KnowledgeBase, right: Right) -> bool:
    # Asked first, so that a public interview never has to load the user.
    if right is VIEW and base.visibility == KnowledgeBase.Visibility.PUBLIC:
        return True
    if user.is_active and getattr(user, "is_superuser", False):
        return True
    return bases_for(user, right).filter(pk=base.pk).exists()


def has_workbench(user: Visitor) -> bool:
    """Experts may start bases. Anyone else has the workbench while they edit one."""
    return user.is_active and (getattr(user, "is_staff", False) or bases_for(user, EDIT).exists())


def requires(right: Right) -> Callable[[View], View]:
    """Turns `view(request, base, …)` into a view of `slug` that checks the right first."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, *args: Any, **kwargs: Any) -> HttpResponseBase:
            base = KnowledgeBase.objects.select_related("current").filter(slug=slug).first()
            if base and allowed(request.user, base, right):
                return view(request, base, *args, **kwargs)
            return refuse(request, base)

        return guarded

    return decorate


def refuse(request: HttpRequest, base: KnowledgeBase | None) -> HttpResponseBase:
    """A private base and a missing one get the same reply, so that a slug gives nothing away."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    if base and allowed(request.user, base, VIEW):
        raise PermissionDenied
    raise Http404


def admit(request: HttpRequest, base: KnowledgeBase) -> None:
    """Let this browser see the base's pictures, as a participant in a study must, without an account."""
    if not admitted(request, base):
        request.session["admitted"] = [*request.session.get("admitted", []), base.pk]


def admitted(request: HttpRequest, base: KnowledgeBase) -> bool:
    return base.pk in request.session.get("admitted", [])
