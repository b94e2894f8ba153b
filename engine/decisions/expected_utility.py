"""Choosing by expected utility (Heckerman 1988, equation 10), and what a finding is worth before it is known.

Utilities are held as losses: `losses[d, c]` is the harm of making choice c for a case that has diagnosis d. Where
diagnoses can occur together, their losses add up.
"""

import numpy as np

from engine.arrays import Floats, Ints


def expected_losses(probabilities: Floats, losses: Floats) -> Floats:
    """(…, diagnoses) and (diagnoses, choices) give (…, choices). The best choice is the smallest."""
    return probabilities @ losses


def values_of_information(joint: Floats, starts: Ints, losses: Floats) -> Floats:
    """The fall in expected loss from learning each finding before choosing: (findings,).

    `joint` is P(diagnosis, value): (diagnoses, values of all findings), and `starts` says where each finding begins.
    """
    if not len(starts):
        return np.zeros(0)
    by_value = expected_losses(joint.T, losses)
    blind = np.add.reduceat(by_value, starts).min(axis=1)
    informed = np.add.reduceat(by_value.min(axis=1), starts)
    # A finding that cannot change the choice is worth exactly nothing. Rounding must not rank such findings.
    return np.where(blind - informed > 1e-9 * np.abs(blind), blind - informed, 0.0)


def by_worth(net_values: Floats, gains: Floats) -> Ints:
    """Best first. Many findings are worth nothing alone, so the gain breaks ties."""
    return np.lexsort((-gains, -net_values))


def deciding_diagnosis(probabilities: Floats, losses: Floats, best: int, rival: int) -> int:
    """The diagnosis whose risk does most to put the best choice ahead of a rival."""
    return int(np.argmax(probabilities * (losses[:, rival] - losses[:, best])))
