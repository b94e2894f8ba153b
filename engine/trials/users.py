"""Simulated users, and the interviews that they would have."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.decisions import Interviewer
from engine.inference import Diagnoser

CaseAnswers = Mapping[str, tuple[str, ...]]
Posteriors = Mapping[str, Floats]


class Stop(NamedTuple):
    screens: int
    findings: int  # more than the screens where there are checklists


@dataclass(frozen=True)
class SimulatedUser:
    """Gives another value, any of them alike, with probability `wrong`, and no answer with probability `skips`."""

    wrong: float | Mapping[str, float] = 0.0  # one rate, or a rate for each finding
    skips: float = 0.0

    def reports(self, diagnoser: Diagnoser, case: CaseAnswers, rng: np.random.Generator) -> dict[str, tuple[str, ...]]:
        """What the user would answer to each question about a case. Context is known beforehand, so it stays right."""
        reported = {}
        for finding, values in diagnoser.follow_ups.completed(case).items():
            if finding in diagnoser.context:
                reported[finding] = values
            elif rng.random() >= self.skips:
                others = [state for state in diagnoser.network[finding].states if state not in values]
                errs = others and rng.random() < self._rate(finding)
                reported[finding] = (others[rng.integers(len(others))],) if errs else values
        rule = diagnoser.follow_ups
        closed = rule.closed(reported)
        return rule.completed({finding: values for finding, values in reported.items() if finding not in closed})

    def _rate(self, finding: str) -> float:
        return self.wrong.get(finding, 0.0) if isinstance(self.wrong, Mapping) else self.wrong


def in_order(
    diagnoser: Diagnoser, case: CaseAnswers, order: Sequence[str], limit: int, opening: Collection[str] = ()
) -> Posteriors:
    """The posteriors after 0 … limit questions in a set order, from the `opening` on: (limit + 1, states) each.

    As in a real interview, a follow-up waits until its opener is answered, and "can't tell" uses up a question.
    """
    rule, case = diagnoser.follow_ups, diagnoser.follow_ups.completed(case)
    answers = {finding: case[finding] for finding in opening if finding in case}
    waiting, volunteered = [finding for finding in order if finding not in answers], frozenset(answers)
    stages = [dict(answers)]
    for _ in range(limit):
        known = rule.completed(answers)
        unopened = rule.unopened(known) | known.keys()
        finding = next((finding for finding in waiting if finding not in unopened), None)
        if finding is not None:
            waiting.remove(finding)
            if finding in case:
                answers[finding] = case[finding]
        stages.append(dict(answers))
    return diagnoser.batch(stages, [volunteered] * len(stages))


def by_value_of_information(
    interviewer: Interviewer, case: CaseAnswers, limit: int, opening: Collection[str] = ()
) -> tuple[Posteriors, Stop]:
    """As `in_order`, screen by screen in the interview's own order, and where it first offers to stop."""
    case = interviewer.diagnoser.follow_ups.completed(case)
    said = {finding: case[finding] for finding in opening if finding in case}
    first, turns = interviewer.diagnoser.step(said, frozenset(said)), interviewer.interview(case.get, limit, opening)
    steps = [first, *{turn.screen: turn.step for turn in turns}.values()]
    screens = next((turn.screen for turn in turns if turn.stop), len(steps) - 1)
    screens = 0 if said and interviewer.plan(first).stop else screens
    steps += steps[-1:] * (limit + 1 - len(steps))
    posteriors = {name: np.array([step.posteriors[name] for step in steps]) for name in interviewer.diagnoser.diagnoses}
    return posteriors, Stop(screens, sum(turn.screen <= screens for turn in turns))
