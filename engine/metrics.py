"""How well probabilities match the truth.

`probabilities` is (cases, diagnoses). `truth` is the true position for each case, (cases,); or, where a case may have
several causes or none, a boolean array (cases, diagnoses); or `Causes`. Logarithms are natural.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints

FLOOR = float(np.finfo(np.float64).eps)  # a truth that was ruled out costs 36 nats, not infinity
TIE = 1e-9  # equal probabilities reached by different sums differ in their last digits
Z_95 = 1.959963984540054


class Causes(NamedTuple):
    """The true causes of some cases. A cause covers one diagnosis, or several that its label does not tell apart."""

    cases: Ints  # (causes,), the case that has each
    owners: Ints  # (covered,), the cause that covers each of `diagnoses`
    diagnoses: Ints  # (covered,)

    @classmethod
    def of(cls, truth: "Truth") -> "Causes":
        if isinstance(truth, Causes):
            return truth
        cases, diagnoses = np.nonzero(truth) if truth.ndim == 2 else (np.arange(len(truth)), truth)
        return cls(cases, np.arange(len(cases)), diagnoses.astype(np.intp))

    def own(self, probabilities: Floats) -> Floats:
        """(covered,)."""
        return probabilities[self.cases[self.owners], self.diagnoses]

    def summed(self, probabilities: Floats) -> Floats:
        """The probability of each cause, (causes,)."""
        return np.minimum(np.bincount(self.owners, self.own(probabilities)), 1.0)

    def rivals(self, probabilities: Floats) -> Floats:
        """The probabilities with zero for every diagnosis that a cause of its case covers."""
        rivals = np.array(probabilities, dtype=np.float64)
        rivals[self.cases[self.owners], self.diagnoses] = 0
        return rivals


Truth = Ints | Bools | Causes


def hits(probabilities: Floats, truth: Truth, depth: int) -> Floats:
    """Each case's credit at k = 1 … depth: (cases, depth).

    A cause has the rank of the likeliest diagnosis that it covers. Tied diagnoses share their places, so the credit is
    the chance that a fair draw among them lists the cause. One with probability zero earns nothing. A case's several
    causes do not compete with each other, and it earns their mean; a case with no cause gets NaN.
    """
    causes = Causes.of(truth)
    own, best = causes.own(probabilities), np.zeros((len(causes.cases), 1))
    np.maximum.at(best[:, 0], causes.owners, own)
    rivals = causes.rivals(probabilities)[causes.cases]
    above = (rivals > best * (1 + TIE)).sum(axis=1, keepdims=True)
    tied_rivals = (rivals >= best * (1 - TIE)).sum(axis=1, keepdims=True) - above
    tied_own = np.bincount(causes.owners, own >= best[causes.owners, 0] * (1 - TIE))[:, None]
    drawn = np.arange(depth) - above  # from the tie, before each place is filled
    rivals_left = np.maximum(tied_rivals - drawn, 0)
    missed = np.where(drawn < 0, 1.0, rivals_left / (rivals_left + tied_own)).cumprod(axis=1)
    return _mean_by_case((1 - missed) * (best > 0), causes.cases, len(probabilities))


def surprises(probabilities: Floats, truth: Truth) -> Floats:
    """Each case's -ln P(its cause), averaged over its causes; NaN if it has none."""
    causes = Causes.of(truth)
    surprise = -np.log(np.maximum(causes.summed(probabilities), FLOOR))
    return _mean_by_case(surprise[:, None], causes.cases, len(probabilities))[:, 0]


def squared_errors(probabilities: Floats, truth: Truth) -> Floats:
    """Each case's squared error, summed over its causes and their rivals: from 0 to 2 where one diagnosis holds."""
    causes = Causes.of(truth)
    missing = np.bincount(causes.cases, np.square(1 - causes.summed(probabilities)), len(probabilities))
    return np.square(causes.rivals(probabilities)).sum(axis=1) + missing


def _mean_by_case(values: Floats, cases: Ints, count: int) -> Floats:
    totals = np.zeros((count, values.shape[1]))
    np.add.at(totals, cases, values)
    causes = np.bincount(cases, minlength=count)[:, None]
    return np.divide(totals, causes, out=np.full_like(totals, np.nan), where=causes > 0)


def mean(values: Floats) -> float:
    """The mean over the cases that have a value; NaN if none has."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else float("nan")


def recall_at(probabilities: Floats, truth: Truth, k: int) -> float:
    """The share of cases whose truth is among the first k (Sottocornola et al. 2021, Equation 4)."""
    return mean(hits(probabilities, truth, k)[:, -1])


def relative_entropy(reference: Floats, probabilities: Floats) -> Floats:
    """KL(reference ‖ probabilities) along the last axis."""
    ratio = np.maximum(reference, FLOOR) / np.maximum(probabilities, FLOOR)
    return (reference * np.log(ratio)).sum(axis=-1)


def wilson(share: float, count: int) -> tuple[float, float]:
    """The 95% score interval of a share of `count` independent cases (Wilson 1927)."""
    if count == 0:
        return 0.0, 1.0
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, float(centre - reach)), min(1.0, float(centre + reach))


def zero_r(counts: Floats, depth: int) -> Floats:
    """Recall at k = 1 … depth of always naming the commonest diagnoses, given the cases that each has."""
    commonest = np.sort(counts)[::-1][:depth]
    return np.cumsum(np.pad(commonest, (0, depth - len(commonest)))) / max(counts.sum(), FLOOR)


@dataclass(frozen=True)
class Calibration:
    """For each bin that holds forecasts: their mean, the share that came true, and their number."""

    forecast: Floats
    observed: Floats
    counts: Ints

    @property
    def error(self) -> float:
        """The expected calibration error: the gap between the two, averaged over forecasts."""
        return float(np.abs(self.forecast - self.observed) @ self.counts / max(self.counts.sum(), 1))


def calibration(forecasts: Floats, outcomes: Floats, bins: int = 10) -> Calibration:
    """Forecasts, such as each case's top probability, against what happened (1 or 0), in bins of equal width."""
    place = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], forecasts)
    counts = np.bincount(place, minlength=bins)
    filled = counts > 0
    forecast, observed = (np.bincount(place, values, bins)[filled] / counts[filled] for values in (forecasts, outcomes))
    return Calibration(forecast, observed, counts[filled])


def stratified_folds(labels: Ints, k: int, rng: np.random.Generator) -> Ints:
    """Each case's fold, from 0 to k - 1. Folds differ by at most one in size, and in their count of any label."""
    shuffled = rng.permutation(len(labels))
    dealt = shuffled[np.argsort(np.asarray(labels)[shuffled], kind="stable")]
    folds = np.empty(len(labels), dtype=np.intp)
    folds[dealt] = np.arange(len(labels)) % k
    return folds
