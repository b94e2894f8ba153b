"""The chance that at least one of some causes is present.

Causes that explain the same findings compete, so it is neither the sum of their chances nor 1 minus the product of
their absences. By the chain rule, P(none) = P(not the first) P(not the second | not the first) …
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import TINY, Floats, top

MOST_CHAINED = 24  # the likeliest of a group; the others are taken as independent of each other, given none of those


def chance_of_any(restricted: Callable[[Floats], Floats], reported: Floats, columns: Sequence[int]) -> float:
    """`restricted` is an algorithm's, `reported` the posteriors that people see, and `columns` the causes among them.

    Where a temperature sets `reported` apart from the algorithm's own, the result keeps its ratio to their sum.
    """
    places = np.array(columns)[top(reported[list(columns)])]
    chained = min(len(places), MOST_CHAINED)
    masks = np.ones((len(reported), min(len(places), MOST_CHAINED + 1)))
    masks[places[:chained]] = np.tri(chained, masks.shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):  # once a cause is certain, what follows is impossible
        posteriors = np.nan_to_num(restricted(masks))
    given_none = posteriors[places, np.minimum(np.arange(len(places)), masks.shape[1] - 1)]
    total = reported[places].sum()
    chance = (1 - np.prod(1 - given_none)) * total / max(posteriors[places, 0].sum(), TINY)
    return float(np.clip(chance, reported[places[0]], min(total, 1.0)))
