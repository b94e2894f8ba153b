"""Keeping alerts in line with the analysis, what officials do with them, and how they are told."""

import logging
from datetime import date, timedelta
from smtplib import SMTPException
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mass_mail
from django.db import transaction
from django.utils.translation import ngettext

from knowledge.models import KnowledgeBase
from surveillance.models import Alert, Note, Watch
from surveillance.wording import reason, rule_in_words, rules_of

logger = logging.getLogger(__name__)

FACTS = ("name", "start", "date", "last", "ongoing", "reasons", "report", "withdrawn")
# After records are deleted for their age, the alerts of the next weeks lack their baseline, and are left as they were.
BASELINE = timedelta(weeks=8)


def pair_with_stored(base: KnowledgeBase, found: list[Alert]) -> list[tuple[Alert, Alert | None]]:
    """Each alert that the analysis found, with the stored one for the same outbreak. Late records move its dates."""
    free: dict[tuple[str, str], list[Alert]] = {}
    for stored in base.alerts.order_by("withdrawn", "date"):
        free.setdefault((stored.kind, stored.diagnosis), []).append(stored)
    paired: dict[int, Alert] = {}
    for same in (_same_day, _overlap):
        for position, alert in enumerate(found):
            candidates = free.get((alert.kind, alert.diagnosis), [])
            if position not in paired and (match := next((each for each in candidates if same(alert, each)), None)):
                paired[position] = match
                candidates.remove(match)
    return [(alert, paired.get(position)) for position, alert in enumerate(found)]


def _same_day(alert: Alert, stored: Alert) -> bool:
    return alert.date == stored.date and not stored.withdrawn


def _overlap(alert: Alert, stored: Alert) -> bool:
    return alert.start <= stored.last and stored.start <= alert.last


def is_old_news(alert: Alert, stored: Alert | None, inherited: date) -> bool:
    """Whether only a change of the detector's rules raises this alert. An upgrade must not send officials back."""
    return alert.kind != Alert.Kind.WATCHED and alert.last < inherited and (stored is None or stored.withdrawn)


def save_alerts(watch: Watch, found: list[Alert]) -> None:
    """Make the stored alerts those that were found, keeping their status and notes. Call it with the watch locked."""
    pairs = pair_with_stored(watch.base, found)
    others = watch.base.alerts.exclude(pk__in=[stored.pk for _, stored in pairs if stored])
    settled = watch.deleted_before + BASELINE if watch.deleted_before else date.min
    others.filter(ongoing=True).update(ongoing=False, mail_due=False)
    others.filter(withdrawn=False, date__gte=settled).update(withdrawn=True)
    for alert, stored in pairs:
        if not stored and (alert.ongoing or alert.date >= settled):
            alert.base, alert.mail_due = watch.base, alert.ongoing and settings.MAIL_CONFIGURED
            alert.save()
        elif stored and (stored.ongoing or stored.date >= settled):
            changes = {fact: getattr(alert, fact) for fact in FACTS if getattr(alert, fact) != getattr(stored, fact)}
            Alert.objects.filter(pk=stored.pk).update(**changes)


@transaction.atomic
def respond(alert: Alert, user: User, status: str = "", text: str = "") -> None:
    """Acknowledge, dismiss or reopen an alert, add a note to it, or both."""
    changed = bool(status) and Alert.objects.filter(pk=alert.pk).exclude(status=status).update(status=status)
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


def mail_alerts(base: KnowledgeBase) -> None:
    """One message to each official, for all the alerts that are due. If the mail server is down they stay due."""
    due = list(base.alerts.filter(mail_due=True))
    if not due:
        return
    heading = ngettext("%(base)s: new alert for %(names)s", "%(base)s: new alerts for %(names)s", len(due))
    subject = " ".join((heading % {"base": base, "names": ", ".join(map(str, due))}).split())[:200]
    body = "\n\n".join(_paragraph(alert) for alert in due)
    addresses = base.officials.filter(is_active=True).exclude(email="").values_list("email", flat=True)
    try:
        send_mass_mail([(subject, body, None, [address]) for address in addresses])
    except (OSError, SMTPException) as error:
        logger.warning("The mail about new alerts was not sent, and will be tried again: %s", type(error).__name__)
    else:
        Alert.objects.filter(pk__in=[alert.pk for alert in due]).update(mail_due=False)


def _paragraph(alert: Alert) -> str:
    """No attribute of any record goes into a mail."""
    return f"{alert}, {alert.date.isoformat()}\n{reason(alert)}\n{settings.SITE_URL}{alert.get_absolute_url()}"
