"""Each disease's nearest neighbours, by the cosine of their profiles."""

from typing import Any

import numpy as np
import scipy

from engine.arrays import TINY, Floats, chunks

NEIGHBOURS = 20
# A term that more diseases have than this says little of likeness, and comparing all its pairs would take seconds.
MOST_SHARING = 1000
SELF_WEIGHT = 0.1  # among the squared cosines, so that neighbours which are all far off count for little
_ENTRIES_AT_ONCE = 250_000


def lookalikes(profiles: Any, information: Floats) -> Any:
    """(diseases, diseases): each row's shares of its neighbours. `profiles` is (terms, diseases)."""
    weighted = scipy.sparse.diags_array(information**2) @ profiles
    lengths = np.sqrt(weighted.power(2).sum(axis=0))
    telling = weighted[np.flatnonzero(np.diff(weighted.indptr) <= MOST_SHARING)]
    units = (telling @ scipy.sparse.diags_array(1 / (lengths + TINY))).astype(np.float32)
    by_disease, count = units.T.tocsr(), profiles.shape[1]
    parts = []
    for rows in chunks(count, max(1, _ENTRIES_AT_ONCE // count)):
        cosines = (by_disease[rows] @ units).toarray()
        np.fill_diagonal(cosines[:, rows], 0)
        # Those that tie at the cut all miss it, so the order of the diseases does not matter.
        cut = -np.partition(-cosines, NEIGHBOURS)[:, [NEIGHBOURS]] if count > NEIGHBOURS else 0
        near = np.divmod(np.flatnonzero(cosines > cut), count)
        parts.append(scipy.sparse.csr_array((cosines[near] ** 2, near), shape=cosines.shape))
    weights = scipy.sparse.vstack(parts, format="csr")
    return scipy.sparse.diags_array(1 / (weights.sum(axis=1) + SELF_WEIGHT)) @ weights
