"""The threshold of the warning that nothing fits, from a base's own cases: real ones if it has them, or sampled."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from engine.analysis import USUAL_THRESHOLD, GoodnessOfFit, threshold_of
from engine.inference import Diagnoser
from engine.sampling import draw, sample_cases

SAMPLED = 300  # cases, which puts the share of false warnings within about a point of its aim
MOST_ANSWERS = 40  # of a sampled case; nobody gives more, and the score's spread has settled by then
MOST_WORK = 300_000  # entries in a step. Beyond, sampling would hold up a first request for seconds


def scores_with_slips(
    diagnoser: Diagnoser,
    cases: Iterable[tuple[Mapping[str, Sequence[str]], Collection[str]]],
    rng: np.random.Generator,
) -> list[float]:
    """The fit of real cases, each as its answers and those volunteered, once the diagnoser's slips are added."""
    fit = GoodnessOfFit(diagnoser)
    return [fit.score(diagnoser.step(_slipped(diagnoser, answers, rng), opening)) for answers, opening in cases]


def sampled_threshold(diagnoser: Diagnoser) -> float:
    """From cases drawn from the network itself. The same diagnoser always gives the same threshold."""
    if diagnoser.work > MOST_WORK:
        return USUAL_THRESHOLD
    rng, fit = np.random.default_rng(0), GoodnessOfFit(diagnoser)
    missing = max(0.0, 1 - MOST_ANSWERS / max(len(diagnoser.findings), 1))
    cases = sample_cases(diagnoser, SAMPLED, rng, missing=missing).answers()
    return threshold_of([fit.score(diagnoser.step(case)) for case in cases]) or USUAL_THRESHOLD


def _slipped(
    diagnoser: Diagnoser, answers: Mapping[str, Sequence[str]], rng: np.random.Generator
) -> dict[str, Sequence[str]]:
    slipped = dict(answers)
    for finding, values in answers.items():
        variable = diagnoser.network[finding]
        true = variable.index[values[0]]
        if (reported := draw(diagnoser.reporting(finding)[true, None], rng)[0]) != true:
            slipped[finding] = (variable.states[reported],)
    closed = diagnoser.follow_ups.closed(slipped)
    return {finding: values for finding, values in slipped.items() if finding not in closed}
