"""Telling officials of alerts: each of them once for an outbreak, even if the mail server fails halfway."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from jobs.mail import Failure, deliver
from knowledge.models import KnowledgeBase
from surveillance.models import Alert, Watch
from surveillance.wording import reason

TURN = timedelta(minutes=5)  # after its last message, a process that has not finished mailing is taken to be dead
REST = timedelta(hours=1)  # before an address that was refused is tried again. Other failures are, every minute
DEFAULT_ORIGIN = "http://localhost:8000"  # that of `telltale serve`, until an official has opened a page


class Undelivered(NamedTuple):
    failure: Failure
    at: datetime


def undelivered(watch: Watch, official: User) -> Undelivered | None:
    """Why the last mail to the address that she has now did not go, if it did not."""
    last = watch.mail_failures.get(str(official.pk))
    if last and last["address"] == _digest(official.email):
        return Undelivered(Failure(last["failure"]), datetime.fromisoformat(last["at"]))
    return None


def mail_alerts(base: KnowledgeBase) -> None:
    """One message to each official, for all the alerts that are due. They stay due until everyone has theirs."""
    if not base.alerts.filter(mail_due=True).exists():
        return
    watches, now = Watch.objects.filter(base=base), timezone.now()
    # The schedule and a job may both get here.
    if not watches.filter(Q(mailing_at__isnull=True) | Q(mailing_at__lt=now - TURN)).update(mailing_at=now):
        return
    try:
        due = list(base.alerts.filter(mail_due=True))
        watch, everyone = watches.defer("report").get(), True
        for official in base.officials.filter(is_active=True).exclude(email="").order_by("pk"):
            if news := [alert for alert in due if official.pk not in alert.told]:
                everyone &= _tell(watch, official, news)
                watches.update(mailing_at=timezone.now(), mail_failures=watch.mail_failures)
        if everyone:
            Alert.objects.filter(pk__in=[alert.pk for alert in due]).update(mail_due=False)
    finally:
        watches.update(mailing_at=None)


def _tell(watch: Watch, official: User, alerts: list[Alert]) -> bool:
    last, now = undelivered(watch, official), timezone.now()
    if last and last.failure == Failure.ADDRESS and now - last.at < REST:
        return False
    if failure := deliver(_letter(watch, official.email, alerts)):
        noted = {"address": _digest(official.email), "failure": failure.value, "at": now.isoformat()}
        watch.mail_failures[str(official.pk)] = noted
        return False
    watch.mail_failures.pop(str(official.pk), None)
    for alert in alerts:
        alert.told.append(official.pk)
        alert.save(update_fields=["told"])
    return True


def _digest(address: str) -> str:
    """Tells when an address has changed, and does not keep it after its account is deleted."""
    return salted_hmac("surveillance.mail_failures", address, algorithm="sha256").hexdigest()


def _letter(watch: Watch, address: str, alerts: list[Alert]) -> EmailMessage:
    names = dict.fromkeys(map(str, alerts))  # a watched disease may have an alert of each kind
    heading = ngettext("%(base)s: new alert for %(names)s", "%(base)s: new alerts for %(names)s", len(names))
    subject = " ".join((heading % {"base": watch.base, "names": ", ".join(names)}).split())[:200]
    origin = settings.SITE_URL or watch.origin or DEFAULT_ORIGIN
    return EmailMessage(subject, "\n\n".join(_paragraph(alert, origin) for alert in alerts), to=[address])


def _paragraph(alert: Alert, origin: str) -> str:
    """No attribute of any record goes into a mail."""
    lines = [f"{alert}, {alert.date.isoformat()}", reason(alert)]
    if alert.follows_id:
        lines.append(_("An earlier alert on these days was closed. This one rests on other or further records."))
    return "\n".join([*lines, origin + alert.get_absolute_url()])
