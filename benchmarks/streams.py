"""Streams of scored records for the outbreak benchmarks, many runs at once, and the detectors' alarms on them."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from scipy import sparse

from engine.arrays import Bools, Floats, Ints
from engine.inference.diagnoser import Diagnoser
from engine.outbreaks.constants import QUIET_DAYS
from engine.outbreaks.monitor import Episode, Monitor
from engine.outbreaks.scoring import Patterns, Scorer
from engine.outbreaks.tallies import SUMS, record_tallies
from engine.outbreaks.thresholds import DAYS_A_YEAR, Thresholds
from engine.sampling import sample_cases

MONDAY = date(2001, 1, 1)
HISTORY = 56  # days


@dataclass(frozen=True)
class Days:
    """What each detector sees."""

    tallies: Floats  # (runs, days, SUMS, causes + 1)
    symptoms: Floats  # (runs, days, findings): how many records have each finding's first value, its "yes"

    def __add__(self, other: "Days") -> "Days":
        return Days(self.tallies + other.tallies, self.symptoms + other.symptoms)


class Pool:
    """Records that are scored once, and then drawn from with replacement."""

    def __init__(self, scorer: Scorer, codes: Ints) -> None:
        distinct, self._rows = np.unique(codes, axis=0, return_inverse=True)
        scored = scorer.score(Patterns(distinct, {}))
        self._tallies = record_tallies(scored.watched, scored.watched_priors).reshape(len(distinct), -1)
        self._symptoms = (distinct == 0).astype(float)

    @classmethod
    def sampled(cls, scorer: Scorer, world: Diagnoser, given: dict[str, int], rng: np.random.Generator) -> "Pool":
        return cls(scorer, sample_cases(world, 50_000, rng, given=given).codes)

    def days(self, rates: Floats, rng: np.random.Generator) -> Days:
        """A Poisson number of records for each of (runs, days)."""
        parts = []
        for counts in rng.poisson(rates):
            rows = rng.choice(self._rows, counts.sum())
            ends = np.append(0, counts.cumsum())
            drawn = sparse.csr_array((np.ones(len(rows)), rows, ends), shape=(len(counts), len(self._tallies)))
            parts.append(Days((drawn @ self._tallies).reshape(len(counts), SUMS, -1), drawn @ self._symptoms))
        return Days(np.stack([part.tallies for part in parts]), np.stack([part.symptoms for part in parts]))


def episodes(scorer: Scorer, thresholds: Thresholds, tallies: Floats, step: int = 1) -> list[list[Episode]]:
    """The product's own monitor over (runs, periods, SUMS, causes + 1), with a period every `step` days.

    Several sources are a further axis after the periods.
    """
    tallies = tallies if tallies.ndim == 5 else tallies[:, :, None]
    runs, periods, sources, _, causes = tallies.shape
    monitor = Monitor((runs, sources, causes), thresholds, scorer.misattribution)
    for day in range(periods * step):
        monitor.advance(MONDAY + timedelta(days=day), tallies[:, day // step] * (day % step == 0))
    return monitor.episodes


def raised(found: list[list[Episode]], days: int, cause: int | None = None) -> Ints:
    """How many alerts each day raised, for one cause or for any: (runs, days)."""
    counts = np.zeros((len(found), days), dtype=np.intp)
    for run, each in enumerate(found):
        for episode in each:
            counts[run, (episode.raised - MONDAY).days] += cause in (None, episode.cause)
    return counts


def onsets(alarms: Bools, quiet: int = QUIET_DAYS) -> Bools:
    """A rival's alerts. As with ours, alarms that follow each other closely are one. The last axis is time."""
    totals = np.cumsum(alarms, axis=-1)
    recent = totals.copy()
    recent[..., quiet + 1 :] -= totals[..., : -quiet - 1]
    return alarms & (recent == 1)


def a_year(alerts: Ints | Bools) -> float:
    """Alerts a year after the first eight weeks, over all series: (runs, …, days)."""
    return float(alerts[..., HISTORY:].sum() / len(alerts) / (alerts.shape[-1] - HISTORY) * DAYS_A_YEAR)


def matching_threshold(scores: Floats, per_year: float) -> float:
    """The lowest threshold at which a rival's scores on quiet streams give no more alerts a year than this."""
    low, high = float(np.quantile(scores, 0.95)), float(scores.max())
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (low, middle) if a_year(onsets(scores > middle)) <= per_year else (middle, high)
    return high
