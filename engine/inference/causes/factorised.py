"""What a finding would show if the causes were independent, for every finding in one pass over the links.

The causes are independent until a positive finding or an unknown context ties them. After that this misses only
what a finding says about a cause that is not its own, so it serves to pick the findings worth an exact gain.
"""

import numpy as np

from engine.arrays import ROUNDING, TINY, Floats
from engine.inference.causes.two_layers import TwoLayers


class FactorisedPosterior:
    def __init__(self, layers: TwoLayers, posteriors: Floats) -> None:
        """`posteriors` is (parents, states)."""
        self.layers = layers
        self.weights = posteriors.T.take(layers.link_parents, axis=1)  # (parent states, links)
        self.log_links = np.log(np.einsum("sl,sgl->gl", self.weights, layers.at_most[:, :-1]) + TINY)
        self.log_findings = self._by_finding(self.log_links)  # (levels but the strongest, findings)

    def predicted(self, outcomes: Floats) -> Floats:
        """(values, findings), from outcomes (levels, values, findings)."""
        values = _outcome(np.exp(self.log_findings), outcomes)
        return np.where(values < ROUNDING * outcomes.max(axis=0), 0, values)

    def gains(self, outcomes: Floats, link_outcomes: Floats) -> Floats:
        """`link_outcomes` repeats each finding's outcomes for its links."""
        layers = self.layers
        others = np.exp(self.log_findings.take(layers.link_findings, axis=1) - self.log_links)
        given = [_entropy(_outcome(others * at_most[:-1], link_outcomes)) for at_most in layers.at_most]
        by_link = _entropy(self.predicted(outcomes))[layers.link_findings] - (self.weights * given).sum(axis=0)
        return self._by_finding(by_link[None] * (layers.link_parents < len(layers.layout.diagnoses)))[0]

    def _by_finding(self, by_link: Floats) -> Floats:
        count = len(self.layers.levels)
        sums = [np.bincount(self.layers.link_findings, row, count) for row in by_link]
        return np.array(sums, dtype=np.float64).reshape(len(by_link), count)


def _outcome(at_most: Floats, outcomes: Floats) -> Floats:
    values = outcomes[-1].copy()
    for level, cumulative in enumerate(at_most):
        values += cumulative * (outcomes[level] - outcomes[level + 1])
    return np.maximum(values, 0, out=values)


def _entropy(values: Floats) -> Floats:
    return -np.einsum("vn,vn->n", values, np.log2(values + TINY))
