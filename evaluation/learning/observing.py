"""The observer model of a base: how each group of users confuses the values of each finding."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from engine.arrays import Floats
from engine.learning import (
    OnProgress,
    agreement_rates,
    expected_confusion_counts,
    no_progress,
    paired_counts,
    shrunk_confusion,
)
from evaluation.learning.proposals import with_observers
from knowledge.core.caseset import CaseSet, diagnosed
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document, ObserverGroup

MAX_SELECTION_CASES = 1000


@dataclass(frozen=True)
class Observing:
    method: Literal["em", "paired"] = "em"
    group: ObserverGroup = "novice"  # of the cases that name none
    keep: int | Literal["best"] | None = None  # heed only this many findings, the most reliable ones

    def grouped(self, cases: CaseSet) -> CaseSet:
        return replace(cases, groups=np.where(cases.groups == "", self.group, cases.groups))


@dataclass(frozen=True, eq=False)
class GroupModel:
    group: ObserverGroup
    cases: int
    counts: Mapping[str, Floats]
    ranking: list[tuple[str, float]]
    kept: int

    def confusion(self) -> dict[str, Floats]:
        """A finding that is not kept gets equal rows. It then has no gain, and its answer moves nothing."""
        confusion = shrunk_confusion(self.counts)
        for finding, _rate in self.ranking[self.kept :]:
            confusion[finding] = np.full_like(confusion[finding], 1 / len(confusion[finding]))
        return confusion


def observe(model: Compiled, cases: CaseSet, how: Observing, on_progress: OnProgress = no_progress) -> list[GroupModel]:
    """A model for each group that the cases say something about."""
    found = []
    for group in get_args(ObserverGroup):
        theirs = cases.take(cases.groups == group)
        if how.method == "paired":
            counts = _paired(model, cases, theirs) if group != "expert" else {}
        else:
            counts = expected_confusion_counts(model.network, theirs.records, _slipping(model), on_progress)
        if counts:
            ranking = agreement_rates(counts)
            found.append(GroupModel(group, len(theirs), counts, ranking, _kept(model, theirs, ranking, how)))
    return found


def with_groups(document: Document, groups: list[GroupModel]) -> Document:
    for each in groups:
        document = with_observers(document, each.group, each.confusion())
    return document


def recall_curve(model: Compiled, cases: CaseSet, ranking: list[tuple[str, float]]) -> Floats:
    """Recall at 1 to 3 as findings are added in order of consensus."""
    cases = cases.take(np.random.default_rng(0).permutation(len(cases))[:MAX_SELECTION_CASES])
    recall = []
    for count in range(1, len(ranking) + 1):
        heeded = cases.records.only(model.findings).without([finding for finding, _rate in ranking[count:]])
        scores = cases.truths.score(diagnosed(model, heeded.answers(model.network)).probabilities)
        recall.append([scores.recall(k) for k in (1, 2, 3)])
    return np.nan_to_num(recall)


def _slipping(model: Compiled) -> list[str]:
    return [key for key, finding in model.findings.items() if finding.role == "finding"]


def _paired(model: Compiled, cases: CaseSet, theirs: CaseSet) -> dict[str, Floats]:
    """Against the last expert who looked at each specimen."""
    experts = np.flatnonzero(cases.groups == "expert")
    reference = dict(zip(cases.ids[experts].tolist(), experts.tolist(), strict=True))
    partners = np.array([reference.get(specimen, -1) for specimen in theirs.ids.tolist()], dtype=np.intp)
    expert = cases.records.only(_slipping(model)).take(partners[partners >= 0])
    return paired_counts(expert, theirs.records.take(partners >= 0))


def _kept(model: Compiled, cases: CaseSet, ranking: list[tuple[str, float]], how: Observing) -> int:
    if how.keep != "best":
        return min(how.keep or len(ranking), len(ranking))
    # Of counts that do equally well the largest wins, since leaving a finding out needs a reason.
    return len(ranking) - int(np.argmax(recall_curve(model, cases, ranking)[::-1, 0]))
