"""The opening complaint as evidence: what someone said unasked, and what she did not.

With m = P(volunteers it | value, diagnosis), a volunteered value has the likelihood P(value) m, and any other
P(value) (1 - m), summed over the values while the finding is unanswered. So silence on everything is folded into the
prior and the tables once, and each volunteered answer then multiplies the posterior by its odds, m / (1 - m).
"""

from collections.abc import Collection, Mapping, Sequence
from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Bools, Floats, frozen, log_of, softmax_rows
from engine.errors import InputError
from engine.inference.algorithm import Algorithm, BatchBeliefs
from engine.inference.enumeration import Enumeration, JointTable
from engine.inference.evidence import Evidence, position_of
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.joint_states import core_size
from engine.inference.layout import ValueLayout
from engine.inference.selection import MAX_TABLE_ENTRIES_IN_ALL
from engine.messages import message as _


def can_hear_opening(layout: ValueLayout) -> bool:
    """It takes one diagnosis variable, and joint states that can be listed."""
    return layout.single and core_size(layout) * layout.first_diagnosis <= MAX_TABLE_ENTRIES_IN_ALL


class Volunteering:
    """`rates` gives some findings a (values, diagnoses) array of m. Of the others, neither word nor silence tells."""

    def __init__(self, plain: Algorithm, rates: Mapping[str, ArrayLike]) -> None:
        self._layout = layout = plain.layout
        listed = copy(plain.structure) if isinstance(plain, Enumeration) else JointTable(layout)
        listed.core, listed.table = copy(listed.core), listed.table.copy()
        self.odds: dict[int, Floats] = {}
        for name, given in rates.items():
            finding, rate = position_of(layout, name), frozen(given)
            if rate.shape != (layout.size(name), layout.column_count) or not ((rate > 0) & (rate < 1)).all():
                problem = _("The rates of volunteering “{}” must be (values, diagnoses), between 0 and 1.", name)
                raise InputError(problem)
            unsaid = listed.core.by_diagnosis(listed.table[layout.spans[name]])
            unsaid *= 1 - rate[:, :, None]
            silence = unsaid.sum(axis=0)
            unsaid /= silence
            listed.core.log_prior = listed.core.log_prior + log_of(silence).ravel()
            self.odds[finding] = rate / (1 - rate)
        self.algorithm = Enumeration(listed, plain.observation)  # for someone who volunteered nothing

    def log_odds(self, evidence: Evidence, volunteered: Collection[str]) -> Floats:
        """What having been volunteered adds to some answers' log likelihood, (diagnoses,)."""
        total = np.zeros(self._layout.column_count)
        for finding in sorted(self._layout.position.get(name, -1) for name in set(volunteered)):
            if finding in evidence and finding in self.odds:
                total += np.log(self.odds[finding][list(evidence[finding])].mean(axis=0))
        return total

    def revise(
        self, beliefs: BatchBeliefs, cases: EvidenceBatch, volunteered: Sequence[Collection[str]], conflicts: Bools
    ) -> None:
        """Overwrites the beliefs of the cases that had an opening. As in a step, a conflict leaves silence out."""
        opened = np.array([bool(names) for names in volunteered])
        if (heard := opened & ~conflicts).any():
            beliefs.write(heard, self.algorithm.infer_batch(cases[heard]))
        odds = [self.log_odds(cases.evidence(row), volunteered[row]) for row in np.flatnonzero(opened).tolist()]
        beliefs.posteriors[opened] = softmax_rows(log_of(beliefs.posteriors[opened]) + odds)[0]
