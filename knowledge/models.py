"""Bases, their drafts and their versions. Writes go through drafts.py, publishing.py and pictures.py."""

from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.core.document import Document, Settings
from knowledge.core.italics import styled
from knowledge.core.languages import DEFAULT_LANGUAGE, best_match
from knowledge.core.translations import translated
from knowledge.core.upgrades import FORMAT
from knowledge.history import action
from knowledge.labels import VISIBILITIES
from pages.languages import wanted
from pages.wording import MessageField

if TYPE_CHECKING:
    from django.contrib.auth.models import User

    Users = models.ManyToManyField[User, Any]

USER = settings.AUTH_USER_MODEL


class KnowledgeBase(models.Model):
    class Visibility(models.TextChoices):
        PRIVATE = "private", _(VISIBILITIES["private"])
        SIGNED_IN = "signed-in", _(VISIBILITIES["signed-in"])
        PUBLIC = "public", _(VISIBILITIES["public"])

    slug = models.SlugField(unique=True, max_length=60)
    name = models.TextField()
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE)
    editors: "Users" = models.ManyToManyField(USER, blank=True, related_name="edited_bases")
    evaluators: "Users" = models.ManyToManyField(USER, blank=True, related_name="evaluated_bases")
    officials: "Users" = models.ManyToManyField(USER, blank=True, related_name="watched_bases")
    current = models.ForeignKey("Version", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    # Every write to the draft raises `revision`, so the draft has unpublished edits when the two differ.
    revision = models.PositiveIntegerField(default=0)
    published_revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("base", args=[self.slug])


class Draft(models.Model):
    """The draft's `document.Settings`, apart from the base so that listing bases does not load them."""

    base = models.OneToOneField(KnowledgeBase, primary_key=True, on_delete=models.CASCADE, related_name="draft")
    settings = models.JSONField(default=dict)
    # Of its variables too. As the default, a new FORMAT calls for a migration, after which upgrading.py runs.
    format = models.PositiveSmallIntegerField(default=FORMAT)

    def __str__(self) -> str:
        return f"Draft of {self.base_id}"


class DraftVariable(models.Model):
    """One `document.Variable` of a draft. The table has a column of its own, since lists do not need it."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="variables")
    key = models.TextField()
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=10)
    label = models.TextField(blank=True)
    # These three repeat what the table says, so that a page can choose its rows without reading every table.
    kind = models.CharField(max_length=10)
    size = models.PositiveIntegerField()  # the number of cells
    links = models.TextField()  # its parents and the listed states of a sparse table, each between line breaks
    details = models.JSONField(default=dict)  # every other field
    table = models.JSONField(default=dict)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["base", "key"], name="one_variable_per_key")]
        indexes = [models.Index(fields=["base", "position"])]

    def __str__(self) -> str:
        return styled(self.label or self.key.replace("_", " "))


class Content(models.Model):
    """A frozen document. It stands apart from Version so that no join ever drags it along."""

    digest = models.CharField(primary_key=True, max_length=64)
    text = models.TextField()
    # The digest of the same document in the current format. Compare this, since `text` is never rewritten.
    current_digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.digest

    def document(self) -> Document:
        return Document.thawed(self.text)


class Logged(models.Model):
    """One of `history.WORDING` with its data. What has no action is a person's own words, or older than the codes."""

    action = models.CharField(max_length=40, blank=True)
    data = MessageField(default=dict)

    class Meta:
        abstract = True

    def worded(self) -> str:
        return action(self.action, **self.data) if self.action else ""


class Version(Logged):
    """What was published. Never changed. A preview of the draft is a version without a number."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField(null=True)
    content = models.ForeignKey(Content, on_delete=models.PROTECT, related_name="versions")
    summary = models.JSONField(default=dict)  # what a list of bases shows, so that it compiles none of them
    note = models.TextField(blank=True)
    published_by = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["base", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return str(_("version %d") % self.number if self.number else _("a preview of the draft"))

    @property
    def remark(self) -> str:
        return self.note or self.worded()

    @property
    def languages(self) -> list[str]:
        """Its own first."""
        return [self.summary.get("language", DEFAULT_LANGUAGE), *self.summary.get("languages", [])]

    @property
    def shown_summary(self) -> dict[str, Any]:
        """The summary in the visitor's language."""
        texts = {name: self.summary.get(name, "") for name in Settings.TEXTS}
        own = Settings.model_validate(texts | {"translations": self.summary.get("translations", {})})
        worded = translated(own, best_match(wanted(), self.languages) or self.languages[0])
        return self.summary | {"language": self.languages[0]} | {name: getattr(worded, name) for name in texts}


class InstalledExample(models.Model):
    """The edition of an example that was last published here. It outlives its base, so that a deletion is respected."""

    slug = models.SlugField(primary_key=True, max_length=60)
    edition = models.CharField(max_length=64, blank=True)  # blank for that of release 0.1
    version = models.ForeignKey(Version, null=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return self.slug


class Picture(models.Model):
    """A picture in a base's library. Its files are stored by digest and stay while any library or document has them."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="pictures")
    digest = models.CharField(max_length=64)
    name = models.TextField()
    caption = models.TextField(blank=True)
    credit = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    drawing = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)  # out of the library, yet still served to the versions that show it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["base", "digest"], name="one_picture_per_digest")]

    def __str__(self) -> str:
        return self.name


class Change(Logged):
    """A line of a base's history."""

    HOLDING_CASES = ("case.remove", "case.replace")  # the actions that keep reference cases, to bring them back

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="changes")
    user = models.ForeignKey(USER, null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    summary = models.TextField()
    # The draft as it was, kept for changes that discard work.
    before = models.ForeignKey(Content, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    touched = models.JSONField(default=list)  # each an `authorship.Path`
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary or self.worded()

    @property
    def holds_cases(self) -> bool:
        return self.action in self.HOLDING_CASES


class ReferenceCase(models.Model):
    """A case that is run on both the draft and the current version before publishing."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="reference_cases")
    name = models.TextField()
    answers = models.JSONField(default=dict)  # {finding key: [value keys]}
    expected = models.TextField(blank=True)  # a Diagnosis.key, or a synonym that several share

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["base", "name"], name="one_reference_case_per_name")]

    def __str__(self) -> str:
        return self.name
