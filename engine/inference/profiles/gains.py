"""Which term to ask about next: the expected rise in log2 P(the true disease), from a yes.

Where an answer is weighed by its true likelihoods, that is the mutual information (Barber and Agakov 2003). Here it is
an estimate, which leaves out what ancestors and look-alikes add, and the little that a no tells.
"""

from typing import Any

import numpy as np

from engine.arrays import TINY, Floats
from engine.inference.profiles.annotations import compact, with_entries

LEADERS = 500  # diseases that count by their posteriors; the rest share what is left as their priors do


class ProfileGains:
    def __init__(self, raised: Any, support: Any, background: Floats, prior: Floats) -> None:
        """From the matrices of `Profiles`."""
        self._background, self._prior = background, prior
        # All three are (diseases, terms), with their entries in the same places.
        support = compact(support.T)
        raised = with_entries(support, raised.astype(np.float32).T.tocsr().data)
        chances = raised.data + self._background.astype(np.float32)[support.indices]
        self._matrices = raised, support, with_entries(support, chances * np.log1p(support.data))
        self._at_prior = [self._prior.astype(np.float32) @ matrix for matrix in self._matrices]

    def given(self, posterior: Floats) -> Floats:
        """Bits, for every term."""
        leaders = np.sort(np.argpartition(-posterior, min(LEADERS, len(posterior) - 1))[:LEADERS])
        left, left_before = (np.delete(chances, leaders).sum() for chances in (posterior, self._prior))
        share = left / (left_before + TINY)
        weights = (posterior[leaders] - share * self._prior[leaders]).astype(np.float32)
        raised, support, scores = (
            weights @ matrix[leaders] + share * at_prior
            for matrix, at_prior in zip(self._matrices, self._at_prior, strict=True)
        )
        rise = scores - (self._background + raised) * np.log1p(support)
        return np.asarray(rise.clip(min=0) / np.log(2))
