"""Mail to her that a reply has come, and to editors that a request waits. `letters.py` words it.

Each mailbox gets only a few, and every mail has a link that stops them.
"""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from asking import letters
from asking.addresses import address_key, is_mailable, mailbox_key
from asking.desks import answerers
from asking.limits import DAY
from asking.models import Enquiry, Mail, Post
from engine.messages import message as _
from jobs.mail import Failure, deliver
from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import start_job
from jobs.registry import job, name_of

MONTH = timedelta(days=30)
REPLIES_A_MAILBOX = {DAY: 10, MONTH: 40}
NOTICES_A_MAILBOX = {DAY: 24}
MAILS_A_BASE, MAILS_A_SITE = 500, 2000  # in a day
QUIET = timedelta(hours=1)  # between notices to an editor who has yet to deal with the last
FIRST_RETRY, MOST_ATTEMPTS = timedelta(minutes=5), 10  # each wait is twice the last, which spans nearly two days


def mail_reply(post: Post) -> None:
    """A mail that holds no reply serves for all of them, until she has opened them."""
    enquiry = post.enquiry
    if not (settings.MAIL_CONFIGURED and is_mailable(enquiry.address)):
        return
    last = Mail.objects.filter(post__enquiry=enquiry).last()
    told = last and not last.given_up and last.recipient in ("", address_key(enquiry.address))
    if not (enquiry.unread and told) or letters.is_claimed(enquiry):
        _queue(Mail.objects.create(post=post, base_id=enquiry.base_id))


def announce(base_id: int) -> None:
    """Tell each of those who answer for a base that something waits, unless they know."""
    for editor in answerers(base_id) if settings.MAIL_CONFIGURED else ():
        if is_mailable(editor.email) and _is_due(editor, base_id):
            with transaction.atomic():
                User.objects.select_for_update(no_key=True).get(pk=editor.pk)  # a request and the schedule may race
                if _is_due(editor, base_id):
                    _queue(Mail.objects.create(editor=editor, base_id=base_id))


def retry_mail() -> None:
    cancelled = Job.objects.filter(name=name_of(send), status=Job.Status.CANCELLED).values_list("arguments", flat=True)
    given_up = Mail.objects.filter(pk__in=[arguments["mail_id"] for arguments in cancelled], status=Mail.Status.QUEUED)
    given_up.update(status=Mail.Status.FAILED)
    for mail in Mail.objects.filter(status=Mail.Status.DELAYED):
        if timezone.now() - mail.at >= FIRST_RETRY * 2 ** (mail.attempts - 1):
            with transaction.atomic():
                if Mail.objects.filter(pk=mail.pk, status=Mail.Status.DELAYED).update(status=Mail.Status.QUEUED):
                    _queue(mail)


def enquiry_behind(mail: Mail) -> Enquiry | None:
    """What a mail's link opens. Once she has mended her address, whoever got a mail by mistake opens nothing."""
    enquiry = mail.post.enquiry if mail.post else None
    return enquiry if enquiry and address_key(enquiry.address) == mail.recipient else None


def claim(mail: Mail) -> None:
    """Its reader says that the request is hers."""
    Mail.objects.filter(pk=mail.pk).update(claimed=True)


@transaction.atomic
def set_stopped(mail: Mail, *, stopped: bool) -> None:
    """Only the owner of a mailbox has the token of a mail to it."""
    Mail.objects.filter(mailbox=mail.mailbox, stops=True).update(stops=False)
    if stopped:
        Mail.objects.filter(pk=mail.pk).update(stops=True)
        for enquiry in Enquiry.objects.filter(posts__mails__mailbox=mail.mailbox).distinct():
            if is_mailable(enquiry.address) and mailbox_key(enquiry.address) == mail.mailbox:
                Enquiry.objects.filter(pk=enquiry.pk).update(address="")


def is_stopped(mailbox: str) -> bool:
    return Mail.objects.filter(mailbox=mailbox, stops=True).exists()


def forget_mail() -> None:
    """A mail about a reply stays with its request, so that its link goes on working."""
    Mail.objects.filter(at__lt=timezone.now() - MONTH, stops=False, post=None).delete()


def _is_due(editor: User, base_id: int) -> bool:
    waiting = Enquiry.objects.filter(base=base_id, state=Enquiry.State.WAITING)
    last = Mail.objects.filter(editor=editor, base=base_id).last()
    if last is None:
        return waiting.exists()
    if last.status in (Mail.Status.QUEUED, Mail.Status.DELAYED):
        return False
    rested = timezone.now() - last.at > QUIET
    if last.status == Mail.Status.HELD:
        return rested and waiting.exists()
    dealt_with = not waiting.filter(arrived_at__lte=last.at).exists()
    return (dealt_with or rested) and waiting.filter(arrived_at__gt=last.at).exists()


def _queue(mail: Mail) -> None:
    start_job(send, _("Sending a mail about a request"), mail_id=mail.pk)


@job("asking.send_mail")
def send(progress: Progress, mail_id: int) -> None:
    """A worker that died while sending leaves a failure, since nobody knows whether the mail went."""
    row = Mail.objects.filter(pk=mail_id)
    row.filter(status=Mail.Status.SENDING).update(status=Mail.Status.FAILED)
    queued = row.filter(status=Mail.Status.QUEUED)
    mail = queued.select_related("editor", "post__enquiry__session").first()
    if mail is None:
        return
    letter = letters.letter_for(mail)
    if letter is None:  # the address or the request has been deleted since
        row.delete()
        return
    mail.mailbox, mail.attempts = mailbox_key(letter.to[0]), mail.attempts + 1
    keys = {"mailbox": mail.mailbox, "recipient": address_key(letter.to[0])}
    if queued.update(status=Mail.Status.SENDING, at=timezone.now(), attempts=mail.attempts, **keys):
        row.update(status=_refusal(mail) or _deliver(mail, letter))


def _refusal(mail: Mail) -> str:
    """This mail is marked as being sent already, so two workers cannot both take the last place."""
    if is_stopped(mail.mailbox):
        return Mail.Status.STOPPED
    alike = Q(mailbox=mail.mailbox, editor__isnull=mail.editor_id is None)
    own = NOTICES_A_MAILBOX if mail.editor_id else REPLIES_A_MAILBOX
    bounds = [(alike, *bound) for bound in own.items()]
    bounds += [(Q(base=mail.base_id), DAY, MAILS_A_BASE), (Q(), DAY, MAILS_A_SITE)]
    gone, now = Mail.objects.filter(status__in=[Mail.Status.SENDING, Mail.Status.SENT]), timezone.now()
    over = any(gone.filter(which, at__gt=now - period).count() > most for which, period, most in bounds)
    return Mail.Status.HELD if over else ""


def _deliver(mail: Mail, letter: EmailMessage) -> str:
    if (failure := deliver(letter)) is None:
        return Mail.Status.SENT
    hopeless = failure == Failure.ADDRESS or mail.attempts >= MOST_ATTEMPTS
    return Mail.Status.FAILED if hopeless else Mail.Status.DELAYED
