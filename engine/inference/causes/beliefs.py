"""What follows from a several-cause posterior: joints and gains, exact as far as a budget allows."""

import numpy as np

from engine.arrays import Floats, Ints, chunks, frozen, log_of, normalised, plogp, softmax_rows
from engine.inference.algorithm import Beliefs, value_information
from engine.inference.causes.factorised import FactorisedPosterior
from engine.inference.causes.sweep import Sweep
from engine.inference.causes.two_layers import Absorbed, ReportedOutcomes
from engine.inference.evidence import Evidence
from engine.lazy import cached_property

# Budgets, in entries passed over. Past the first, only the findings with the best estimates get exact gains.
ALL_GAINS_WORK, SHORTLIST_WORK = 40_000_000, 2_000_000
_PARENT_WORK, _SWEPT_PARENT_WORK = 20, 60  # what a row costs beside the sweep itself, in the same unit
_ENTRIES_AT_ONCE = 1_000_000  # to stay near the cache


class TwoLayerBeliefs(Beliefs):
    """Without a sweep, what is said of unanswered findings takes the causes as independent."""

    def __init__(
        self,
        reported: ReportedOutcomes,
        absorbed: Absorbed,
        sweep: Sweep | None,
        shares: Floats,
        by_context: Floats,
        log_evidence: float,
        evidence: Evidence,
    ) -> None:
        self.reported, self.layers, self.absorbed, self.evidence = reported, reported.layers, absorbed, evidence
        self.shares, self.by_context = shares, by_context  # (context rows,) and (context rows, parents, states)
        self.parents = np.tensordot(shares, by_context, 1)
        self._untempered = self.parents.take(self.layers.columns)
        super().__init__(reported.observation, self._untempered, log_evidence)
        self._swept, self.sweep = sweep is not None, sweep or Sweep([])
        self._priors = absorbed.priors if sweep else by_context
        self._log_weights = absorbed.log_weights - log_evidence if sweep else log_of(shares)
        self._joints: dict[str, Floats] = {}

    def marginal(self, name: str) -> Floats:
        return self.true_joint(name).sum(axis=1) / len(self.layout.diagnoses)

    def true_joint(self, name: str) -> Floats:
        """Kept, since it costs a sweep and callers ask once for each cause."""
        if name not in self._joints:
            self._joints[name] = frozen(self._true_joint(name))
        return self._joints[name]

    def _true_joint(self, name: str) -> Floats:
        layers, finding = self.layers, self.layout.position[name]
        if name in layers.context.states:
            table = layers.context.table(name)[:, self.absorbed.contexts] * self.shares
            return table @ self.by_context.reshape(len(self.shares), -1)[:, layers.columns]
        return layers.outcomes[finding, :, : self.layout.size(name)].T @ self._level_joints(np.array([finding]))[0]

    def given(self, column: int | None) -> Floats:
        """Exact for causes and context. For other findings it takes the causes as independent within each context."""
        layers, layout = self.layers, self.layout
        shares, by_context = (self.shares, self.by_context) if column is None else self._clamped(column)
        outcomes = layers.outcomes.transpose(1, 2, 0)
        padded = np.zeros(outcomes.shape[1:])
        for share, posteriors in zip(shares, by_context, strict=True):
            padded += share * FactorisedPosterior(layers, posteriors).predicted(outcomes)
        values = padded.T[np.arange(len(padded)) < layout.sizes[:, None]]
        for name in layers.context.states:
            values[layout.spans[name]] = layers.context.table(name)[:, self.absorbed.contexts] @ shares
        return np.concatenate([values, np.tensordot(shares, by_context, 1).take(layers.columns)])

    def _clamped(self, column: int) -> tuple[Floats, Floats]:
        parent, state = self.layout.diagnosis_at(column)
        priors = self._priors.copy()
        priors[:, parent] = np.arange(priors.shape[2]) == state
        return normalised(self.shares * self.by_context[:, parent, state]), self.sweep.run(priors)[1]

    def restricted(self, masks: Floats) -> Floats:
        """As the function that `Algorithm.restricted` gives. Each mask is one more row of the sweep."""
        allowed = np.ones((masks.shape[1], self._priors[0].size))
        allowed[:, self.layers.columns] = masks.T
        weighted = self._priors * allowed.reshape(-1, 1, *self._priors.shape[1:])
        log_totals, posteriors = self.sweep.run(normalised(weighted).reshape(-1, *self._priors.shape[1:]))
        log_rows = self._log_weights + log_of(weighted.sum(axis=3)).sum(axis=2) + log_totals.reshape(len(allowed), -1)
        by_mask = softmax_rows(log_rows)[0][:, None] @ posteriors.reshape(*log_rows.shape, -1)
        return by_mask[:, 0, self.layers.columns].T

    @property
    def exact_gains(self) -> bool:  # type: ignore[override]
        return self._swept and self._affordable >= len(self._inexact)

    def gains(self) -> Floats:
        layout, outcomes = self.layout, self.reported.by_finding
        gains = FactorisedPosterior(self.layers, self.parents).gains(outcomes, self.reported.by_link)
        chosen = self._inexact[np.argsort(-gains[self._inexact], kind="stable")[: self._affordable]]
        for some in chunks(len(chosen), max(1, _ENTRIES_AT_ONCE // (self._priors.size * len(outcomes)))):
            findings = chosen[some]
            gains[findings] = self._information(outcomes[:, :, findings].T @ self._level_joints(findings))
        for name in self.layers.context.states:
            gains[layout.position[name]] = self._information(
                self.observation.matrix(layout.position[name]).T @ self.true_joint(name)
            )
        return gains

    def _information(self, joints: Floats) -> Floats:
        return value_information(self.layout, joints).sum(axis=-1) - plogp(self._untempered)

    @cached_property
    def _inexact(self) -> Ints:
        """The unanswered findings whose estimated gain may not be exact: one of their parents is tied to another."""
        layers, tied = self.layers, np.ptp(self._priors, axis=0).any(axis=1)
        tied[self.sweep.parents] = True
        inexact = np.zeros(len(layers.levels), dtype=np.bool_)
        inexact[layers.link_findings[tied[layers.link_parents]]] = True
        inexact[list(self.evidence)] = False
        return np.flatnonzero(inexact)

    @property
    def _affordable(self) -> int:
        """How many findings can have an exact gain."""
        rows, parents, _ = self._priors.shape
        row_work = self.sweep.work + _PARENT_WORK * parents + _SWEPT_PARENT_WORK * len(self.sweep.parents)
        each = (len(self.reported.by_finding) - 1) * rows * row_work
        return len(self._inexact) if each * len(self._inexact) <= ALL_GAINS_WORK else int(SHORTLIST_WORK // each)

    def _level_joints(self, findings: Ints) -> Floats:
        """P(highest level, diagnosis | answers): (findings, levels, diagnosis axis).

        That no parent passes a level is evidence that factorises, so each level of each finding is one more row.
        """
        layers, levels = self.layers, self.layers.outcomes.shape[1] - 1
        priors = np.tile(self._priors, (len(findings), levels, 1, 1, 1))
        log_weights = np.tile(self._log_weights, (len(findings), levels, 1))
        for own, log_own, links in zip(priors, log_weights, map(layers.links, findings.tolist()), strict=True):
            parents = layers.link_parents[links]
            weighted = own[:, :, parents] * layers.at_most[:, :-1, links].transpose(1, 2, 0)[:, None]
            own[:, :, parents] = normalised(weighted)
            log_own += log_of(weighted.sum(axis=3)).sum(axis=2)
        at_most = np.zeros((len(findings), levels + 2, self.layout.column_count))
        at_most[:, -1] = self._untempered
        if levels:
            log_totals, posteriors = self.sweep.run(priors.reshape(-1, *self._priors.shape[1:]))
            weights = np.exp(log_weights + log_totals.reshape(log_weights.shape))
            joints = weights[:, :, None] @ posteriors.reshape(*weights.shape, -1)
            at_most[:, 1:-1] = joints[:, :, 0, layers.columns]
        return np.diff(at_most, axis=1).clip(min=0)
