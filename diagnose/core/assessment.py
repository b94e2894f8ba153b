"""What a base makes of some answers. Pages and the API both start here, so they show the same numbers."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.analysis import Verdict
from engine.arrays import Floats, top
from engine.decisions import Plan
from knowledge.core.compiled import Compiled
from knowledge.core.diagnoses import Diagnosis


class Ranked(NamedTuple):
    diagnosis: Diagnosis
    probability: float

    @property
    def name(self) -> str:
        return self.diagnosis.name


class Assessment:
    """Each part is worked out when it is first asked for."""

    def __init__(
        self,
        compiled: Compiled,
        answers: Mapping[str, Sequence[str]],
        skipped: Collection[str],
        slip: float | None,
        group: str,
        volunteered: frozenset[str],
    ) -> None:
        self.compiled = compiled
        self.answers = answers
        self.skipped = skipped
        self.volunteered = volunteered
        self.interviewer = compiled.interviewer(slip, group)
        self.diagnoser = self.interviewer.diagnoser
        self.step = self.diagnoser.step(answers)
        self.conflict = self.step.conflict
        self.approximate = self.step.approximate

    @cached_property
    def probabilities(self) -> Floats:
        """In the order of `compiled.diagnoses`."""
        return np.asarray(self.compiled.probabilities(self.step.posteriors))

    def differential(self, limit: int | None = None) -> list[Ranked]:
        diagnoses, order = self.compiled.diagnoses, top(self.probabilities, limit)
        return [
            Ranked(diagnoses[i], p) for i, p in zip(order.tolist(), self.probabilities[order].tolist(), strict=True)
        ]

    @cached_property
    def plan(self) -> Plan:
        return self.interviewer.plan(self.step, self.skipped)

    @property
    def stop(self) -> bool:
        return self.plan.stop

    @cached_property
    def fit(self) -> Verdict:
        return self.interviewer.fit.judge(self.step, self.volunteered)

    @property
    def poor_fit(self) -> bool:
        return bool(self.fit.poor)


def assess(
    compiled: Compiled,
    answers: Mapping[str, Sequence[str]],
    skipped: Collection[str] = (),
    *,
    slip: float | None = None,
    group: str = "",
    volunteered: frozenset[str] = frozenset(),
) -> Assessment:
    """Answers are by key: see `compiled.names.answers` for names as people type them."""
    return Assessment(compiled, answers, skipped, slip, group, volunteered)
