"""One diagnosis among thousands, where each finding differs from its background for only a few of them."""

from typing import Any

import numpy as np
import scipy

from engine.arrays import ROUNDING, Floats, Ints, chunks, log_of, plogp, softmax_rows
from engine.inference.algorithm import Algorithm, BatchBeliefs, Beliefs
from engine.inference.evidence import Evidence, Ticked
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.joint_states import JointStates, core_names
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel
from engine.lazy import cached_property
from engine.model import SparseTable, row_numbers

_ENTRIES_AT_ONCE = 1_000_000  # cases x joint states, to stay near the cache


class SparseLinks:
    """P(value | joint state of the core) is `background`, but for the entries listed here, in CSR form by value.

    All values of a variable list the same joint states, so its entries are one (values, listed states) block.
    """

    def __init__(self, layout: ValueLayout) -> None:
        self.layout, self.core = layout, JointStates(layout, core_names(layout))
        self._states_of_rows: dict[tuple[str, ...], Ints] = {}
        backgrounds, states, blocks = zip(*map(self._listed, layout.findings + layout.hidden), strict=True)
        self.background = np.concatenate(backgrounds)
        self.probabilities = np.concatenate([block.ravel() for block in blocks])
        by_value = [listed for listed, block in zip(states, blocks, strict=True) for _ in range(len(block))]
        self.states = np.concatenate(by_value).astype(np.int32)
        self.counts = np.array([len(listed) for listed in by_value])
        self.ends = np.concatenate([[0], self.counts.cumsum()]).astype(np.int32)
        self.deviations = self.matrix(self.probabilities - self.background.repeat(self.counts))

    def matrix(self, entries: Floats) -> Any:
        return scipy.sparse.csr_array((entries, self.states, self.ends), shape=(len(self.background), self.core.size))

    def block(self, entries: Floats, span: slice) -> Floats:
        """A view of one variable's entries."""
        return entries[self.ends[span.start] : self.ends[span.stop]].reshape(span.stop - span.start, -1)

    def table(self, background: Floats, entries: Floats, span: slice) -> Floats:
        """One variable written out: (values, joint states)."""
        table = background[span, None].repeat(self.core.size, axis=1)
        table[:, self.states[self.ends[span.start] : self.ends[span.start + 1]]] = self.block(entries, span)
        return table

    @cached_property
    def pairs(self) -> tuple[Ints, Ints, Ints]:
        """The (value, diagnosis) pairs that have entries: each one's value, its diagnosis, and each entry's pair."""
        diagnoses = self.layout.column_count
        values = np.arange(len(self.counts)).repeat(self.counts)
        keys, which = np.unique(values * diagnoses + self.states // (self.core.size // diagnoses), return_inverse=True)
        return keys // diagnoses, keys % diagnoses, which

    def _listed(self, name: str) -> tuple[Floats, Ints, Floats]:
        variable, core = self.layout.network[name], self.core
        if name in core.states or not isinstance(table := variable.table, SparseTable):
            return np.zeros(len(variable.states)), np.arange(core.size), core.table(name)
        if variable.parents not in self._states_of_rows:
            rows = row_numbers(core.parent_states(name), self.layout.network.parent_sizes(name))
            self._states_of_rows[variable.parents] = np.argsort(rows, kind="stable").reshape(rows.max() + 1, -1)
        states = self._states_of_rows[variable.parents][table.listed]
        return table.background, states.ravel(), table.probabilities.T.repeat(states.shape[1], axis=1)


class SparseInference(Algorithm):
    structure: SparseLinks

    def __init__(self, structure: SparseLinks, observation: ObservationModel) -> None:
        super().__init__(structure, observation)
        self.background, self.probabilities = self._reported()
        # Logarithms of zero cannot be added and taken away again, so zeros are counted apart.
        self._log_background = np.log(np.where(self.background > 0, self.background, 1))
        log_listed = np.log(np.where(self.probabilities > 0, self.probabilities, 1))
        self._log_deviations = structure.matrix(log_listed - self._log_background.repeat(structure.counts))
        self._zero_background = (self.background == 0).astype(np.float64)
        zeros = (self.probabilities == 0) - self._zero_background.repeat(structure.counts)
        self._zero_deviations = structure.matrix(zeros) if zeros.any() or self._zero_background.any() else None

    def infer(self, evidence: Evidence) -> Beliefs | None:
        weights, log_evidence = softmax_rows(self._log_weights(EvidenceBatch.of(self.layout, [evidence])))
        return None if log_evidence[0] == -np.inf else SparseBeliefs(self, weights[0], float(log_evidence[0]))

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        core, beliefs = self.structure.core, BatchBeliefs.blank(self.layout, len(cases))
        for rows in chunks(len(cases), max(1, _ENTRIES_AT_ONCE // core.size)):
            weights, log_evidence = softmax_rows(self._log_weights(cases[rows]))
            beliefs.write(rows, (core.posteriors(weights), log_evidence))
        return beliefs

    def conditional_entropy(self, weights: Floats, posteriors: Floats) -> Floats:
        """Each value's share of H(finding | diagnosis): the background's, plus what the listed pairs change."""
        links, background = self.structure, self._background_entropy
        if links.core.size == self.layout.column_count:
            return background + self._entropy_deviations @ posteriors
        values, diagnoses, which = links.pairs
        within = links.core.reweighted(weights, posteriors, np.ones_like(posteriors))
        deviations = (self.probabilities - self.background.repeat(links.counts)) * within[links.states]
        given = np.maximum(self.background[values] + np.bincount(which, deviations), 0)
        changes = (-plogp(given[:, None]) - background[values]) * posteriors[diagnoses]
        return background + np.bincount(values, changes, len(background))

    @cached_property
    def _background_entropy(self) -> Floats:
        return -plogp(self.background[:, None])

    @cached_property
    def _entropy_deviations(self) -> Any:
        links = self.structure
        return links.matrix(-plogp(self.probabilities[:, None]) - self._background_entropy.repeat(links.counts))

    def _reported(self) -> tuple[Floats, Floats]:
        links, observation, layout = self.structure, self.observation, self.layout
        background, probabilities = links.background.copy(), links.probabilities.copy()
        background[: layout.value_count] = observation.reported(background[: layout.value_count, None], 1.0)[:, 0]
        for finding, confusion in observation.confusion.items():
            block = links.block(probabilities, layout.spans[layout.findings[finding]])
            block[:] = confusion.T @ block
        counts, listed = links.counts[: layout.value_count], probabilities[: links.ends[layout.value_count]]
        listed[:] = listed * observation.kept.repeat(counts) + observation.drawn.repeat(counts)
        return background, probabilities

    def _log_weights(self, cases: EvidenceBatch) -> Floats:
        indicators, extra = cases.indicators()
        count = self.layout.value_count
        ticks = indicators[:, :count] if extra else indicators
        ticks.resize(len(cases), len(self.background))  # The values of hidden variables are never ticked.
        logs = (ticks @ self._log_deviations).toarray() + (ticks @ self._log_background)[:, None]
        if self._zero_deviations is not None:
            logs[(ticks @ self._zero_deviations).toarray() + (ticks @ self._zero_background)[:, None] > 0] = -np.inf
        if extra:
            for row, column in zip(*indicators[:, count:].nonzero(), strict=True):
                logs[row] += self._log_either(*extra[column])
        return logs + self.structure.core.log_prior

    def _log_either(self, finding: int, ticked: Ticked) -> Floats:
        span = self.layout.spans[self.layout.findings[finding]]
        return log_of(self.structure.table(self.background, self.probabilities, span)[list(ticked)].sum(axis=0))


class SparseBeliefs(Beliefs):
    def __init__(self, algorithm: SparseInference, weights: Floats, log_evidence: float) -> None:
        super().__init__(algorithm.observation, algorithm.structure.core.posteriors(weights), log_evidence)
        self.algorithm, self.links, self.weights = algorithm, algorithm.structure, weights

    @cached_property
    def _marginals(self) -> Floats:
        return self.given(None)

    def marginal(self, name: str) -> Floats:
        return self._marginals[self.layout.spans[name]]

    def true_joint(self, name: str) -> Floats:
        links = self.links
        table = links.table(links.background, links.probabilities, self.layout.spans[name])
        return links.core.posteriors(table * self.weights)

    def given(self, column: int | None) -> Floats:
        links, weights = self.links, self.links.core.given(self.weights, column)
        values = links.background + links.deviations @ weights
        values[values < ROUNDING * links.background] = 0  # or a slip could draw a value that never occurs
        return np.concatenate([values, links.core.posteriors(weights)])

    def gains(self) -> Floats:
        count = self.layout.value_count
        predicted = self.observation.reported(self._marginals[:count, None], 1.0)
        conditional_entropy = self.algorithm.conditional_entropy(self.weights, self.posteriors)[:count]
        return np.add.reduceat(-plogp(predicted) - conditional_entropy, self.layout.starts)

    def reweighted(self, posteriors: Floats) -> Beliefs:
        weights = self.links.core.reweighted(self.weights, self.posteriors, posteriors)
        return SparseBeliefs(self.algorithm, weights, self.log_evidence)
