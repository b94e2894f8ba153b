"""From the ratios of a case's terms to its posterior.

The chances of answers are the annotations' frequencies. What an answer is worth is weaker than those would make it:
see weights.py. The terms of one patient repeat one another, and how well a profile describes a patient varies from
case to case. So the summed log ratios are divided by a root of the number of terms present, and the posterior is a
mixture of a sharp and a blunt reading of that sum. With one reading alone, either the usual result is too modest or the
surest are too sure.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from engine.arrays import Floats, Ints, chunks, softmax_rows
from engine.inference.algorithm import Algorithm, BatchBeliefs, Beliefs
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.observation import ObservationModel
from engine.inference.profiles.weights import Profiles
from engine.lazy import cached_property

REPETITION = 1 / 3  # the power of the number of terms
READINGS = (1, 2)  # powers of the likelihood ratio, each right for as many cases
_ENTRIES_AT_ONCE = 500_000  # cases or terms, x diseases


class ProfileInference(Algorithm):
    structure: Profiles

    def __init__(self, structure: Profiles, observation: ObservationModel) -> None:
        super().__init__(structure, observation)
        self.absent = structure.annotations.absent
        self.yes_values = self.layout.starts + 1 - self.absent  # along the value axis
        # How much likelier a term is to be reported when it is there: 1 without slips.
        self.heeded = 1 - observation.rates
        for finding, confusion in observation.confusion.items():
            self.heeded[finding] = max(confusion[0, 0] - confusion[1, 0], 0)
        self._prior = np.exp(structure.log_prior)
        self._overall = (structure.background + structure.raised @ self._prior).clip(1e-9, 1 - 1e-9)

    def infer(self, evidence: Evidence) -> Beliefs:
        posteriors, log_evidence = self._inferred(EvidenceBatch.of(self.layout, [evidence]).codes)
        return ProfileBeliefs(self, posteriors[0], float(log_evidence[0]))

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        beliefs = BatchBeliefs.blank(self.layout, len(cases))
        for rows in self._chunks(len(cases)):
            beliefs.write(rows, self._inferred(cases.codes[rows]))
        return beliefs

    def _inferred(self, codes: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """Posteriors and log evidence. An answer of "yes or no" says nothing, nor does a no above a yes."""
        profiles, logs = self.structure, np.zeros((len(codes), self.layout.column_count))
        answered = np.flatnonzero((codes >= 0).any(axis=0))
        excluded, no = _ticks(codes[:, answered] == self.absent[answered], answered)
        present, yes = _ticks(codes[:, answered] == 1 - self.absent[answered], answered)
        if len(present) and len(excluded):
            no = no - no.multiply((yes @ profiles.annotations.ancestry[present][:, excluded]).sign())
        # Each term's chance is its overall one times its ratio over the mean ratio.
        usual = no @ np.log1p(-self._overall[excluded])
        for some in self._chunks(len(present)):
            ratios = profiles.log_ratios(present[some])
            logs += yes[:, some] @ (ratios * self.heeded[present[some], None])
            usual += yes[:, some] @ np.log(self._overall[present[some]] / (np.exp(ratios) @ self._prior))
        if len(excluded):
            logs += (no.multiply(self.heeded[excluded]) @ profiles.excluded_log_ratios(excluded)).toarray()
        log_evidence = softmax_rows(logs + profiles.log_prior)[1] + usual
        logs /= np.maximum(np.diff(yes.indptr), 1)[:, None] ** REPETITION
        readings = [softmax_rows(power * logs + profiles.log_prior)[0] for power in READINGS]
        return np.mean(readings, axis=0), log_evidence

    def _chunks(self, count: int) -> Iterator[slice]:
        return chunks(count, max(1, _ENTRIES_AT_ONCE // self.layout.column_count))


def _ticks(marks: Any, terms: Ints) -> tuple[Ints, Any]:
    """From marks, (cases, terms), the terms that have any, and their marks as a sparse matrix."""
    used = marks.any(axis=0)
    return terms[used], scipy.sparse.csr_array(marks[:, used], dtype=np.float64)


class ProfileBeliefs(Beliefs):
    exact_gains = by_bayes_rule = False

    def __init__(self, algorithm: ProfileInference, posteriors: Floats, log_evidence: float) -> None:
        super().__init__(algorithm.observation, posteriors, log_evidence)
        self.algorithm, self.profiles = algorithm, algorithm.structure

    def marginal(self, name: str) -> Floats:
        return self.true_joint(name).sum(axis=1)

    def true_joint(self, name: str) -> Floats:
        term, raised = self.layout.position[name], self.profiles.raised
        listed = slice(raised.indptr[term], raised.indptr[term + 1])
        chances = np.full(self.layout.column_count, self.profiles.background[term])
        chances[raised.indices[listed]] += raised.data[listed]
        values = [chances, 1 - chances] if self.algorithm.absent[term] else [1 - chances, chances]
        return np.asarray(np.array(values) * self.posteriors)

    def given(self, column: int | None) -> Floats:
        if column is None:
            return self._forecast
        only = (np.arange(self.layout.column_count) == column).astype(np.float64)
        return self._values(self.profiles.raised_by(column), only)

    @cached_property
    def _forecast(self) -> Floats:
        return self._values(self.profiles.raised @ self.posteriors, self.posteriors)

    def _values(self, raised: Floats, posteriors: Floats) -> Floats:
        chances = np.minimum(self.profiles.background + raised, 1)
        values = (1 - chances).repeat(2)
        values[self.algorithm.yes_values] = chances
        return np.concatenate([values, posteriors])

    def gains(self) -> Floats:
        return self.profiles.gains.given(self.posteriors) * self.algorithm.heeded

    def reweighted(self, posteriors: Floats) -> Beliefs:
        return ProfileBeliefs(self.algorithm, posteriors, self.log_evidence)
