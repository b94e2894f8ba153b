"""Tags for the pages of the workbench."""

import json
from typing import Any

from django import template
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge import access
from knowledge.models import KnowledgeBase
from knowledge.workbench.transfer import UploadForm

register = template.Library()

TABS = {
    "overview": _("Overview"),
    "diagnoses": _("Diagnoses"),
    "findings": _("Findings"),
    "grid": _("Grid"),
    "questionnaire": _("Questionnaire"),
    "network": _("Network"),
    "pictures": _("Pictures"),
    "utilities": _("Utilities"),
    "learn": _("Learn"),
    "publish": _("Publish"),
    "history": _("History"),
    "sharing": _("Sharing"),
    "files": _("Files"),
}


@register.simple_tag(takes_context=True)
def base_tabs(context: template.RequestContext, base: KnowledgeBase) -> list[dict[str, Any]]:
    """A page that is no tab of its own names the one that it belongs to as `tab`."""
    current = context.get("tab") or getattr(context.request.resolver_match, "url_name", "")
    return [
        {"label": label, "url": reverse(route, args=[base.slug]), "current": name == current}
        for name, label in TABS.items()
        for route in ["learning:improve" if name == "learn" else f"workbench:{name}"]
    ]


@register.simple_tag(takes_context=True)
def edited_bases(context: template.RequestContext) -> QuerySet[KnowledgeBase]:
    return access.bases_for(context.request.user, access.EDIT).select_related("current")


@register.simple_tag
def operation(name: str, /, **arguments: Any) -> str:
    """The value of a button named `do`, which runs one of `knowledge.workbench.operations`."""
    return json.dumps([name, arguments], ensure_ascii=False)


@register.simple_tag
def upload_form() -> UploadForm:
    """Three pages take a file that becomes a base."""
    return UploadForm(label_suffix="")
