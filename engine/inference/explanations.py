"""The likeliest joint states of the diagnosis variables, with everything else summed out."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Bools, Floats
from engine.inference.layout import ValueLayout

# Likeliest first: the places on the diagnosis axis of the states that are not normal, and the probability.
RankedExplanations = list[tuple[list[int], float]]

_MAX_WIDTH = 1024  # partial explanations kept at once


def likeliest(
    layout: ValueLayout, posteriors_under: Callable[[Floats], Floats], normal: Bools, limit: int
) -> RankedExplanations:
    """Fix one variable after another, keeping the likeliest beginnings.

    No explanation is likelier than its beginning, so the search is widened until nothing dropped could have won.
    """
    width = 2 * limit
    while True:
        masks, probabilities, dropped = _search(layout, posteriors_under, normal, width)
        if dropped <= probabilities[:limit].min() or width >= _MAX_WIDTH:
            causes = [np.flatnonzero((mask > 0) & ~normal).tolist() for mask in masks.T[:limit]]
            return list(zip(causes, probabilities.tolist(), strict=False))
        width *= 4


def options_of(normal: Bools) -> Floats:
    """(options, states): each state that is not normal, and the normal ones as one."""
    disorders = np.eye(len(normal))[~normal]
    return np.vstack([disorders, normal]) if normal.any() else disorders


def _search(
    layout: ValueLayout, posteriors_under: Callable[[Floats], Floats], normal: Bools, width: int
) -> tuple[Floats, Floats, float]:
    masks, probabilities, dropped = np.ones((layout.column_count, 1)), np.ones(1), 0.0
    for columns in layout.columns.values():
        options = options_of(normal[columns])
        extended = (options @ posteriors_under(masks)[columns] * probabilities).ravel()
        order = np.argsort(-extended, kind="stable")[: np.count_nonzero(extended)]
        dropped = extended[order[width:]].max(initial=dropped)
        option, beginning = np.divmod(order[:width], len(probabilities))
        masks, probabilities = masks[:, beginning], extended[order[:width]]
        masks[columns] = options[option].T
    return masks, probabilities, dropped


def leading(posterior: Floats, normal: Bools, limit: int) -> RankedExplanations:
    """With one diagnosis variable, an explanation is a state."""
    best = np.argsort(-np.where(normal, -1, posterior), kind="stable")[:limit].tolist()
    ranked: RankedExplanations = [([state], float(posterior[state])) for state in best if not normal[state]]
    ranked.append(([], float(posterior[normal].sum())))
    return sorted((pair for pair in ranked if pair[1] > 0), key=lambda pair: -pair[1])[:limit]
