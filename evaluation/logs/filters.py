"""Choosing sessions. The dashboard, the list and the exports share one filter."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnose.models import Session
from evaluation.logs.credit import CONFIRMED, Credit, Labels
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase

IDLE = timedelta(hours=1)  # an unfinished session that has been still for this long is abandoned

OUTCOMES = {
    "finished": _("Finished"),
    "abandoned": _("Abandoned"),
    "open": _("In progress"),
    "confirmed": _("Confirmed"),
    "unconfirmed": _("Not confirmed"),
    "lacking": _("Confirmed, and not in the base"),
    "scored": _("Confirmed, and scored"),
    "right": _("Confirmed, and right"),
    "tied": _("Confirmed, and tied or partly right"),
    "wrong": _("Confirmed, and wrong"),
}
FINISHED = Q(finished_at__isnull=False)


def abandoned() -> Q:
    return Q(finished_at=None, updated_at__lt=timezone.now() - IDLE)


def progress_of(finished_at: datetime | None, updated_at: datetime) -> str:
    if finished_at:
        return "finished"
    return "abandoned" if updated_at < timezone.now() - IDLE else "open"


class SessionFilter(forms.Form):
    version: Any = forms.ModelChoiceField(None, label=_("Version"), to_field_name="number", empty_label=_("Any"))
    since = forms.DateField(label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("To"), widget=forms.DateInput({"type": "date"}))
    group = forms.ChoiceField(label=_("Group"), choices=[("", _("Any")), *Session.Group.choices, ("-", _("Not given"))])
    outcome = forms.ChoiceField(label=_("Outcome"), choices=[("", _("Any")), *OUTCOMES.items()])
    lacking = forms.CharField(widget=forms.HiddenInput)  # one diagnosis that the base lacks

    def __init__(self, base: KnowledgeBase, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.base = base
        self.fields["version"].queryset = base.versions.exclude(number=None)  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required = False

    def sessions(self) -> QuerySet[Session]:
        """None at all if the filter cannot be read, since showing every session would look like an answer."""
        sessions = self.base.sessions.filter(purpose=Session.Purpose.USE)  # previews, tests and studies never count
        if not self.is_valid():
            return sessions.none()
        chosen = self.cleaned_data
        wanted = {
            "version": chosen["version"],
            "started_at__gte": chosen["since"] and datetime.combine(chosen["since"], time.min, UTC),
            "started_at__lte": chosen["until"] and datetime.combine(chosen["until"], time.max, UTC),
        }
        sessions = sessions.filter(**{name: value for name, value in wanted.items() if value})
        if chosen["group"]:
            sessions = sessions.filter(group=chosen["group"].strip("-"))
        if chosen["lacking"] or chosen["outcome"] == "lacking":
            name, gaps = fold(chosen["lacking"]), Labels(self.base, sessions).gaps
            named = [label for label, own in gaps.items() if not name or name in map(fold, own)]
            sessions = sessions.filter(case__confirmed__in=named)
        if chosen["outcome"] in ("scored", "right", "tied", "wrong"):
            return Credit(self.base, sessions).having(chosen["outcome"])
        rules = {"finished": FINISHED, "abandoned": abandoned(), "confirmed": CONFIRMED, "unconfirmed": ~CONFIRMED}
        return sessions.filter((rules | {"open": ~FINISHED & ~abandoned()}).get(chosen["outcome"], Q()))
