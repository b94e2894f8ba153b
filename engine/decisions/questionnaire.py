"""What can be asked of a case, at what effort, and which questions share a screen."""

from collections.abc import Collection, Iterable, Mapping
from functools import reduce

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.inference import Diagnoser

# Starting on a late group, such as cutting the specimen open, counts as this many questions' effort.
LATE_COST = 5.0
FURTHER_LINE = 0.25  # of its cost: what a finding adds to a checklist that is on the screen anyway
_LEAST_RATE = 1e-6  # keeps the effort of a question that nobody can answer finite


class Questionnaire:
    """Findings go by their positions in `diagnoser.findings`. See `Interviewer` for the parameters."""

    def __init__(
        self,
        diagnoser: Diagnoser,
        costs: Mapping[str, float],
        answer_rates: Mapping[str, float],
        late: Mapping[str, str],
        checklists: Mapping[str, str],
    ) -> None:
        findings = diagnoser.findings
        self.place = {finding: place for place, finding in enumerate(findings)}
        self.rates = np.array([answer_rates.get(finding, 1.0) for finding in findings])
        # The effort that it takes, on average, to get an answer.
        self.efforts = np.array([costs.get(finding, 1.0) for finding in findings]) / self.rates.clip(min=_LEAST_RATE)
        self.is_context = self.mask(diagnoser.context)
        self.late, self.checklists = self._grouped(late), self._grouped(checklists)
        self.checklist_of = {self.place[finding]: name for finding, name in checklists.items()}
        # For each opener, its follow-ups under each set of opening values. Inner openers come first, so that
        # the credit of a follow-up's own follow-ups is known when its opener's turn comes.
        self.follow_ups: dict[int, dict[tuple[int, ...], list[int]]] = {}
        for follow_up, gate in reversed(diagnoser.coded_follow_ups.gates.items()):
            self.follow_ups.setdefault(gate.finding, {}).setdefault(gate.values, []).append(follow_up)

    def mask(self, findings: Collection[str]) -> Bools:
        mask = np.zeros(len(self.place), dtype=np.bool_)
        mask[[self.place[finding] for finding in findings]] = True
        return mask

    def any_of(self, masks: Iterable[Bools]) -> Bools:
        return reduce(np.logical_or, masks, self.mask(()))

    def screen_of(self, finding: int, among: Bools) -> Ints:
        """The findings that are shown with this one, and itself, in the base's order."""
        if (name := self.checklist_of.get(finding)) is None:
            return np.array([finding])
        return np.flatnonzero(self.checklists[name] & among)

    def screen_count(self, findings: Bools) -> int:
        listed = (int(np.count_nonzero(members & findings)) for members in self.checklists.values())
        return int(np.count_nonzero(findings)) - sum(count - 1 for count in listed if count)

    def _grouped(self, groups: Mapping[str, str]) -> dict[str, Bools]:
        return {name: self.mask([f for f in groups if groups[f] == name]) for name in dict.fromkeys(groups.values())}


def effort_of(lines: Floats) -> float:
    """Of a screen, from the efforts of its findings."""
    return float(lines.max() * (1 - FURTHER_LINE) + FURTHER_LINE * lines.sum())
