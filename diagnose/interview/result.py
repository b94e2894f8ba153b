"""The result page: the verdict and its reasons in plain words."""

from typing import Any, NamedTuple

from diagnose import permissions
from diagnose.agreement import Compared, compared
from diagnose.core.assessment import Ranked
from diagnose.core.cautions import Hallmark, denied_hallmarks
from diagnose.core.comparing import CANDIDATES, compare
from diagnose.core.verdict import (
    InterviewVerdict,
    VerdictCode,
    deciding_answers,
    kinds_of,
    likely_stage,
    shortlist,
    verdict_of,
    without_signs,
)
from diagnose.interview.page import SessionPage
from diagnose.models import Session
from diagnose.wording import stated
from engine.lazy import cached_property
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import STAGE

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
    def named(self) -> list[Diagnosis]:
        """Those that the verdict is about."""
        return [self.base.diagnoses[self.base.positions[key]] for key in self.verdict.diagnoses]

    @cached_property
    def broader(self) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "probability": each.probability, "kinds": kinds_of(self.assessment, each)}
            | {"description": each.broader.description, "advice": each.broader.advice}
            for each in self.verdict.broader
        ]

    @property
    def names(self) -> str:
        return joined(" + ", (diagnosis.name for diagnosis in self.named))

    @property
    def must_wait(self) -> bool:
        """Whether an emergency comes before all that the headline names."""
        return bool(self.overriding) and not any(diagnosis.urgent for diagnosis in self.named)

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
            Combination(joined(" + ", (cause.name for cause in causes)) or _("None of these"), probability)
            for causes, probability in (self.reasoning.together(EXPLANATIONS) if self.trail.answers else [])
        ]

    @property
    def signless(self) -> bool:
        """Whether the diagnoses are only listed, with no advice, since nothing points to any."""
        return not self.assessment.conflict and without_signs(self.assessment) is not None

    @property
    def stage_name(self) -> str:
        return self.base.variables[STAGE].name

    @property
    def code(self) -> str:
        return self.session.case.code if self.session.purpose == Session.Purpose.USE else ""

    @property
    def may_see_case(self) -> bool:
        return permissions.find_case(self.request.user, self.code) is not None

    @cached_property
    def further(self) -> list[dict[str, Any]]:
        """The candidates after the cards, where there is something to say of how they agree."""
        leaders = [] if self.base.several else self.assessment.differential(CANDIDATES)
        rows = [each._asdict() | {"compared": self._compared(each)} for each in leaders if each not in self.listed]
        return rows if self.about.identification or any(row["compared"].differs for row in rows) else []

    def _compared(self, ranked: Ranked) -> Compared:
        return compared(self.assessment, ranked.diagnosis, None if self.locked else self.address_of)

    def _card(self, ranked: Ranked) -> dict[str, Any]:
        agreement = self._compared(ranked)
        named = set() if self.signless else {line.key for line in agreement.differs}
        hallmarks = [] if self.about.identification else denied_hallmarks(self.assessment, ranked.diagnosis)
        denied = [hallmark for hallmark in hallmarks if hallmark.finding.key not in named][:DENIED_SHOWN]
        named |= {hallmark.finding.key for hallmark in denied}
        if self.about.identification:  # a gap in a key gains by an answer that is rare, but nothing points to it
            named.update(compare(self.base, self.assessment.answers, ranked.diagnosis).unknown)
        reasons = [(key, bits) for key, bits in deciding_answers(self.reasoning, ranked.diagnosis) if key not in named]
        headed = self.verdict.code == VerdictCode.MOST_LIKELY and ranked.diagnosis.key in self.verdict.diagnoses
        return ranked._asdict() | {
            "leading": headed and (ranked.diagnosis.urgent or not self.overriding),
            "alarming": any(alarm.ranked == ranked for alarm in self.alarms),
            "denied": [(self.line(hallmark.finding.key), _usual(hallmark)) for hallmark in denied],
            "compared": agreement if agreement.differs or not denied else None,
            "stage": likely_stage(self.assessment, ranked),
            "reasons": [(self.line(key), bits > 0, abs(bits) >= STRONG_BITS) for key, bits in reasons],
        }


def _usual(hallmark: Hallmark) -> str:
    return stated(hallmark.finding, [state.key for state in hallmark.values])
