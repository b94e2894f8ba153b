"""Handing one mail to the mail server: the one rule for alerts, requests to experts and invitations."""

import logging
import smtplib
import ssl
import time
from contextlib import ExitStack, suppress

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import models
from django.utils.translation import gettext_lazy as _

logger = logging.getLogger(__name__)

PERMANENT = 500  # SMTP's replies from here on mean that trying again is no use
REST_SECONDS = 45  # after the server has let us wait in vain. Under the minute at which mail is tried again
SILENT = "silent-mail-server"  # a file in the data folder, since mails are sent by many processes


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
    if _was_silent():
        return Failure.UNREACHABLE
    try:
        with ExitStack() as opened:
            _connect(letter, opened)
            letter.send()
    except (OSError, ValueError) as error:  # smtplib's and ssl's errors are OSErrors
        failure = _failure_of(error)
        logger.warning("A mail was not sent: %s (%s)", failure.value, type(error).__name__)
        return failure
    return None


def _connect(letter: EmailMessage, opened: ExitStack) -> None:
    """No recipient has been named yet, so a server that is silent now would be so for every mail that waits."""
    started = time.monotonic()
    try:
        letter.connection = opened.enter_context(get_connection())
    except OSError:
        if time.monotonic() - started >= settings.EMAIL_TIMEOUT:
            with suppress(OSError):
                (settings.HOME / SILENT).write_text(_server())
        raise


def _was_silent() -> bool:
    with suppress(OSError):
        note = settings.HOME / SILENT
        return 0 <= time.time() - note.stat().st_mtime < REST_SECONDS and note.read_text() == _server()
    return False


def _server() -> str:
    return f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"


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
