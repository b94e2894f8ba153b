"""What unanswered findings would say about one diagnosis, or about two. Arrays run over `diagnoser.findings`."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from engine.analysis.weight_of_evidence import DiagnosisState
from engine.arrays import Bools, Floats, Ints, top
from engine.inference import Diagnoser, Step
from engine.lazy import cached_property

EXPECTED = 0.25  # a value at least this likely under a diagnosis is worth looking for


class Pursuit:
    """Pursuing a hypothesis (Heckerman 1988, section 6). Make one for a diagnoser, and pass it that one's steps."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        self.diagnoser = diagnoser
        self._starts = diagnoser.value_starts[:-1]

    def gains(self, step: Step, diagnosis: DiagnosisState) -> Floats:
        """Bits that each finding carries about this diagnosis against everything else."""
        place = self.diagnoser.network[diagnosis.variable].index[diagnosis.state]
        chance = step.posteriors[diagnosis.variable][place]
        with_it = chance * step.forecast(diagnosis.variable, diagnosis.state)
        return self._information(with_it, (step.forecast() - with_it).clip(0))

    def separations(self, step: Step, first: DiagnosisState, second: DiagnosisState) -> Floats:
        """Bits that each finding would carry if only these two were left, and equally likely: from 0 to 1."""
        return self._information(*(step.forecast(side.variable, side.state) / 2 for side in (first, second)))

    def expected(
        self, step: Step, diagnosis: DiagnosisState, askable: Ints, limit: int
    ) -> list[tuple[str, str, float]]:
        """(finding, value, probability) for what is typical of a diagnosis and unusual in general, not yet checked."""
        forecast = step.forecast(diagnosis.variable, diagnosis.state)
        wanted = np.zeros(len(self.diagnoser.findings), dtype=np.bool_)
        wanted[askable] = True
        likely = np.flatnonzero(forecast >= EXPECTED)
        likely = likely[self._striking[likely] & wanted[self._owners[likely]]]
        telling = scipy.special.rel_entr(forecast[likely], self._in_general[likely])
        best = [likely.item(i) for i in top(telling, limit).tolist() if telling[i] > 1e-3]
        return [(*self._named(position), forecast.item(position)) for position in best]

    def shortlist(
        self, step: Step, findings: Sequence[str], diagnosis: DiagnosisState, rival: DiagnosisState | None, limit: int
    ) -> list[str]:
        """The answered findings that look heaviest for or against a diagnosis, judged without weighing any.

        Each answer's chance under the diagnosis is compared with its chance under the closest rival, and in general.
        """
        variable = self.diagnoser.network[diagnosis.variable]
        states = (variable.states[place] for place in top(step.posteriors[variable.name], 2).tolist())
        closest = (
            (rival.variable, rival.state)
            if rival
            else (variable.name, next((s for s in states if s != diagnosis.state), diagnosis.state))
        )
        ticked = [[self._start_of[f] + self.diagnoser.network[f].index[v] for v in step.answers[f]] for f in findings]
        starts, places = np.cumsum([0, *map(len, ticked[:-1])]), np.concatenate(ticked)
        own, other, general = (
            np.log(np.add.reduceat(chances[places], starts) + 1e-12)
            for chances in (step.forecast(variable.name, diagnosis.state), step.forecast(*closest), self._in_general)
        )
        return [findings[i] for i in top(np.abs(own - other) + np.abs(own - general) / 2, limit).tolist()]

    @cached_property
    def _start_of(self) -> dict[str, int]:
        return dict(zip(self.diagnoser.findings, self._starts.tolist(), strict=True))

    def _information(self, one: Floats, other: Floats) -> Floats:
        """Mutual information from P(value, one side) and P(value, the other)."""
        if not len(self._starts):
            return np.zeros(0)
        within = np.add.reduceat(
            scipy.special.entr(one + other) - scipy.special.entr(one) - scipy.special.entr(other), self._starts
        )
        sides = scipy.special.entr(np.add.reduceat(one, self._starts)) + scipy.special.entr(
            np.add.reduceat(other, self._starts)
        )
        return np.asarray((within + sides).clip(0) / math.log(2))

    def _named(self, position: int) -> tuple[str, str]:
        owner = self._owners[position]
        finding = self.diagnoser.findings[owner]
        return finding, self.diagnoser.network[finding].states[position - self._starts[owner]]

    @cached_property
    def _owners(self) -> Ints:
        return np.repeat(np.arange(len(self._starts)), np.diff(self.diagnoser.value_starts))

    @cached_property
    def _in_general(self) -> Floats:
        return self.diagnoser.step({}).forecast()

    @cached_property
    def _striking(self) -> Bools:
        network, normal = self.diagnoser.network, self.diagnoser.normal
        marks = [state not in normal.get(f, ()) for f in self.diagnoser.findings for state in network[f].states]
        return np.array(marks, dtype=np.bool_)
