"""The chance that at least one of some causes is present.

Causes that explain the same findings compete, so it is neither the sum of their chances nor 1 minus the product of
their absences. By the chain rule, P(none) = P(not the first) P(not the second | not the first) …
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import TINY, Floats, top
from engine.inference.algorithm import Algorithm, Beliefs
from engine.inference.causes.beliefs import TwoLayerBeliefs
from engine.inference.evidence import Evidence

MOST_CHAINED = 24  # the likeliest of a group; the others are taken as independent of each other, given none of those
_MOST_WORK = 100_000_000  # entries passed over for all groups: where the sweep is costly, fewer are chained


def chances_of_any(
    algorithm: Algorithm, beliefs: Beliefs, counted: Evidence, groups: Sequence[Sequence[int]]
) -> list[float]:
    """For each group of places on the diagnosis axis. The beliefs are those that the algorithm gave for the answers."""
    if beliefs.layout.single:
        return [float(beliefs.posteriors[list(columns)].sum()) for columns in groups]
    restricted: Callable[[Floats], Floats]
    if isinstance(beliefs, TwoLayerBeliefs):
        work = max(beliefs.sweep.work * len(beliefs.shares) * len(groups), 1)
        restricted, most = beliefs.restricted, int(np.clip(_MOST_WORK // work, 1, MOST_CHAINED))
    else:
        restricted, most = algorithm.restricted(counted), MOST_CHAINED
    return [_chance_of_any(restricted, beliefs.posteriors, columns, most) for columns in groups]


def _chance_of_any(
    restricted: Callable[[Floats], Floats], reported: Floats, columns: Sequence[int], most: int
) -> float:
    """`restricted` is an algorithm's, `reported` the posteriors that people see, and `columns` the causes among them.

    Where a temperature sets `reported` apart from the algorithm's own, the result keeps its ratio to their sum.
    """
    places = np.array(columns)[top(reported[list(columns)])]
    chained = min(len(places), most)
    masks = np.ones((len(reported), min(len(places), most + 1)))
    masks[places[:chained]] = np.tri(chained, masks.shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):  # once a cause is certain, what follows is impossible
        posteriors = np.nan_to_num(restricted(masks))
    given_none = posteriors[places, np.minimum(np.arange(len(places)), masks.shape[1] - 1)]
    total = reported[places].sum()
    chance = (1 - np.prod(1 - given_none)) * total / max(posteriors[places, 0].sum(), TINY)
    return float(np.clip(chance, reported[places[0]], min(total, 1.0)))
