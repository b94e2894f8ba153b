"""How a diagnosis agrees with a session's answers, in the words that the result, the console and the report share."""

from collections.abc import Callable
from typing import NamedTuple

from diagnose.core.assessment import Assessment
from diagnose.core.comparing import compare
from diagnose.wording import described_as, entry_text
from knowledge.core.diagnoses import Diagnosis


class DifferenceLine(NamedTuple):
    key: str
    name: str
    answer: str
    described: str  # empty where the finding does not apply to the diagnosis
    address: str  # where the answer can be changed, if anywhere


class Compared(NamedTuple):
    matches: int
    unknown: int
    total: int
    differs: list[DifferenceLine]


def compared(assessment: Assessment, diagnosis: Diagnosis, address_of: Callable[[str], str] | None = None) -> Compared:
    found, entries = compare(assessment.compiled, assessment.answers, diagnosis), assessment.trail.entries
    lines = [
        DifferenceLine(
            finding.key,
            finding.name,
            entry_text(finding, entries[finding.key]),
            described_as(finding, described),
            address_of(finding.key) if address_of else "",
        )
        for finding, described in found.differs
    ]
    unknown = 0 if assessment.compiled.several else len(found.unknown)
    return Compared(len(found.matches), unknown, found.total, lines)
