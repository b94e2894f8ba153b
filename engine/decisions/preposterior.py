"""Preposterior analysis (Raiffa and Schlaifer 1961): what answers are worth before they are given.

The value of some questions is the sum, over every combination of their answers, of its chance x (the loss of today's
choice - the least loss), both losses under the result that those answers would give, temperature included. So it is
never negative, is 0 when no answer changes the choice, and is the textbook value of information at a temperature of 1.
Without utilities a wrong diagnosis loses 1, and the value is the rise in the chance of being right.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from engine.arrays import TINY, Floats, Ints, normalised, plogp, to_decimals, to_digits, top
from engine.inference import Diagnoser, Step
from engine.lazy import cached_property

MOST_AT_STAKE = 200  # diagnoses over which a test is valued: the likeliest, and those with most to lose
NOTHING = 1e-10  # of the largest loss: a value that is only rounding, and must not rank questions


class Outcomes(NamedTuple):
    """The combinations of answers that some questions can have."""

    likelihoods: Floats  # P(combination | state, stratum): (combinations, variables, states, strata)
    questions: int


class Contenders(NamedTuple):
    """The diagnoses that are weighed, as places on the diagnosis axis: (variables, states), padded with -1."""

    columns: Ints
    share: float  # of all that is at stake


def contenders(diagnoser: Diagnoser, step: Step, losses: Floats | None, most: int, enough: float = 1.0) -> Contenders:
    """At most so many states of one diagnosis variable, or so many variables, that hold `enough` of the stakes."""
    starts = diagnoser.column_starts
    # A likely diagnosis counts even if nothing is lost by missing it, since it sets the chances of the answers.
    chances, harms = step.posterior_array, 1.0 if losses is None else (spans := np.ptp(losses, axis=1)) + spans.mean()
    # Among several causes, one that is settled either way is not at stake.
    stakes = chances * harms if len(starts) == 2 else np.add.reduceat(chances * (1 - chances) * harms, starts[:-1])
    order = top(to_digits(stakes), most)
    held = to_decimals((stakes[order].cumsum() + TINY) / (stakes.sum() + TINY))
    order = order[: max(2, held.searchsorted(enough) + 1)] if enough < 1 else order
    if len(starts) == 2:
        return Contenders(order[None], held[len(order) - 1])
    sizes = np.diff(starts)[order, None]
    states = np.arange(sizes.max())
    return Contenders(np.where(states < sizes, starts[order, None] + states, -1), held[len(order) - 1])


class Preposterior:
    """The values of questions after one step.

    `losses`, (diagnosis axis, choices), is the harm of each choice under each diagnosis; those of several causes add
    up. Answers are combined as independent given the diagnosis and its stage, or given each cause in turn.
    """

    def __init__(self, diagnoser: Diagnoser, step: Step, columns: Ints, losses: Floats | None = None) -> None:
        self._step, self._columns, self._starts = step, columns, diagnoser.value_starts
        self._diagnoser = diagnoser
        self._beliefs = normalised(np.where(columns >= 0, step.posterior_array[columns], 0))  # (variables, states)
        self._table, self._shares = step.likelihoods_by_stratum(columns)
        self._losses = None if losses is None else losses[columns]  # (variables, states, choices)
        self._beside: Floats | float = 0.0
        expected = self._expected(self._beliefs)
        if losses is not None and len(columns) > 1:  # The causes that are not weighed still bear on the choice.
            self._beside = step.posterior_array @ losses - expected[0]
            expected = expected + self._beside
        self._today = np.arange(len(expected)), to_digits(expected).argmin(axis=-1)
        self._nothing = NOTHING * (1.0 if losses is None else float(np.abs(losses).max()))

    def of(self, finding: int) -> Outcomes:
        return Outcomes(self._table[self._starts[finding] : self._starts[finding + 1]], 1)

    def value(self, outcomes: Outcomes) -> float:
        """The expected fall in loss from seeing which of these outcomes comes about."""
        value = float(self._falls(outcomes).sum())
        return value if value > self._nothing else 0.0

    def values(self, findings: Ints) -> Floats:
        """`value` of each finding alone."""
        if not len(findings):
            return np.zeros(0)
        sizes = self._sizes[findings]
        starts = sizes.cumsum() - sizes
        rows = np.arange(sizes.sum()) + (self._starts[findings] - starts).repeat(sizes)
        falls = self._falls(Outcomes(self._table[rows], 1))
        if self._diagnoser.context and self._step.tempered.tempering:
            known = np.isin(np.take(self._diagnoser.findings, findings), self._diagnoser.context).repeat(sizes)
            falls[known] = self._falls(Outcomes(self._table[rows[known]], 0))
        values = np.add.reduceat(falls, starts)
        return np.where(values > self._nothing, values, 0.0)

    def gain(self, outcomes: Outcomes) -> float:
        """The mutual information of the outcomes with the diagnoses, in bits."""
        joints = self._likelihoods(outcomes) * self._beliefs
        return float(plogp(joints.ravel()) - plogp(joints.sum(axis=2).ravel()) - plogp(self._beliefs.ravel()))

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self._starts)

    def _likelihoods(self, outcomes: Outcomes) -> Floats:
        """(outcomes, variables, states)"""
        return np.asarray(np.vecdot(outcomes.likelihoods, self._shares))

    def _falls(self, outcomes: Outcomes) -> Floats:
        """Each outcome's chance times the loss that changing the choice would save."""
        likelihoods = self._likelihoods(outcomes)
        chances = np.vecdot(likelihoods, self._beliefs)
        after = self._step.tempered.after(self._beliefs, self._columns, likelihoods, outcomes.questions)
        after /= after.sum(axis=2, keepdims=True) + TINY
        expected = self._expected(after) + self._beside
        saved = expected[:, *self._today] - expected.min(axis=2)
        falls = (chances * saved).sum(axis=1)
        return np.asarray(falls if self._losses is None else falls / chances.shape[1])

    def _expected(self, beliefs: Floats) -> Floats:
        """The loss of each choice, (…, decisions, choices): one decision with utilities, or else one a variable."""
        if self._losses is None:
            return 1 - beliefs
        flat = beliefs.reshape(*beliefs.shape[:-2], 1, self._columns.size)
        return flat @ self._losses.reshape(flat.shape[-1], -1)


def combined(parts: Iterable[Outcomes]) -> Outcomes:
    """Every combination of the outcomes of some questions."""
    return reduce(_both, parts)


def _both(one: Outcomes, other: Outcomes) -> Outcomes:
    pairs = one.likelihoods[:, None] * other.likelihoods
    return Outcomes(pairs.reshape(-1, *pairs.shape[2:]), one.questions + other.questions)


def followed_up(opener: Outcomes, values: Sequence[int], follow_up: Outcomes) -> Outcomes:
    """The outcomes of a question, and of a second that is asked only after some of its values."""
    opened = _both(opener._replace(likelihoods=opener.likelihoods[list(values)]), follow_up)
    return opened._replace(likelihoods=np.vstack([np.delete(opener.likelihoods, values, axis=0), opened.likelihoods]))


def values_of_information(diagnoser: Diagnoser, step: Step, losses: Floats, findings: Ints) -> Floats:
    """The expected fall in loss from learning each of some findings before choosing.

    `losses` is (all the diagnosis variables' states, choices), and `findings` are positions in `diagnoser.findings`.
    """
    weighed = contenders(diagnoser, step, losses, MOST_AT_STAKE)
    return Preposterior(diagnoser, step, weighed.columns, losses).values(findings)
