"""A base's utilities applied to an assessment: what to treat the case as, and which tests pay for themselves."""

from typing import NamedTuple

import numpy as np

from diagnose.core.assessment import Assessment, Ranked
from engine.arrays import Floats
from engine.decisions import by_worth, deciding_diagnosis, expected_losses, values_of_information
from engine.lazy import cached_property
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Utilities, Variable


class TreatAs(NamedTuple):
    """To treat the case as one class of diagnoses."""

    name: str
    expected_loss: float


class Risk(NamedTuple):
    """The diagnosis that makes the best choice differ from the likeliest, and what it would cost under each."""

    ranked: Ranked
    if_usual: float
    if_best: float


class PricedTest(NamedTuple):
    finding: Variable
    value: float  # the expected fall in loss
    net: float  # after its price
    gain: float


@per_base
def _losses_and_prices(base: Compiled) -> tuple[Floats, Floats]:
    assert base.settings.utilities
    prices = [base.findings[key].price for key in base.diagnoser().findings]
    return base.losses_under(base.settings.utilities), np.array(prices)


class Decision:
    def __init__(self, assessment: Assessment, utilities: Utilities) -> None:
        self._assessment = assessment
        self._base = base = assessment.compiled
        self._losses, self._prices = _losses_and_prices(base)
        self.unit, self.note = utilities.unit, utilities.note
        expected = expected_losses(assessment.probabilities, self._losses)
        self._choices = [TreatAs(c.name, loss) for c, loss in zip(utilities.classes, expected.tolist(), strict=True)]
        self.likeliest = assessment.differential(1)[0]
        own = [place for place, c in enumerate(utilities.classes) if self.likeliest.diagnosis.key in c.members]
        self._usual = own[0] if own else None
        tied = self._usual is not None and expected[self._usual] == expected.min()
        self._best = own[0] if tied else int(expected.argmin())
        self.best = self._choices[self._best]
        self._members = utilities.classes[self._best].members
        self.usual = self._choices[own[0]] if own else None  # the class of the likeliest diagnosis

    @property
    def choices(self) -> list[TreatAs]:
        return sorted(self._choices, key=lambda choice: choice.expected_loss)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """The diagnosis of greatest expected utility: all of the best class tie, so the likeliest of them."""
        places = [self._base.positions[key] for key in self._members]
        return self._base.diagnoses[max(places, key=self._assessment.probabilities.item)] if places else None

    @cached_property
    def risk(self) -> Risk | None:
        if self._usual is None or self._usual == self._best:
            return None
        probabilities = self._assessment.probabilities
        place = deciding_diagnosis(probabilities, self._losses, self._best, self._usual)
        ranked = Ranked(self._base.diagnoses[place], probabilities.item(place))
        return Risk(ranked, self._losses.item(place, self._usual), self._losses.item(place, self._best))

    def tests(self, limit: int | None) -> list[PricedTest]:
        """What can be asked now, by value of information net of price."""
        assessment, plan, askable = self._assessment, self._assessment.plan, self._assessment.askable
        assert self._base.losses is not None
        values = values_of_information(assessment.diagnoser, assessment.step, self._base.losses, askable)
        nets, gains = values - self._prices[askable], plan.gains[askable]
        return [
            PricedTest(self._base.findings[plan.findings[askable[i]]], values.item(i), nets.item(i), gains.item(i))
            for i in by_worth(nets, gains)[:limit].tolist()
        ]
