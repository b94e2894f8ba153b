"""Requests to an expert. Writes go through desks.py, sending.py, answering.py, erasing.py and mailing.py."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnose.models import Photo, Session, new_token
from knowledge.models import KnowledgeBase
from pages.wording import MessageField

USER = settings.AUTH_USER_MODEL


class Desk(models.Model):
    """Who answers for a base. It is no part of the document, so a change needs no publishing."""

    class Delay(models.TextChoices):
        HOURS = "hours", _("Expect a reply within a few hours.")
        DAY = "day", _("Expect a reply within one working day.")
        DAYS = "days", _("Expect a reply within three working days.")
        WEEK = "week", _("Expect a reply within a week.")
        WEEKS = "weeks", _("A reply may take more than a week.")

    base = models.OneToOneField(KnowledgeBase, primary_key=True, on_delete=models.CASCADE, related_name="desk")
    is_open = models.BooleanField(default=False)
    who = models.TextField(blank=True)
    delay = models.CharField(max_length=10, choices=Delay, default=Delay.DAYS)
    # An administrator may answer without being named among the editors, as for an example.
    opened_by = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return self.who


class Enquiry(models.Model):
    """All that a visitor and the editors have said about one session. Pages call it a request."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        LOOK_AGAIN = "look-again", _("Another look asked for")
        ANSWERED = "answered", _("Answered")

    session = models.OneToOneField(Session, on_delete=models.CASCADE, related_name="enquiry")
    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="enquiries")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    unread = models.BooleanField(default=False)  # a reply that she has not opened
    waiting_since = models.DateTimeField(default=timezone.now)  # by her clock, which is earlier if she had no signal
    arrived_at = models.DateTimeField(default=timezone.now)  # the same moment, as the server learned of it
    updated_at = models.DateTimeField(default=timezone.now)
    language = models.TextField()  # a tag: what she read the guide in
    address = models.TextField(blank=True)  # as typed, so that she can mend it; never shown to an editor
    origin = models.TextField(blank=True)  # where she reached the site, for links in mail without TELLTALE_URL

    class Meta:
        verbose_name_plural = "enquiries"
        indexes = [models.Index(fields=["base", "state"])]

    def __str__(self) -> str:
        return f"Request {self.pk}"

    def get_absolute_url(self) -> str:
        """For editors. Hers holds the session's secret."""
        return reverse("asking:answer", args=[self.pk])

    @property
    def her_url(self) -> str:
        return reverse("asking:ask", args=[self.session.token])


class Post(models.Model):
    """What she or an editor sent at one time."""

    class Kind(models.TextChoices):
        ASKED = "asked"
        REPLIED = "replied"
        LOOK_AGAIN = "look-again"

    enquiry = models.ForeignKey(Enquiry, on_delete=models.CASCADE, related_name="posts")
    kind = models.CharField(max_length=10, choices=Kind)
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    entries = models.JSONField(default=list)  # hers: Trail.stored() at that time
    left_out = MessageField(default=list)  # hers: why some of her photos were refused
    editor = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    diagnosis = models.TextField(blank=True)  # an editor's: the label that was confirmed with it

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Post {self.pk}"

    @property
    def is_hers(self) -> bool:
        return self.kind == self.Kind.ASKED


class Attachment(models.Model):
    """A photo of the case that came with a post."""

    photo = models.OneToOneField(Photo, primary_key=True, on_delete=models.CASCADE, related_name="attachment")
    post = models.ForeignKey(Post, on_delete=models.CASCADE, related_name="attachments")
    size = models.PositiveIntegerField()  # bytes, as stored

    class Meta:
        ordering = ["photo_id"]

    def __str__(self) -> str:
        return f"Photo {self.pk}"


class Receipt(models.Model):
    """That a visitor sent a post. It outlasts a withdrawal, which so neither resets a limit nor lets a late copy in."""

    session = models.ForeignKey(Session, null=True, on_delete=models.SET_NULL, related_name="+")
    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="+")
    request_id = models.CharField(max_length=64, blank=True)
    visitor = models.CharField(max_length=64, blank=True)  # a keyed hash of her network address, kept for a day
    size = models.PositiveIntegerField()  # bytes of photos
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["session", "request_id"], condition=~models.Q(request_id=""), name="one_post_per_request"
            )
        ]

    def __str__(self) -> str:
        return f"Receipt {self.pk}"


class Mail(models.Model):
    """One mail, about a reply or to an editor. It outlasts its request, so that deleting resets no limit."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("The mail is on its way.")
        SENDING = "sending", _("The mail is being sent.")
        SENT = "sent", _("A mail was sent.")
        DELAYED = "delayed", _("The mail server did not take the mail. It will be tried again.")
        FAILED = "failed", _("The mail could not be sent.")
        HELD = "held", _("No mail was sent, because too many have been sent lately.")
        STOPPED = "stopped", _("No mail was sent, because the owner of the address wants none.")

    token = models.CharField(max_length=32, unique=True, default=new_token)  # only its reader has this
    post = models.ForeignKey(Post, null=True, blank=True, on_delete=models.SET_NULL, related_name="mails")
    editor = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    base = models.ForeignKey(KnowledgeBase, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    recipient = models.CharField(max_length=64, blank=True)  # addresses.address_key of where it went
    mailbox = models.CharField(max_length=64, blank=True, db_index=True)  # addresses.mailbox_key of the same
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    claimed = models.BooleanField(default=False)  # its reader said that the request is hers
    stops = models.BooleanField(default=False)  # its reader asked for no more
    at = models.DateTimeField(default=timezone.now, db_index=True)  # of the latest attempt

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Mail {self.pk}"

    @property
    def url(self) -> str:
        return reverse("asking:mail", args=[self.token])

    @property
    def given_up(self) -> bool:
        return self.status in (self.Status.FAILED, self.Status.HELD, self.Status.STOPPED)

    @property
    def went_wrong(self) -> bool:
        return self.given_up or self.status == self.Status.DELAYED
