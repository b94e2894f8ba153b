"""The answers held against the description of a diagnosis: which it matches, and which it contradicts."""

from collections.abc import Mapping
from typing import NamedTuple

from knowledge.core.compiled import Compiled
from knowledge.core.descriptions import Agreement, Description, descriptions_of
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Variable

CANDIDATES = 10  # the leaders that a result compares


class Difference(NamedTuple):
    finding: Variable
    described: Description


class Comparison(NamedTuple):
    """Each finding that was answered is in one list, in the order of the answers.

    Circumstances are in none, nor are answers that only repeat a narrower yes or a broader no.
    """

    matches: list[str]
    differs: list[Difference]
    unknown: list[str]

    @property
    def total(self) -> int:
        return len(self.matches) + len(self.differs) + len(self.unknown)


def compare(base: Compiled, answers: Mapping[str, tuple[str, ...]], diagnosis: Diagnosis) -> Comparison:
    found, descriptions = Comparison([], [], []), descriptions_of(base)
    profile = base.diagnoser().profile(diagnosis.state) if base.settings.profiles else None
    for key, given in base.follow_ups.counted(dict(answers)).items():
        if base.findings[key].role != "finding":
            continue
        if profile and profile.lists(key) and not base.findings[key].state(given[0]).normal:
            found.matches.append(key)  # Perhaps by a narrower term, of which its own table says nothing.
            continue
        described = descriptions.of(key, diagnosis)
        match described.agreement(given):
            case Agreement.MATCHES:
                found.matches.append(key)
            case Agreement.UNKNOWN:
                found.unknown.append(key)
            case _:
                found.differs.append(Difference(base.findings[key], described))
    return found
