from django.db import models
from django.db.models import Q
from django.urls import reverse

from diagnose.models import Case, new_token
from knowledge.models import KnowledgeBase, Version
from pages.wording import MessageField


class Comparison(models.Model):
    """The expert needs no account: `token` is the secret in her address."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="comparisons")
    version = models.ForeignKey(Version, on_delete=models.RESTRICT, related_name="+")
    title = models.CharField(max_length=200)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    slip = models.FloatField()
    notes = MessageField(default=list)  # what was noticed in reading the cases
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("evaluation:comparison", args=[self.base.slug, self.pk])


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
