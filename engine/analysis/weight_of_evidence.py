"""Why the answers give the result that they do: what each one weighs, and which is most likely to be wrong.

The weight of evidence of an answer for a diagnosis (Good 1950) is log2 P(answer | diagnosis, rest) / P(answer | not
the diagnosis, rest): the bits by which it moves the odds, given the other answers. It is found from the posteriors
with and without the answer, so it holds on any network and carries the temperature.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

from engine.arrays import RANKED_DECIMALS, TINY, Floats, to_decimals
from engine.inference import Batch, Diagnoser
from engine.lazy import cached_property

# Leaving each answer out in turn costs the square of their number, so only this many, the latest, are weighed.
MOST_WEIGHED = 200
_UNMODELLED_SLIP = 0.01  # where a base allows for no slips, every wrong answer is taken to be alike


class DiagnosisState(Protocol):
    """A diagnosis: one state of a diagnosis variable."""

    @property
    def variable(self) -> str: ...
    @property
    def state(self) -> str: ...


class WeightOfEvidence:
    """The weights of one case's answers. One batch, run when first needed, serves every diagnosis."""

    def __init__(
        self,
        diagnoser: Diagnoser,
        answers: Mapping[str, Sequence[str]],
        only: Sequence[str] = (),
        volunteered: Collection[str] = (),
    ) -> None:
        """`only` names the answers to weigh, where that is not all. The others still count as given.

        An answer that was `volunteered` is weighed against silence on it.
        """
        self.diagnoser, self._volunteered = diagnoser, volunteered
        # An answer that only repeats a narrower yes or a broader no has no weight, and must not stand in for that one.
        counted = diagnoser.follow_ups.evidence({finding: tuple(values) for finding, values in answers.items()})
        self.answers = answers = {finding: values for finding, values in answers.items() if finding in counted}
        self.findings = tuple(finding for finding in only or answers if finding in counted)[-MOST_WEIGHED:]
        # A follow-up implies its opener, so an opener is weighed, and left out, with its follow-ups gone.
        below = {finding: diagnoser.follow_ups.below(finding) & answers.keys() for finding in self.findings}
        self._left_out = [{finding, *below[finding]} for finding in self.findings] + [set()]
        self._with = np.full(len(self.findings), len(self.findings))
        for place, finding in enumerate(self.findings):
            if below[finding]:
                self._with[place] = len(self._left_out)
                self._left_out.append(below[finding])

    def weights(self, diagnosis: DiagnosisState, against: DiagnosisState | None = None) -> dict[str, float]:
        """Bits for (+) or against (-) a diagnosis, heaviest first: against all else, or against one rival.

        An answer that settles the matter weighs infinitely, and those that then no longer matter are left out.
        """
        rival = self._chance(against) if against else self._chance_of_others(diagnosis)
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.log2(self._chance(diagnosis)) - np.log2(rival)
            bits = odds[self._with] - odds[: len(self.findings)]
        order = np.argsort(-to_decimals(np.abs(bits)), kind="stable")[: np.count_nonzero(~np.isnan(bits))]
        return {self.findings[place]: bits.item(place) for place in order.tolist()}

    def ruled_out_by(self, diagnosis: DiagnosisState) -> tuple[str, ...]:
        """The answers that each exclude a diagnosis, or else those without any one of which it would be possible."""
        place = self._place(diagnosis)
        if self.diagnoser.priors[diagnosis.variable][place] == 0:
            return ()
        culprits = self._alone[diagnosis.variable][:, place] == 0
        if not culprits.any() and self._chance(diagnosis)[len(self.findings)] == 0:
            culprits = self._chance(diagnosis)[: len(self.findings)] > 0
        return tuple(self.findings[i] for i in np.flatnonzero(culprits))

    def suspect(self, conflict: Sequence[str] = ()) -> str | None:
        """The answer most likely to be a slip: easy to give by mistake, and hard to square with the others.

        Pass the step's conflict, if any: the suspect is then one of those answers.
        """
        chances = self._blame_for(conflict) if conflict else self._chances_of_slip()
        return max(chances, key=lambda finding: round(chances[finding], RANKED_DECIMALS), default=None)

    def _chances_of_slip(self) -> dict[str, float]:
        """P(the answer is not the truth | all the answers). Context is known, not observed, so it never slips."""
        log_evidence, chances = self._batch.log_evidence, {}
        foreseen = np.exp(log_evidence[self._with] - log_evidence[: len(self.findings)]).clip(TINY)
        for finding, given_the_rest in zip(self.findings, foreseen.tolist(), strict=True):
            if_false, if_true = self._reported(finding)
            if finding not in self.diagnoser.context and if_true > if_false:
                chances[finding] = if_false * (if_true - given_the_rest) / (if_true - if_false) / given_the_rest
        return chances

    def _blame_for(self, conflict: Sequence[str]) -> dict[str, float]:
        """Log odds, up to a constant. The latest answer comes first, and so is named if no one change is enough."""
        findings = [finding for finding in reversed(self.answers) if finding in conflict][:MOST_WEIGHED]
        rest = self.diagnoser.batch([self._without({finding}) for finding in findings])
        ease = np.log([self._reported(finding)[0] for finding in findings])
        return dict(zip(findings, np.where(rest.conflicts, -np.inf, rest.log_evidence + ease).tolist(), strict=True))

    def _reported(self, finding: str) -> tuple[float, float]:
        """The chance of giving this answer if it is false, and if it is true."""
        index = self.diagnoser.network[finding].index
        given = [index[value] for value in self.answers[finding]]
        chances = self.diagnoser.reporting(finding)[:, given].sum(axis=1)
        if_true = chances[given].mean()
        others = max(len(index) - len(given), 1)
        if_false = (chances.sum() - chances[given].sum()) / others
        return float(if_false if if_false > 0 else _UNMODELLED_SLIP / others), float(if_true)

    def _without(self, findings: set[str]) -> dict[str, Sequence[str]]:
        return {finding: values for finding, values in self.answers.items() if finding not in findings}

    @cached_property
    def _batch(self) -> Batch:
        """A row for each answer left out, then one with all of them, then those that openers need."""
        cases = [self._without(findings) for findings in self._left_out]
        return self.diagnoser.batch(cases, [self._volunteered] * len(cases))

    @cached_property
    def _alone(self) -> Mapping[str, Floats]:
        """(answers, states) for each diagnosis variable: zero where that answer by itself excludes the state."""
        diagnoser, answers = self.diagnoser, self.answers
        if len(diagnoser.diagnoses) > 1 or not self.findings:
            return diagnoser.batch([{finding: answers[finding]} for finding in self.findings])
        ticks = {f: [state in answers[f] for state in diagnoser.network[f].states] for f in self.findings}
        return {diagnoser.diagnoses[0]: np.array([diagnoser.likelihoods(f) @ ticked for f, ticked in ticks.items()])}

    def _place(self, diagnosis: DiagnosisState) -> int:
        return self.diagnoser.network[diagnosis.variable].index[diagnosis.state]

    def _chance(self, diagnosis: DiagnosisState) -> Floats:
        return self._batch[diagnosis.variable][:, self._place(diagnosis)]

    def _chance_of_others(self, diagnosis: DiagnosisState) -> Floats:
        """Summed, because 1 - p is 0 for a leader that is merely very likely."""
        posteriors, place = self._batch[diagnosis.variable], self._place(diagnosis)
        return np.asarray(posteriors[:, :place].sum(axis=1) + posteriors[:, place + 1 :].sum(axis=1))
