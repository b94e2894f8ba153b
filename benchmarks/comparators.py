"""The detectors that ours is measured against. Each takes arrays whose last axis is days."""

import numpy as np

from engine.arrays import Floats


def ears_c2(counts: Floats, least_deviation: float = 0.5) -> Floats:
    """EARS C2 (Hutwagner et al. 2003): a count's z-score against the seven days that end three days before it.

    The first nine days have no baseline and score 0. The floor on the deviation spares sparse series a division by 0.
    """
    baselines = np.lib.stride_tricks.sliding_window_view(counts[..., :-3], 7, axis=-1)
    scores = np.zeros(counts.shape)
    deviations = np.maximum(baselines.std(axis=-1, ddof=1), least_deviation)
    scores[..., 9:] = (counts[..., 9:] - baselines.mean(axis=-1)) / deviations
    return scores


def mean_posterior_signal(cases: Floats, priors: Floats, records: Floats, window: int) -> Floats:
    """Perry and Van Allen's signal: the mean posterior over the last `window` days, less the mean prior."""
    return _trailing(cases - priors, window) / np.maximum(_trailing(records, window), 1)


def _trailing(values: Floats, window: int) -> Floats:
    totals = np.cumsum(values, axis=-1, dtype=np.float64)
    totals[..., window:] -= totals[..., :-window].copy()
    return totals
