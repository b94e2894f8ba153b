"""Everything that the detector needs to know of a set of records, as sums.

A tally has the shape (SUMS, causes). Tallies add, so a day's records can arrive in any order and in any number of
parts, and ten years of history can be replayed without reading one record.
"""

import numpy as np

from engine.arrays import Floats
from engine.outbreaks.constants import RISES

RECORDS = 0  # how many there are, repeated for every cause
PRIOR = 1  # their priors, given their context
CASES = 2  # their posteriors: the soft count
SQUARES = 3
POINTING = 4  # how many make the cause more likely than not
LOGS = slice(5, 5 + len(RISES))  # log(1 + rise x posterior), for each rise
SUMS = LOGS.stop


def record_tallies(posteriors: Floats, priors: Floats) -> Floats:
    """A tally for each record: (records, causes) twice -> (records, SUMS, causes)."""
    plain = np.stack([np.ones_like(posteriors), priors, posteriors, posteriors**2, posteriors > 0.5], axis=1)
    return np.concatenate([plain, np.log1p(RISES[:, None] * posteriors[:, None, :])], axis=1)


def tally(posteriors: Floats, priors: Floats, counts: Floats) -> Floats:
    """The tally, (SUMS, causes), of distinct records that each occurred `counts` times: (records,)."""
    return np.tensordot(counts, record_tallies(posteriors, priors), axes=1)
