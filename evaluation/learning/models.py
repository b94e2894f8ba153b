"""What a learning job proposed, and why. Writes go through drafting.py."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.models import Content, KnowledgeBase, Version
from pages.wording import MessageField


class Proposal(models.Model):
    class Path(models.TextChoices):
        NEW = "new", _("A new base from cases")
        EXPERT = "expert", _("Your tables, updated by cases")
        TABLES = "tables", _("Tables from cases alone")
        OBSERVERS = "observers", _("How users answer")

    # A new base has none until its columns have been reviewed and it is learned.
    base = models.ForeignKey(KnowledgeBase, null=True, blank=True, on_delete=models.CASCADE, related_name="proposals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    path = models.CharField(max_length=10, choices=Path)
    upload = models.TextField(blank=True)  # a storage name; empty for the base's own confirmed cases
    file_name = models.TextField(blank=True)
    version = models.ForeignKey(Version, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    content = models.ForeignKey(Content, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    report = MessageField(default=dict)
    support = models.JSONField(default=list)  # apart from the report, since it has an entry for each row of each table
    revision = models.PositiveIntegerField(null=True, blank=True)  # of the draft, when this became it
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.get_path_display()

    def get_absolute_url(self) -> str:
        if self.base is None:
            return reverse("learning:columns", args=[self.pk])
        return reverse("learning:report", args=[self.base.slug, self.pk])
