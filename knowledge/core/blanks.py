"""The one rule for what a table leaves blank or unlisted. An answer of "not known", such as `?`, is no blank."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import UNANSWERED, Bools, Ints
from engine.model import CodedFollowUps
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.document import Variable

SEVERAL = -2  # the code of an answer that ticks several values


def missing_rule(base: Compiled, chosen: str = "", otherwise: str = "unknown") -> str:
    """What the user chose, or else how the base was learned."""
    return chosen or base.settings.missing or otherwise


class NormalValues:
    """Each finding's normal value, and where a blank may stand for it."""

    def __init__(self, base: Compiled) -> None:
        findings = (finding for finding in base.finding_list if finding.role == "finding")
        self.answers = {finding.key: (value,) for finding in findings if (value := _normal_value(base, finding))}
        self.linked = sorted(base.follow_ups.links.order)  # follow-ups, their openers, and the findings of a hierarchy
        self._rule = CodedFollowUps(base.follow_ups, base.network, self.linked)
        self._positions = [base.network[key].index for key in self.linked]
        self._states = [base.network[key].states for key in self.linked]
        self._normal = self._codes(self.answers)

    def filled(self, said: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """One case's answers with its blanks as normal. An answer without values is "not known", and stays so."""
        answers = self.answers | dict(said)
        if self.linked:
            mentioned = np.array([[key in said for key in self.linked]])
            (codes,) = self.linked_codes(self._codes(said)[None], mentioned)
            for key, states, code in zip(self.linked, self._states, codes.tolist(), strict=True):
                if code != SEVERAL and (key in answers or code != UNANSWERED):
                    answers[key] = () if code == UNANSWERED else (states[code],)
        return answers

    def linked_codes(self, codes: Ints, mentioned: Bools) -> Ints:
        """The same for many cases, (cases, linked), as far as the relations between findings allow."""
        return self._rule.blanks_as_normal(codes, self._normal, mentioned)

    def _codes(self, answers: Mapping[str, tuple[str, ...]]) -> Ints:
        given = zip((answers.get(key, ()) for key in self.linked), self._positions, strict=True)
        return np.array([SEVERAL if own[1:] else index[own[0]] if own else UNANSWERED for own, index in given], np.intp)


normal_values = per_base(NormalValues)


def _normal_value(base: Compiled, finding: Variable) -> str:
    if pair := base.names.yes_and_no(finding):
        return pair[1]
    return next((state.key for state in finding.states if state.normal), "")
