"""The evidence that an alarm needs, found by running the detector on quiet streams simulated from the model.

One threshold serves every cause and signal of a knowledge base, so the rate is the base's and not each series'.
"""

import math

import numpy as np

from engine.arrays import Floats
from engine.outbreaks import constants
from engine.outbreaks.constants import BLOCK, BLOCKS, RISES, RUNS
from engine.outbreaks.scoring import Scorer
from engine.outbreaks.signals import SIGNALS, Signals
from engine.outbreaks.tallies import record_tallies

DAYS_A_YEAR = 365.25


class Thresholds:
    """Thresholds for one model and false-alarm rate. `known` holds those found so far, for the caller to keep."""

    def __init__(self, scorer: Scorer, per_year: float, known: dict[str, float] | None = None) -> None:
        self._scorer, self.per_year, self.known = scorer, per_year, dict(known or {})

    def __call__(self, volume: float, weekly: bool) -> float:
        """The evidence, in nats, that raises an alarm on a stream of `volume` records a day, or a week."""
        # The threshold changes slowly with the volume, so a few simulations serve a stream for life.
        volume = 4.0 ** np.clip(round(math.log(max(volume, 1e-3), 4)), -1, 5)
        key = f"{volume:g} a {'week' if weekly else 'day'}"
        if key not in self.known:
            margin = constants.MARGIN if len(self._scorer.causes) > 1 else constants.SINGLE_CAUSE_MARGIN
            rate = margin * self.per_year * (7 if weekly else 1) / DAYS_A_YEAR
            self.known[key] = _simulated_threshold(self._scorer.quiet, volume, weekly, rate, np.random.default_rng(0))
        return self.known[key]


def _simulated_threshold(
    posteriors: Floats, volume: float, weekly: bool, rate: float, rng: np.random.Generator
) -> float:
    """The threshold that quiet streams of `volume` records a period pass `rate` times a period."""
    causes = posteriors.shape[1]
    chosen = rng.permutation(causes)[: constants.SIMULATED_CAUSES]
    peaks = np.sort(_quiet_peaks(posteriors[:, chosen].astype(np.float64), volume, weekly, rng), axis=None)[::-1]
    allowed = rate * RUNS * BLOCK * BLOCKS * len(chosen) / causes
    counted = min(max(constants.ENOUGH_ALARMS, round(allowed)), len(peaks) // 2)
    # Past the simulated range, a CUSUM of log-likelihood ratios alarms e times less often for each further nat.
    beyond = math.log(counted / allowed) + constants.UNSIMULATED_MARGIN * math.log(causes / len(chosen))
    return max(1.0, float(peaks[counted]) + beyond)


def _quiet_peaks(posteriors: Floats, volume: float, weekly: bool, rng: np.random.Generator) -> Floats:
    """The highest that any of a cause's CUSUMs gets in each block of periods: (blocks, runs, causes)."""
    causes = posteriors.shape[1]
    quarters = _quarter_days(posteriors, volume, rng)
    signals, alerted = Signals(RUNS, 1, causes), np.zeros((RUNS, causes), dtype=np.bool_)
    sums, peaks = np.zeros((RUNS, len(SIGNALS) * len(RISES), causes)), np.zeros((BLOCKS, RUNS, causes))
    for number in range(-constants.MEMORY, BLOCK * BLOCKS):
        tallies = quarters[rng.integers(len(quarters), size=(4, RUNS, 1))].sum(axis=0)
        if period := signals.read(0 if weekly else number % 7, tallies, alerted):
            sums = np.maximum(0.0, sums + period.evidence)
        if number >= 0:
            np.maximum(peaks[number // BLOCK], sums.max(axis=1), out=peaks[number // BLOCK])
    return peaks


def _quarter_days(posteriors: Floats, volume: float, rng: np.random.Generator) -> Floats:
    """Tallies to build days from. Drawing four of them costs the same at any volume, and hardly repeats a day."""
    each = record_tallies(posteriors, np.broadcast_to(posteriors.mean(axis=0), posteriors.shape))
    sizes = rng.poisson(volume / 4, size=4000)
    return np.stack([each[rng.integers(len(each), size=size)].sum(axis=0) for size in sizes])
