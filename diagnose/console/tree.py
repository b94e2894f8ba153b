"""The hierarchies of a base, one level at a time or by a search, with what the case says of each term."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from diagnose.console.buttons import answering
from diagnose.core.assessment import Assessment
from diagnose.matcher import matcher_for
from diagnose.wording import entry_text
from engine.lazy import cached_property
from engine.model import Hierarchy
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Category, Variable
from knowledge.core.names import fold

MOST_FOUND = 200

Term = Variable | Diagnosis | Category


class Browser(ABC):
    def __init__(self, assessment: Assessment, hierarchy: Hierarchy[str], terms: dict[str, Any]) -> None:
        self.assessment, self.base = assessment, assessment.compiled
        self.hierarchy, self.terms = hierarchy, terms

    def listed(self, under: str, text: str) -> Sequence[str]:
        """What matches some words, or else what lies directly under a term, or else the top."""
        if text.strip():
            return self.ordered(self.found(text))
        if under in self.terms:
            return self.ordered(self.hierarchy.children.get(under, ()))
        return self.ordered(key for key in self.terms if key not in self.hierarchy.parents)

    def row(self, key: str) -> dict[str, Any]:
        return self.standing(key) | {
            "term": self.terms[key],
            "kinds": len(self.hierarchy.children.get(key, ())),
            "parents": [self.terms[parent] for parent in self.hierarchy.parents.get(key, ())],
        }

    def path(self, key: str) -> list[Term]:
        return [self.terms[each] for each in self.hierarchy.path(key)]

    def ordered(self, keys: Iterable[str]) -> list[str]:
        return list(keys)

    @abstractmethod
    def found(self, text: str) -> list[str]: ...

    @abstractmethod
    def standing(self, key: str) -> dict[str, Any]:
        """What the case says of a term."""


class FindingBrowser(Browser):
    def __init__(self, assessment: Assessment) -> None:
        super().__init__(assessment, assessment.compiled.follow_ups.hierarchy, assessment.compiled.findings)

    def found(self, text: str) -> list[str]:
        return list(dict.fromkeys(match.finding for match in matcher_for(self.base).suggest(text, MOST_FOUND)))

    def standing(self, key: str) -> dict[str, Any]:
        finding, entry = self.terms[key], self.assessment.trail.entries.get(key)
        given = key in self.assessment.answers
        either = sorted(finding.states, key=lambda state: state.normal) if finding.present else []
        return {
            "description": finding.help,
            "answer": entry_text(finding, entry) if entry else "",
            "implied": not given and key in self.assessment.step.answers and key in self.hierarchy.children,
            "closed": not given and key in self._closed,
            "buttons": [(state, answering(finding, state)) for state in either],
        }

    @cached_property
    def _closed(self) -> set[str]:
        return self.base.follow_ups.under_denied(self.assessment.answers)


class DiagnosisBrowser(Browser):
    def __init__(self, assessment: Assessment) -> None:
        base = assessment.compiled
        used = [each for key, each in base.categories.items() if key in base.diagnosis_tree.members]
        terms: list[Term] = [*base.diagnoses, *used]
        super().__init__(assessment, base.diagnosis_tree.hierarchy, {each.key: each for each in terms})

    def found(self, text: str) -> list[str]:
        words = fold(text).split()
        names = ((key, fold(" ".join([key, each.name, *each.synonyms]))) for key, each in self.terms.items())
        return [key for key, name in names if all(word in name for word in words)]

    def ordered(self, keys: Iterable[str]) -> list[str]:
        return sorted((key for key in keys if key in self.terms), key=lambda key: -(self._probability(key) or 0))

    def row(self, key: str) -> dict[str, Any]:
        return super().row(key) | {"kinds": sum(each in self.terms for each in self.hierarchy.children.get(key, ()))}

    def standing(self, key: str) -> dict[str, Any]:
        return {"probability": self._probability(key), "description": self.terms[key].description}

    def _probability(self, key: str) -> float | None:
        """With all that lies under it. Of several causes, it is known only for the likeliest broader ones."""
        if not (members := self.base.diagnosis_tree.members.get(key)):
            return self.assessment.probabilities.item(self.base.positions[key])
        if self.base.several:
            return self._rolled_up.get(key)
        return min(float(self.assessment.probabilities[members].sum()), 1.0)

    @cached_property
    def _rolled_up(self) -> dict[str, float]:
        return {each.key: each.probability for each in self.assessment.broader}
