"""Diagnosing each case with tables of its own, as leave-one-out must, without compiling a network for each."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.inference import Diagnoser
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.learning import MISSING, Column, Fits, Records
from engine.learning.expectation import families_within, lookup_in, posteriors_from
from engine.learning.families import Families
from engine.model import Network

MOST_ENTRIES = 100_000  # for one case; with more, compiling its network is no slower


def suits_own_fits(network: Network) -> bool:
    return families_within(network, Records({}, 1), network.order, MOST_ENTRIES) is not None


def posteriors_by_own_fits(diagnoser: Diagnoser, fits: Fits, evidence: Records) -> dict[str, Floats]:
    """What a diagnoser like this one would make of each case, with the tables of the fit in the same place.

    It allows for slips, context and temperature, and for nothing else. An impossible case has posteriors of zero.
    """
    layout, context = ValueLayout(fits.start, diagnoser.diagnoses, diagnoser.hidden), diagnoser.context

    def given(records: Records, names: Sequence[str]) -> Floats:
        families, own = Families(fits.start, records, names), np.arange(len(records))
        lookups = [lookup_in(fits.stack(family.name), family, own, floor=0.0) for family in families.uncertain]
        return np.hstack(list(posteriors_from(families, lookups, names).values()))

    overall = given(evidence.only(()), layout.findings)
    models = [ObservationModel.slipping(layout, own, diagnoser.slip, context, {}) for own in overall]
    kept, drawn, reports = models[0].kept, np.array([model.drawn for model in models]), {}
    for name, column in evidence.columns.items():
        ticks, values = column.likelihoods(), layout.spans[name]
        likelihoods = kept[values] * ticks + np.vecdot(ticks, drawn[:, values])[:, None]
        reports[name] = Column(np.where(column.answered, column.states + np.arange(len(ticks)), MISSING), likelihoods)
    posteriors = given(evidence.replacing(reports), layout.diagnoses)
    if diagnoser.tempering:
        answers = np.zeros(len(evidence), dtype=np.intp)
        for column in evidence.without(context).columns.values():
            answers += column.answered
        priors = given(evidence.only(context), layout.diagnoses)
        posteriors = diagnoser.tempering.applied(layout, posteriors, priors, answers)
    return {name: posteriors[:, columns] for name, columns in layout.columns.items()}
