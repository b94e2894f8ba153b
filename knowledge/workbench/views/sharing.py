"""Who can see a base, its link and QR code, its people, and deleting it."""

from io import BytesIO

import segno
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.models import KnowledgeBase
from knowledge.workbench import sharing as shared
from knowledge.workbench.views.frame import again, editor_page, show, user_of


def link_to(request: HttpRequest, base: KnowledgeBase) -> str:
    path = base.get_absolute_url()
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


@editor_page
def sharing(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if request.method == "POST":
        return _change(request, base)
    roles = [
        ("editors", _("Editors"), _("Change the draft, publish, and share.")),
        ("evaluators", _("Evaluators"), _("Read the session logs, run studies and confirm cases.")),
        ("officials", _("Officials"), _("Watch records for outbreaks.")),
    ]
    context = {
        "link": link_to(request, base),
        "local": not settings.SITE_URL and request.get_host().startswith(("localhost", "127.", "[::1]")),
        "visibilities": KnowledgeBase.Visibility.choices,
        "roles": [(role, name, about, getattr(base, role).order_by("username")) for role, name, about in roles],
        "may_delete": shared.may_delete(base, user_of(request)),
    }
    return show(request, base, "sharing", _("Sharing"), **context)


def _change(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    form, user = request.POST, user_of(request)
    if "delete" in form:
        return _delete(request, base)
    if "remove" in form:
        shared.remove_member(base, user, form.get("role", ""), form.get("remove", ""))
    elif "username" in form:
        shared.add_member(base, user, form.get("role", ""), form.get("username", ""))
    else:
        shared.set_visibility(base, user, form.get("visibility", ""))
    return again(request, _("Saved.")) if access.allowed(user, base, access.EDIT) else redirect("home")


def _delete(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if not shared.may_delete(base, user_of(request)):
        raise PermissionDenied
    if request.POST.get("delete", "").strip() != base.slug:
        raise InputError(_("To delete the knowledge base, type “{}” exactly.", base.slug))
    shared.delete_base(base)
    messages.success(request, _("Deleted “{}”.", base.name))
    return redirect("admin:index" if user_of(request).is_staff else "home")


@require_safe
@access.requires(access.EDIT)
def qr_code(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    image = BytesIO()
    segno.make_qr(link_to(request, base), error="m").save(image, kind="png", scale=16)
    return HttpResponse(image.getvalue(), content_type="image/png")
