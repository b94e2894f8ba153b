"""Inference on a several-cause base of any size: exact by the sweep where its cost allows, and else by the beam."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy

import numpy as np

from engine.arrays import Bools, Floats, softmax
from engine.inference.algorithm import Algorithm, BatchBeliefs
from engine.inference.causes.batches import MAX_COMPONENT_WORK, WORTH_A_BATCH, CaseBatch
from engine.inference.causes.beam import Beam
from engine.inference.causes.beliefs import TwoLayerBeliefs
from engine.inference.causes.sweep import MAX_WORK, Sweep
from engine.inference.causes.two_layers import Absorbed, CouplingFinding, ReportedOutcomes, TwoLayers
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.explanations import RankedExplanations
from engine.lazy import cached_property

BEAM_WIDTH = 200  # items kept, at least
# In place of the sweep, the beam is as wide as this many array entries allow, which takes about as long.
_FALLBACK_WORK, _WIDEST_FALLBACK = 20_000_000, 2**16
_MANY_WEAK = 64  # answers, from which a case is seldom within exact reach, so that it pays to find out first


class TwoLayerInference(Algorithm):
    structure: TwoLayers
    _stand_ins: Mapping[int, CouplingFinding] = {}

    @cached_property
    def reported(self) -> ReportedOutcomes:
        return ReportedOutcomes(self.structure, self.observation)

    def standing_in(self, stand_ins: Mapping[int, CouplingFinding]) -> "TwoLayerInference":
        """For one case, with these in the place of some findings' answers. The tables are shared."""
        other = copy(self)
        other.reported, other._stand_ins = self.reported, stand_ins
        return other

    def infer(self, evidence: Evidence) -> TwoLayerBeliefs | None:
        answers = [answer for answer in evidence.items() if answer[0] not in self._stand_ins]
        if (absorbed := self.structure.absorb(self.reported.effects(answers))) is None:
            return None
        absorbed.coupling.extend(self._stand_ins.values())
        sweep, rows = Sweep(absorbed.coupling), len(absorbed.contexts)
        if not sweep.feasible or sweep.work * rows > MAX_WORK:
            return self._estimate(absorbed, sweep, evidence)
        log_totals, posteriors = sweep.run(absorbed.priors)
        return self._beliefs(absorbed, sweep, absorbed.log_weights + log_totals, posteriors, evidence)

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        """Exact wherever `infer` is, and often where it is not."""
        distinct, which = cases.distinct()
        weak = (distinct.codes >= 0) & self.reported.can_be_weak
        many = weak.sum(axis=1) > _MANY_WEAK
        if len(distinct) < WORTH_A_BATCH and not many.any():
            return super().infer_batch(cases)
        batch, rows = CaseBatch(self.reported, distinct), np.arange(len(distinct))
        hopeless = rows[many][self._too_wide(weak[many])]
        left = batch.exactly(np.setdiff1d(rows, hopeless), MAX_COMPONENT_WORK)
        hopeless = np.union1d(hopeless, left[self._too_wide(weak[left])])
        left = np.union1d(np.setdiff1d(left, hopeless), batch.approximately(hopeless))
        batch.beliefs.write(left, super().infer_batch(distinct[left]))
        return batch.beliefs.repeated(which)

    def _too_wide(self, findings: Bools) -> Bools:
        """For each row of (cases, findings), whether those alone are too much for the sweep."""
        layers, verdicts = self.structure, {}
        for row in findings:
            if row.tobytes() not in verdicts:
                coupling = [layers.coupling(f, layers.outcomes[f, :, 0]) for f in np.flatnonzero(row).tolist()]
                verdicts[row.tobytes()] = not Sweep(coupling).feasible
        return np.array([verdicts[row.tobytes()] for row in findings], dtype=np.bool_)

    def explain(self, evidence: Evidence, normal: Bools, limit: int) -> RankedExplanations:
        beliefs, layers = self.infer(evidence), self.structure
        assert beliefs is not None
        absorbed = beliefs.absorbed
        # Each (parent, state)'s place on the diagnosis axis, or -1 if it is normal or no cause at all.
        columns = np.full(absorbed.priors.shape[1:], -1)
        columns.ravel()[layers.columns[~normal]] = np.flatnonzero(~normal)
        settled = _settled(absorbed, (columns < 0) & absorbed.priors.any(axis=0), limit)
        modes = absorbed.priors[0].argmax(axis=1)
        beam = Beam(absorbed, np.flatnonzero(~settled))
        start = absorbed.log_weights + np.log(absorbed.priors[:, settled].max(axis=2)).sum(axis=1)
        kept = beam.search(max(BEAM_WIDTH, 10 * limit), start)
        states = np.tile(modes, (len(kept.states), 1))
        states[:, beam.parents] = kept.states
        chances = np.exp(kept.log_weights - beliefs.log_evidence).sum(axis=1).tolist()
        totals: dict[tuple[int, ...], float] = defaultdict(float)
        for chosen, chance in zip(columns[np.arange(len(modes)), states], chances, strict=True):
            totals[tuple(chosen[chosen >= 0].tolist())] += chance
        best = sorted(totals.items(), key=lambda pair: -pair[1])[:limit]
        return [(list(causes), min(chance, 1.0)) for causes, chance in best if chance > 0]

    def _estimate(self, absorbed: Absorbed, sweep: Sweep, evidence: Evidence) -> TwoLayerBeliefs | None:
        # In a known context a parent with one link can be summed out exactly, so the beam need not branch on it.
        beam = Beam(absorbed, sweep.shared if len(absorbed.contexts) == 1 else sweep.parents)
        per_item = 1 + len(beam.parents) * (beam.steps.size + 8 * len(absorbed.contexts))
        kept = beam.search(min(max(BEAM_WIDTH, _FALLBACK_WORK // per_item), _WIDEST_FALLBACK), absorbed.log_weights)
        log_rows = np.logaddexp.reduce(kept.log_weights, axis=0)
        if log_rows.max() == -np.inf:
            return None
        beliefs = self._beliefs(absorbed, None, log_rows, beam.posteriors(kept), evidence)
        if beliefs:
            beliefs.approximate = not kept.complete
        return beliefs

    def _beliefs(
        self, absorbed: Absorbed, sweep: Sweep | None, log_rows: Floats, posteriors: Floats, evidence: Evidence
    ) -> TwoLayerBeliefs | None:
        shares, log_evidence = softmax(log_rows)
        if log_evidence == -np.inf:
            return None
        return TwoLayerBeliefs(self.reported, absorbed, sweep, shares, posteriors, log_evidence, evidence)


def _settled(absorbed: Absorbed, normal: Bools, limit: int) -> Bools:
    """The parents that keep their likeliest state in all the best explanations.

    Such a parent is tied to no coupling finding, and `limit` others like it are each cheaper to change.
    """
    free = (normal.sum(axis=1) < 2) & (np.ptp(absorbed.priors.argmax(axis=2), axis=0) == 0)
    for finding in absorbed.coupling:
        free[finding.parents] = False
    if np.count_nonzero(free) <= limit or absorbed.priors.shape[2] < 2:
        return np.zeros_like(free)
    ranked = np.sort(absorbed.priors, axis=2)
    odds = ranked[:, :, -2] / ranked[:, :, -1]
    cheapest = np.flatnonzero(free)[np.argsort(-odds.min(axis=0)[free], kind="stable")[:limit]]
    free[cheapest] = False
    return free & (odds.max(axis=0) <= odds[:, cheapest].min())
