"""Reasons to look at a result before it goes into the draft."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine import metrics
from engine.learning import FamilyCounts
from engine.messages import message as _
from evaluation.learning.comparison import ENOUGH
from knowledge.core.caseset import CaseSet

LEAST_TO_DOUBT = 30  # cases; a few may have been picked just because the base got them wrong
FAR_FEWER = 0.5  # of the cases that the tables rest on


def doubts_about(
    report: Mapping[str, Any], cases: CaseSet, experience: Mapping[str, FamilyCounts], *, adds: bool
) -> Iterator[str]:
    """`experience` is that of the tables which the result `adds` to, or else replaces."""
    if adds and (right := _recall_below_chance(cases)) is not None:
        yield _(
            "The base gets {:.0%} of these cases right, which is worse than guessing. Check that each diagnosis is on "
            "the right row, and that the values mean what they do in the base. The held-out test cannot show that.",
            right,
        )
    if report["unknown_past"]:
        yield _(
            "These tables were learned elsewhere, from an unknown number of cases, so the new ones may count for too "
            "much. Learn again, and give the worth of a row (--worth): about as many cases as a diagnosis had."
        )
    behind = max((each.support.sum() for each in experience.values()), default=0)
    if not adds and len(cases) < FAR_FEWER * behind:
        yield _(
            "These tables come from {:,} cases alone, and replace tables from {:,.0f}. "
            "To add the cases to those, update the tables instead (--method expert).",
            len(cases),
            behind,
        )
    if report["comparison"] and report["comparison"]["verdict"] == "worse":
        yield _(
            "On cases that it never saw, it did worse than the base does without it. With few cases that can be "
            "chance, so check them, or wait for more."
        )


def _recall_below_chance(cases: CaseSet) -> float | None:
    """Cases of one diagnosis alone may be there to teach a new one."""
    count = len(cases.base.diagnoses)
    if cases.base.several or len(cases) < LEAST_TO_DOUBT or len(set(cases.labels)) < 2:
        return None
    tried = cases.sample(ENOUGH, np.random.default_rng(0))
    scores = tried.truths.score(tried.diagnosed().probabilities)
    is_below = metrics.wilson(scores.recall(1), scores.ranked)[1] < 1 / count and scores.log_loss > math.log(count)
    return scores.recall(1) if is_below else None
