"""Tags for the pages of the workbench."""

import json
from datetime import timedelta
from typing import Any

from django import forms, template
from django.db.models import QuerySet
from django.utils import timezone

from knowledge import access
from knowledge.models import Change, KnowledgeBase
from knowledge.workbench.navigation import Navigation, navigation
from knowledge.workbench.transfer import UploadForm

register = template.Library()

UNDO_OFFERED = timedelta(minutes=2)  # after that it is in the history


@register.simple_tag(takes_context=True)
def base_navigation(context: template.RequestContext, base: KnowledgeBase) -> Navigation:
    return navigation(base, context.get("tab") or getattr(context.request.resolver_match, "url_name", ""))


@register.simple_tag(takes_context=True)
def just_replaced(context: template.RequestContext, base: KnowledgeBase) -> Change | None:
    """The base's last change, if it is the reader's own, is recent, and removed or replaced something."""
    change = base.changes.first()
    own = change and change.user_id == context.request.user.pk and timezone.now() - change.at < UNDO_OFFERED
    return change if change and own and (change.before_id or change.holds_cases) else None


@register.simple_tag(takes_context=True)
def edited_bases(context: template.RequestContext) -> QuerySet[KnowledgeBase]:
    return access.bases_for(context.request.user, access.EDIT).select_related("current")


@register.simple_tag
def operation(name: str, /, **arguments: Any) -> str:
    """The value of a field named `do` or `also`, which runs one of `knowledge.workbench.operations`."""
    return json.dumps([name, arguments], ensure_ascii=False)


@register.simple_tag
def upload_form() -> UploadForm:
    """Three pages take a file that becomes a base."""
    return UploadForm(label_suffix="")


@register.simple_tag(takes_context=True)
def sent(context: template.RequestContext, name: str, otherwise: str = "") -> str:
    """What was typed in an operation's box, on a page that is shown again."""
    return context.request.POST.get(name, otherwise)


@register.filter
def only(form: forms.Form, names: str) -> list[forms.BoundField]:
    """Those of these fields that the form has."""
    return [form[name] for name in names.split() if name in form.fields]


@register.filter
def any_refused(fields: list[forms.BoundField]) -> bool:
    return any(field.errors for field in fields)
