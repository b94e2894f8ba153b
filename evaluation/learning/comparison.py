"""How a proposal does on cases that it was not learned from, beside what it would replace."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from engine import metrics
from engine.arrays import Bools, Floats, Ints
from engine.learning import OnProgress
from engine.trials import CaseScores
from knowledge.core.caseset import CaseSet

FOLDS = 5
ENOUGH = 2000  # held-out cases; more would narrow the interval too little to be worth the wait
MIN_SPECIMENS = 10

Results = Mapping[str, Floats]  # each contender's probabilities for the cases of one fold, the proposal's first
# From the cases that each fold learns from, (cases, folds): the results on the others, fold by fold.
Trial = Callable[[Bools, OnProgress], Iterator[Results]]


def fold_by_fold(trial: Callable[[Bools, Bools], Results]) -> Trial:
    """For a trial of one fold, which takes the cases to learn from and the cases to test."""

    def each(training: Bools, on_progress: OnProgress) -> Iterator[Results]:
        for fold, train in enumerate(training.T):
            on_progress(fold / training.shape[1])
            yield trial(train, ~train)

    return each


def specimens_of(cases: CaseSet) -> Ints:
    """A number for each case, shared by all the looks at one specimen."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(each, len(numbers)) for each in cases.ids], dtype=np.intp)


def compare(cases: CaseSet, trial: Trial, on_progress: OnProgress) -> dict[str, Any] | None:
    """By stratified cross-validation that keeps every look at one specimen in one fold. None for too few cases."""
    specimen = specimens_of(cases)
    first = np.unique(specimen, return_index=True)[1]
    if len(first) < MIN_SPECIMENS:
        return None
    rng = np.random.default_rng(0)
    strata = cases.records.only(cases.base.diagnosis_variables).take(first).columns.values()
    labels = np.unique(np.column_stack([column.codes for column in strata]), axis=0, return_inverse=True)[1].ravel()
    folds = metrics.stratified_folds(labels, max(FOLDS, len(cases) // ENOUGH), rng)[specimen]
    scores: dict[str, list[CaseScores]] = defaultdict(list)
    needed = int(np.bincount(folds).cumsum().searchsorted(ENOUGH)) + 1
    training = folds[:, None] != np.arange(min(FOLDS, needed))
    for train, results in zip(training.T, trial(training, on_progress), strict=True):
        truths = cases.take(~train).truths
        for name, probabilities in results.items():
            scores[name].append(truths.score(probabilities))
    return _summary({name: CaseScores.joined(parts) for name, parts in scores.items()})


def _summary(scores: Mapping[str, CaseScores]) -> dict[str, Any] | None:
    proposal, rival = list(scores.values())[:2]
    if proposal.ranked < 2:
        return None
    rows = []
    for name, each in scores.items():
        low, high = metrics.wilson(first := each.recall(1), each.ranked)
        recall = {"first": first, "low": low, "high": high, "three": each.recall(3)}
        rows.append({"name": name, **recall, "loss": each.log_loss})
    saved = rival.surprises - proposal.surprises
    return {"cases": proposal.ranked, "rows": rows, "verdict": _verdict(saved[~np.isnan(saved)])}


def _verdict(saved: Floats) -> str:
    """By the paired difference in log loss, which needs far fewer cases than a difference in accuracy."""
    margin = metrics.Z_95 * saved.std(ddof=1) / np.sqrt(len(saved)) + 1e-6
    return "better" if saved.mean() > margin else "worse" if saved.mean() < -margin else "unclear"
