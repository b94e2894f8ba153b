"""One screen of the interview: a question or the offer to stop, with the leading diagnoses beside it."""

import threading
from collections.abc import Sequence

from cachetools import LRUCache, cached
from django.http import HttpRequest
from django.utils.http import urlencode
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.cautions import Alarm
from diagnose.core.verdict import VerdictCode, stands_out, without_signs
from diagnose.interview.page import SessionPage
from diagnose.interview.questions import drawn_checklist, drawn_question, heading_of
from diagnose.models import Photo, Session
from engine.lazy import cached_property
from knowledge.core.document import Group, Variable
from pages.languages.numbers import for_typing

LEADERS = 4
UNSEEN_SCREENS = 10
CACHED_CHARACTERS = 2_000_000  # of rendered questions: some hundreds with pictures


class Screen(SessionPage):
    """With no `key` of a finding, it is the offer to stop. She may be on her way `towards` a late group."""

    is_opening = False

    def __init__(
        self,
        request: HttpRequest,
        session: Session,
        assessment: Assessment,
        key: str | None,
        problems: Sequence[str] = (),
        towards: str = "",
    ) -> None:
        super().__init__(request, session, assessment)
        self.key, self.problems, self.towards = key, problems, towards
        self.finding = self.base.findings[key] if key else None
        self.lines = assessment.screen_of(key) if key else []
        entry = self.trail.entries.get(key) if key else None
        self.entry = None if entry and entry.declined else entry
        self.address = self.address_of(key) or self.root
        earlier, later = assessment.neighbours(key)
        self.back = self.address_of(earlier) or self.opening_address
        self.forward = (self.address_of(later) or self.root) if self.entry else ""
        self.number = assessment.place_of(key) + 1

    @property
    def url(self) -> str:
        return f"{self.address}?{urlencode({'towards': self.towards})}" if self.towards else self.address

    @property
    def percent_done(self) -> int:
        """Where the end is not in sight, the bar creeps on without ever filling."""
        done, left = len(self.assessment.path), self.assessment.plan.remaining
        return 100 if left == 0 else 100 * done // (done + (left or UNSEEN_SCREENS))

    @property
    def heading(self) -> str:
        return heading_of(self.base, self._findings) if self.finding else ""

    @property
    def without_signs(self) -> VerdictCode | None:
        return without_signs(self.assessment)

    @property
    def is_over(self) -> bool:
        return not (self.finding or self.is_opening)

    @property
    def emergencies(self) -> list[Ranked]:
        """The result's loud alarms. One whose diagnosis stands out does not wait for the last question."""
        urgent = [ranked for ranked in self.leaders if ranked.diagnosis.urgent]
        due = [ranked for ranked in urgent if self.is_over or stands_out(self.assessment, ranked)]
        return [ranked for ranked in due if Alarm(ranked, loud=True) in self.alarms]

    @property
    def result_is_near(self) -> bool:
        """Whether to say what stopping now would miss."""
        return bool(self.leaders) and stands_out(self.assessment, self.leaders[0])

    @cached_property
    def leaders(self) -> list[Ranked]:
        return [] if self.session.withhold_results else self.assessment.differential(LEADERS)

    @cached_property
    def instruction(self) -> Group | None:
        """A late group's instruction, until one of its questions has been answered."""
        name = self.finding.group if self.finding else ""
        group = next((group for group in self.about.groups if group.late and group.name == name), None)
        return group if group and all(self.base.findings[key].group != name for key in self.trail.answers) else None

    @property
    def photos(self) -> list[Photo]:
        return list(Photo.objects.filter(case=self.session.case_id)) if self.study else []

    def choices(self) -> SafeString:
        """The question and its cards."""
        if len(self.lines) > 1:
            return self._checklist()
        if self.problems:
            return self._choices(self.request.POST.getlist("value"), self.request.POST.get("number", ""))
        if self.entry and self.entry.number is not None:
            return self._choices(number=for_typing(self.entry.number))
        return self._choices(self.entry.values) if self.entry else self._blank_choices()

    @cached(
        LRUCache(CACHED_CHARACTERS, getsizeof=len),
        key=lambda s: (s.session.version.content_id, s.slug, s.key, s.base.language, get_language()),
        lock=threading.Lock(),
    )
    def _blank_choices(self) -> SafeString:
        """Unanswered, they are the same for everyone."""
        return self._choices()

    @property
    def _findings(self) -> list[Variable]:
        return [self.base.findings[key] for key in self.lines]

    def _checklist(self) -> SafeString:
        answers = self.assessment.step.answers
        present = [f.key for f in self._findings if f.present and answers.get(f.key) == (f.present.key,)]
        ticked = self.request.POST.getlist("present") if self.problems else present
        return drawn_checklist(self.base, self.slug, self._findings, ticked)

    def _choices(self, ticked: Sequence[str] = (), number: str = "") -> SafeString:
        assert self.finding
        return drawn_question(self.base, self.slug, self.finding, ticked, number)
