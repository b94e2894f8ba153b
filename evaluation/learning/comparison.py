"""How a proposal does on cases that it was not learned from, beside what it would replace."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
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

# From the cases to learn from and the cases to test: each contender's probabilities, the proposal's first.
Trial = Callable[[Bools, Bools], Mapping[str, Floats]]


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
    tested = 0
    for fold in range(FOLDS):
        on_progress(fold / FOLDS)
        test = folds == fold
        truths = cases.take(test).truths
        for name, probabilities in trial(~test, test).items():
            scores[name].append(truths.score(probabilities))
        if (tested := tested + int(test.sum())) >= ENOUGH:
            break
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
