from django.db import models
from django.urls import reverse

from diagnose.models import Case, Session, new_code, new_token
from knowledge.models import KnowledgeBase, Version
from pages.wording import MessageField


class Study(models.Model):
    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="studies")
    version = models.ForeignKey(Version, on_delete=models.RESTRICT, related_name="+")
    title = models.CharField(max_length=200)
    instructions = models.TextField(blank=True)
    withhold_results = models.BooleanField(default=True)
    simulated = models.BooleanField(default=False)  # a program made the specimens and played everyone
    expert_token = models.CharField(max_length=32, unique=True, default=new_token)
    closed = models.BooleanField(default=False)
    report = MessageField(default=list)  # reports.stored()
    reported_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("evaluation:study", args=[self.base.slug, self.pk])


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

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "specimen"], name="one_look_at_a_specimen"),
            models.UniqueConstraint(fields=["participant", "position"], name="one_assignment_per_position"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"
