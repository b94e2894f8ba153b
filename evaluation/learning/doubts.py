"""Reasons to look at a result before it goes into the draft."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine import metrics
from engine.messages import message as _
from evaluation.learning.comparison import ENOUGH
from knowledge.core.caseset import CaseSet

LEAST_TO_DOUBT = 30  # cases; a few may have been picked just because the base got them wrong
FAR_FEWER = 0.5  # of the cases that the tables rest on


def of_comparison(comparison: dict[str, Any] | None) -> Iterator[str]:
    if comparison and comparison["verdict"] == "worse":
        yield _("On cases that it never saw, it did worse than the base does without it.")


def of_labels(cases: CaseSet) -> Iterator[str]:
    """Learning from wrong labels looks like a great success, since it is tested on the same labels."""
    base, count = cases.base, len(cases.base.diagnoses)
    if base.several or len(cases) < LEAST_TO_DOUBT:
        return
    tried = cases.sample(ENOUGH, np.random.default_rng(0))
    scores = tried.truths.score(tried.diagnosed().probabilities)
    if metrics.wilson(right := scores.recall(1), scores.ranked)[1] < 1 / count and scores.log_loss > math.log(count):
        yield _(
            "The base gets {:.0%} of these cases right, which is worse than guessing. "
            "Check that each diagnosis is on the right row, and that the values mean what they do in the base.",
            right,
        )


def of_replacing(cases: CaseSet, behind: float) -> Iterator[str]:
    """`behind` is the number of cases that the present tables rest on."""
    if len(cases) < FAR_FEWER * behind:
        yield _(
            "These tables come from {:,} cases alone, and replace tables from {:,.0f}. "
            "To add the cases to those, update the tables instead.",
            len(cases),
            behind,
        )


def of_unknown_past() -> Iterator[str]:
    yield _(
        "These tables were learned from cases elsewhere, and their number is not known, so the new cases may count "
        "for too much. Learn again, and say how many cases a row is worth: about as many as a diagnosis had."
    )
