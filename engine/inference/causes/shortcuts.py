"""For a base of causes whose steps go by a tree or by listing, but whose batches would cost much that way."""

import numpy as np

from engine.inference.algorithm import Algorithm, BatchBeliefs
from engine.inference.causes.batches import WORTH_A_BATCH, CaseBatch
from engine.inference.causes.two_layers import ReportedOutcomes, TwoLayers
from engine.inference.enumeration import Enumeration
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.tree import TreePropagation
from engine.lazy import cached_property

# Entries for each case, of a tree's cliques or of the listed table, that take about as long as a case in lockstep.
COSTLY_TREE, COSTLY_TABLE = 30_000, 300_000
_FEW_WEAK = 32  # answers; with more, a case's graph is hardly narrower than the whole network


class CausesFirst(Algorithm):
    """The base's own algorithm takes only the cases whose graphs are wide. Both ways are exact."""

    @cached_property
    def _outcomes(self) -> ReportedOutcomes:
        return ReportedOutcomes(TwoLayers(self.layout), self.observation)

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        if len(cases) < WORTH_A_BATCH:
            return super().infer_batch(cases)
        distinct, which = cases.distinct()
        few = ((distinct.codes >= 0) & self._outcomes.can_be_weak).sum(axis=1) <= _FEW_WEAK
        batch = CaseBatch(self._outcomes, distinct)
        left = np.union1d(np.flatnonzero(~few), batch.exactly(np.flatnonzero(few), COSTLY_TABLE))
        if len(left):
            batch.beliefs.write(left, super().infer_batch(distinct[left]))
        return batch.beliefs.repeated(which)


class CausesTree(CausesFirst, TreePropagation):
    pass


class ListedCauses(CausesFirst, Enumeration):
    pass
