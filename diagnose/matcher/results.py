"""What the matcher hands back. `start` and `end` count the characters of the text, as its slices do."""

from dataclasses import dataclass
from typing import Literal

Reason = Literal[
    "unknown",  # no finding has these words
    "ambiguous",  # several have them, or they are only part of a name
    "spelling",  # they are close to a name
    "context",  # a word beside the finding was not understood
    "value",  # the finding needs a value
    "number",  # the number, or its unit, does not suit the finding
    "unit",  # the number has no unit, and may be in another
    "negation",  # unclear whether a "no" reaches it
    "uncertain",  # hedged, or about someone else
    "planned",  # a plan, advice or a condition
    "over",  # it has ended, or lies in the past
    "repeated",  # given twice, with values that disagree
]


@dataclass(frozen=True, slots=True)
class Match:
    finding: str
    values: tuple[str, ...]  # "one of these"
    words: str  # the text that it came from; for a suggestion, the name or synonym that matched
    number: float | None = None  # in the finding's own unit
    exact: bool = True  # false only for a suggestion whose spelling was mended
    start: int = 0
    end: int = 0
    repeats: tuple[tuple[int, int], ...] = ()  # the start and end of each later place that says it too


@dataclass(frozen=True, slots=True)
class Candidate:
    finding: str
    values: tuple[str, ...]
    number: float | None = None  # in the finding's own unit
    measured: str = ""  # what a number with no unit was taken for, if not that: "45 μmol/L"


@dataclass(frozen=True, slots=True)
class Unread:
    """Words that count for nothing. With candidates it is an offer: to accept is the first, to flip is the second."""

    words: str
    reason: Reason
    findings: tuple[str, ...] = ()  # those that it may have meant
    candidates: tuple[Candidate, ...] = ()
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Reading:
    understood: tuple[Match, ...]  # at most one for each finding
    unread: tuple[Unread, ...]  # in the order of the text
    mentioned: tuple[str, ...] = ()  # findings that were named but not entered: unknown in a record, never absent
    phrases: tuple[str, ...] = ()  # short groups of unknown words, in lower case, without numbers or people's names

    @property
    def answers(self) -> dict[str, tuple[str, ...]]:
        return {match.finding: match.values for match in self.understood}
