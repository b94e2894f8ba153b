"""Keeping alerts in line with the analysis, and what officials do with them."""

from datetime import date, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from engine import InputError
from engine.messages import message as _
from surveillance.analysis.identity import Pairing, has_outgrown
from surveillance.models import Alert, Note, Watch
from surveillance.watches import lock_watch
from surveillance.wording import reason, rule_in_words, rules_of

FACTS = ("name", "start", "date", "last", "ongoing", "reasons", "report", "withdrawn")
# After records are deleted for their age, the alerts of the next weeks lack their baseline, and are left as they were.
BASELINE = timedelta(weeks=8)


def is_old_news(pairing: Pairing, inherited: date) -> bool:
    """Whether only a change of the detector's rules raises this alert. An upgrade must not send officials back."""
    alert, stored = pairing.found, pairing.stored
    return alert.kind != Alert.Kind.WATCHED and alert.last < inherited and (stored is None or stored.withdrawn)


def save_alerts(watch: Watch, pairings: list[Pairing]) -> None:
    """Make the stored alerts those that were found, keeping their status and notes. Call it with the watch locked."""
    others = watch.base.alerts.exclude(pk__in=[each.stored.pk for each in pairings if each.stored])
    settled = watch.deleted_before + BASELINE if watch.deleted_before else date.min
    others.filter(ongoing=True).update(ongoing=False, mail_due=False)
    others.filter(withdrawn=False, date__gte=settled).update(withdrawn=True)
    for pairing in pairings:
        alert, stored = pairing.found, pairing.stored
        if not stored and (alert.ongoing or alert.date >= settled):
            _add(watch, pairing)
        elif stored and (alert.ongoing or stored.ongoing or stored.date >= settled):
            _update(watch, alert, stored, pairing.told)


def _add(watch: Watch, pairing: Pairing) -> None:
    alert = pairing.found
    _make_way(watch, alert)
    closed = watch.base.alerts.filter(pk__in=[each.pk for each in pairing.earlier], withdrawn=True)
    alert.base, alert.follows, alert.told = watch.base, closed.order_by("pk").last(), pairing.told
    alert.mail_due = alert.ongoing and settings.MAIL_CONFIGURED
    alert.save()


def _update(watch: Watch, alert: Alert, stored: Alert, told: list[int]) -> None:
    changes = {fact: getattr(alert, fact) for fact in FACTS if getattr(alert, fact) != getattr(stored, fact)}
    if alert.grounds != stored.grounds and not (stored.dismissed and stored.grounds):
        changes["grounds"] = alert.grounds
    if alert.ongoing and not stored.ongoing and stored.status == Alert.Status.NEW:
        changes["mail_due"] = settings.MAIL_CONFIGURED  # it goes only to those who have not been told
    if told != sorted(stored.told):
        changes["told"] = told
    if "date" in changes or stored.withdrawn:
        _make_way(watch, alert)
        changes["withdrawn"] = False
    Alert.objects.filter(pk=stored.pk).update(**changes)


def _make_way(watch: Watch, alert: Alert) -> None:
    """Only one alert may stand on a day. One that is itself moving to another day comes back as it moves."""
    watch.base.alerts.filter(kind=alert.kind, diagnosis=alert.diagnosis, date=alert.date).update(withdrawn=True)


@transaction.atomic
def respond(alert: Alert, user: User, status: str = "", text: str = "", seen: float | None = None) -> None:
    """Acknowledge, dismiss or reopen an alert, add a note to it, or both. `seen` is the excess that the user saw."""
    lock_watch(alert.base)
    alert.refresh_from_db()
    changed = status not in ("", alert.status)
    if changed and alert.withdrawn:
        raise InputError(_("This alert has been withdrawn since you opened it. You can still add your note."))
    if changed and status == Alert.Status.DISMISSED and seen is not None and has_outgrown(alert, seen):
        raise InputError(_("This alert has grown since you opened it. Look at its new figures before you dismiss it."))
    if changed:
        alert.status = status
        alert.save(update_fields=["status"])
    if changed or text:
        Note.objects.create(alert=alert, user=user, status=status if changed else "", text=text)


def as_json(alert: Alert) -> dict[str, Any]:
    return {
        "id": alert.pk,
        "diagnosis": alert.diagnosis,
        "date": alert.date.isoformat(),
        "kind": alert.kind,
        "predictors": [
            {
                "attribute": rule.condition.attribute,
                "value": rule.condition.relation.removeprefix("=") + rule.condition.value,
                "records": rule.records,
                "cases": round(rule.cases, 1),
                "rule": rule_in_words(rule),
            }
            for rule in rules_of(alert.report, alert.diagnosis)
        ],
        "start": alert.start.isoformat(),
        "last": alert.last.isoformat(),
        "ongoing": alert.ongoing,
        "status": alert.status,
        "reason": reason(alert),
    }
