"""Whether any diagnosis fits the answers.

A posterior always sums to 1, so it cannot say "none of these". Instead, add up how surprising the answers are under
each leading diagnosis, and compare that with the surprise that the diagnosis's own cases would give.
"""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import TINY, Floats, Ints, normalised, to_digits, top
from engine.inference import Diagnoser, Step

FALSE_WARNINGS = 0.05  # of the cases that belong, with slips in force
# The threshold where no cases are at hand. 2.3% of a normal distribution lies beyond, which leaves room for its skew.
USUAL_THRESHOLD = 2.0
LEAST_THRESHOLD = 0.5  # however alike a base's own cases are, a score this near the middle is no cause for a warning
LEAST_CASES = 60  # three of which lie beyond the threshold
LEADERS = 8  # diagnoses; the rest seldom hold enough of the posterior to move the score
MOST_SURPRISE = 7.0  # nats; a table's "one in a million" is seldom meant more firmly than its "one in a thousand"

# People volunteer what is striking. Each finding left unmentioned had this chance to be oddly present and get picked,
STRIKING = 0.02
# up to this share of what was volunteered, and such an incidental answer carries this surprise.
MOST_INCIDENTAL = 0.3
INCIDENTAL_SURPRISE = 4.0
_LEAST_VARIANCE = 1e-3  # keeps answers that were all certain from dividing by zero
_SKEW_RANGE = (1e-3, 4.0)  # in which the transformation below is defined and monotone


class GoodnessOfFit:
    """A goodness-of-fit test on the log likelihood of one case's answers."""

    def __init__(self, diagnoser: Diagnoser) -> None:
        self.diagnoser = diagnoser
        self._context = frozenset(diagnoser.context)

    def score(self, step: Step) -> float:
        """A z-score of a step's answers: about 0 for a typical case, and higher for a worse fit.

        Profiles are not tested: the terms that they lack are expected, and keep the probabilities low instead.
        """
        findings = [finding for finding in step.counted if finding not in self._context]
        if not findings or self.diagnoser.profiles:
            return 0.0
        leaders = _Leaders(self.diagnoser, step)
        expected, ticked = self._tables(leaders, step, findings)
        offered = np.array([finding in step.volunteered for finding in findings])
        unmentioned = len(self.diagnoser.findings) - len(step.answers)
        incidental = min(MOST_INCIDENTAL, STRIKING * unmentioned / max(offered.sum(), 1))
        scores = _standard_scores(expected, ticked, offered * incidental)
        # A temperature above 1 says that the answers repeat one another, so their sum varies more than it seems to.
        return float(leaders.weights @ scores) / math.sqrt(max(step.tempered.temperature, 1.0))

    def _tables(self, leaders: "_Leaders", step: Step, findings: list[str]) -> tuple[Floats, Floats]:
        """What each leader would report, (findings, leaders, values), and what was ticked, (findings, 1, values)."""
        variables = [self.diagnoser.network[finding] for finding in findings]
        width = max(len(variable.states) for variable in variables)
        expected = np.zeros((len(findings), len(leaders.weights), width))
        ticked = np.zeros((len(findings), 1, width))
        for row, variable in enumerate(variables):
            expected[row, :, : len(variable.states)] = leaders.expected(variable.name)
            for value in step.answers[variable.name]:
                ticked[row, 0, variable.index[value]] = 1.0
        return expected, ticked


def threshold_of(scores: Sequence[float]) -> float | None:
    """The score above which a fit is poor, from those of cases that belong. None if they are too few to say."""
    if len(scores) < LEAST_CASES:
        return None
    return max(LEAST_THRESHOLD, float(np.quantile(scores, 1 - FALSE_WARNINGS)))


def _standard_scores(expected: Floats, ticked: Floats, incidental: Floats) -> Floats:
    """For each leader, how far the summed surprise lies above its mean. `incidental` is a share for each finding."""
    share = incidental[:, None]
    most = np.where(share > 0, INCIDENTAL_SURPRISE, MOST_SURPRISE)[..., None]
    expected = expected + TINY
    surprise = np.minimum(-np.log(expected), most)
    observed = (normalised(expected * ticked) * surprise).sum(axis=2)
    first, second, third = (
        (1 - share) * (expected * surprise**power).sum(axis=2) + share * INCIDENTAL_SURPRISE**power
        for power in (1, 2, 3)
    )
    variance = np.maximum((second - first**2).sum(axis=0), 0.0) + _LEAST_VARIANCE
    plain = (observed - first).sum(axis=0) / np.sqrt(variance)
    # Surprise comes in rare large lumps. Wilson and Hilferty's cube root makes such a skewed sum nearly normal.
    skew = np.clip((third - 3 * first * second + 2 * first**3).sum(axis=0) / variance**1.5, *_SKEW_RANGE)
    return np.asarray(6 / skew * (np.cbrt(1 + skew * plain / 2) - 1) + skew / 6)


class _Leaders:
    """The likeliest diagnoses, each with its own belief about stages and other findings.

    A finding is judged given its parents, so findings that depend on one another are not counted as surprising twice.
    With several causes there is one leader: the causes together, each at its posterior probability.
    """

    def __init__(self, diagnoser: Diagnoser, step: Step) -> None:
        self._diagnoser, self._step = diagnoser, step
        self._beliefs: dict[str, Floats] = {}
        self._variable = diagnoser.diagnoses[0] if len(diagnoser.diagnoses) == 1 else None
        self._states: Ints = np.zeros(1, dtype=np.intp)
        self.weights = np.ones(1)
        if self._variable is not None:
            posterior = step.posteriors[self._variable]
            self._states = top(to_digits(posterior), LEADERS)
            self.weights = normalised(posterior[self._states])

    def expected(self, finding: str) -> Floats:
        """P(reported value) under each leader: (leaders, values)."""
        return self._true_values(finding) @ self._diagnoser.reporting(finding)

    def _true_values(self, finding: str) -> Floats:
        network = self._diagnoser.network
        parents, table = network[finding].parents, network[finding].table
        if parents == (self._variable,):
            return table.rows(self._states[:, None], network.parent_sizes(finding))
        return table.marginal([self._belief(parent) for parent in parents])

    def _belief(self, name: str) -> Floats:
        if name not in self._beliefs:
            self._beliefs[name] = self._new_belief(name)
        return self._beliefs[name]

    def _new_belief(self, name: str) -> Floats:
        """P(true state | leader, answers): (leaders, states). An answered parent may itself be a slip."""
        step = self._step
        if self._variable is None:
            return (step.posteriors[name] if name in step.posteriors else step.marginal(name))[None]
        if name == self._variable:
            return (self._states[:, None] == np.arange(len(step.posteriors[name]))).astype(float)
        return normalised(step.true_joint(name, self._variable)[self._states])
