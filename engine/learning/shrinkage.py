"""Rows pulled towards a simpler table, by as much as the counts themselves suggest."""

import numpy as np
import scipy

from engine.arrays import Floats, normalised

STRENGTHS = np.array([0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256])


def shrunk(counts: Floats, towards: Floats, strength: float) -> Floats:
    """Each row as if it had `strength` more cases, spread as `towards` is. With no cases at all it is `towards`."""
    weights = counts + strength * towards
    return np.where(weights.sum(axis=-1, keepdims=True) > 0, normalised(weights), towards)


def log_evidence(counts: Floats, towards: Floats, strengths: Floats) -> Floats:
    """The Dirichlet-multinomial marginal likelihood of (rows, states) counts, for each strength."""
    seen = counts > 0
    pseudo = strengths[:, None] * np.broadcast_to(towards, counts.shape)[seen]
    cells = scipy.special.gammaln(pseudo + counts[seen]) - scipy.special.gammaln(pseudo)
    rows = scipy.special.gammaln(strengths[:, None]) - scipy.special.gammaln(strengths[:, None] + counts.sum(axis=1))
    return np.asarray(cells.sum(axis=1) + rows.sum(axis=1))


def towards_pooled(counts: Floats) -> tuple[Floats, float]:
    """The pooled distribution of (rows, states) counts, and the strength with the best marginal likelihood."""
    pooled = normalised(counts.sum(axis=0) + 1)
    # Where the counts cannot choose, as with one case a row, a slight preference settles on a middling strength.
    preference = -0.01 * np.log2(STRENGTHS / 2) ** 2
    return pooled, float(STRENGTHS[np.argmax(log_evidence(counts, pooled, STRENGTHS) + preference)])
