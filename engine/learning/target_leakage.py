"""Target leakage: how far one column gives the diagnosis away."""

import numpy as np

from engine.arrays import Ints

# With fewer cases, or fewer errors to remove, an honest finding can easily look perfect.
MIN_CASES, MIN_ERRORS = 30, 10


def leakage(values: Ints, labels: Ints) -> float:
    """Goodman and Kruskal's lambda: the share of ZeroR's errors that the column alone removes.

    `values` and `labels` are codes, (cases,), with -1 for a missing value. A value seen once would name its own case's
    diagnosis, so it earns nothing. The result is 0 where there are too few cases to tell.
    """
    values, labels = values[values >= 0], labels[values >= 0]
    if len(values) < MIN_CASES or (errors := len(labels) - np.bincount(labels).max()) < MIN_ERRORS:
        return 0.0
    pairs, counts = np.unique(values * (labels.max() + 1) + labels, return_counts=True)
    right = np.zeros(values.max() + 1, dtype=np.intp)
    np.maximum.at(right, pairs // (labels.max() + 1), np.where(counts > 1, counts, 0))
    return max(0.0, float(1 - (len(labels) - right.sum()) / errors))
