"""What every inference algorithm takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import TINY, Bools, Floats, Ints, plogp
from engine.inference.evidence import Evidence
from engine.inference.evidence_batch import EvidenceBatch
from engine.inference.explanations import RankedExplanations, likeliest
from engine.inference.layout import ValueLayout
from engine.inference.observation import ObservationModel


class BatchBeliefs(NamedTuple):
    """An algorithm's results for many cases. An impossible case has a log evidence of -inf."""

    posteriors: Floats  # (cases, diagnosis axis)
    log_evidence: Floats  # (cases,)
    approximate: Bools  # (cases,)

    @classmethod
    def blank(cls, layout: ValueLayout, count: int) -> "BatchBeliefs":
        return cls(np.zeros((count, layout.column_count)), np.zeros(count), np.zeros(count, dtype=np.bool_))

    def repeated(self, which: Ints) -> "BatchBeliefs":
        return BatchBeliefs(self.posteriors[which], self.log_evidence[which], self.approximate[which])

    def write(self, rows: Any, parts: Iterable[Any]) -> None:
        for whole, part in zip(self, parts, strict=False):
            whole[rows] = part


class Beliefs(ABC):
    """An algorithm's results for one case. What is not asked for is not worked out."""

    approximate = False
    exact_gains = True
    by_bayes_rule = True  # whether a further answer multiplies the posteriors by its chances under each diagnosis

    def __init__(self, observation: ObservationModel, posteriors: Floats, log_evidence: float) -> None:
        self.layout, self.observation = observation.layout, observation
        self.posteriors, self.log_evidence = posteriors, log_evidence

    @abstractmethod
    def marginal(self, name: str) -> Floats:
        """The probabilities of the true values of a finding or a hidden variable."""

    @abstractmethod
    def true_joint(self, name: str) -> Floats:
        """(true values of a finding, diagnosis axis)"""

    @abstractmethod
    def given(self, column: int | None) -> Floats:
        """P(true value | answers) along the whole value axis, given also one diagnosis if `column` names it."""

    @abstractmethod
    def gains(self) -> Floats:
        """Bits, for every finding."""

    def strata(self, columns: Ints) -> tuple[Floats, Floats]:
        """P(reported value | diagnosis, stratum), (values, columns, strata), and P(stratum | diagnosis).

        Strata are what else the findings depend on, such as stages. Only listing tells them apart.
        """
        true = self._conditionals(columns)[: self.layout.value_count]
        return self.observation.reported(true, 1.0)[..., None], np.ones((len(columns), 1))

    def _conditionals(self, columns: Ints) -> Floats:
        return np.column_stack([self.given(column) for column in columns.tolist()])

    def reweighted(self, posteriors: Floats) -> "Beliefs":
        """With other posteriors to report. Where an algorithm can, all else follows from them."""
        self.posteriors = posteriors
        return self


class JointBeliefs(Beliefs):
    """Beliefs that rest on the joint of every value with every diagnosis."""

    def __init__(self, observation: ObservationModel, posteriors: Floats, log_evidence: float, joints: Floats) -> None:
        super().__init__(observation, posteriors, log_evidence)
        self.joints = joints  # (value axis, diagnosis axis)
        self._totals = posteriors

    def marginal(self, name: str) -> Floats:
        return self.true_joint(name).sum(axis=1) / len(self.layout.diagnoses)

    def true_joint(self, name: str) -> Floats:
        return self.joints[self.layout.spans[name]]

    def given(self, column: int | None) -> Floats:
        if column is None:
            return self.joints.sum(axis=1) / len(self.layout.diagnoses)
        return np.minimum(self.joints[:, column] / max(self._totals[column], TINY), 1)

    def _conditionals(self, columns: Ints) -> Floats:
        return np.minimum(self.joints[:, columns] / np.maximum(self._totals[columns], TINY), 1)

    def gains(self) -> Floats:
        reported = self.observation.reported(self.joints[: self.layout.value_count], self._totals)
        return information(self.layout, reported, self._totals)

    def reweighted(self, posteriors: Floats) -> Beliefs:
        if not self.layout.single:
            return super().reweighted(posteriors)
        joints = self.joints / np.where(self.posteriors > 0, self.posteriors, 1) * posteriors
        return JointBeliefs(self.observation, posteriors, self.log_evidence, joints)


def information(layout: ValueLayout, joints: Floats, posteriors: Floats) -> Floats:
    """I(finding; diagnosis) = H(finding) + H(diagnosis) - H(both), summed over the diagnosis variables."""
    return np.add.reduceat(value_information(layout, joints), layout.starts) - plogp(posteriors)


def value_information(layout: ValueLayout, joints: Floats) -> Floats:
    """Each value's share of H(finding) - H(both), from joints (…, diagnosis axis)."""
    return plogp(joints) - plogp(np.add.reduceat(joints, layout.column_starts, axis=-1))


class Algorithm(ABC):
    """One way of doing inference: a compiled structure, which does not depend on slips, and an observation model."""

    approximate = False

    @property
    def work(self) -> float:
        """About how many array entries a step touches. Infinite where that depends on the answers."""
        return float(getattr(self.structure, "work", np.inf))

    def __init__(self, structure: Any, observation: ObservationModel) -> None:
        self.structure, self.observation, self.layout = structure, observation, observation.layout

    @abstractmethod
    def infer(self, evidence: Evidence) -> Beliefs | None:
        """None if the answers are impossible."""

    def infer_batch(self, cases: EvidenceBatch) -> BatchBeliefs:
        """Unless an algorithm knows better, the distinct cases go one by one."""
        distinct, which = cases.distinct()
        beliefs = BatchBeliefs.blank(self.layout, len(distinct))
        for row in range(len(distinct)):
            found = self.infer(distinct.evidence(row))
            beliefs.write(row, (found.posteriors, found.log_evidence, found.approximate) if found else (0, -np.inf))
        return beliefs.repeated(which)

    def restricted(self, evidence: Evidence) -> Callable[[Floats], Floats]:
        """A function from masks of allowed diagnoses to posteriors under each, both (diagnosis axis, n).

        It is needed only with several diagnosis variables.
        """
        raise NotImplementedError

    def explain(self, evidence: Evidence, normal: Bools, limit: int) -> RankedExplanations:
        return likeliest(self.layout, self.restricted(evidence), normal, limit)
