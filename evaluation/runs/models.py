from django.conf import settings
from django.db import models
from django.urls import reverse

from diagnose.models import Case
from jobs.models import Job
from knowledge.models import KnowledgeBase
from pages.wording import MessageField


class Run(models.Model):
    """An evaluation. It keeps its cases and its seed, so running it again gives the same figures."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="runs")
    title = models.CharField(max_length=200)
    options = models.JSONField()  # options.Options
    cases = models.BinaryField(null=True)  # the file as it was uploaded
    report = MessageField(default=list)  # reports.stored()
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("evaluation:run", args=[self.base.slug, self.pk])


class KeptCase(models.Model):
    """A confirmed case as a run found it. It is a row of its own so that deleting the case deletes these answers."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="kept")
    case = models.ForeignKey(Case, to_field="code", on_delete=models.CASCADE, related_name="+")
    label = models.TextField()
    answers = models.JSONField()
    group = models.CharField(max_length=10, blank=True, default="")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.case_id
