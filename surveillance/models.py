"""Sources, their records, and what the analysis made of them. Writes go through intake/, analysis/ and alerts.py."""

import datetime

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from engine.messages import message
from knowledge.models import KnowledgeBase
from pages.wording import MessageField

FEWEST_FALSE_ALARMS, MOST_FALSE_ALARMS = 0.01, 24
MAX_NAME = 200  # characters in an id, in the name of a source or attribute, and in an attribute's value
SESSIONS_NAME = gettext_noop("Diagnosis sessions")  # a message's code, until an official renames that source


class WatchedBase(KnowledgeBase):
    """Gives surveillance a list of its own in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = _("dashboard and simulator")
        verbose_name_plural = _("dashboards and simulators")


class Watch(models.Model):
    """The surveillance of one knowledge base: what the official chose, and how far the analysis has got."""

    base = models.OneToOneField(KnowledgeBase, primary_key=True, on_delete=models.CASCADE, related_name="watch")
    false_alarms = models.FloatField(
        _("False alarms a year"),
        default=1.0,
        validators=[MinValueValidator(FEWEST_FALSE_ALARMS), MaxValueValidator(MOST_FALSE_ALARMS)],
        help_text=_("For all causes together. Allowing more brings true alerts a little sooner."),
    )
    window = models.PositiveSmallIntegerField(
        _("Window, in days"),
        default=14,
        validators=[MinValueValidator(1), MaxValueValidator(366)],
        help_text=_("Prevalence and the drill-down cover this many days, up to the latest record."),
    )
    watched = models.JSONField(default=list, blank=True)  # Diagnosis.keys for which one record is enough
    southern = models.BooleanField(_("The seasons are those of the southern hemisphere"), default=False)
    use_sessions = models.BooleanField(_("Count finished diagnosis sessions as records"), default=False)

    sessions_until = models.DateTimeField(null=True, blank=True)  # sessions changed before this have been read
    deleted_before = models.DateField(null=True, blank=True)  # records older than this were deleted for their age
    loading_at = models.DateTimeField(null=True, blank=True)  # when a file that is still being loaded last wrote
    mailing_at = models.DateTimeField(null=True, blank=True)  # when a process that is still mailing last did so
    mail_failures = models.JSONField(default=dict)  # by official: see `mailing.undelivered`
    origin = models.TextField(blank=True)  # where officials reach the site, for links in mail without TELLTALE_URL
    # Every write that can change the analysis raises `revision`, so one is due when the two differ.
    revision = models.PositiveBigIntegerField(default=1)
    analysed_revision = models.PositiveBigIntegerField(default=0)
    analysed_at = models.DateTimeField(null=True, blank=True)
    analysed_version = models.ForeignKey(
        "knowledge.Version", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    thresholds = models.JSONField(default=dict)  # {"for": model and rate, "known": Thresholds.known}
    report = models.JSONField(default=dict)  # analysis.reports.window_report

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(false_alarms__gte=FEWEST_FALSE_ALARMS, false_alarms__lte=MOST_FALSE_ALARMS),
                name="false_alarms_in_range",
            )
        ]

    def __str__(self) -> str:
        return f"Surveillance of {self.base_id}"

    @property
    def pending(self) -> bool:
        return self.revision != self.analysed_revision or self.analysed_version_id != self.base.current_id


class Source(models.Model):
    """A clinic, a store or another sender of records, with its own way of writing them."""

    class DateOrder(models.TextChoices):
        UNKNOWN = "", _("Work it out from the dates")
        DAY_FIRST = "dmy", _("Day, month, year")
        MONTH_FIRST = "mdy", _("Month, day, year")
        YEAR_FIRST = "ymd", _("Year, month, day")
        WEEKS = "yw", _("Year and week")

    class Unlisted(models.TextChoices):
        AS_LEARNED = "", _("As the base was learned, or else absent")
        ABSENT = "absent", _("Absent")
        NORMAL = "normal", _("Absent, and a graded one is normal")
        UNKNOWN = "unknown", _("Not known")

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="sources")
    name = models.CharField(_("Name"), max_length=MAX_NAME)
    key = models.TextField()  # the folded name; empty for the source that holds diagnosis sessions
    columns = models.JSONField(default=dict, blank=True)  # {their heading: ours}
    attributes = models.JSONField(default=list, blank=True)  # the further columns that are kept
    synonyms = models.JSONField(default=dict, blank=True)  # {their word: a finding, a value, or "finding=value"}
    date_order = models.CharField(_("Order of dates"), max_length=3, choices=DateOrder, blank=True)
    unlisted = models.CharField(
        _("A yes/no finding that a record leaves out is"), max_length=7, choices=Unlisted, blank=True
    )
    secret_digest = models.CharField(max_length=64, blank=True, db_index=True)
    patience = models.PositiveIntegerField(default=1)  # days without a record, after which it is silent
    simulated = models.BooleanField(default=False)  # a simulation that the first release loaded; it counts for nothing

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(fields=["base", "key"], name="one_source_per_name")]

    def __str__(self) -> str:
        return message(SESSIONS_NAME) if self.name == SESSIONS_NAME and not self.key else self.name

    def get_absolute_url(self) -> str:
        return reverse("surveillance:source", args=[self.base.slug, self.pk])


class Record(models.Model):
    """One patient or specimen. JSON is kept as canonical text, so that equal records compare equal unparsed."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="records", db_index=False)
    reference = models.CharField(max_length=MAX_NAME)  # the source's own id
    date = models.DateField()
    answers = models.TextField()  # {finding: [value, …]}; no values means "not known"
    complete = models.BooleanField()  # yes/no findings that are not in `answers` are absent
    attributes = models.TextField()  # {name: value}
    likely = models.TextField(default="")  # the columns of its likely causes, as ",0,4,"; written by the analysis

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "reference"], name="one_record_per_reference")]
        indexes = [models.Index(fields=["source", "date"])]

    def __str__(self) -> str:
        return self.reference


class Phrase(models.Model):
    """Words in a source's free text that were not understood. See intake/phrases.py."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="phrases", db_index=False)
    digest = models.CharField(max_length=32)
    words = models.TextField(blank=True)  # empty until several records have had them
    records = models.PositiveIntegerField(default=0)
    latest = models.DateField()  # of those records
    dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "digest"], name="one_row_per_phrase")]

    def __str__(self) -> str:
        return self.words


class Day(models.Model):
    """One source's records of one date, summed. The detector and the dashboard read these, never the records."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="days", db_index=False)
    date = models.DateField(db_index=True)
    revision = models.PositiveBigIntegerField()  # the watch's, when these records last changed
    scored_with = models.CharField(max_length=64, blank=True)  # the model and context behind `tally`; empty if stale
    records = models.PositiveIntegerField(default=0)
    tally = models.BinaryField(default=b"")  # float32: engine.outbreaks.tallies

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "date"], name="one_day_per_date")]

    def __str__(self) -> str:
        return str(self.date)


class Reading(models.Model):
    """What the detector saw and expected on a date. There is none for a date on which every source was silent."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()
    records = models.PositiveIntegerField()
    values = models.BinaryField()  # float32 (3, causes + 1): the soft count, its expectation and its variance

    class Meta:
        constraints = [models.UniqueConstraint(fields=["base", "date"], name="one_reading_per_date")]

    def __str__(self) -> str:
        return str(self.date)


class Delivery(models.Model):
    """What became of one file."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="deliveries")
    name = MessageField()
    receipt = MessageField()  # intake.receipts.Receipt
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class Span(models.Model):
    """Something that holds from one date to another, both included."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="+")
    first = models.DateField(_("From"))
    last = models.DateField(_("Until"))

    class Meta:
        abstract = True
        ordering = ["first", "id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(first__lte=models.F("last")),
                name="%(class)s_in_order",
                violation_error_message=_("The last date is before the first. Swap them."),
            )
        ]


class Context(Span):
    """A row of the dated table: the value of a context variable, for records that do not give their own."""

    variable = models.TextField()
    value = models.TextField()

    def __str__(self) -> str:
        return f"{self.variable}: {self.value}"


class Event(Span):
    """A known event. Records from its place and dates gain an attribute with its name."""

    name = models.CharField(_("Event"), max_length=MAX_NAME)
    attribute = models.CharField(_("Attribute that holds the place"), max_length=MAX_NAME)
    place = models.CharField(_("Place"), max_length=MAX_NAME)

    def __str__(self) -> str:
        return self.name


class Alert(models.Model):
    """One outbreak. The analysis keeps its facts up to date; its status and notes are the officials'."""

    class Kind(models.TextChoices):
        EXCESS = "excess", _("More common than expected")
        WATCHED = "watched", _("Watched disease")
        UNEXPLAINED = "unexplained", _("Rise in unexplained records")

    class Status(models.TextChoices):
        NEW = "new", _("New")
        ACKNOWLEDGED = "acknowledged", _("Acknowledged")
        DISMISSED = "dismissed", _("Dismissed")

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="alerts", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    diagnosis = models.TextField(blank=True)  # a Diagnosis.key; empty for unexplained records
    name = models.TextField(blank=True)
    start = models.DateField()  # when the evidence began to build
    date = models.DateField()  # the first day on which the records up to then raise it
    last = models.DateField()  # the latest day with an alarm
    ongoing = models.BooleanField()
    reasons = models.JSONField(default=dict)
    report = models.JSONField(default=dict)  # analysis.reports.window_report, for the alert's own days
    withdrawn = models.BooleanField(default=False)  # late or corrected records no longer raise it
    status = models.CharField(max_length=12, choices=Status, default=Status.NEW)
    mail_due = models.BooleanField(default=False)
    told = models.JSONField(default=list)  # the ids of the officials who have been mailed
    grounds = models.JSONField(default=dict)  # analysis.identity
    # The dismissed or withdrawn alert that stood on its days.
    follows = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="successors")

    class Meta:
        ordering = ["date", "kind", "diagnosis"]
        indexes = [models.Index(fields=["base", "date"])]
        constraints = [
            models.UniqueConstraint(
                fields=["base", "kind", "diagnosis", "date"], condition=models.Q(withdrawn=False), name="one_alert"
            )
        ]

    def __str__(self) -> str:
        return self.name or str(_("Unexplained records"))

    def get_absolute_url(self) -> str:
        return reverse("surveillance:alert", args=[self.base.slug, self.pk])

    @property
    def dismissed(self) -> bool:
        return self.status == self.Status.DISMISSED

    @property
    def until(self) -> datetime.date:
        """The last day that its figures count. Those of the first release end on the day that raised it."""
        if self.kind == self.Kind.WATCHED:
            return self.last
        return datetime.date.fromisoformat(self.reasons["until"]) if "until" in self.reasons else self.date


class Note(models.Model):
    alert = models.ForeignKey(Alert, on_delete=models.CASCADE, related_name="notes")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    status = models.CharField(max_length=12, choices=Alert.Status, blank=True)  # if the note changed it
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class SimulatedRun(models.Model):
    """A simulation and all that came of it. It has no records, days or alerts, so it cannot meet the real ones."""

    base = models.ForeignKey(KnowledgeBase, on_delete=models.CASCADE, related_name="simulated_runs")
    version = models.ForeignKey("knowledge.Version", null=True, on_delete=models.SET_NULL, related_name="+")
    name = models.CharField(max_length=MAX_NAME)
    settings = models.JSONField()  # those of simulation.records.Simulation
    result = models.JSONField()  # simulation.runs.run_simulation
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("surveillance:simulated_run", args=[self.base.slug, self.pk])
