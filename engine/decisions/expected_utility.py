"""Choosing by expected utility (Heckerman 1988, equation 10).

Utilities are held as losses: `losses[d, c]` is the harm of making choice c for a case that has diagnosis d. Where
diagnoses can occur together, their losses add up.
"""

import numpy as np

from engine.arrays import Floats, Ints


def expected_losses(probabilities: Floats, losses: Floats) -> Floats:
    """(…, diagnoses) and (diagnoses, choices) give (…, choices). The best choice is the smallest."""
    return probabilities @ losses


def by_worth(net_values: Floats, gains: Floats) -> Ints:
    """Best first. Many findings are worth nothing alone, so the gain breaks ties."""
    return np.lexsort((-gains, -net_values))


def deciding_diagnosis(probabilities: Floats, losses: Floats, best: int, rival: int) -> int:
    """The diagnosis whose risk does most to put the best choice ahead of a rival."""
    return int(np.argmax(probabilities * (losses[:, rival] - losses[:, best])))
