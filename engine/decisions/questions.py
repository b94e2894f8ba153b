"""An interview: which question to ask next, and when to offer to stop."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.decisions.plan import Plan, Policy
from engine.decisions.questionnaire import Questionnaire
from engine.inference import Diagnoser, Step

LEAST_GAIN = 0.02  # bits: a question that promises less is not worth asking


class Turn(NamedTuple):
    finding: str
    values: tuple[str, ...]  # empty if it went unanswered
    step: Step  # after its screen
    stop: bool  # whether the interview offers to stop after its screen
    screen: int  # counted from 1; the findings of a checklist share one


class Interviewer:
    """Ranks screens by what they add to the chance of being right, or take off the loss, for their effort.

    costs         for a finding, the effort of asking it; 1 by default
    answer_rates  for a finding, the chance that someone can answer it; 1 by default
    late          for a finding, the late group that it is in, such as those that need the specimen cut open
    least_gain    bits; the interview offers to stop when no question promises this
    checklists    for a yes/no finding, the checklist that it is asked in, on one screen
    least_rise    it also offers to stop when the next few screens would raise the chance of being right by less than
                  this for each question's effort; the bar rises as the interview goes on
    losses        (all the diagnosis variables' states, choices). With them, the fall in loss takes the place of the
                  rise, as a share of what a wrong choice typically loses
    """

    def __init__(
        self,
        diagnoser: Diagnoser,
        costs: Mapping[str, float] | None = None,
        answer_rates: Mapping[str, float] | None = None,
        late: Mapping[str, str] | None = None,
        least_gain: float = LEAST_GAIN,
        *,
        checklists: Mapping[str, str] | None = None,
        least_rise: float = 0.0,
        losses: Floats | None = None,
    ) -> None:
        self.diagnoser, self.least_gain = diagnoser, least_gain
        self.questionnaire = Questionnaire(diagnoser, costs or {}, answer_rates or {}, late or {}, checklists or {})
        self.typical_loss = 0.0 if losses is None else _typical_loss(losses)  # 0 where no choice is worse than another
        scaled = losses / self.typical_loss if losses is not None and self.typical_loss else None
        self.policy = Policy(least_gain, least_rise, scaled)

    def plan(self, step: Step, skipped: Collection[str] = ()) -> Plan:
        """What can be asked after a step, leaving out the `skipped` findings, and whether to offer to stop."""
        return Plan(self.diagnoser, self.questionnaire, self.policy, step, skipped)

    def interview(
        self,
        answer_to: Callable[[str], str | Sequence[str] | None],
        limit: int | None = None,
        opening: Collection[str] = (),
    ) -> list[Turn]:
        """Play an interview: to its own stop, or for `limit` screens. `answer_to` gives None for "can't tell".

        It begins with the answers to the `opening` findings, which are said unasked and are no turns.
        """
        answers = {finding: values for finding in sorted(opening) if (values := _values(answer_to(finding)))}
        volunteered, skipped, turns, screens = frozenset(answers), list[str](), list[Turn](), 0
        plan = self.plan(self.diagnoser.step(answers, volunteered))
        while (not plan.stop if limit is None else screens < limit) and (best := plan.first(1)):
            given = {finding: _values(answer_to(finding)) for finding in (best[0].finding, *best[0].together)}
            answers |= {finding: values for finding, values in given.items() if values}
            skipped += [finding for finding, values in given.items() if not values]
            step, screens = self.diagnoser.step(answers, volunteered), screens + 1
            plan = self.plan(step, skipped)
            turns += [Turn(finding, values, step, plan.stop, screens) for finding, values in given.items()]
        return turns


def _values(answer: str | Sequence[str] | None) -> tuple[str, ...]:
    return (answer,) if answer and isinstance(answer, str) else tuple(answer or ())


def _typical_loss(losses: Floats) -> float:
    """The median of what wrong choices lose beyond the right ones. One catastrophe must not make the rest nothing."""
    regrets = losses - losses.min(axis=1, keepdims=True)
    return float(np.median(regrets[regrets > 0])) if regrets.any() else 0.0
