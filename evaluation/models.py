"""Comparisons, proposals, runs and studies."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from diagnose.models import Case, Session, new_code, new_token
from jobs.models import Job
from jobs.queue import cancel
from jobs.removals import delete_files, remove_with_rows
from knowledge.core.document import Document
from knowledge.models import Content, KnowledgeBase, Version
from pages.wording import MessageField


class Experiment(models.Model):
    """What an evaluator sets up on a base. Its page is named after its model."""

    title = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    base: Any  # each kind has its own name among the base's relations

    class Meta:
        abstract = True
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse(f"evaluation:{self._meta.model_name}", args=[self.base.slug, self.pk])


class Comparison(Experiment):
    """The expert needs no account: `token` is the secret in her address."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="comparisons")
    version = models.ForeignKey(Version, on_delete=models.RESTRICT, related_name="+")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    slip = models.FloatField()
    notes = MessageField(default=list)  # what was noticed in reading the cases


class RatedCase(models.Model):
    """A case and the expert's three steps. Distributions are lists in the order of the version's diagnoses."""

    comparison = models.ForeignKey(Comparison, on_delete=models.CASCADE, related_name="cases")
    number = models.PositiveIntegerField()
    name = models.TextField()
    # Set if the answers came from a session, so that deleting its case deletes them.
    case = models.ForeignKey(Case, to_field="code", null=True, on_delete=models.CASCADE, related_name="+")
    truth = models.TextField()
    answers = models.JSONField()
    methods = models.JSONField()  # in the order that the expert sees them
    descriptive = models.JSONField(null=True)
    ratings = models.JSONField(null=True)  # {method: 0 … 10}
    informed = models.JSONField(null=True)
    set_aside = MessageField(blank=True, default=str)  # why it is not rated

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["comparison", "number"], name="one_rated_case_per_number"),
            models.CheckConstraint(
                condition=Q(ratings__isnull=True) | Q(descriptive__isnull=False), name="descriptive_before_ratings"
            ),
            models.CheckConstraint(
                condition=Q(informed__isnull=True) | Q(ratings__isnull=False), name="ratings_before_informed"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def step(self) -> str:
        """The field that the expert fills next; empty when nothing is left to do."""
        steps = () if self.set_aside else ("descriptive", "ratings", "informed")
        return next((step for step in steps if getattr(self, step) is None), "")


class Proposal(models.Model):
    """A learned result: the change from `origin` to `content`, and its report. See learning/drafting.py."""

    class Path(models.TextChoices):
        NEW = "new", _("A new base from cases")
        EXPERT = "expert", _("Your tables, updated by cases")
        TABLES = "tables", _("Tables from cases alone")
        OBSERVERS = "observers", _("How users answer")
        CALIBRATE = "calibrate", _("Calibrated probabilities")

    # A new base has none until its columns have been reviewed and it is learned.
    base = models.ForeignKey(KnowledgeBase, null=True, blank=True, on_delete=models.CASCADE, related_name="proposals")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    path = models.CharField(max_length=10, choices=Path)
    upload = models.TextField(blank=True)  # a storage name; empty for the base's own confirmed cases
    file_name = models.TextField(blank=True)
    version = models.ForeignKey(Version, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    content = models.ForeignKey(Content, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    origin = models.ForeignKey(Content, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    counted = models.JSONField(default=dict)  # learning.counted.Mark
    report = MessageField(default=dict)
    support = models.JSONField(default=list)  # apart from the report, since it has an entry for each row of each table
    revision = models.PositiveIntegerField(null=True, blank=True)  # of the draft, when this was last applied
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.get_path_display()

    def get_absolute_url(self) -> str:
        if self.base is None:
            return reverse("learning:columns", args=[self.pk])
        return reverse("learning:report", args=[self.base.slug, self.pk])

    def documents(self) -> tuple[Document | None, Document]:
        """Before and after learning. Those of release 0.1 started from their version."""
        assert self.content
        origin = self.origin or (self.version.content if self.version else None)
        return origin.document() if origin else None, self.content.document()


@receiver(post_delete, sender=Proposal)
def _drop_upload(instance: Proposal, **signal: object) -> None:
    """A repeated proposal shares the cases of the first."""
    if instance.upload and not Proposal.objects.filter(upload=instance.upload).exists():
        remove_with_rows(delete_files, names=[instance.upload])


class Run(Experiment):
    """An evaluation. It keeps its cases and its seed, so running it again gives the same figures."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="runs")
    options = models.JSONField()  # runs.options.Options
    cases = models.BinaryField(null=True)  # the file as it was uploaded
    report = MessageField(default=list)  # reports.stored()
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    finished_at = models.DateTimeField(null=True)


@receiver(post_delete, sender=Run)
def _cancel_job(instance: Run, **signal: object) -> None:
    for job in Job.objects.filter(pk=instance.job_id) if instance.job_id else ():
        cancel(job)


class KeptCase(models.Model):
    """A confirmed case as a run found it. It is a row of its own so that deleting the case deletes these answers."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="kept")
    case = models.ForeignKey(Case, to_field="code", on_delete=models.CASCADE, related_name="+")
    label = models.TextField()
    answers = models.JSONField()
    group = models.CharField(max_length=10, blank=True, default="")
    opening = models.JSONField(default=list)  # the findings that were said unasked

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.case_id


class Study(Experiment):
    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="studies")
    version = models.ForeignKey(Version, on_delete=models.RESTRICT, related_name="+")
    instructions = models.TextField(blank=True)
    withhold_results = models.BooleanField(default=True)
    simulated = models.BooleanField(default=False)  # a program made the specimens and played everyone
    expert_token = models.CharField(max_length=32, unique=True, default=new_token)
    closed = models.BooleanField(default=False)
    report = MessageField(default=list)  # reports.stored()
    reported_at = models.DateTimeField(null=True)
    report_basis = models.CharField(max_length=64, blank=True, default="")  # a digest of all that it was made from

    class Meta(Experiment.Meta):
        verbose_name_plural = "studies"


class Specimen(models.Model):
    """Its name and truth stay here. The case, which interviews can reach, holds only photos with random addresses."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="specimens")
    case = models.OneToOneField(Case, on_delete=models.CASCADE, related_name="specimen")
    # Files are often sorted by disease, so the expert meets specimens in the order of their tokens, not of their ids.
    token = models.CharField(max_length=32, unique=True, default=new_token)
    name = models.CharField(max_length=200)
    truth = models.TextField()
    reference = models.JSONField(default=dict)  # the expert's answers: {finding: [value, …]}

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_specimen_per_name")]

    def __str__(self) -> str:
        return self.name


class Participant(models.Model):
    """Known only by a code. Who holds it is never stored."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="participants")
    number = models.PositiveIntegerField()
    code = models.CharField(max_length=9, unique=True, default=new_code)
    group = models.CharField(max_length=10, choices=Session.Group)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_participant_per_number")]

    def __str__(self) -> str:
        return f"P{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation:participant", args=[self.code])


class Assignment(models.Model):
    participant = models.ForeignKey(Participant, on_delete=models.CASCADE, related_name="assignments")
    specimen = models.ForeignKey(Specimen, on_delete=models.CASCADE, related_name="assignments")
    position = models.PositiveIntegerField()
    session = models.OneToOneField(Session, null=True, on_delete=models.SET_NULL, related_name="assignment")
    left_out = models.BooleanField(default=False)  # by an evaluator: it is neither asked for nor counted

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "specimen"], name="one_look_at_a_specimen"),
            models.UniqueConstraint(fields=["participant", "position"], name="one_assignment_per_position"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"
