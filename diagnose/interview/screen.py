"""One screen of the interview: a question or the offer to stop, with the leading diagnoses beside it."""

import threading
from collections.abc import Sequence
from functools import cached_property

from cachetools import LRUCache, cached
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from diagnose.core.assessment import Assessment, Ranked
from diagnose.interview.page import SessionPage
from diagnose.models import Photo, Session
from knowledge.core.document import Group

LEADERS = 4
CACHED_CHARACTERS = 2_000_000  # of rendered questions: some hundreds with pictures


class Screen(SessionPage):
    """With no `key` of a finding, it is the offer to stop."""

    def __init__(
        self,
        request: HttpRequest,
        session: Session,
        assessment: Assessment,
        key: str | None,
        problems: Sequence[str] = (),
    ) -> None:
        super().__init__(request, session, assessment)
        self.key, self.problems = key, problems
        self.finding = self.base.findings[key] if key else None
        self.entry = self.trail.entries.get(key) if key else None
        self.address = self.address_of(key) or self.root
        earlier, later = assessment.neighbours(key)
        self.back = self.address_of(earlier)
        self.forward = (self.address_of(later) or self.root) if self.entry else ""

    @property
    def number(self) -> int:
        return (list(self.trail.entries).index(self.entry.finding) if self.entry else len(self.trail.entries)) + 1

    @property
    def percent_done(self) -> int:
        done = len(self.trail.entries)
        return 100 if self.assessment.stop else 100 * done // (done + self.assessment.plan.remaining)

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
        if self.problems:
            return self._choices(self.request.POST.getlist("value"), self.request.POST.get("number", ""))
        if self.entry and self.entry.number is not None:
            return self._choices(number=f"{self.entry.number:.12g}")
        return self._choices(self.entry.values) if self.entry else self._blank_choices()

    @cached(
        LRUCache(CACHED_CHARACTERS, getsizeof=len),
        key=lambda screen: (screen.session.version.content_id, screen.slug, screen.key, get_language()),
        lock=threading.Lock(),
    )
    def _blank_choices(self) -> SafeString:
        """Unanswered, they are the same for everyone."""
        return self._choices()

    def _choices(self, ticked: Sequence[str] = (), number: str = "") -> SafeString:
        context = {"finding": self.finding, "slug": self.slug, "ticked": ticked, "number": number}
        return render_to_string("interview/choices.html", context)
