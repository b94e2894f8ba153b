"""The result page: the verdict and its reasons in plain words."""

from functools import cached_property
from typing import Any, NamedTuple

from django.utils.text import capfirst

from diagnose import permissions
from diagnose.core.assessment import Ranked
from diagnose.core.cautions import Hallmark, denied_hallmarks
from diagnose.core.verdict import (
    InterviewVerdict,
    VerdictCode,
    deciding_answers,
    likely_stage,
    shortlist,
    verdict_of,
    without_signs,
)
from diagnose.interview.page import SessionPage
from diagnose.models import Session
from diagnose.wording import stated
from engine.messages import message as _

STRONG_BITS = 2.0
DENIED_SHOWN = EXPLANATIONS = 3


class Combination(NamedTuple):
    name: str
    probability: float


class ResultPage(SessionPage):
    @cached_property
    def verdict(self) -> InterviewVerdict:
        return verdict_of(self.assessment)

    @cached_property
    def wording(self) -> tuple[str, str]:
        """The verdict as a headline and what to do about it."""
        code, keys, ask_more = self.verdict
        named = [self.base.diagnoses[self.base.positions[key]] for key in keys]
        remedy = _("More answers could settle it.") if ask_more else _("An expert or a test can settle it.")
        if self.late_offers and not ask_more:
            remedy = _("More answers would help, but it may take an expert or a test to settle it.")
        match code:
            case VerdictCode.NO_ANSWERS:
                remedy = _("Answer some questions.") if ask_more else _("Look again, or ask an expert.")
                return _("No answers yet"), _("This is only how common each diagnosis is. {}", remedy)
            case VerdictCode.NO_FINDINGS:
                remedy = _("Say what is wrong.") if ask_more else _("Look again, or ask an expert.")
                return _("No findings yet"), _("This is only how common each diagnosis is in such cases. {}", remedy)
            case VerdictCode.NOTHING_ABNORMAL:
                remedy = _("If something is wrong, answer more questions.") if ask_more else ""
                why = _("So this guide cannot name a diagnosis: there may be nothing wrong. {}", remedy)
                return _("Nothing abnormal was reported"), why
            case VerdictCode.CONFLICT:
                return _("The answers contradict each other"), _("Change one of them to get a result you can rely on.")
            case VerdictCode.POOR_FIT:
                why = _("It may be something that this guide does not cover, or an answer may be wrong. Ask an expert.")
                return _("Nothing here fits well"), why
            case VerdictCode.MOST_LIKELY:
                headline = _("Most likely: {}", " + ".join(diagnosis.name for diagnosis in named))
                if self.overriding and not any(diagnosis.urgent for diagnosis in named):
                    emergency = self.overriding[0].name
                    return headline, _("But {} is possible too, and cannot wait. Act on that first.", emergency)
                if named[0].description:
                    return headline, _("Compare it with the description below before you act on it.")
                return headline, _("Check the answers that decided it before you act on it.")
            case VerdictCode.NO_CAUSE:
                return _("Not sure: no cause stands out"), remedy
            case VerdictCode.UNSURE:
                first, second = capfirst(named[0].name), named[1].name
                return _("Not sure which it is"), _("{} leads, but {} is possible too. {}", first, second, remedy)

    @cached_property
    def listed(self) -> list[Ranked]:
        return self.overriding + [ranked for ranked in shortlist(self.assessment) if ranked not in self.overriding]

    @cached_property
    def top(self) -> list[dict[str, Any]]:
        return [self._card(ranked) for ranked in self.listed]

    @property
    def leading_count(self) -> int:
        """The cards that the alarms and the headline are about. What to do if it is none of them comes next."""
        return max(len(self.overriding) + len(self.verdict.diagnoses), 1)

    @cached_property
    def overriding(self) -> list[Ranked]:
        """The emergencies that the headline does not name. Its own advice must then wait."""
        return [ranked for ranked, loud in self.alarms if loud and ranked.diagnosis.key not in self.verdict.diagnoses]

    @cached_property
    def combinations(self) -> list[Combination]:
        """The likeliest sets of causes, where there can be more than one at a time."""
        return [
            Combination(" + ".join(cause.name for cause in causes) or _("None of these"), probability)
            for causes, probability in (self.reasoning.together(EXPLANATIONS) if self.trail.answers else [])
        ]

    @property
    def signless(self) -> bool:
        """Whether the diagnoses are only listed, with no advice, since nothing points to any."""
        return not self.assessment.conflict and without_signs(self.assessment) is not None

    @property
    def otherwise(self) -> str:
        return self.about.otherwise or _(
            "If it does not match, gets worse, or much depends on it, ask an expert or send a sample to a laboratory."
        )

    @property
    def code(self) -> str:
        return self.session.case.code if self.session.purpose == Session.Purpose.USE else ""

    @property
    def may_see_case(self) -> bool:
        return permissions.find_case(self.request.user, self.code) is not None

    def _card(self, ranked: Ranked) -> dict[str, Any]:
        denied = denied_hallmarks(self.assessment, ranked.diagnosis)[:DENIED_SHOWN]
        named = {hallmark.finding.key for hallmark in denied}
        reasons = [(key, bits) for key, bits in deciding_answers(self.reasoning, ranked.diagnosis) if key not in named]
        headed = self.verdict.code == VerdictCode.MOST_LIKELY and ranked.diagnosis.key in self.verdict.diagnoses
        return ranked._asdict() | {
            "leading": headed and (ranked.diagnosis.urgent or not self.overriding),
            "alarming": any(alarm.ranked == ranked for alarm in self.alarms),
            "denied": [(self.line(hallmark.finding.key), _usual(hallmark)) for hallmark in denied],
            "stage": likely_stage(self.assessment, ranked),
            "reasons": [(self.line(key), bits > 0, _strength(bits)) for key, bits in reasons],
        }


def _usual(hallmark: Hallmark) -> str:
    return stated(hallmark.finding, [state.key for state in hallmark.values])


def _strength(bits: float) -> str:
    if bits > 0:
        return _("points strongly to it") if bits >= STRONG_BITS else _("points to it")
    return _("speaks strongly against it") if bits <= -STRONG_BITS else _("speaks against it")
