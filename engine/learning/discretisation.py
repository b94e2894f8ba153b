"""Supervised discretisation: where to cut a measurement into ranges."""

import math
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.learning.dirichlet import laplace, log_marginal_likelihood

CANDIDATES = 40  # quantiles between which a cut may fall
MIN_RANGES, MAX_RANGES = 4, 8  # enough to show a trend, and few enough to choose from on one screen


def propose_cuts(numbers: Floats, labels: Ints) -> list[float]:
    """Round cuts, ascending, for `numbers` (NaN if missing) with diagnoses `labels`. A range holds its lower end.

    Cuts go first where the mix of diagnoses changes, for as long as the marginal likelihood rises. The fullest ranges
    are then halved, so that a weak trend is not lost.
    """
    known = ~np.isnan(numbers)
    numbers, labels = numbers[known], labels[known]
    if len(np.unique(numbers)) < 2:
        return []
    quantiles = np.sort(numbers)[np.linspace(0, len(numbers) - 1, CANDIDATES + 1).round().astype(np.intp)]
    candidates = [_roundest(low, high) for low, high in pairwise(np.unique(quantiles).tolist())]
    counts = np.zeros((len(candidates) + 1, labels.max() + 1))
    np.add.at(counts, (np.searchsorted(candidates, numbers, side="right"), labels), 1)
    below = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    edges = [0, len(counts)]
    while len(edges) <= MAX_RANGES and (edge := _best_edge(below, edges) or _halving_edge(below, edges)):
        edges = sorted([*edges, edge])
    return [candidates[edge - 1] for edge in edges[1:-1]]


def _best_edge(below: Floats, edges: list[int]) -> int | None:
    """`below` holds the counts of each diagnosis below each edge."""
    pooled, sample_size = laplace(below[-1]), np.array([float(np.count_nonzero(below[-1]))])  # a case a diagnosis

    def score(chosen: list[int]) -> float:
        return float(log_marginal_likelihood(np.diff(below[sorted(chosen)], axis=0), pooled, sample_size)[0])

    scores = {edge: score([*edges, edge]) for edge in range(len(below)) if edge not in edges}
    best = max(scores, key=scores.__getitem__, default=None)
    # The best of many places is bound to look good, so a cut pays for having been chosen.
    return best if best and scores[best] > score(edges) + math.log(len(scores)) else None


def _halving_edge(below: Floats, edges: list[int]) -> int | None:
    if len(edges) > MIN_RANGES:
        return None
    cases = below.sum(axis=1)
    smaller_side = np.abs(cases[:, None] - cases[edges]).min(axis=1)
    return int(smaller_side.argmax()) if smaller_side.max() > 0 else None


def _roundest(low: float, high: float) -> float:
    """The number above `low`, and no higher than `high`, that has the fewest digits."""
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(-largest, 16 - largest):
        for rounded in (round(low / 2 + high / 2, digits), round(high, digits)):
            if low < rounded <= high:
                return rounded + 0.0  # never -0.0
    return high
