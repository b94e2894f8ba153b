"""Scoring cases a chunk at a time, so that many cases over many diagnoses never need one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from engine import metrics
from engine.arrays import Floats, Ints

DEPTH = 10  # recall is kept for k = 1 … DEPTH
NOTHING = -1  # the leader of a case that a method cannot explain

Label = tuple[int, ...]  # the diagnoses that a true label may mean: one, or several that share a synonym


@dataclass(frozen=True)
class CaseScores:
    """What each case earned. Every array has a row for each case."""

    hits: Floats  # (cases, DEPTH)
    surprises: Floats
    squared_errors: Floats
    leaders: Ints  # positions among the diagnoses
    confidence: Floats  # the leader's probability
    right: Floats  # the chance that a fair draw among tied leaders is true

    @classmethod
    def joined(cls, parts: Iterable["CaseScores"]) -> "CaseScores":
        parts = list(parts)
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, rows: Ints) -> "CaseScores":
        return CaseScores(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def ranked(self) -> int:
        """The number of cases with something to recall, which leaves out healthy ones in a several-cause base."""
        return int(np.count_nonzero(~np.isnan(self.surprises)))

    def recall(self, k: int) -> float:
        return metrics.mean(self.hits[:, k - 1])

    @property
    def log_loss(self) -> float:
        return metrics.mean(self.surprises)

    @property
    def brier(self) -> float:
        return metrics.mean(self.squared_errors)

    @property
    def calibration(self) -> metrics.Calibration:
        return metrics.calibration(self.confidence, self.right)


class Truths:
    """The true labels of some cases. A case's score depends on its own labels alone: see `metrics.hits`.

    `classes` are the rows of a table by diagnosis: every diagnosis, then each label that covers several.
    """

    def __init__(self, labels: Sequence[Sequence[Label]], diagnoses: int) -> None:
        self.labels = [list(case) for case in labels]
        shared = sorted({label for case in labels for label in case if len(label) > 1})
        self.classes: list[Label] = [*((position,) for position in range(diagnoses)), *shared]
        place = {label: place for place, label in enumerate(self.classes)}
        self.places = [[place[label] for label in case] for case in labels]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def counts(self) -> Floats:
        """The cases of each class. A case with several causes is shared among them."""
        counts = np.zeros(len(self.classes))
        for places in self.places:
            counts[places] += 1 / max(len(places), 1)
        return counts

    @property
    def strata(self) -> Ints:
        """One class for each case, for balancing folds."""
        return np.array([min(places, default=NOTHING) for places in self.places], dtype=np.intp)

    def zero_r(self) -> Floats:
        """Recall at k = 1 … DEPTH of always naming the commonest diagnoses. A shared label counts for its commonest."""
        counts = self.counts
        named = [max(label, key=counts.__getitem__) for label in self.classes]
        return metrics.zero_r(np.bincount(named, counts).astype(np.float64), DEPTH)

    def score(self, probabilities: Floats, rows: Sequence[int] | None = None) -> CaseScores:
        """`probabilities` is (cases, diagnoses), for the cases at `rows`, or else for all."""
        causes = _causes(self.labels if rows is None else [self.labels[row] for row in rows])
        confidence = probabilities.max(axis=1)
        leading = probabilities >= confidence[:, None] * (1 - metrics.TIE)
        return CaseScores(
            hits=metrics.hits(probabilities, causes, DEPTH),
            surprises=metrics.surprises(probabilities, causes),
            squared_errors=metrics.squared_errors(probabilities, causes),
            leaders=np.where(confidence > 0, leading.argmax(axis=1), NOTHING),
            confidence=confidence,
            right=(1 - causes.rivals(leading).sum(axis=1) / leading.sum(axis=1)) * (confidence > 0),
        )

    def recall_by_class(self, scores: CaseScores) -> Floats:
        """Recall at 1 among the cases of each class; NaN for a class without cases."""
        earned = np.zeros(len(self.classes))
        for places, hit in zip(self.places, scores.hits[:, 0], strict=True):
            earned[places] += hit / max(len(places), 1)
        counts = self.counts
        return np.divide(earned, counts, out=np.full_like(earned, np.nan), where=counts > 0)


def _causes(cases: Sequence[Sequence[Label]]) -> metrics.Causes:
    labels = [label for case in cases for label in case]
    return metrics.Causes(
        cases=np.array([row for row, case in enumerate(cases) for _label in case], dtype=np.intp),
        owners=np.array([cause for cause, label in enumerate(labels) for _position in label], dtype=np.intp),
        diagnoses=np.array([position for label in labels for position in label], dtype=np.intp),
    )
