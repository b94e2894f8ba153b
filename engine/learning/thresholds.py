"""The threshold of the warning that nothing fits, from a base's own cases: real ones if it has them, or sampled."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from engine.analysis import LEAST_CASES, USUAL_THRESHOLD, GoodnessOfFit, threshold_of
from engine.arrays import Ints
from engine.inference import Diagnoser
from engine.learning.records import Column, Records
from engine.learning.subtypes import DISEASE, SUBTYPE, fit_subtypes
from engine.metrics import stratified_folds
from engine.sampling import draw, sample_cases

SAMPLED, HELD_OUT = 300, 600  # cases, which put the share of false warnings within about a point of its aim
FOLDS = 10  # with fewer, each model knows less than the final one, and the threshold comes out too high
MOST_ANSWERS = 40  # of a case; nobody gives more, and the score's spread has settled by then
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


def held_out_threshold(
    columns: Sequence[Column], labels: Ints, diagnoses: int, slip: float, temperature: float, rng: np.random.Generator
) -> float | None:
    """For a model of subtypes, from its real cases, each scored by a model that did not learn from it."""
    if len(labels) < LEAST_CASES:
        return None
    folds, names = stratified_folds(labels, FOLDS, rng), list(map(str, range(len(columns))))
    scores: list[float] = []
    for fold in range(FOLDS):
        if len(scores) >= HELD_OUT:
            break
        # Where cases are few each is scored several times, with other slips.
        train, test = folds != fold, rng.permutation(np.flatnonzero(folds == fold))[:HELD_OUT]
        test = np.tile(test, max(1, HELD_OUT // len(labels)))
        network = fit_subtypes([column.take(train) for column in columns], labels[train], diagnoses, rng).network(names)
        diagnoser = Diagnoser(network, [DISEASE], hidden=[SUBTYPE], slip=slip, temperature=temperature)
        if diagnoser.work > MOST_WORK:
            return None
        tested = Records({name: column.take(test) for name, column in zip(names, columns, strict=True)}, len(test))
        scores += scores_with_slips(diagnoser, ((_some(case, rng), ()) for case in tested.answers(network)), rng)
    return threshold_of(scores)


def _some(answers: Mapping[str, Sequence[str]], rng: np.random.Generator) -> dict[str, Sequence[str]]:
    findings = list(answers)
    return {findings[place]: answers[findings[place]] for place in rng.permutation(len(findings))[:MOST_ANSWERS]}


def _slipped(
    diagnoser: Diagnoser, answers: Mapping[str, Sequence[str]], rng: np.random.Generator
) -> dict[str, Sequence[str]]:
    slipped = dict(answers)
    for (finding, values), chance in zip(answers.items(), rng.random(len(answers)).tolist(), strict=True):
        variable = diagnoser.network[finding]
        true = variable.index[values[0]]
        reports = diagnoser.reporting(finding)[true]
        if chance >= reports[true]:
            others = np.where(np.arange(len(reports)) == true, 0, reports)
            slipped[finding] = (variable.states[draw(others[None], rng)[0]],)
    closed = diagnoser.follow_ups.closed(slipped)
    return {finding: values for finding, values in slipped.items() if finding not in closed}
