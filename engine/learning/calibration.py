"""Temperature scaling (Guo et al. 2017): the temperature and overlap under which solved cases are least surprising.

Tempering only rescales log likelihoods, so the cases are inferred once, untempered, and every trial is arithmetic.
With several causes the loss is summed over the diagnosis variables, each of which is tempered by itself.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from engine.arrays import TINY, Bools, Floats, Ints, chunks, log_of
from engine.inference import Tempering
from engine.learning.recipes import OnProgress, no_progress
from engine.learning.subtypes import LOG_TEMPERATURE_SD

LEAST_TEMPERATURE, MOST_TEMPERATURE = 0.2, 100.0  # every hint is nearly proof; next to nothing is left of the evidence
# Cases that it got wrong. With fewer, nothing shows how bold is too bold, as when only easy cases were confirmed.
MISSES_TO_SHARPEN = 10
# Nats that the held-out cases must gain in all: they are then ten times as likely with the change as without.
CLEAR_GAIN = float(np.log(10))
ENTRIES_AT_ONCE = 200_000  # cases x states, which keeps what is worked out in passing small
_BY_CASE = ("log_priors", "log_ratios", "true", "answers", "weights")


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Solved cases before tempering. The wide arrays are (cases, the states of all the diagnosis variables)."""

    log_priors: Floats  # given each case's context; -inf for a state that is ruled out
    log_ratios: Floats  # of the posterior to the prior
    true: Bools  # the states that a case may be in
    answers: Ints  # (cases,), context aside
    weights: Floats  # (cases,)
    sizes: Ints  # of the diagnosis variables
    clean: bool = False  # they lack the slips of real users, which a bolder tempering would only cancel

    @classmethod
    def of(
        cls,
        posteriors: Sequence[Floats],
        priors: Sequence[Floats],
        true: Sequence[Bools],
        answers: Ints,
        weights: Floats,
    ) -> "Forecasts":
        """From (cases, states) for each diagnosis variable. A truth that is ruled out says nothing of temperature."""
        reachable = [(own * held).any(axis=1, keepdims=True) for own, held in zip(posteriors, true, strict=True)]
        told = np.hstack([held | ~reached for held, reached in zip(true, reachable, strict=True)])
        logs, log_priors = log_of(np.hstack(posteriors)), np.log(np.maximum(np.hstack(priors), TINY))
        possible, sizes = logs > -np.inf, np.array([own.shape[1] for own in posteriors])
        ratios = np.where(possible, logs - log_priors, 0.0)
        return cls(np.where(possible, log_priors, -np.inf), ratios, told, answers, weights, sizes)

    @classmethod
    def in_parts(cls, cases: int, states: int, part: Callable[[slice], "Forecasts"]) -> "Forecasts":
        """From what gives those of some of the cases, so that only one part is held beside the whole."""
        whole: dict[str, Any] = {}
        for rows in cls.chunks(cases, states):
            own = part(rows)
            for name in _BY_CASE:
                values = getattr(own, name)
                whole.setdefault(name, np.empty_like(values, shape=(cases, *values.shape[1:])))[rows] = values
        return replace(own, **whole)

    @staticmethod
    def chunks(cases: int, states: int) -> Iterator[slice]:
        return chunks(cases, max(1, ENTRIES_AT_ONCE // states))

    def take(self, cases: Bools | slice) -> "Forecasts":
        return replace(self, **{name: getattr(self, name)[cases] for name in _BY_CASE})

    def posteriors(self, temperatures: Floats) -> Floats:
        """Under a temperature for each case."""
        logs = self.log_priors + self.log_ratios / temperatures[:, None]
        logs -= np.maximum.reduceat(logs, self._starts, axis=1).repeat(self.sizes, axis=1)
        weights = np.exp(logs, out=logs)
        return weights / self._sums(weights).repeat(self.sizes, axis=1)

    def losses(self, temperatures: Floats) -> tuple[Floats, Floats]:
        """Each case's weighted log loss, and its slope against the logarithm of its temperature."""
        parts = [self.take(rows)._losses(temperatures[rows]) for rows in self.chunks(*self.true.shape)]
        return np.concatenate([losses for losses, _ in parts]), np.concatenate([slopes for _, slopes in parts])

    def _losses(self, temperatures: Floats) -> tuple[Floats, Floats]:
        posteriors = self.posteriors(temperatures)
        chances, moments = np.maximum(self._sums(posteriors * self.true), TINY), posteriors * self.log_ratios
        slopes = ((self._sums(moments * self.true) / chances).sum(axis=1) - moments.sum(axis=1)) / temperatures
        return -np.log(chances).sum(axis=1) * self.weights, slopes * self.weights

    def misses(self, tempering: Tempering) -> int:
        """How many cases have a wrong state ahead of the true ones, in any diagnosis variable."""
        return sum(self.take(rows)._misses(tempering) for rows in self.chunks(*self.true.shape))

    def _misses(self, tempering: Tempering) -> int:
        posteriors = self.posteriors(tempering.at(self.answers))
        right, wrong = (np.maximum.reduceat(posteriors * own, self._starts, axis=1) for own in (self.true, ~self.true))
        return int(((wrong > right).any(axis=1) & (self.weights > 0)).sum())

    @property
    def _starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=1)


def fit_tempering(cases: Forecasts, present: Tempering) -> Tempering:
    """The most probable tempering, under a prior around the present one.

    It works on two logarithms: of the temperature of a case of the mean length, and of the factor in that which is due
    to the overlap. Cases of one length say nothing of the second, and so leave the overlap alone. The result is bolder
    than both the tables and `present` only if the cases are not clean, and enough were missed.
    """
    further = np.maximum(cases.answers - 1, 0)
    usual = max(float(np.average(further, weights=cases.weights)), 1.0)
    centre = np.log1p(present.overlap * usual) + np.array([np.log(present.temperature), 0.0])

    def objective(point: Floats) -> tuple[float, Floats]:
        factor, away = np.exp(point[1]), (point - centre) / LOG_TEMPERATURE_SD
        growth = 1 + (factor - 1) * further / usual
        losses, slopes = cases.losses(np.exp(point[0]) * growth / factor)
        gradient = np.array([slopes.sum(), slopes @ (factor * further / usual / growth - 1)])
        return float(losses.sum() + away @ away / 2), gradient + away / LOG_TEMPERATURE_SD

    least = LEAST_TEMPERATURE if not cases.clean and cases.misses(present) >= MISSES_TO_SHARPEN else 1.0
    bounds = [(min(np.log(least), centre[0]), max(np.log(MOST_TEMPERATURE), centre[0])), (0.0, np.log1p(usual))]
    typical, factor = np.exp(scipy.optimize.minimize(objective, centre, jac=True, method="L-BFGS-B", bounds=bounds).x)
    temperature = max(typical / factor, min(least, present.temperature))
    return Tempering(float(temperature), float(np.clip((typical / temperature - 1) / usual, 0, 1)))


def held_out_temperatures(
    cases: Forecasts, present: Tempering, folds: Ints, on_progress: OnProgress = no_progress
) -> Floats:
    """Each case's temperature, under the tempering that the other folds give."""
    temperatures, numbers = np.empty(len(folds)), np.unique(folds)
    for done, fold in enumerate(numbers):
        on_progress(done / len(numbers))
        test = folds == fold
        others = replace(cases, weights=cases.weights * ~test)  # which spares a copy of the wide arrays
        temperatures[test] = fit_tempering(others, present).at(cases.answers[test])
    return temperatures


def clearly_better(cases: Forecasts, present: Tempering, held_out: Floats) -> bool:
    """By the likelihood ratio. A paired test would call the slightest sharpening of right answers significant."""
    return bool(cases.losses(present.at(cases.answers))[0].sum() - cases.losses(held_out)[0].sum() > CLEAR_GAIN)
