"""The posteriors that steps would give, for many cases at once."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from engine.arrays import UNANSWERED, Bools, Floats, chunks
from engine.inference.algorithm import BatchBeliefs
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.remainders import cases_with_remainders
from engine.inference.results import Batch, Step
from engine.inference.stepping import Stepper

Volunteered = Sequence[Collection[str]]  # for each case, or empty


def batch_of(
    stepper: Stepper, count: int, coded: Callable[[slice], EvidenceBatch], volunteered: Volunteered = ()
) -> Batch:
    """`coded` gives a run of the cases, so that they need not all be in memory as codes."""
    layout = stepper.layout
    beliefs, conflicts = BatchBeliefs.blank(layout, count), np.zeros(count, dtype=np.bool_)
    for rows in chunks(count, stepper.cases_at_once):
        cases = coded(rows)
        part, conflicts[rows] = _infer(stepper, cases)
        if stepper.volunteering and any(volunteered[rows]):
            stepper.volunteering.revise(part, cases, volunteered[rows], conflicts[rows])
        if stepper.tempering:
            counts = (np.delete(cases.codes, stepper.context, axis=1) != UNANSWERED).sum(axis=1)
            priors = _priors_given_context(stepper, cases)
            part.posteriors[:] = stepper.tempering.applied(layout, part.posteriors, priors, counts)
        if stepper.has_remainders:
            which = cases_with_remainders(cases, stepper.follow_ups) & ~conflicts[rows]
            _step_through(stepper, part, cases, which, volunteered[rows])
        beliefs.write(rows, part)
    posteriors = {name: beliefs.posteriors[:, columns] for name, columns in layout.columns.items()}
    return Batch(posteriors, beliefs.log_evidence, conflicts, beliefs.approximate)


def _infer(stepper: Stepper, cases: EvidenceBatch) -> tuple[BatchBeliefs, Bools]:
    """The beliefs, and which cases' answers conflict."""
    contradicted = cases.settle(stepper.follow_ups)
    beliefs = stepper.algorithm.infer_batch(cases)
    conflicts = contradicted | (beliefs.log_evidence == -np.inf)
    if conflicts.any():
        beliefs.write(conflicts, stepper.lenient.infer_batch(cases[conflicts]))
    return beliefs, conflicts


def _priors_given_context(stepper: Stepper, cases: EvidenceBatch) -> Floats:
    if not stepper.context:
        return stepper.compiled.priors
    codes = np.full_like(cases.codes, UNANSWERED)
    codes[:, stepper.context] = cases.codes[:, stepper.context]
    distinct, which = EvidenceBatch(stepper.layout, codes, cases.several).distinct()
    return _infer(stepper, distinct)[0].posteriors[which]


def _step_through(
    stepper: Stepper, part: BatchBeliefs, cases: EvidenceBatch, which: Bools, volunteered: Volunteered
) -> None:
    """Replaces the results of some cases by those of their steps."""
    steps: dict[tuple[object, ...], Step] = {}
    for row in np.flatnonzero(which).tolist():
        evidence, said = cases.evidence(row), frozenset(volunteered[row] if volunteered else ())
        if (case := (*evidence.items(), said)) not in steps:
            steps[case] = stepper.step(evidence, said)
        part.write(row, (steps[case].posterior_array, steps[case].log_evidence, steps[case].approximate))
