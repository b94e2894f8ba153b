"""Telling officials of alerts: each of them once for an outbreak, even if the mail server fails halfway."""

import logging
from datetime import timedelta
from smtplib import SMTPException

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from knowledge.models import KnowledgeBase
from surveillance.models import Alert, Watch
from surveillance.wording import reason

logger = logging.getLogger(__name__)

TURN = timedelta(minutes=5)  # after its last message, a process that has not finished mailing is taken to be dead
DEFAULT_ORIGIN = "http://localhost:8000"  # that of `telltale serve`, until an official has opened a page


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
        origin = settings.SITE_URL or watches.values_list("origin", flat=True).get() or DEFAULT_ORIGIN
        everyone = True
        for user, address in base.officials.filter(is_active=True).exclude(email="").values_list("pk", "email"):
            if news := [alert for alert in due if user not in alert.told]:
                everyone &= _tell(base, user, address, news, origin)
                watches.update(mailing_at=timezone.now())
        if everyone:
            Alert.objects.filter(pk__in=[alert.pk for alert in due]).update(mail_due=False)
    finally:
        watches.update(mailing_at=None)


def _tell(base: KnowledgeBase, user: int, address: str, alerts: list[Alert], origin: str) -> bool:
    names = dict.fromkeys(map(str, alerts))  # a watched disease may have an alert of each kind
    heading = ngettext("%(base)s: new alert for %(names)s", "%(base)s: new alerts for %(names)s", len(names))
    subject = " ".join((heading % {"base": base, "names": ", ".join(names)}).split())[:200]
    try:
        send_mail(subject, "\n\n".join(_paragraph(alert, origin) for alert in alerts), None, [address])
    except (OSError, SMTPException) as error:
        logger.warning("A mail about new alerts was not sent, and will be tried again: %s", type(error).__name__)
        return False
    for alert in alerts:
        alert.told.append(user)
        alert.save(update_fields=["told"])
    return True


def _paragraph(alert: Alert, origin: str) -> str:
    """No attribute of any record goes into a mail."""
    lines = [f"{alert}, {alert.date.isoformat()}", reason(alert)]
    if alert.follows_id:
        lines.append(_("An earlier alert on these days was closed. This one rests on other or further records."))
    return "\n".join([*lines, origin + alert.get_absolute_url()])
