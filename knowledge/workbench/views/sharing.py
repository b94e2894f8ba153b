"""Who can see a base, its link and QR code, its people, and deleting it."""

from io import BytesIO

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.drafts import record
from knowledge.history import action
from knowledge.labels import TEAMS
from knowledge.models import KnowledgeBase
from knowledge.workbench.deleting import delete_base
from knowledge.workbench.views.frame import editor_page, problems_shown, show, user_of
from knowledge.workbench.views.working import saved
from pages.removing import ask_first


def link_to(request: HttpRequest, base: KnowledgeBase) -> str:
    path = base.get_absolute_url()
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


@editor_page
def sharing(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST":
        with problems_shown(request):
            return _change(request, base)
    roles = [
        ("editors", _("Editors"), _("Change the draft, publish, and share.")),
        ("evaluators", _("Evaluators"), _("Read the session logs, run studies and confirm cases.")),
        ("officials", _("Officials"), _("Watch records for outbreaks.")),
    ]
    context = {
        "link": link_to(request, base),
        "local": not settings.SITE_URL and request.get_host().startswith(("localhost", "127.", "[::1]")),
        "allowed_sites": settings.ALLOWED_SITES,
        "visibilities": KnowledgeBase.Visibility.choices,
        "roles": [(role, name, about, getattr(base, role).order_by("username")) for role, name, about in roles],
        "may_delete": _may_delete(base, user_of(request)),
    }
    return show(request, base, "sharing", _("Sharing"), **context)


def _change(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    form, user = request.POST, user_of(request)
    if "delete" in form:
        return _delete(request, base)
    if "remove" in form:
        goes = [_("The place of {} among the {}", form["remove"], _(TEAMS.get(form.get("role", ""), "")))]
        words = {
            "button": _("Yes, go ahead"),
            "stays": _("The account and its work stay, and an editor can add it again."),
        }
        if page := ask_first(request, _("Remove {}?", form["remove"]), goes=goes, back=request.path, **words):
            return page
        _remove_member(base, user, form.get("role", ""), form.get("remove", ""))
    elif "username" in form:
        _add_member(base, user, form.get("role", ""), form.get("username", ""))
    else:
        _set_visibility(base, user, form.get("visibility", ""))
    return saved(request) if access.allowed(user, base, access.EDIT) else redirect("home")


def _delete(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if not _may_delete(base, user_of(request)):
        raise PermissionDenied
    if request.POST.get("delete", "").strip() != base.slug:
        raise InputError(_("To delete the knowledge base, type “{}” exactly.", base.slug))
    delete_base(base)
    messages.success(request, _("Deleted “{}”.", base.name))
    return redirect("admin:index" if user_of(request).is_staff else "home")


@transaction.atomic
def _set_visibility(base: KnowledgeBase, user: User, visibility: str) -> None:
    if visibility not in KnowledgeBase.Visibility.values:
        raise InputError(_("Choose who can see the knowledge base."))
    if visibility != base.visibility:
        base.visibility = visibility
        base.save(update_fields=["visibility"])
        record(base, user, action("base.visibility", to=visibility))


@transaction.atomic
def _add_member(base: KnowledgeBase, user: User, role: str, username: str) -> None:
    """Only a whole user name finds someone, so the page never shows who else has an account."""
    people = User.objects.filter(is_active=True, username__iexact=username.strip())
    member = people.filter(username=username.strip()).first() if len(people) > 1 else people.first()
    if role not in TEAMS or not member:
        raise InputError(
            _(
                "Nobody signs in as “{}”. Ask for their exact user name, or invite them with the link below.",
                username[:150],
            )
        )
    getattr(base, role).add(member)
    record(base, user, action("member.add", name=member.username, teams=[role]))


@transaction.atomic
def _remove_member(base: KnowledgeBase, user: User, role: str, username: str) -> None:
    KnowledgeBase.objects.select_for_update().get(pk=base.pk)
    member = getattr(base, role).filter(username=username).first() if role in TEAMS else None
    if not member:
        return
    if role == "editors" and base.editors.count() == 1 and not user.is_superuser:
        raise InputError(_("A knowledge base needs an editor. Add another before you leave."))
    getattr(base, role).remove(member)
    record(base, user, action("member.remove", name=username, team=role))


def _may_delete(base: KnowledgeBase, user: User) -> bool:
    """A base that was ever published may hold other people's cases, so only an administrator deletes it."""
    return user.is_superuser or base.current_id is None


@require_safe
@access.requires(access.EDIT)
def qr_code(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    image = BytesIO()
    segno.make_qr(link_to(request, base), error="m").save(image, kind="png", scale=16)
    return HttpResponse(image.getvalue(), content_type="image/png")
