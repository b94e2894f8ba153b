"""Inference by listing the core's joint states: one diagnosis with its stages and context, or a few causes."""

from collections.abc import Callable
from copy import copy

import numpy as np

from engine.arrays import Floats, Ints, chunks, log_of, normalised, plogp, softmax, softmax_rows
from engine.inference.algorithm import Algorithm, BatchBeliefs, Beliefs, information
from engine.inference.evidence import Evidence, Ticked
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.joint_states import JointStates, core_names
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.lazy import cached_property

_ENTRIES_AT_ONCE = 50_000  # cases x joint states, to stay in the processor's cache
_WORTH_DEDUPLICATING = 200  # joint states; with fewer, finding equal cases costs more than inferring them
_MAX_STRATA = 64  # for each diagnosis, which covers stages and learned subtypes; more make looking ahead slow


class JointTable:
    def __init__(self, layout: ValueLayout) -> None:
        self.core = core = JointStates(layout, core_names(layout))
        tables = [core.table(name) for name in layout.findings + layout.hidden]
        self.table = np.vstack([np.empty((0, core.size)), *tables])  # (value axis, joint states)
        self.work = self.table.size
        # (joint states, diagnosis axis). One diagnosis variable needs only a reshape.
        self.membership = None if layout.single else np.vstack([core.table(name) for name in layout.diagnoses]).T

    def posteriors(self, weights: Floats) -> Floats:
        return self.core.posteriors(weights) if self.membership is None else weights @ self.membership

    def joints(self, table: Floats, weights: Floats) -> Floats:
        """(values of the table, diagnosis axis)"""
        if self.membership is not None:
            return table @ (weights[:, None] * self.membership)
        return np.matmul(self.core.by_diagnosis(table).swapaxes(0, 1), self.core.by_diagnosis(weights)[..., None])[
            ..., 0
        ].T


class Enumeration(Algorithm):
    structure: JointTable

    def __init__(self, structure: JointTable, observation: ObservationModel) -> None:
        super().__init__(structure, observation)
        self.reported = observation.reported(structure.table[: self.layout.value_count], 1.0)
        self.log_reported = log_of(self.reported)
        self._starts, self._log_prior = self.layout.starts.tolist(), structure.core.log_prior

    def times(self, factor: Floats) -> "Enumeration":
        """With one more likelihood in all its results, given for each joint state. The tables are shared."""
        other = copy(self)
        other._log_prior = self._log_prior + log_of(factor)
        return other

    @cached_property
    def conditional_entropy(self) -> Floats:
        """H(finding | joint state), (findings, joint states)."""
        return -np.add.reduceat(plogp(self.reported[..., None]), self.layout.starts)

    def infer(self, evidence: Evidence) -> Beliefs | None:
        weights, log_evidence = softmax(self._log_weights(evidence))
        return None if log_evidence == -np.inf else EnumeratedBeliefs(self, weights, log_evidence)

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        if self.structure.core.size < _WORTH_DEDUPLICATING:
            return self._infer_batch(cases)
        distinct, which = cases.distinct()
        return self._infer_batch(distinct).repeated(which)

    def restricted(self, evidence: Evidence) -> Callable[[Floats], Floats]:
        weights, membership = softmax(self._log_weights(evidence))[0], self.structure.membership
        assert membership is not None

        def posteriors_under(masks: Floats) -> Floats:
            allowed = membership @ masks == len(self.layout.diagnoses)
            return membership.T @ normalised(allowed * weights[:, None], axis=0)

        return posteriors_under

    def _log_weights(self, evidence: Evidence) -> Floats:
        rows = [self._starts[finding] + ticked[0] for finding, ticked in evidence.items() if len(ticked) == 1]
        total = np.add.reduce(self.log_reported.take(rows, axis=0)) + self._log_prior
        if len(rows) < len(evidence):
            total += sum(self._log_either(finding, ticked) for finding, ticked in evidence.items() if len(ticked) > 1)
        return total

    def _log_either(self, finding: int, ticked: Ticked) -> Floats:
        return log_of(self.reported[self._starts[finding] + np.array(ticked)].sum(axis=0))

    def _infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        core, beliefs = self.structure.core, BatchBeliefs.blank(self.layout, len(cases))
        indicators, extra = cases.indicators()
        log_table = np.vstack([self.log_reported, *(self._log_either(*answer) for answer in extra)])
        for rows in chunks(len(cases), max(64, _ENTRIES_AT_ONCE // core.size)):
            weights, log_evidence = softmax_rows(indicators[rows] @ log_table + self._log_prior)
            beliefs.write(rows, (self.structure.posteriors(weights), log_evidence))
        return beliefs


class EnumeratedBeliefs(Beliefs):
    def __init__(self, algorithm: Enumeration, weights: Floats, log_evidence: float) -> None:
        super().__init__(algorithm.observation, algorithm.structure.posteriors(weights), log_evidence)
        self.algorithm, self.listed, self.weights = algorithm, algorithm.structure, weights

    def marginal(self, name: str) -> Floats:
        return self.listed.table[self.layout.spans[name]] @ self.weights

    def true_joint(self, name: str) -> Floats:
        return self.listed.joints(self.listed.table[self.layout.spans[name]], self.weights)

    def given(self, column: int | None) -> Floats:
        weights = self.listed.core.given(self.weights, column)
        return np.concatenate([self.listed.table @ weights, self.listed.posteriors(weights)])

    def strata(self, columns: Ints) -> tuple[Floats, Floats]:
        core = self.listed.core
        if not self.layout.single or core.size > _MAX_STRATA * self.layout.column_count:
            return super().strata(columns)
        table = core.by_diagnosis(self.algorithm.reported).take(columns, axis=1)
        return table, normalised(core.by_diagnosis(self.weights)[columns])

    def gains(self) -> Floats:
        layout, reported, weights = self.layout, self.algorithm.reported, self.weights
        if layout.single and len(weights) == layout.column_count:
            # With no stages, H(finding | diagnosis) does not depend on the answers.
            return (
                -np.add.reduceat(plogp((reported @ weights)[:, None]), layout.starts)
                - self.algorithm.conditional_entropy @ weights
            )
        return information(layout, self.listed.joints(reported, weights), self.listed.posteriors(weights))

    def reweighted(self, posteriors: Floats) -> Beliefs:
        if not self.layout.single:
            return super().reweighted(posteriors)
        weights = self.listed.core.reweighted(self.weights, self.posteriors, posteriors)
        return EnumeratedBeliefs(self.algorithm, weights, self.log_evidence)
