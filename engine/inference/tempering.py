"""Softening evidence that the tables overcount: the reported posterior is prior x likelihood ** (1 / T), normalised.

Findings depend on one another more than tables say, so each further answer partly repeats the others. As in the design
effect of a clustered sample (Kish 1965), n answers with an `overlap` of ρ have T = temperature x (1 + ρ (n - 1)).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, log_of, softmax_rows
from engine.errors import InputError
from engine.inference.layout import ValueLayout
from engine.messages import message as _


@dataclass(frozen=True)
class Tempering:
    temperature: float = 1.0
    overlap: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.temperature < np.inf:
            raise InputError(_("The temperature is {}. It must be a number above 0.", self.temperature))
        if not 0 <= self.overlap <= 1:
            raise InputError(_("The overlap is {}. It must be a number from 0 to 1.", self.overlap))

    def __bool__(self) -> bool:
        return bool(self.temperature != 1 or self.overlap != 0)

    def at(self, answers: int | Ints) -> Floats:
        """T after so many answers, context aside."""
        return np.asarray(self.temperature * (1 + self.overlap * np.maximum(answers - 1, 0)))

    def applied(self, layout: ValueLayout, posteriors: Floats, priors: Floats, answers: int | Ints) -> Floats:
        """(cases, diagnosis axis). Context moves the prior, so it is not tempered."""
        log_priors = np.log(np.where(priors > 0, priors, 1))
        logs = log_priors + (log_of(posteriors) - log_priors) / self.at(answers)[..., None]
        return np.hstack([softmax_rows(logs[:, columns])[0] for columns in layout.columns.values()])


class Tempered(NamedTuple):
    """How one case's posteriors were tempered."""

    tempering: Tempering
    priors: Floats  # given its context, along the diagnosis axis
    answers: int

    @property
    def temperature(self) -> float:
        return float(self.tempering.at(self.answers))

    def after(self, posteriors: Floats, columns: Ints | slice, likelihoods: Floats, added: int) -> Floats:
        """What some of the `posteriors` become, unnormalised, with `added` more answers of these joint `likelihoods`.

        Context adds none, and is not tempered.
        """
        if not (self.tempering and added):
            return posteriors * likelihoods
        then = float(self.tempering.at(self.answers + added))
        kept = self.temperature / then  # at most 1
        return np.asarray(self.priors[columns] ** (1 - kept) * posteriors**kept * likelihoods ** (1 / then))
