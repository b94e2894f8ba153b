"""Choosing sessions. The dashboard, the list and the exports share one filter."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnose.models import Case, Session
from evaluation.runs.cases import meanings
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled

IDLE = timedelta(hours=1)  # an unfinished session that has been still for this long is abandoned

OUTCOMES = {
    "finished": _("Finished"),
    "abandoned": _("Abandoned"),
    "open": _("In progress"),
    "confirmed": _("Confirmed"),
    "unconfirmed": _("Not confirmed"),
    "right": _("Confirmed, and right"),
    "wrong": _("Confirmed, and wrong"),
}
FINISHED = Q(finished_at__isnull=False)
CONFIRMED = ~Q(case__confirmed="")


def abandoned() -> Q:
    return Q(finished_at=None, updated_at__lt=timezone.now() - IDLE)


def progress_of(finished_at: datetime | None, updated_at: datetime) -> str:
    if finished_at:
        return "finished"
    return "abandoned" if updated_at < timezone.now() - IDLE else "open"


def real_sessions(base: KnowledgeBase) -> QuerySet[Session]:
    """Previews, tests and studies never count."""
    return Session.objects.filter(base=base, purpose=Session.Purpose.USE)


def keys_meant(base: KnowledgeBase, label: str) -> list[str]:
    """The diagnosis keys that a confirmed label stands for. One that has left the base still stands for itself."""
    current = compiled(base.current) if base.current else None
    found = meanings(current, label) if current else None
    return [current.diagnoses[place].key for one in found for place in one] if current and found else [label]


class SessionFilter(forms.Form):
    version: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label=_("Version"), to_field_name="number", empty_label=_("Any")
    )
    since = forms.DateField(label=_("From"), widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label=_("To"), widget=forms.DateInput({"type": "date"}))
    group = forms.ChoiceField(label=_("Group"), choices=[("", _("Any")), *Session.Group.choices, ("-", _("Not given"))])
    outcome = forms.ChoiceField(label=_("Outcome"), choices=[("", _("Any")), *OUTCOMES.items()])

    def __init__(self, base: KnowledgeBase, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.base = base
        self.fields["version"].queryset = base.versions.exclude(number=None)  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required = False

    def sessions(self) -> QuerySet[Session]:
        """None at all if the filter cannot be read, since showing every session would look like an answer."""
        sessions = real_sessions(self.base)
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
        return sessions.filter(self._outcome(chosen["outcome"]))

    def _outcome(self, outcome: str) -> Q:
        if outcome in ("right", "wrong"):
            return CONFIRMED & (self._right() if outcome == "right" else ~self._right())
        rules = {"finished": FINISHED, "abandoned": abandoned(), "confirmed": CONFIRMED, "unconfirmed": ~CONFIRMED}
        return (rules | {"open": ~FINISHED & ~abandoned()}).get(outcome, Q())

    def _right(self) -> Q:
        right = Q(leader=F("case__confirmed"))
        labels = Case.objects.filter(base=self.base).exclude(confirmed="").values_list("confirmed", flat=True)
        for label in labels.distinct():
            if (keys := keys_meant(self.base, label)) != [label]:
                right |= Q(case__confirmed=label, leader__in=keys)
        return right
