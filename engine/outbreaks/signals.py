"""Each period's evidence that a cause is more common than expected, in nats.

Share: a record with posterior q is (1 + rise x q) / (1 + rise x share) times as likely if the cause's odds have risen.
With the share taken from history that is a true likelihood ratio even where the model is wrong, since it averages 1.

Count: the soft count as a quasi-Poisson variable. It sees what a share cannot: more records that all have one cause.

Both are divided by how much more the count varies than chance explains, and the count also by how far busy days come
in runs.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.outbreaks import constants
from engine.outbreaks.baseline import Dispersion, Forecast, Persistence, Shares, Volumes, divided, shrunk_ratio
from engine.outbreaks.tallies import CASES, LOGS, RECORDS, SQUARES

SIGNALS = ("share", "count")
_RISES = constants.RISES[:, None]


@dataclass(frozen=True)
class Period:
    """One day on which some source reported."""

    weekday: int
    tallies: Floats  # (runs, sources, SUMS, causes)
    reporting: Bools  # (runs, sources)
    share: Forecast
    count: Forecast
    expected_of_new: Floats  # (runs, causes): the part of the share's expectation at sources too new for the count
    evidence: Floats  # (runs, SIGNALS x RISES, causes)

    @property
    def records(self) -> Floats:
        """(runs, sources)"""
        return self.tallies[:, :, RECORDS, 0]


class Signals:
    """Reads a stream one day at a time. What it says of a day depends on no later one."""

    def __init__(self, runs: int, sources: int, causes: int) -> None:
        self.volumes = Volumes(runs, sources)
        self.shares = Shares(runs, sources, causes)
        self.share_dispersion = Dispersion(runs, causes)
        self.count_dispersion = Dispersion(runs, causes)
        self.persistence = Persistence(runs, causes)
        self.waiting: deque[Period] = deque()
        self.learned = 0

    def read(self, weekday: int, tallies: Floats, alerted: Bools) -> Period | None:
        """Weigh a day's tallies, (runs, sources, SUMS, causes). `alerted` is (runs, causes). None if none reported."""
        reporting = self.volumes.reporting(weekday, tallies[:, :, RECORDS, 0])
        if not reporting.any():
            return None
        while len(self.waiting) > min(constants.GUARD_BAND, self.learned // constants.GUARD_GROWTH):
            self._learn(self.waiting.popleft(), alerted)
        shares, relative_variances = self.shares.expected(tallies)
        relative_variances = relative_variances * self._thinness()[..., None]
        count, count_evidence, relative_variances = self._count(weekday, tallies, reporting, shares, relative_variances)
        share, share_evidence = self._share(tallies, shares, relative_variances)
        evidence = np.concatenate([share_evidence, count_evidence], axis=1) - constants.ALLOWANCE
        of_new = (tallies[:, :, RECORDS] * shares * (self.volumes.learned == 0)[..., None]).sum(axis=1)
        self.waiting.append(Period(weekday, tallies, reporting, share, count, of_new, evidence))
        return self.waiting[-1]

    def _thinness(self) -> Floats:
        """How many times the error of each source's history counts: (runs, sources).

        One that joined late is judged by its first few periods for weeks on end, and their error is the same each day.
        """
        learned = self.volumes.learned
        is_late = (learned > 0) & (learned < self.learned - constants.GUARD_BAND)
        return np.where(is_late, np.interp(learned, constants.START_UP_PERIODS, (constants.OUTGROWN_ERROR, 1)), 1)

    def _share(self, tallies: Floats, shares: Floats, relative_variances: Floats) -> tuple[Forecast, Floats]:
        case, records = self.shares.case_weight, tallies[:, :, RECORDS]
        expected = records * shares
        sampling = expected * np.maximum(case[:, None] - shares, constants.LEAST_VARIANCE * case[:, None])
        estimation, observed = expected**2 * relative_variances, tallies[:, :, CASES].sum(axis=1)
        forecast = self.share_dispersion.forecast(
            observed, expected.sum(axis=1), sampling.sum(axis=1), estimation.sum(axis=1), case
        )
        ratios = tallies[:, :, LOGS] - records[:, :, None] * np.log1p(_RISES * shares[:, :, None])
        # The doubt about a short history must not drown what a long one shows. But beside a source that has none yet,
        # the others' ordinary records would then drown an outbreak there.
        dispersion = divided(forecast.variance - forecast.estimation_variance, forecast.sampling_variance)
        all_known = ~((records > 0) & (self.volumes.learned == 0)[..., None]).any(axis=1, keepdims=True)
        own = all_known * divided(sampling, dispersion[:, None] * sampling + estimation)
        trust = np.maximum(divided(forecast.sampling_variance, forecast.variance)[:, None], own)
        return forecast, (ratios * trust[:, :, None]).sum(axis=1)

    def _count(
        self, weekday: int, tallies: Floats, reporting: Bools, shares: Floats, relative_variances: Floats
    ) -> tuple[Forecast, Floats, Floats]:
        """Also returns the shares' relative variances, widened where the stream has outgrown its history."""
        # A new source adds records without any outbreak, so it is left out until its volume is known.
        known = reporting & (self.volumes.learned > 0)
        volume, volume_variance = self.volumes.expected(weekday)
        volume = volume * known
        sums = (tallies[:, :, : LOGS.start] * known[:, :, None, None]).sum(axis=1)
        observed, usual_case = sums[:, CASES].copy(), self.shares.case_weight
        expected = volume[..., None] * shares
        busy = _volume_factor(sums, volume.sum(axis=1)[:, None], expected.sum(axis=1) / usual_case)[:, None]
        expected *= busy
        relative_variances = relative_variances * np.interp(busy, constants.OUTGROWN, (1, constants.OUTGROWN_ERROR))

        case = np.maximum(usual_case, divided(sums[:, SQUARES], observed))
        mean = expected.sum(axis=1)
        estimation = (expected**2 * (relative_variances + volume_variance[..., None])).sum(axis=1)
        forecast = self.count_dispersion.forecast(observed, mean, case * mean, estimation, case)
        ratios = observed[:, None] * np.log1p(_RISES) - mean[:, None] * _RISES
        evidence = ratios * divided(mean, forecast.variance + self.persistence.variance(forecast))[:, None]
        return (
            forecast,
            np.where(case[:, None] < constants.VAGUE, np.minimum(evidence, 0.0), evidence),
            relative_variances,
        )

    def _learn(self, period: Period, alerted: Bools) -> None:
        weight, scale, day_weight = self._weights(period, alerted)
        self.shares.learn(period.tallies, weight, scale)
        self.volumes.learn(period.weekday, period.records, period.reporting, day_weight)
        self.share_dispersion.learn(period.share, weight * ~alerted)
        self.count_dispersion.learn(period.count, weight * ~alerted)
        self.persistence.learn(period.weekday, period.count, weight * ~alerted)
        self.learned += 1

    def _weights(self, period: Period, alerted: Bools) -> tuple[Floats, Floats, Floats]:
        """A period's weight for each cause, the factor that trims its soft counts, and the weight of its volume."""
        share, ones = period.share, np.ones(alerted.shape)
        if self.learned < constants.SETTLED:
            return ones, ones, ones[:, :1]
        # An outbreak that swells the volume also dilutes every other cause's share.
        cases = (alerted * np.maximum(share.excess, period.count.excess).clip(min=0) / share.case_weight).sum(axis=1)
        swelling = divided(cases, period.records.sum(axis=1))[:, None]
        day_weight = np.interp(swelling, (0, constants.SWOLLEN), (1, constants.SWOLLEN_WEIGHT))
        scale = np.minimum(1.0, divided(share.expected + share.outlier_limit, share.observed))
        return np.minimum(day_weight, np.where(alerted, constants.ALERT_WEIGHT, 1.0)), scale, day_weight


def _volume_factor(sums: Floats, volume: Floats, alike: Floats) -> Floats:
    """The factor by which a busy day lifts every cause: (runs, causes).

    The records that look nothing like a cause measure it. Of the `volume` that was expected, `alike` look like it.
    """
    others, usual = sums[:, RECORDS] - divided(sums[:, CASES] ** 2, sums[:, SQUARES]), np.maximum(volume - alike, 0.0)
    worth = constants.BUSY_PRIOR / (1 + usual / constants.BUSY_RECORDS)
    # Belief in an ordinary day fades once the day is plainly none, or a small stream that grew would alarm for weeks.
    ordinary = np.minimum(1.0, divided(constants.OUTGROWN[0] * np.maximum(usual, 1.0), others))
    factor = shrunk_ratio(others, usual, worth * ordinary**constants.BUSY_FADING)
    weight = np.clip(divided(usual, volume) / constants.FEW_OTHERS - 1, 0.0, 1.0)
    return 1 + weight * np.maximum(0.0, factor - 1)
