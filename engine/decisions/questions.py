"""Which question to ask next, and when to offer to stop."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.analysis import GoodnessOfFit
from engine.arrays import Bools, Floats, Ints, plogp, top
from engine.inference import Diagnoser, Step

SURE = 0.95  # with one diagnosis variable, a leader this likely is enough
LEAST_GAIN = 0.02  # bits: a question that promises less is not worth asking
# Starting on a late group, such as cutting the specimen open, counts as this many questions' effort.
LATE_COST = 5.0
BEGUN_SHARE = 0.25  # of the least gain: what makes a question worth asking once its late group is begun
NO_GAIN = 1e-9  # bits: only rounding


class Question(NamedTuple):
    finding: str
    gain: float  # mutual information with the diagnoses, in bits
    score: float  # what it is ranked by


@dataclass(frozen=True, eq=False)
class Plan:
    """What can be asked now. The arrays run over `findings`."""

    findings: tuple[str, ...]
    gains: Floats
    scores: Floats
    context: Ints  # the open context questions, which come first
    others: Ints
    stop: bool
    remaining: int  # a rough count of the questions still to come

    def first(self, limit: int | None) -> list[Question]:
        """The best questions, or all of them for None."""
        order = self.others[top(self.scores[self.others], limit)].tolist()
        if len(self.context):
            order = self.context[top(self.scores[self.context])].tolist() + order
        return [Question(self.findings[i], self.gains.item(i), self.scores.item(i)) for i in order[:limit]]

    @cached_property
    def questions(self) -> list[Question]:
        return self.first(None)


class Turn(NamedTuple):
    finding: str
    values: tuple[str, ...]  # empty if it went unanswered
    step: Step  # after it
    stop: bool  # whether the interview offers to stop after it


class Interviewer:
    """Ranks questions by myopic value of information: gain x P(it gets answered) / cost.

    costs         for a finding, the effort of asking it; 1 by default
    answer_rates  for a finding, the chance that someone can answer it; 1 by default
    late          for a finding, the late group that it is in, such as those that need the specimen cut open
    least_gain    bits; the interview offers to stop when no question promises this
    """

    def __init__(
        self,
        diagnoser: Diagnoser,
        costs: Mapping[str, float] | None = None,
        answer_rates: Mapping[str, float] | None = None,
        late: Mapping[str, str] | None = None,
        least_gain: float = LEAST_GAIN,
    ) -> None:
        findings, costs, answer_rates, late = diagnoser.findings, costs or {}, answer_rates or {}, late or {}
        self.diagnoser = diagnoser
        self.least_gain = least_gain
        self._place = {finding: place for place, finding in enumerate(findings)}
        self._rates = np.array([answer_rates.get(finding, 1.0) for finding in findings])
        self._weights = self._rates / np.array([costs.get(finding, 1.0) for finding in findings])
        self._is_context = self._mask(diagnoser.context)
        self._late = {group: self._mask([f for f in late if late[f] == group]) for group in set(late.values())}
        self._group_of = dict(late)
        # For each opener, its follow-ups under each set of opening values. Inner openers come first, so that
        # the credit of a follow-up's own follow-ups is known when its opener's turn comes.
        self._follow_ups: dict[str, dict[tuple[str, ...], list[int]]] = {}
        for finding, gate in reversed(diagnoser.gates.items()):
            self._follow_ups.setdefault(gate.finding, {}).setdefault(gate.values, []).append(self._place[finding])

    @cached_property
    def fit(self) -> GoodnessOfFit:
        return GoodnessOfFit(self.diagnoser)

    def plan(self, step: Step, skipped: Collection[str] = ()) -> Plan:
        """What can be asked after a step, leaving out the `skipped` findings, and whether to offer to stop."""
        done = self._mask([*step.answers, *skipped])
        askable = ~(done | self._mask(self.diagnoser.follow_ups.unopened(step.answers)))
        entropy = -float(plogp(np.concatenate([step.posteriors[name] for name in self.diagnoser.diagnoses])))
        worth = np.where(askable, self._credited(step, done, entropy), 0.0)
        stop = self._enough(step, worth.max(initial=0.0))
        return Plan(
            findings=self.diagnoser.findings,
            gains=step.gain_array,
            scores=self._scores(step, worth),
            context=(askable & self._is_context).nonzero()[0],
            others=(askable & ~self._is_context).nonzero()[0],
            stop=stop,
            remaining=0 if stop else _remaining(step.gain_array[~done & (step.gain_array >= self.least_gain)], entropy),
        )

    def interview(self, answer_to: Callable[[str], str | Sequence[str] | None], limit: int | None = None) -> list[Turn]:
        """Play an interview: to its own stop, or for `limit` questions. `answer_to` gives None for "can't tell"."""
        answers: dict[str, tuple[str, ...]] = {}
        skipped: list[str] = []
        turns: list[Turn] = []
        step = self.diagnoser.step(answers)
        plan = self.plan(step)
        while (not plan.stop if limit is None else len(turns) < limit) and (best := plan.first(1)):
            finding = best[0].finding
            answer = answer_to(finding) or ()
            if answer:
                answers[finding] = (answer,) if isinstance(answer, str) else tuple(answer)
                step = self.diagnoser.step(answers)
            else:
                skipped.append(finding)
            plan = self.plan(step, skipped)
            turns.append(Turn(finding, answers.get(finding, ()), step, plan.stop))
        return turns

    def _mask(self, findings: Collection[str]) -> Bools:
        mask = np.zeros(len(self._place), dtype=np.bool_)
        mask[[self._place[finding] for finding in findings]] = True
        return mask

    def _credited(self, step: Step, done: Bools, entropy: float) -> Floats:
        """Gains, with each opener's raised by what its follow-ups should bring, which is at most the entropy."""
        worth = np.where(done, 0.0, step.gain_array)
        for opener, follow_ups in self._follow_ups.items():
            place = self._place[opener]
            if done[place]:
                continue
            predicted, index = step.predicted(opener), self.diagnoser.network[opener].index
            for values, places in follow_ups.items():
                opens = sum(predicted[index[value]] for value in values)
                worth[place] += opens * min(worth[places] @ self._rates[places], max(entropy - worth[place], 0.0))
        return worth

    def _scores(self, step: Step, worth: Floats) -> Floats:
        scores = worth * self._weights
        begun = {self._group_of.get(finding) for finding in step.answers}
        for group, members in self._late.items():
            if group in begun:
                # The specimen is open now, so whatever else is worth seeing inside goes to the front.
                scores[members & (worth >= self.least_gain * BEGUN_SHARE)] += scores.max()
            else:
                scores[members] /= LATE_COST
        return scores

    def _enough(self, step: Step, best: float) -> bool:
        diagnoses = self.diagnoser.diagnoses
        if len(diagnoses) == 1:
            return bool(best < self.least_gain or step.posteriors[diagnoses[0]].max() >= SURE)
        # With several causes a sure leader proves nothing about the others, and rare causes make every gain small.
        return bool(best < NO_GAIN or (best < self.least_gain and self._something_present(step)))

    def _something_present(self, step: Step) -> bool:
        diagnoser = self.diagnoser
        return any(
            finding not in diagnoser.context and not set(values) <= set(diagnoser.normal.get(finding, ()))
            for finding, values in step.answers.items()
        )


def _remaining(gains: Floats, entropy: float) -> int:
    """How many of the questions worth asking it takes, best first, for their gains to add up to the entropy."""
    useful = np.sort(gains)[::-1]
    return max(1, min(len(useful), int(useful.cumsum().searchsorted(entropy)) + 1))
