"""What a base makes of some answers. Pages and the API both start here, so they show the same numbers."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from diagnose.core.actions import TrailChange, unasked
from diagnose.core.trail import Trail, TrailEntry
from engine.analysis import FitScore
from engine.arrays import Floats, Ints, top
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
    """An interview at one moment. To go on, `act` on its trail and assess that. `changes` have just led to it.

    The posterior is worked out at once, and each other part when it is first asked for.
    """

    def __init__(
        self,
        compiled: Compiled,
        trail: Trail,
        group: str = "",
        slip: float | None = None,
        changes: Sequence[TrailChange] = (),
    ) -> None:
        self.compiled, self.trail, self.changes = compiled, trail, changes
        self.answers = trail.answers
        self.interviewer = compiled.interviewer(slip, group)
        self.diagnoser = self.interviewer.diagnoser
        self.step = self.diagnoser.step(self.answers)
        self.conflict = self.step.conflict
        self.approximate = self.step.approximate

    @cached_property
    def probabilities(self) -> Floats:
        """In the order of `compiled.diagnoses`."""
        return np.asarray(self.compiled.probabilities(self.step.posteriors))

    def differential(self, limit: int | None = None) -> list[Ranked]:
        order = top(self.probabilities, limit)
        diagnoses, chances = self.compiled.diagnoses, self.probabilities[order].tolist()
        return [Ranked(diagnoses[i], p) for i, p in zip(order.tolist(), chances, strict=True)]

    @cached_property
    def plan(self) -> Plan:
        return self.interviewer.plan(self.step, self.trail.skipped)

    @property
    def askable(self) -> Ints:
        """The positions in `plan.findings` of what can be asked now."""
        return np.concatenate([self.plan.context, self.plan.others])

    @property
    def stop(self) -> bool:
        return self.plan.stop

    @cached_property
    def fit(self) -> FitScore:
        return self.interviewer.fit.judge(self.step, self.trail.volunteered)

    @property
    def poor_fit(self) -> bool:
        return bool(self.fit.poor)

    @property
    def best_question(self) -> str | None:
        return next((question.finding for question in self.plan.first(1)), None)

    def next_question(self, answered: str | None = None, go_on: bool = False) -> str | None:
        """None is the offer to stop. `go_on` says that the offer was made and declined.

        Someone who went back, `answered` a question and changed nothing walks forward the way she came.
        """
        if answered and not self.changes and (later := self.neighbours(answered)[1]):
            return later
        return self.best_question if go_on or not self.stop else None

    def neighbours(self, finding: str | None) -> tuple[str | None, str | None]:
        """The questions before and after one, in the order that they came up. One that is new comes last."""
        hidden = unasked(self.compiled, self.trail) if self.trail.skipped else ()
        path = [key for key in self.trail.entries if key not in hidden]
        place = path.index(finding) if finding in path else len(path)
        return path[place - 1] if place else None, path[place + 1] if place + 1 < len(path) else None


def assess(
    compiled: Compiled,
    answers: Mapping[str, Sequence[str]],
    skipped: Collection[str] = (),
    *,
    slip: float | None = None,
    group: str = "",
    volunteered: Collection[str] = (),
) -> Assessment:
    """Answers are by key: see `compiled.names.answers` for names as people type them."""
    entries = {k: TrailEntry(k, tuple(answers.get(k, ())), None, k in volunteered) for k in [*answers, *skipped]}
    return Assessment(compiled, Trail(entries), group, slip)
