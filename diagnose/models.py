"""Cases, sessions and their logs. Writes go through sessions.py and confirming.py."""

import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from diagnose.core.trail import ActionKind, Trail
from jobs.removals import delete_files, remove_with_rows
from knowledge.models import KnowledgeBase, Version
from pages.languages.numbers import plain_digits

USER = settings.AUTH_USER_MODEL
# No 0, 1, I, L, O or U: a code is read aloud and written on bags.
CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
CODE_PATTERN = f"^[{CODE_LETTERS}]{{4}}-[{CODE_LETTERS}]{{4}}$"


def new_token() -> str:
    return secrets.token_urlsafe(18)


def new_code() -> str:
    letters = "".join(secrets.choice(CODE_LETTERS) for _letter in range(8))
    return f"{letters[:4]}-{letters[4:]}"


def tidy_code(typed: str) -> str:
    """A short code as it is stored, however it was typed."""
    letters = "".join(filter(str.isalnum, plain_digits(typed))).upper()
    return f"{letters[:4]}-{letters[4:]}"


class Case(models.Model):
    """The specimen or patient. Its short code identifies it and grants no access."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="cases")
    code = models.CharField(max_length=9, unique=True, default=new_code)
    # The code that a phone showed with no signal, in the rare event that another case had it already.
    clashing_code = models.CharField(max_length=9, blank=True, db_index=True)
    owner = models.ForeignKey(USER, null=True, blank=True, on_delete=models.CASCADE, related_name="cases")
    title = models.CharField(max_length=200, blank=True)
    notes = models.TextField(blank=True)
    confirmed = models.TextField(blank=True)  # a Diagnosis.key, or a synonym that several share
    verified = models.BooleanField(default=False)  # confirmed by an editor or evaluator; learning uses only these
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(verified=False) | ~models.Q(confirmed=""), name="verified_needs_a_diagnosis"
            )
        ]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("cases:detail", args=[self.code])


class Confirmation(models.Model):
    """The history of a case's confirmed diagnosis. An empty diagnosis withdraws the one before."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="confirmations")
    diagnosis = models.TextField(blank=True)
    verified = models.BooleanField()
    note = models.TextField(blank=True)
    user = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.diagnosis


class Photo(models.Model):
    """A photo of a case. Its address and file name are random, so that they tell nothing."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="photos")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    caption = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.caption

    @property
    def path(self) -> str:
        return f"photos/{self.token}.webp"


@receiver(post_delete, sender=Photo)
def _delete_file(instance: Photo, **signal: Any) -> None:
    """However the row goes: by itself, or with its case, its base or its owner's account."""
    remove_with_rows(delete_files, names=[instance.path])


class Session(models.Model):
    """One person's look at a case, pinned to a version. The log is the truth; the fields after it summarise the log."""

    class Purpose(models.TextChoices):
        USE = "use", _("Real use")
        PREVIEW = "preview", _("Preview")
        TEST = "test", _("Test")
        STUDY = "study", _("Study")

    class Group(models.TextChoices):
        NOVICE = "novice", _("Novice")
        TRAINED = "trained", _("Trained")
        EXPERT = "expert", _("Expert")

    token = models.CharField(max_length=32, unique=True, default=new_token)
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="sessions")
    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="sessions")
    version = models.ForeignKey(Version, on_delete=models.RESTRICT, related_name="sessions")
    user = models.ForeignKey(USER, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    group = models.CharField(max_length=10, choices=Group, blank=True)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.USE)
    withhold_results = models.BooleanField(default=False)
    return_to = models.TextField(blank=True)  # where a participant in a study goes after finishing
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    synced_at = models.DateTimeField(null=True, blank=True)  # when a phone last sent what was done on it earlier
    stored_bytes = models.PositiveBigIntegerField(default=0)  # as allowance.py counts them

    sequence = models.PositiveIntegerField(default=0)  # of the last event
    updated_at = models.DateTimeField(default=timezone.now)
    entries = models.JSONField(default=list)  # Trail.stored()
    answered = models.PositiveIntegerField(default=0)
    offered = models.JSONField(default=list)  # the questions now on offer
    leader = models.TextField(blank=True)  # a Diagnosis.key
    leader_probability = models.FloatField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["base", "purpose", "started_at"])]

    def __str__(self) -> str:
        return f"Session {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("diagnose:interview", args=[self.token])

    @property
    def trail(self) -> Trail:
        return Trail.from_stored(self.entries)

    @property
    def answers(self) -> dict[str, tuple[str, ...]]:
        return self.trail.answers


class Event(models.Model):
    """A line of a session's log, which is only ever added to."""

    Kind = ActionKind
    KIND_LABELS = {
        Kind.ANSWERED: _("Answered"),
        Kind.SKIPPED: _("Skipped"),
        Kind.RETRACTED: _("Retracted"),
        Kind.PAUSED: _("Paused"),
        Kind.RESUMED: _("Resumed"),
        Kind.DECLINED: _("Left out"),
    }

    class Via(models.TextChoices):
        INTERVIEW = "interview", _("Interview")
        CONSOLE = "console", _("Console")
        API = "api", _("API")

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="events", db_index=False)
    sequence = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=KIND_LABELS)
    finding = models.TextField()
    values = models.JSONField(default=list)
    number = models.FloatField(null=True, blank=True)  # as typed, for a finding that is a number
    via = models.CharField(max_length=10, choices=Via, default=Via.INTERVIEW)
    revised = models.BooleanField(default=False)  # it changed an earlier answer
    volunteered = models.BooleanField(default=False)  # it came unasked
    offered = models.JSONField(default=list)  # the best questions before it: [[finding, gain], …]
    shown = models.JSONField(default=dict)  # {"pictures": [digest, …], "leaders": [[diagnosis, probability], …] after}
    request_id = models.CharField(max_length=64, blank=True)
    seconds = models.FloatField(default=0)  # since the event before, or the start
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["sequence"]
        constraints = [
            models.UniqueConstraint(fields=["session", "sequence"], name="one_event_per_sequence"),
            models.UniqueConstraint(
                fields=["session", "request_id"], condition=~models.Q(request_id=""), name="one_event_per_request"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.finding}"


class Note(models.Model):
    """Text that was typed or pasted in the console, until its author has reviewed it. See console/notes.py."""

    session = models.ForeignKey(Session, on_delete=models.CASCADE, related_name="notes")
    user = models.ForeignKey(USER, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    browser = models.CharField(max_length=32, blank=True)  # for an author with no account, a secret of her browser's
    text = models.TextField()
    parts = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Note {self.pk}"


class ApiKey(models.Model):
    """Lets a program act as a user. Only a hash is kept, so a copy of the database gives no key away."""

    user = models.ForeignKey(USER, on_delete=models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100)
    start = models.CharField(max_length=10)  # its first characters, by which its owner can tell it from others
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_on = models.DateField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
