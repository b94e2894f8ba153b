"""One screen of the interview: a question or the offer to stop, with the leading diagnoses beside it."""

from collections.abc import Sequence
from functools import cached_property

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import get_language

from diagnose.core.assessment import Assessment, Ranked
from diagnose.core.trail import Trail
from diagnose.interview.page import SessionPage
from diagnose.models import Photo, Session
from knowledge.core.document import Group, Variable

LEADERS = 4


class Screen(SessionPage):
    def __init__(
        self,
        request: HttpRequest,
        session: Session,
        assessment: Assessment,
        finding: Variable | None,
        problems: Sequence[str] = (),
    ) -> None:
        super().__init__(request, session, assessment)
        self.finding = finding
        self.problems = problems
        self.address = self.address_of(finding.key) if finding else self.root
        self.entry = self.trail.entries.get(finding.key) if finding else None
        self.dropped: list[str] = []

    @classmethod
    def upcoming(cls, request: HttpRequest, session: Session, assessment: Assessment, go_on: bool = False) -> "Screen":
        """The best question, or the offer to stop. `go_on` says that the offer was made and declined."""
        best = assessment.plan.first(1) if go_on or not assessment.stop else []
        return cls(request, session, assessment, assessment.compiled.findings[best[0].finding] if best else None)

    @classmethod
    def following(
        cls,
        request: HttpRequest,
        session: Session,
        assessment: Assessment,
        answered: Variable,
        before: Trail,
        go_on: bool,
    ) -> "Screen":
        """After an answer. Someone who went back and changed nothing walks forward the way she came."""
        if session.trail == before and (later := _neighbour(before, answered.key, 1)):
            return cls(request, session, assessment, assessment.compiled.findings[later])
        screen = cls.upcoming(request, session, assessment, go_on)
        screen.dropped = [screen.base.findings[key].name for key in before.answers if key not in screen.trail.entries]
        return screen

    @property
    def title(self) -> str:
        return (self.finding.question or f"{capfirst(self.finding.name)}?") if self.finding else ""

    @property
    def number(self) -> int:
        keys = list(self.trail.entries)
        return keys.index(self.entry.finding) + 1 if self.entry else len(keys) + 1

    @property
    def share_done(self) -> int:
        done = len(self.trail.entries)
        return 100 * done // (done + self.assessment.plan.remaining or 1) if not self.assessment.stop else 100

    @property
    def back(self) -> str:
        earlier = (
            _neighbour(self.trail, self.entry.finding, -1) if self.entry else next(reversed(self.trail.entries), "")
        )
        return self.address_of(earlier) if earlier else ""

    @property
    def forward(self) -> str:
        if not self.entry:
            return ""
        later = _neighbour(self.trail, self.entry.finding, 1)
        return self.address_of(later) if later else self.root

    @cached_property
    def leaders(self) -> list[Ranked]:
        return [] if self.session.withhold_results else self.assessment.differential(LEADERS)

    @cached_property
    def instruction(self) -> Group | None:
        """A late group's instruction, until one of its questions has been answered."""
        name = self.finding.group if self.finding else ""
        group = next((group for group in self.about.groups if group.late and group.name == name), None)
        if group and all(self.base.findings[key].group != name for key in self.trail.answers):
            return group
        return None

    @property
    def photos(self) -> list[Photo]:
        return list(Photo.objects.filter(case=self.session.case_id)) if self.study else []

    def choices(self) -> SafeString:
        """The question and its cards. Unanswered, they are the same for everyone, so they are rendered once."""
        if self.entry or self.problems or self.finding is None:
            return self._render_choices()
        return self.base.memo(("choices", self.slug, self.finding.key, get_language()), self._render_choices)

    def _render_choices(self) -> SafeString:
        context: dict[str, object] = {"finding": self.finding, "title": self.title, "slug": self.slug}
        if self.problems:
            context |= {"ticked": self.request.POST.getlist("value"), "number": self.request.POST.get("number", "")}
        elif self.entry:
            number = self.entry.number
            context |= {"ticked": self.entry.values} if number is None else {"number": f"{number:.12g}"}
        return render_to_string("interview/choices.html", context)


def _neighbour(trail: Trail, finding: str, offset: int) -> str:
    keys = list(trail.entries)
    place = keys.index(finding) + offset if finding in trail.entries else -1
    return keys[place] if 0 <= place < len(keys) else ""
