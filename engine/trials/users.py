"""Simulated users, and the interviews that they would have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.decisions import Interviewer
from engine.inference import Diagnoser

CaseAnswers = Mapping[str, tuple[str, ...]]
Posteriors = Mapping[str, Floats]


@dataclass(frozen=True)
class SimulatedUser:
    """Gives another value, any of them alike, with probability `wrong`, and no answer with probability `skips`."""

    wrong: float | Mapping[str, float] = 0.0  # one rate, or a rate for each finding
    skips: float = 0.0

    def reports(self, diagnoser: Diagnoser, case: CaseAnswers, rng: np.random.Generator) -> dict[str, tuple[str, ...]]:
        """What the user would answer to each question about a case. Context is known beforehand, so it stays right."""
        reported = {}
        for finding, values in case.items():
            if finding in diagnoser.context:
                reported[finding] = values
            elif rng.random() >= self.skips:
                others = [state for state in diagnoser.network[finding].states if state not in values]
                errs = others and rng.random() < self._rate(finding)
                reported[finding] = (others[rng.integers(len(others))],) if errs else values
        closed = diagnoser.follow_ups.closed(reported)
        return {finding: values for finding, values in reported.items() if finding not in closed}

    def _rate(self, finding: str) -> float:
        return self.wrong.get(finding, 0.0) if isinstance(self.wrong, Mapping) else self.wrong


def in_order(diagnoser: Diagnoser, case: CaseAnswers, order: Sequence[str], limit: int) -> Posteriors:
    """The posteriors after 0 … limit questions in a set order: (limit + 1, states) each.

    As in a real interview, a follow-up waits until its opener is answered, and "can't tell" uses up a question.
    """
    waiting, answers = list(order), dict[str, tuple[str, ...]]()
    stages = [dict(answers)]
    for _ in range(limit):
        unopened = diagnoser.follow_ups.unopened(answers)
        finding = next((finding for finding in waiting if finding not in unopened), None)
        if finding is not None:
            waiting.remove(finding)
            if finding in case:
                answers[finding] = case[finding]
        stages.append(dict(answers))
    return diagnoser.batch(stages)


def by_value_of_information(interviewer: Interviewer, case: CaseAnswers, limit: int) -> tuple[Posteriors, int]:
    """As `in_order`, in the interview's own order, and the number of questions after which it first offers to stop."""
    turns = interviewer.interview(case.get, limit)
    steps = [interviewer.diagnoser.step({}), *(turn.step for turn in turns)]
    steps += steps[-1:] * (limit - len(turns))
    posteriors = {name: np.array([step.posteriors[name] for step in steps]) for name in interviewer.diagnoser.diagnoses}
    return posteriors, next((asked for asked, turn in enumerate(turns, start=1) if turn.stop), len(turns))
