"""What a case came to, for paper, the clipboard and the API."""

from django.template.loader import render_to_string

from diagnose.agreement import Compared, compared
from diagnose.cases.finding import diagnosis_name
from diagnose.cases.phenopackets import takes_phenopackets
from diagnose.core.reasoning import Reasoning
from diagnose.core.verdict import verdict_of
from diagnose.models import Case, Session
from diagnose.sessions import assess_session
from diagnose.wording import entry_text, lack_of_signs, stated
from engine.lazy import cached_property
from engine.messages import message as _

LEADERS = 5
REASONS = 6


def latest_session(case: Case) -> Session | None:
    return case.sessions.select_related("version").order_by("-id").first()


class CaseReport:
    """Without `case` it leaves out the title, notes and confirmation, which a session's address does not open."""

    def __init__(self, session: Session, case: Case | None = None) -> None:
        self.session, self.case = session, case
        self.assessment = assess_session(session)
        self.base = self.assessment.compiled
        self.reasoning = Reasoning(self.assessment)
        self.name = self.base.settings.name or session.base.name
        self.differential = [row for row in self.assessment.differential(LEADERS) if row.probability > 0]
        self.conflict = [self.base.findings[key].name for key in self.assessment.conflict]
        self.lack_of_signs = lack_of_signs(self.assessment)
        self.broader = verdict_of(self.assessment).broader if self.assessment.broader else ()
        self.has_phenopacket = takes_phenopackets(self.base)
        self.urgent = self.reasoning.urgent(LEADERS)
        self.confirmed = diagnosis_name(case, case.confirmed) if case else ""

    @cached_property
    def findings(self) -> list[tuple[str, str, bool]]:
        """Name, answer, and whether it is paused."""
        findings = self.base.findings
        return [
            (findings[key].name, entry_text(findings[key], entry), entry.paused)
            for key, entry in self.assessment.trail.entries.items()
        ]

    @cached_property
    def reasons(self) -> dict[str, list[str]]:
        """The heaviest answers for and against the leader."""
        weights = self.reasoning.evidence.weights(self.differential[0].diagnosis) if self.differential else {}
        heaviest = [(self._with_value(key), bits) for key, bits in list(weights.items())[:REASONS]]
        return {
            "for": [name for name, bits in heaviest if bits > 0.1],
            "against": [name for name, bits in heaviest if bits < -0.1],
        }

    @cached_property
    def agreements(self) -> list[tuple[str, Compared]]:
        found = [(row.name, compared(self.assessment, row.diagnosis)) for row in self.differential]
        return [(name, each) for name, each in found if each.matches or each.differs]

    def _with_value(self, key: str) -> str:
        finding, entry = self.base.findings[key], self.assessment.trail.entries[key]
        return _("{}: {}", finding.name, stated(finding, entry.values, entry.number))

    @cached_property
    def text(self) -> str:
        return render_to_string("cases/report.txt", {"report": self}).strip() + "\n"
