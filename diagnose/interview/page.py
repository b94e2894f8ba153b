"""What the question screen and the result both show of a session."""

from typing import Literal, NamedTuple

from django.http import HttpRequest
from django.utils.http import urlencode

from diagnose import permissions
from diagnose.core.assessment import Assessment
from diagnose.core.cautions import Alarm, alarms
from diagnose.core.reasoning import Reasoning
from diagnose.models import Session
from diagnose.wording import entry_text
from engine.arrays import whole_percent
from engine.decisions import Prospect
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.document import Group

WORTH_OFFERING = 0.02  # the rise in the chance of being right for which a specimen may be cut open
HARDLY_EVER = 0.015  # below this, a rise rounds to one point or none
OFTEN = 0.1  # from here on, more answers put at least one cause right in every ten cases


class AnswerLine(NamedTuple):
    """A line of "your answers"."""

    name: str
    answer: str
    address: str


class Outlook(NamedTuple):
    """What some more answers would bring."""

    size: Literal["hardly", "little", "much", "points"]
    points: int
    screens: int  # 0 where the count is not to be given

    @classmethod
    def of(cls, prospect: Prospect, several: bool) -> "Outlook":
        """With `several` causes the rise is a sum over them all, which is no one chance and is not put in points."""
        if prospect.value < HARDLY_EVER:
            return cls("hardly", 0, prospect.screens)
        if several:
            return cls("much" if prospect.value >= OFTEN else "little", 0, prospect.screens)
        return cls("points", min(whole_percent(prospect.value), 99), prospect.screens)


class LateLine(NamedTuple):
    group: Group
    outlook: Outlook | None
    address: str


class SessionPage:
    def __init__(self, request: HttpRequest, session: Session, assessment: Assessment) -> None:
        self.request = request
        self.session = session
        self.assessment = assessment
        self.reasoning = Reasoning(assessment)
        self.base = assessment.compiled
        self.about = self.base.settings
        self.slug = session.base.slug
        self.trail = assessment.trail
        self.root = session.get_absolute_url()
        self.study = session.purpose == Session.Purpose.STUDY
        self.preview = session.purpose == Session.Purpose.PREVIEW
        self.locked = not permissions.may_change(request.user, session) or bool(self.study and session.finished_at)

    def address_of(self, finding: str | None) -> str:
        # Joined by hand: reversing a URL for every answer listed would be a large share of the request.
        return f"{self.root}q/{self.base.finding_numbers[finding]}/" if finding else ""

    def line(self, key: str) -> AnswerLine:
        finding, entry = self.base.findings[key], self.trail.entries[key]
        answer = entry_text(finding, entry)
        return AnswerLine(finding.name, _("{} (paused)", answer) if entry.paused else answer, self.address_of(key))

    @cached_property
    def answers(self) -> list[AnswerLine]:
        """What was left out together is one line."""
        lines = [self.line(key) for key, entry in self.trail.entries.items() if not entry.declined]
        left_out = {self.base.findings[key].group: key for key in reversed(self.trail.declined)}
        return lines + [
            AnswerLine(self.base.group_titles[name], _("left out"), self.way_into(name)) for name in left_out
        ]

    def way_into(self, group: str) -> str:
        first = next((offer.first for offer in self.assessment.late_offers if offer.group.name == group), None)
        return f"{self.address_of(first)}?{urlencode({'towards': group})}" if first else self.root

    @property
    def opening_address(self) -> str:
        return f"{self.root}opening/" if self.about.opening and not self.study else ""

    @cached_property
    def outlook(self) -> Outlook | None:
        """Of the next few questions."""
        prospect = self.assessment.plan.could_add() if self.assessment.anything_abnormal else None
        if prospect is None:
            return None
        if 0 < (self.assessment.plan.remaining or 0) < prospect.screens:  # It must not belie the count to go.
            prospect = prospect._replace(screens=0)
        return Outlook.of(prospect, self.base.several)

    @cached_property
    def late_offers(self) -> list[LateLine]:
        """The late groups that would help. By how much is said only of a specimen that shows something abnormal."""
        offers = self.assessment.late_offers if self.trail.entries and not self.locked else []
        abnormal, several = self.assessment.anything_abnormal, self.base.several
        return [
            LateLine(group, Outlook.of(prospect, several) if prospect and abnormal else None, self.way_into(group.name))
            for group, _first, prospect in offers
            if prospect is None or prospect.value >= WORTH_OFFERING
        ]

    @cached_property
    def alarms(self) -> list[Alarm]:
        return alarms(self.reasoning)

    @cached_property
    def conflict(self) -> list[AnswerLine]:
        return [self.line(key) for key in self.assessment.conflict]

    @cached_property
    def doubtful(self) -> AnswerLine | None:
        """The answer most likely to be a slip, when the answers conflict or signs of disease fit nothing."""
        suspect = self.reasoning.suspect if self.assessment.conflict or self.assessment.anything_abnormal else None
        return self.line(suspect.key) if suspect else None

    @property
    def another(self) -> str:
        """The address of the best question, for someone who declines to stop."""
        return self.address_of(self.assessment.best_question)
