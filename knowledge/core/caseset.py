"""Cases in the keys of one version: what was answered, what their labels mean, and what the version makes of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import UnknownName
from engine.arrays import Bools, Floats, Ints
from engine.inference import posteriors_by_method
from engine.lazy import cached_property
from engine.learning import Records
from engine.trials import Design, Label, Truths
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.measurements import in_present_bins
from knowledge.core.names import fold

HEALTHY = "none"  # the label of a case without any of a base's several causes

Answered = Mapping[str, tuple[str, ...]]


class AnsweredCase(NamedTuple):
    id: str
    label: str  # its true diagnosis, as written; empty if not known
    answers: Answered
    group: str = ""  # of the person who answered
    row: int = 0  # in its file
    notes: Sequence[str] = ()  # on what could not be used
    opening: Collection[str] = ()  # the findings that were said unasked


def known_answers(base: Compiled, answers: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """Without the answers that name a finding or a value that this version lacks.

    Such an answer goes whole: "this, or a value that is gone" must not come to mean "this".
    """
    now = {key: in_present_bins(base.findings[key], values) for key, values in answers.items() if key in base.findings}
    return {key: values for key, values in now.items() if base.network[key].index.keys() >= set(values)}


def causes_in(base: Compiled, label: str) -> list[Label]:
    """What a true label means. Where causes can occur together it may list several, with | or ;, or be "none"."""
    try:
        return [tuple(base.names.diagnoses(label))]
    except UnknownName:
        if base.several and fold(label) in (HEALTHY, "healthy"):
            return []
        parts = label.split("|" if "|" in label else ";")
        if not base.several or len(parts) == 1:
            raise
    return list(dict.fromkeys(cause for part in parts for cause in causes_in(base, part)))


def causes_or_none(base: Compiled, label: str) -> list[Label] | None:
    try:
        return causes_in(base, label) if label else None
    except UnknownName:
        return None


def label_of(base: Compiled, states: Mapping[str, Sequence[str]]) -> str:
    """The label of a case, from the states of its diagnosis variables. Empty if none is known."""
    keys, outcomes = _keys(base), [(variable, state) for variable, own in states.items() for state in own]
    return "|".join(keys[outcome] for outcome in outcomes if outcome in keys) or (HEALTHY if outcomes else "")


@per_base
def _keys(base: Compiled) -> dict[tuple[str, str], str]:
    return {(diagnosis.variable, diagnosis.state): diagnosis.key for diagnosis in base.diagnoses}


def normal_states(base: Compiled) -> dict[str, list[str]]:
    return {key: [state.key for state in variable.states if state.normal] for key, variable in base.variables.items()}


def records_of(base: Compiled, answers: Sequence[Answered], causes: Sequence[Sequence[Label]]) -> Records:
    """Answers and their true causes, as learners take them."""
    design = Design(base.network, tuple(base.diagnosis_variables), normal_states(base), list(_keys(base)))
    return design.records(answers, causes)


@dataclass(frozen=True, eq=False)
class CaseSet:
    """Cases with known labels. Every array has an entry for each.

    Inference takes `answers`, and learning takes `records`. A set holds the form that it was read in, and makes the
    other when asked, since either can be far too large where the other is not.
    """

    base: Compiled
    held: Sequence[Answered] | Records
    ids: NDArray[Any]  # equal for two looks at one specimen
    labels: NDArray[Any]
    groups: NDArray[Any]
    notices: Sequence[str] = ()  # on what could not be used
    one_label: bool = True  # false where each diagnosis variable had a column of its own
    skipped: Counter[str] = field(default_factory=Counter)  # how often each finding was asked and not answered
    missing: str = ""  # how the blanks of their file were read, if by anyone's choice; see blanks.py
    openings: Sequence[Collection[str]] = ()  # empty if no case has one

    @classmethod
    def of(cls, base: Compiled, cases: Sequence[AnsweredCase], **more: Any) -> "CaseSet":
        ids, labels, groups = np.array([(c.id, c.label, c.group) for c in cases], dtype=object).reshape(-1, 3).T
        openings = [case.opening for case in cases] if any(case.opening for case in cases) else ()
        return cls(base, [case.answers for case in cases], ids, labels, groups, openings=openings, **more)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, chosen: Ints | Bools) -> "CaseSet":
        rows = np.arange(len(self))[chosen]
        held = self.held.take(rows) if isinstance(self.held, Records) else [self.held[row] for row in rows.tolist()]
        columns = {name: getattr(self, name)[rows] for name in ("ids", "labels", "groups")}
        openings = [self.openings[row] for row in rows.tolist()] if self.openings else ()
        return replace(self, held=held, openings=openings, **columns)

    def diagnosed(
        self, base: Compiled | None = None, slip: float | None = None, method: str = "bayes", rows: slice = slice(None)
    ) -> "Diagnosed":
        """What their own version, or another with the same keys, makes of some of them."""
        return diagnosed(base or self.base, self.answers[rows], self.groups[rows], slip, method, self.openings[rows])

    def sample(self, most: int, rng: np.random.Generator) -> "CaseSet":
        return self.take(np.sort(rng.permutation(len(self))[:most]))

    def coded(self) -> "CaseSet":
        """The same cases held as records, for learning from many parts of them."""
        return replace(self, held=self.records)

    @cached_property
    def answers(self) -> Sequence[Answered]:
        held = self.held
        return held.only(self.base.findings).answers(self.base.network) if isinstance(held, Records) else held

    @cached_property
    def records(self) -> Records:
        """The findings and the diagnosis variables."""
        held = self.held
        records = held if isinstance(held, Records) else records_of(self.base, held, self.truths.labels)
        return replace(records, openings=self.openings)

    @cached_property
    def truths(self) -> Truths:
        causes = {label: causes_in(self.base, label) for label in set(self.labels)}
        return Truths([causes[label] for label in self.labels], len(self.base.diagnoses))


class Diagnosed(NamedTuple):
    """Every array has a row for each case."""

    posteriors: Mapping[str, Floats]  # of each diagnosis variable
    probabilities: Floats  # of each of the base's diagnoses
    conflicts: Bools  # the answers cannot all hold, so the network allowed for a slip
    approximate: Bools


def diagnosed(
    base: Compiled,
    answers: Sequence[Answered],
    groups: Sequence[str] | NDArray[Any] = (),
    slip: float | None = None,
    method: str = "bayes",
    openings: Sequence[Collection[str]] = (),
) -> Diagnosed:
    """What a version makes of some cases, each read as the report of its group, as in an interview."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, group in enumerate(groups if base.observer_groups else ()):
        rows[group].append(row)
    asked = {group: [answers[row] for row in own] for group, own in rows.items()} or {"": list(answers)}
    said = {group: [openings[row] for row in own] for group, own in rows.items() if openings}
    parts = [
        posteriors_by_method(base.diagnoser(slip, group), own, method, said.get(group, openings))
        for group, own in asked.items()
    ]
    order = np.argsort([row for own in rows.values() for row in own])

    def merged(arrays: list[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(arrays)[order] if len(arrays) > 1 else arrays[0]

    def flags(name: str) -> Bools:
        return merged([getattr(part, name) for part in parts]) if method == "bayes" else np.zeros(len(answers), bool)

    posteriors = {key: merged([part[key] for part in parts]) for key in base.diagnosis_variables}
    return Diagnosed(posteriors, base.probabilities(posteriors), flags("conflicts"), flags("approximate"))
