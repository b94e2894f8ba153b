"""Logs hold keys. This turns them back into a version's words, and leaves alone what the version does not know."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from diagnose.confirming import parts_of
from diagnose.wording import value_name
from engine.messages import message as _
from knowledge.core.caseset import causes_or_none
from knowledge.core.compiled import Compiled
from knowledge.models import Version
from knowledge.versions import compiled
from pages.languages import speaking


def as_message(label: Any) -> str:
    """One of Django's lazy labels, such as a choice's, as a message that can be stored."""
    with speaking():
        code = str(label)
    return _(code)


@dataclass(frozen=True)
class Wording:
    base: Compiled | None

    @classmethod
    def of(cls, version: Version | None) -> "Wording":
        return cls(compiled(version) if version else None)

    def finding(self, key: str) -> str:
        return self.base.variables[key].name if self.base and key in self.base.variables else key

    def values(self, finding: str, keys: Iterable[str]) -> str:
        states = self.base.variables[finding].states if self.base and finding in self.base.variables else []
        names = {state.key: value_name(state) for state in states}
        return _(" or ").join(names.get(key, key) for key in keys)

    def answers(self, answers: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
        """Each finding and its values, in the version's order."""
        keys = [key for key in (self.base.findings if self.base else answers) if key in answers]
        return [(self.finding(key), self.values(key, answers[key])) for key in keys]

    def diagnosis(self, label: str) -> str:
        """A synonym that several diagnoses share is shown as all of them."""
        if self.base is None:
            return label
        return " + ".join(self._part(self.base, part) for part in parts_of(self.base, label))

    @staticmethod
    def _part(base: Compiled, label: str) -> str:
        if (causes := causes_or_none(base, label)) is None:
            return label
        if label in base.diagnosis_tree.members:
            return base.named(label).name
        return " + ".join(" / ".join(base.diagnoses[p].name for p in cause) for cause in causes) or _("None of them")

    def typed(self, label: str) -> str:
        """For a text box: in names, where they are read back as the same diagnoses."""
        if (base := self.base) is None:
            return label

        def name(part: str) -> str:
            shown = self._part(base, part)
            return shown if causes_or_none(base, shown) == causes_or_none(base, part) else part

        return "; ".join(map(name, parts_of(base, label)))
