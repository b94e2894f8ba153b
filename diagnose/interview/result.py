"""The result: a verdict in plain words, the top three, and the answers that decided them."""

from functools import cached_property
from typing import NamedTuple

from django.utils.text import capfirst

from diagnose import permissions
from diagnose.core.assessment import Ranked
from diagnose.interview.page import Said, SessionPage
from diagnose.models import Session
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import STAGE

SHOWN = 3
LIKELY = 0.65
CAUSE_PRESENT = 0.5  # with several causes, each is judged alone
URGENT_ENOUGH = 0.01  # the console lists every urgent diagnosis; here a long list of remote ones would only alarm
DECISIVE_BITS, STRONG_BITS = 0.3, 2.0
REASONS_FOR, REASONS_AGAINST = 3, 2


class Verdict(NamedTuple):
    headline: str
    detail: str
    trusted: bool = True  # whether the probabilities may be put into words such as "very likely"


class Stage(NamedTuple):
    name: str
    state: str
    probability: float


class Reason(NamedTuple):
    said: Said
    supports: bool
    strength: str


class Candidate(NamedTuple):
    diagnosis: Diagnosis
    probability: float
    leading: bool
    stages: list[Stage]
    reasons: list[Reason]


class Result(SessionPage):
    @cached_property
    def verdict(self) -> Verdict:
        if not self.trail.answers:
            remedy = _("Answer some questions.") if self.another else _("Look again, or ask an expert.")
            return Verdict(_("No answers yet"), f"{_('This is only how common each diagnosis is.')} {remedy}", False)
        if self.assessment.conflict:
            return Verdict(
                _("The answers contradict each other"), _("Change one of them to get a result you can rely on."), False
            )
        if self.assessment.poor_fit:
            detail = _("It may be something that this guide does not cover, or an answer may be wrong. Ask an expert.")
            return Verdict(_("Nothing here fits well"), detail, False)
        names = [ranked.name for ranked in self._ranked if self._stands_out(ranked)]
        if names:
            headline = _("Most likely: {}", " + ".join(names))
            if self._ranked[0].diagnosis.description:
                return Verdict(headline, _("Compare it with the description below before you act on it."))
            return Verdict(headline, _("Check the answers that decided it before you act on it."))
        remedy = (
            _("More answers could settle it.") if not self.assessment.stop else _("An expert or a test can settle it.")
        )
        if self.base.several:
            return Verdict(_("Not sure: no cause stands out"), remedy)
        first, *others = [ranked.name for ranked in self._ranked if ranked.probability]
        detail = _("{first} leads, but {second} is possible too.", first=capfirst(first), second=others[0])
        return Verdict(_("Not sure which it is"), f"{detail} {remedy}")

    @cached_property
    def top(self) -> list[Candidate]:
        return [
            Candidate(
                *ranked,
                leading=self.verdict.trusted and self._stands_out(ranked),
                stages=self._stages(ranked) if self.trail.answers else [],
                reasons=self._reasons(ranked.diagnosis),
            )
            for ranked in self._ranked
        ]

    @property
    def urgent(self) -> list[Ranked]:
        urgent = self.reasoning.urgent(SHOWN) if self.trail.answers else []
        return [r for r in urgent if r.probability >= URGENT_ENOUGH and r not in self._ranked]

    @property
    def code(self) -> str:
        return self.session.case.code if self.session.purpose == Session.Purpose.USE else ""

    @property
    def may_see_case(self) -> bool:
        return permissions.find_case(self.request.user, self.code) is not None

    @cached_property
    def _ranked(self) -> list[Ranked]:
        """The top three, and any further cause that is probably present too."""
        ranked = self.assessment.differential(3 * SHOWN)
        return ranked[:SHOWN] + [further for further in ranked[SHOWN:] if self._stands_out(further)]

    def _stands_out(self, ranked: Ranked) -> bool:
        return ranked.probability >= (CAUSE_PRESENT if self.base.several else LIKELY)

    def _stages(self, ranked: Ranked) -> list[Stage]:
        """Other hidden variables are a model's inner workings, which mean nothing to the person asking."""
        stage = self.base.variables.get(STAGE)
        if not stage or stage.role != "hidden" or self.about.subtypes or not ranked.probability:
            return []
        chances = self.assessment.step.given(ranked.diagnosis.variable, ranked.diagnosis.state)[STAGE]
        if chances.max() - chances.min() < 1e-6:
            return []
        return [Stage(stage.name.lower(), stage.states[chances.argmax()].name, chances.max())]

    def _reasons(self, diagnosis: Diagnosis) -> list[Reason]:
        weights = self.reasoning.evidence.weights(diagnosis).items()
        supporting = [(key, bits) for key, bits in weights if bits >= DECISIVE_BITS][:REASONS_FOR]
        opposing = [(key, bits) for key, bits in weights if bits <= -DECISIVE_BITS][:REASONS_AGAINST]
        return [Reason(self.said(key), bits > 0, _strength(bits)) for key, bits in supporting + opposing]


def _strength(bits: float) -> str:
    if bits > 0:
        return _("points strongly to it") if bits >= STRONG_BITS else _("points to it")
    return _("speaks strongly against it") if bits <= -STRONG_BITS else _("speaks against it")
