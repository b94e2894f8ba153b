"""Handing one mail to the mail server: the one rule for alerts, requests to experts and invitations."""

import logging
import smtplib
import ssl

from django.core.mail import EmailMessage
from django.db import models
from django.utils.translation import gettext_lazy as _

logger = logging.getLogger(__name__)

PERMANENT = 500  # SMTP's replies from here on mean that trying again is no use


class Failure(models.TextChoices):
    """The server's own words are not kept, since they may quote the address or the mail."""

    ADDRESS = "address", _("The mail server refuses this address.")
    LATER = "later", _("The mail server cannot take mail just now, or not for this address.")
    REFUSED = "refused", _("The mail server refuses our mail. An administrator should check TELLTALE_MAIL_FROM.")
    SIGN_IN = "sign-in", _("The mail server refuses our sign-in. An administrator should check the name and password.")
    INSECURE = "insecure", _("The mail server lacks a trusted certificate, or a way to sign in. Tell an administrator.")
    UNREACHABLE = "unreachable", _("The mail server does not answer. An administrator should check TELLTALE_SMTP_HOST.")


def deliver(letter: EmailMessage) -> Failure | None:
    """None if the server took it. Only after `Failure.ADDRESS` is it no use to try again as things stand."""
    try:
        letter.send()
    except (OSError, ValueError) as error:  # smtplib's and ssl's errors are OSErrors
        failure = _failure_of(error)
        logger.warning("A mail was not sent: %s (%s)", failure.value, type(error).__name__)
        return failure
    return None


def _failure_of(error: Exception) -> Failure:
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refusals):
            return Failure.ADDRESS if any(code >= PERMANENT for code, _why in refusals.values()) else Failure.LATER
        case smtplib.SMTPResponseException(smtp_code=code) if code < PERMANENT:
            return Failure.LATER
        case smtplib.SMTPAuthenticationError() | smtplib.SMTPResponseException(smtp_code=530):
            return Failure.SIGN_IN
        case smtplib.SMTPResponseException():
            return Failure.REFUSED
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return Failure.INSECURE
        case OSError():
            return Failure.UNREACHABLE
        case UnicodeEncodeError():  # smtplib signs in with ASCII alone
            return Failure.SIGN_IN
    return Failure.ADDRESS  # Django could not read it
