"""Writes go through queue.py."""

import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from pages.wording import MessageField


class Lane(models.TextChoices):
    """The values are the names of the task queues."""

    SHORT = "default"
    RECORDS = "records"
    LONG = "long"


class Job(models.Model):
    """Background work and its progress."""

    class Status(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    UNFINISHED = (Status.WAITING, Status.RUNNING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    title = MessageField()
    base = models.ForeignKey(
        "knowledge.KnowledgeBase", null=True, blank=True, on_delete=models.CASCADE, related_name="jobs"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    name = models.TextField()  # of its work in the registry
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    lane = models.CharField(max_length=10, default=Lane.SHORT.value)
    stopping = models.BooleanField(default=False)  # it was cancelled while it ran
    attempts = models.PositiveSmallIntegerField(default=0)
    share_done = models.FloatField(null=True, blank=True)
    message = MessageField(default=str, blank=True)
    problems = MessageField(default=list)
    result_url = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    alive_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def is_repeat(self) -> bool:
        """Of one that is unfinished: whether an earlier attempt was cut short."""
        return self.attempts > (self.status == self.Status.RUNNING)


class Removal(models.Model):
    """Files that are yet to be deleted. Writes go through removals.py."""

    name = models.TextField()  # of its work in the registry
    arguments = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name


class Heartbeat(models.Model):
    """One row: when a worker last gave a sign of life."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.at.isoformat()
