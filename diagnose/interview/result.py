"""The result page: the verdict and its reasons in plain words."""

from functools import cached_property
from typing import Any

from django.utils.text import capfirst

from diagnose import permissions
from diagnose.core.assessment import Ranked
from diagnose.core.verdict import (
    InterviewVerdict,
    VerdictCode,
    deciding_answers,
    likely_stage,
    shortlist,
    urgent_besides,
    verdict_of,
)
from diagnose.interview.page import SessionPage
from diagnose.models import Session
from engine.messages import message as _

STRONG_BITS = 2.0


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
        match code:
            case VerdictCode.NO_ANSWERS:
                remedy = _("Answer some questions.") if ask_more else _("Look again, or ask an expert.")
                return _("No answers yet"), _("This is only how common each diagnosis is. {}", remedy)
            case VerdictCode.CONFLICT:
                return _("The answers contradict each other"), _("Change one of them to get a result you can rely on.")
            case VerdictCode.POOR_FIT:
                why = _("It may be something that this guide does not cover, or an answer may be wrong. Ask an expert.")
                return _("Nothing here fits well"), why
            case VerdictCode.MOST_LIKELY:
                headline = _("Most likely: {}", " + ".join(diagnosis.name for diagnosis in named))
                if named[0].description:
                    return headline, _("Compare it with the description below before you act on it.")
                return headline, _("Check the answers that decided it before you act on it.")
            case VerdictCode.NO_CAUSE:
                return _("Not sure: no cause stands out"), remedy
            case VerdictCode.UNSURE:
                first, second = capfirst(named[0].name), named[1].name
                return _("Not sure which it is"), _("{} leads, but {} is possible too. {}", first, second, remedy)

    @property
    def top(self) -> list[dict[str, Any]]:
        return [self._card(ranked) for ranked in shortlist(self.assessment)]

    @property
    def urgent(self) -> list[Ranked]:
        return urgent_besides(self.reasoning, shortlist(self.assessment))

    @property
    def code(self) -> str:
        return self.session.case.code if self.session.purpose == Session.Purpose.USE else ""

    @property
    def may_see_case(self) -> bool:
        return permissions.find_case(self.request.user, self.code) is not None

    def _card(self, ranked: Ranked) -> dict[str, Any]:
        reasons = deciding_answers(self.reasoning, ranked.diagnosis)
        return ranked._asdict() | {
            "leading": self.verdict.code == VerdictCode.MOST_LIKELY and ranked.diagnosis.key in self.verdict.diagnoses,
            "stage": likely_stage(self.assessment, ranked),
            "reasons": [(self.line(key), bits > 0, _strength(bits)) for key, bits in reasons],
        }


def _strength(bits: float) -> str:
    if bits > 0:
        return _("points strongly to it") if bits >= STRONG_BITS else _("points to it")
    return _("speaks strongly against it") if bits <= -STRONG_BITS else _("speaks against it")
