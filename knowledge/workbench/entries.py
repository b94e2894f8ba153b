"""One box of the grid or the questionnaire: which rows of a table it stands for, and what it shows."""

import hashlib
import json
from bisect import bisect
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import STAGE, Variable
from knowledge.core.names import NO_WORDS, YES_WORDS, fold
from knowledge.workbench import celltext

SHADES = (0.005, 0.15, 0.45, 0.7, 0.9)  # the default scale's six words each fall between two of these

# "link" is a cause's box in the grid: filling or clearing it also makes or removes the link.
Slot = Literal["rows", "link", "background", "explained"]


class Address(NamedTuple):
    variable: str
    given: dict[str, str]  # the states of some parents; the box covers every state of the others
    slot: Slot = "rows"


_FIELD = TypeAdapter(tuple[Address, str])


def fingerprint(text: str) -> str:
    """Stands for what a person saw in a box, whatever the order of its values."""
    return hashlib.sha256(repr(sorted(text.split(", "))).encode()).hexdigest()[:8]


def parse_field(name: str) -> tuple[Address, str]:
    try:
        return _FIELD.validate_json(name)
    except ValidationError:
        raise InputError(_("The page sent something that cannot be read. Reload it.")) from None


@dataclass(frozen=True)
class BoxEntry:
    address: Address
    variable: Variable
    text: str
    shares: list[float] | None = None  # None where nothing is known
    placeholder: str = ""  # what a blank box amounts to
    varies: bool = False  # its rows differ, and `shares` is their average
    locked: bool = False  # its rows differ in more than the stage, and one box cannot stand for them
    spread: str = ""  # of a locked yes/no box: its lowest and highest frequency
    refused: bool = False  # what was last sent for it was not saved
    typed: str = ""  # that text, where it is shown again in place of `text`

    @property
    def field(self) -> str:
        """The name of its form field, which carries what was shown so that a stale edit can be told."""
        return json.dumps([self.address, fingerprint(self.text)], separators=(",", ":"), ensure_ascii=False)

    @property
    def share(self) -> float | None:
        """The probability of "yes", or of the commonest value."""
        if self.shares is None:
            return None
        present = self.variable.present
        return self.shares[self.variable.states.index(present)] if present else max(self.shares)

    @property
    def figure(self) -> str:
        if self.shares is None or self.share is None or self.locked:
            return self.spread
        if self.variable.measured and not self.varies:
            return self.variable.unit
        figure = celltext.percentage(self.share)
        if not self.variable.present:
            commonest = self.variable.states[self.shares.index(self.share)].name
            figure += f" {commonest}" if commonest[:1].isalpha() else f" “{commonest}”"  # not “46% 1”
        if figure != self.text:
            return "≈ " * self.varies + figure
        return _("on average") if self.varies else ""

    @property
    def shade(self) -> str:
        if self.share is None:
            return "unlinked" if self.address.slot == "link" or self.locked else "unknown"
        if self.variable.measured:
            return "tint-0"
        return f"{'shade' if self.variable.present else 'tint'}-{bisect(SHADES, self.share)}"


def state_phrase(variable: Variable, state_name: str) -> str:
    """A state as it reads among others: “flu”, “no flu”, “Blue mould”, “late” or “age: over 60”."""
    if (present := variable.present) and fold(present.key) in YES_WORDS:
        return variable.name if state_name == present.name else _("no {}", variable.name)
    if variable.key == STAGE or lists_diagnoses(variable):
        return state_name
    return f"{variable.name}: {state_name}"


def lists_diagnoses(variable: Variable) -> bool:
    """Whether the states are diagnoses, and not the grades of one disorder (absent, mild, severe)."""
    graded = len(variable.states) < 6 and any(fold(state.key) in NO_WORDS for state in variable.states)
    return variable.role == "diagnosis" and not graded
