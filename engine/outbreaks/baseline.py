"""What a period should bring, learned from the periods before it.

Every array starts with an axis of runs, so that one pass simulates many streams. Each estimate comes with its own
uncertainty: that is what keeps a stream with no history, a new source or wrong priors from raising alarms.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.outbreaks import constants
from engine.outbreaks.tallies import CASES, PRIOR, RECORDS, SQUARES

TINY = 1e-12
DECAY = 1 - 1 / constants.MEMORY  # of the history, from one period to the next


def divided(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.maximum(denominator, TINY)


def shrunk_ratio(observed: Floats, expected: Floats, worth: Floats) -> Floats:
    """Observed over expected, drawn towards 1 by `worth` cases.

    Shrinking alone would never catch up with a sparse stream that is a hundred times its prior, and would alarm for
    ever. So every case but one always counts in full.
    """
    return np.maximum((observed + worth) / (expected + worth), divided(observed - worth, expected))


@dataclass(frozen=True)
class Forecast:
    """A soft count and its expectation: (runs, causes)."""

    observed: Floats
    expected: Floats
    sampling_variance: Floats  # if records were independent and the expectation exact
    estimation_variance: Floats  # of the expectation itself
    variance: Floats  # both, with overdispersion
    case_weight: Floats  # what one case adds to the soft count

    @property
    def excess(self) -> Floats:
        return self.observed - self.expected

    @property
    def outlier_limit(self) -> Floats:
        """The largest excess that is learned from in full."""
        return constants.OUTLIER * np.sqrt(self.variance) + self.case_weight

    @property
    def trimmed_excess(self) -> Floats:
        limit = self.outlier_limit
        return np.clip(self.excess, -limit, limit)

    @property
    def worth(self) -> Floats:
        """A period that expects less than one case, or whose expectation is uncertain, says little about dispersion."""
        certainty = divided(self.sampling_variance, self.sampling_variance + self.estimation_variance)
        return np.minimum(1.0, self.expected / self.case_weight) * certainty**2


class Dispersion:
    """How much more a count varies from period to period than chance explains: a weighted Pearson estimate."""

    def __init__(self, runs: int, causes: int) -> None:
        self.total, self.weight = np.zeros((2, runs, causes))

    def forecast(
        self, observed: Floats, expected: Floats, sampling: Floats, estimation: Floats, case_weight: Floats
    ) -> Forecast:
        """Completes a forecast from its sampling and estimation variances. All are (runs, causes)."""
        measured = np.maximum(0.0, (self.total - self.weight) / (self.weight + constants.DISPERSION_PRIOR))
        assumed = (constants.ASSUMED_VARIATION * expected) ** 2 * np.exp(-self.weight / constants.ASSUMED_PERIODS)
        variance = (1 + constants.HEAVY_TAILS * measured) * sampling + assumed + estimation
        return Forecast(observed, expected, sampling, estimation, variance, case_weight)

    def learn(self, forecast: Forecast, weight: Floats) -> None:
        sampling, estimation = forecast.sampling_variance, forecast.estimation_variance
        square, weight = forecast.trimmed_excess**2, weight * forecast.worth
        self.total = DECAY * self.total + weight * divided(square - estimation, sampling)
        self.weight = DECAY * self.weight + weight


class Persistence:
    """How far a day's excess goes with those of the six days before. Busy weeks hardly show in the dispersion."""

    def __init__(self, runs: int, causes: int) -> None:
        self.total, self.weight = np.zeros((2, runs, causes))
        self.latest = np.zeros((7, runs, causes))  # each weekday's excess, in standard deviations of sampling

    def variance(self, forecast: Forecast) -> Floats:
        """What a period adds to the variance of a sum over many, beyond its own: twice its covariances."""
        return np.maximum(0.0, self.total / (self.weight + constants.PERSISTENCE_PRIOR)) * forecast.sampling_variance

    def learn(self, weekday: int, forecast: Forecast, weight: Floats) -> None:
        excess = np.sqrt(weight) * divided(forecast.trimmed_excess, np.sqrt(forecast.sampling_variance))
        others, worth = self.latest.sum(axis=0) - self.latest[weekday], forecast.worth
        decay = 1 - 1 / constants.PERSISTENCE_MEMORY
        self.total = decay * self.total + worth * 2 * excess * others
        self.weight = decay * self.weight + worth * weight
        self.latest[weekday] = excess


class Volumes:
    """How many records each source sends on each weekday, and whether nothing from it means zero or silence."""

    def __init__(self, runs: int, sources: int) -> None:
        self.records, self.periods, self.reports = np.zeros((3, runs, sources, 7))
        self.overdue, self.learned = np.zeros((2, runs, sources))

    @property
    def weekly(self) -> Bools:
        return self.reports.max(axis=-1) >= constants.WEEKLY * self.reports.sum(axis=-1)

    @property
    def level(self) -> Floats:
        """Records in an average period: (runs, sources)."""
        return divided(self.records.sum(axis=-1), self.periods.sum(axis=-1))

    def expected(self, weekday: int) -> tuple[Floats, Floats]:
        """Records, and the relative variance of that figure: (runs, sources) each."""
        seen = self.records[..., weekday] + constants.WEEKDAY_PRIOR
        return seen / (self.periods[..., weekday] + divided(np.array(constants.WEEKDAY_PRIOR), self.level)), 1 / seen

    def reporting(self, weekday: int, records: Floats) -> Bools:
        """Which sources count in this period. One that sent nothing counts as zero only while that is plausible."""
        sent = records > 0
        due = (self.reports.any(axis=-1) & ~self.weekly) | (self.reports[..., weekday] > self.reports.sum(axis=-1) / 2)
        self.overdue = np.where(sent, 0.0, self.overdue + due * self.expected(weekday)[0])
        self.reports *= np.where(sent, DECAY, 1.0)[..., None]
        self.reports[..., weekday] += sent
        return sent | (due & (self.overdue < constants.OVERDUE))

    def learn(self, weekday: int, records: Floats, reporting: Bools, weight: Floats) -> None:
        expected, relative_variance = self.expected(weekday)
        variance = expected + expected**2 * (relative_variance + constants.ASSUMED_VARIATION**2)
        most = expected + constants.OUTLIER * np.sqrt(variance) + 1
        records = np.where(self.learned >= constants.SETTLED, np.minimum(records, most), records)
        decay = np.where(reporting, DECAY, 1.0)[..., None]
        self.records *= decay
        self.periods *= decay
        self.records[..., weekday] += weight * records
        self.periods[..., weekday] += weight * reporting
        self.learned += reporting


class Shares:
    """Each cause's share of each source's records: its prior for the context, times what history has shown."""

    def __init__(self, runs: int, sources: int, causes: int) -> None:
        self.records, self.prior, self.cases = np.zeros((3, runs, sources, causes))
        self.squares = np.zeros((runs, causes))

    @property
    def case_weight(self) -> Floats:
        """The posterior that a true case gets on average, which is E[q²] / E[q]: (runs, causes)."""
        return (self.squares + 0.5) / (self.cases.sum(axis=1) + 0.5)

    def expected(self, tallies: Floats) -> tuple[Floats, Floats]:
        """The share, and the relative variance of that figure: (runs, sources, causes) each."""
        case, records = self.case_weight[:, None], tallies[:, :, RECORDS]
        lift = self._lift(tallies)
        past = lift * self.prior
        overall = shrunk_ratio(self.cases.sum(axis=1, keepdims=True), past.sum(axis=1, keepdims=True), case)
        at_source = shrunk_ratio(self.cases, overall * past, constants.SOURCE_PRIOR * case)
        usual = divided(self.prior, self.records)
        prior = np.where(records > 0, divided(tallies[:, :, PRIOR], records), usual)
        # History vouches for the context that it saw. A new season rests on the expert's figure alone.
        change = np.log((prior + TINY) / (usual + TINY)) * (self.records > 0)
        relative_variance = 1 / (overall * past / case + 1) + (constants.CONTEXT_ERROR * change) ** 2
        return np.minimum(lift * prior * overall * at_source, 1 - 1e-6), relative_variance

    def _lift(self, tallies: Floats) -> Floats:
        """The factor by which a source's other causes pass their priors, this period included: (runs, sources, causes).

        It is what to expect of a cause that has little history there. A source that never denies a finding, or that
        sees sicker patients, has more of them all. Unexplained records have no real prior, and so no part in it.
        """
        both = np.stack([self.cases + tallies[:, :, CASES], self.prior + tallies[:, :, PRIOR]])[..., :-1]
        cases, priors = both.sum(axis=-1, keepdims=True) - both
        lift = np.maximum(1.0, shrunk_ratio(cases, priors, np.array(constants.SOURCE_PRIOR)))
        return np.pad(lift, ((0, 0), (0, 0), (0, 1)), constant_values=1)

    def learn(self, tallies: Floats, weight: Floats, scale: Floats) -> None:
        """`weight` is how far the period is believed, and `scale` trims its soft counts: (runs, causes) each."""
        self.records = DECAY * self.records + weight[:, None] * tallies[:, :, RECORDS]
        self.prior = DECAY * self.prior + weight[:, None] * tallies[:, :, PRIOR]
        self.cases = DECAY * self.cases + (weight * scale)[:, None] * tallies[:, :, CASES]
        self.squares = DECAY * self.squares + weight * scale * tallies[:, :, SQUARES].sum(axis=1)
