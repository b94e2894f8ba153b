"""Sums each period's evidence in CUSUMs (Page 1954), and turns their alarms into one episode for each outbreak."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np

from engine.arrays import Floats
from engine.outbreaks import constants
from engine.outbreaks.baseline import Forecast, divided
from engine.outbreaks.constants import RISES
from engine.outbreaks.signals import SIGNALS, Period, Signals


@dataclass
class Episode:
    """An outbreak as far as it is known. The last cause is "nothing explains it"."""

    cause: int
    signal: str
    start: date  # when the evidence began to build
    raised: date
    last: date  # the latest alarm
    evidence: float
    threshold: float
    history: int  # periods that had been learned from
    ongoing: bool = True

    def overlaps(self, other: "Episode") -> bool:
        return self.start <= other.last and other.start <= self.last


@dataclass(frozen=True)
class _Outcome:
    """What an alarm looks back on, of a `Forecast`. With thousands of causes the rest is too much to keep."""

    observed: Floats
    expected: Floats
    case_weight: Floats

    @classmethod
    def of(cls, forecast: Forecast) -> "_Outcome":
        return cls(forecast.observed, forecast.expected, forecast.case_weight)

    @property
    def excess(self) -> Floats:
        return self.observed - self.expected


@dataclass(frozen=True)
class _Past:
    day: date
    share: _Outcome
    count: _Outcome
    share_variance: Floats
    expected_of_new: Floats


class Monitor:
    """Watches streams, which all have the same sources and causes, through every calendar day in order.

    `shape` is (runs, sources, causes). `threshold(records a period, weekly)` gives the evidence that raises an alarm,
    as `Thresholds` does, and `misattribution` is that of `Scorer`. `episodes` gathers a list for each run.
    """

    def __init__(
        self,
        shape: tuple[int, int, int],
        threshold: Callable[[float, bool], float],
        misattribution: Callable[[int], Floats],
    ) -> None:
        runs, _, causes = shape
        self.signals = Signals(*shape)
        self.episodes: list[list[Episode]] = [[] for _ in range(runs)]
        self._threshold, self._misattribution = threshold, misattribution
        self._cusums = np.zeros((runs, len(SIGNALS) * len(RISES), causes))
        self._lengths = np.zeros(self._cusums.shape, dtype=np.intp)
        self._alerted = np.zeros((runs, causes), dtype=np.bool_)
        self._open: dict[tuple[int, int], Episode] = {}
        self._past: deque[_Past] = deque(maxlen=constants.MEMORY)

    def advance(self, day: date, tallies: Floats) -> Period | None:
        """Take a day's tallies, (runs, sources, SUMS, causes), zero where nothing was sent. None if all were silent."""
        period = self.signals.read(day.weekday(), tallies, self._alerted)
        weekly = self.signals.learned > 1 and bool(self.signals.volumes.weekly.all())
        quiet = 7 * constants.QUIET_WEEKS if weekly else constants.QUIET_DAYS
        for key in [key for key, episode in self._open.items() if (day - episode.last).days > quiet]:
            self._close(key)
        if period is None:
            return None
        share, count = _Outcome.of(period.share), _Outcome.of(period.count)
        self._past.append(_Past(day, share, count, period.share.variance, period.expected_of_new))
        self._cusums = np.maximum(0.0, self._cusums + period.evidence)
        self._lengths = np.where(self._cusums > 0, self._lengths + 1, 0)

        start_up = float(np.interp(self.signals.learned, constants.START_UP_PERIODS, (constants.START_UP, 0)))
        threshold = self._threshold(self._volume(period), weekly) + start_up
        peaks = self._cusums.max(axis=1)
        alarms = np.argwhere(peaks > np.where(self._alerted, constants.CONTINUING * threshold, threshold))
        # The strongest first, so that it can account for its look-alikes.
        for run, cause in sorted(alarms.tolist(), key=lambda alarm: -peaks[alarm[0], alarm[1]]):
            # A lone alarm that came to nothing, and may have been dismissed, must not hide a real outbreak after it.
            earlier = self._open.get((run, cause))
            isolated = earlier and earlier.last == earlier.raised and (day - earlier.last).days > quiet / 2
            if isolated and peaks[run, cause] > threshold:
                self._close((run, cause))
            self._alarm(run, cause, day, threshold)
        return period

    def patience(self) -> Floats:
        """The days without a record after which each source is silent: (runs, sources)."""
        volumes = self.signals.volumes
        periods = np.ceil(constants.OVERDUE / np.where(volumes.level > 0, volumes.level, constants.OVERDUE))
        return periods * np.where(volumes.weekly & (volumes.learned > 0), 7, 1)

    def _volume(self, period: Period) -> float:
        volumes = self.signals.volumes
        usual = np.where(volumes.learned > 0, volumes.level, period.records)
        return float((usual * period.reporting).sum(axis=1).mean())

    def _close(self, key: tuple[int, int]) -> None:
        self._open.pop(key).ongoing = self._alerted[key] = False

    def _alarm(self, run: int, cause: int, day: date, threshold: float) -> None:
        strongest = int(self._cusums[run, :, cause].argmax())
        signal = SIGNALS[strongest // len(RISES)]
        window = list(self._past)[-int(self._lengths[run, strongest, cause]) :]
        if signal == "share" and _others_fell(window, run, cause):
            self._cusums[run, : len(RISES), cause] = self._lengths[run, : len(RISES), cause] = 0
            return
        if (run, cause) in self._open:
            self._open[run, cause].last = day
        elif _one_record(window, signal, run, cause):
            return
        elif not self._is_misattributed(window, run, cause):
            evidence = float(self._cusums[run, strongest, cause])
            episode = Episode(cause, signal, window[0].day, day, day, evidence, threshold, self.signals.learned)
            self.episodes[run].append(episode)
            self._open[run, cause], self._alerted[run, cause] = episode, True
        self._cusums[run, :, cause] = self._lengths[run, :, cause] = 0

    def _is_misattributed(self, window: list[_Past], run: int, cause: int) -> bool:
        """Whether an open episode accounts for this rise: the cases of one disease also raise its look-alikes."""
        excess = np.sum([past.share.excess[run] for past in window], axis=0)
        variance = np.sum([past.share_variance[run] for past in window], axis=0)
        z_scores = divided(excess, np.sqrt(variance))
        stronger = np.flatnonzero(self._alerted[run] & (z_scores > z_scores[cause])).tolist()
        explained = sum(max(0.0, excess[other]) * self._misattribution(other)[cause] for other in stronger)
        remaining = excess[cause] - constants.MISATTRIBUTION_MARGIN * explained
        return bool(stronger) and remaining < constants.SIGNIFICANT * np.sqrt(variance[cause])


def _one_record(window: list[_Past], signal: str, run: int, cause: int) -> bool:
    """Whether a single record could be the whole excess. That is an alert only for a watched disease."""
    excess = sum(getattr(past, signal).excess[run, cause] for past in window)
    return bool(excess <= max(past.count.case_weight[run, cause] for past in window))


def _others_fell(window: list[_Past], run: int, cause: int) -> bool:
    """Whether a share rose only because other records went away, as they do when the flu season ends."""
    counted = [past for past in window if past.count.expected[run, cause] > 1e-6]
    by_share = sum(past.share.excess[run, cause] for past in counted)
    by_count = sum(past.count.excess[run, cause] for past in counted) + _new_sources_excess(counted, run, cause)
    return bool(counted) and by_count < constants.LEAST_RISE * by_share


def _new_sources_excess(window: list[_Past], run: int, cause: int) -> float:
    """The excess at the sources that the count leaves out, or 0 if it may be no more than their own mix of causes."""
    observed = sum(past.share.observed[run, cause] - past.count.observed[run, cause] for past in window)
    expected = sum(past.expected_of_new[run, cause] for past in window)
    ordinary = constants.NEW_SOURCE_MIX * expected
    case_weight = max((past.share.case_weight[run, cause] for past in window), default=1.0)
    chance = constants.SIGNIFICANT * np.sqrt(ordinary * case_weight) + case_weight
    return float(observed - expected) if observed > ordinary + chance else 0.0
