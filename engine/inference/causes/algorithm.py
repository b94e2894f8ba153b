"""Inference on a several-cause base of any size: exact by the sweep where its cost allows, and else by the beam."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, softmax
from engine.inference.algorithm import Algorithm
from engine.inference.causes.beam import Beam
from engine.inference.causes.beliefs import TwoLayerBeliefs
from engine.inference.causes.sweep import MAX_WORK, Sweep
from engine.inference.causes.two_layers import Absorbed, ReportedOutcomes, TwoLayers
from engine.inference.evidence import Evidence
from engine.inference.explanations import RankedExplanations

BEAM_WIDTH = 200  # items kept, at least
# In place of the sweep, the beam is as wide as this many array entries allow, which takes about as long.
_FALLBACK_WORK, _WIDEST_FALLBACK = 20_000_000, 2**16


class TwoLayerInference(Algorithm):
    structure: TwoLayers

    @cached_property
    def reported(self) -> ReportedOutcomes:
        return ReportedOutcomes(self.structure, self.observation)

    def infer(self, evidence: Evidence) -> TwoLayerBeliefs | None:
        if (absorbed := self.structure.absorb(evidence, self.observation, self.reported.by_finding)) is None:
            return None
        sweep, rows = Sweep(absorbed.coupling), len(absorbed.contexts)
        if not sweep.feasible or sweep.work * rows > MAX_WORK:
            return self._estimate(absorbed, sweep, evidence)
        log_totals, posteriors = sweep.run(absorbed.priors)
        return self._beliefs(absorbed, sweep, absorbed.log_weights + log_totals, posteriors, evidence)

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
