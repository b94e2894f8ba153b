"""Cases with a known truth: from a file, from confirmed sessions, or sampled from the base."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from diagnose.core.trail import Trail
from diagnose.models import Case, Session
from engine import InputError, UnknownName
from engine.messages import message as _
from engine.sampling import sample_cases
from engine.trials import Label, Truths
from evaluation.runs.options import Source
from knowledge.core.cases import read_cases
from knowledge.core.compiled import Compiled
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase

MOST_CASES = 200_000
MOST_SAMPLED_ANSWERS = 5_000_000
LISTED = 20
HEALTHY = "none"  # the label of a case without any of a base's several causes


class Labelled(NamedTuple):
    id: str
    label: str
    answers: Mapping[str, tuple[str, ...]]


Cases = bytes | Sequence[Labelled]  # a file, or cases in the keys of some version


def labels_in(base: Compiled, text: str) -> list[Label]:
    """What a true label means. Where causes can occur together it may list several, with | or ;, or be "none"."""
    try:
        return [tuple(base.names.diagnoses(text))]
    except UnknownName:
        if not base.several:
            raise
    if fold(text) in (HEALTHY, "healthy"):
        return []
    return list(dict.fromkeys(tuple(base.names.diagnoses(part)) for part in text.replace(";", "|").split("|")))


def meanings(base: Compiled, text: str) -> list[Label] | None:
    try:
        return labels_in(base, text)
    except UnknownName:
        return None


class CaseSet:
    """Cases whose labels and answers a version knows."""

    def __init__(self, base: Compiled, cases: Sequence[Labelled]) -> None:
        self.base, self.cases = base, cases
        self.ids = [case.id for case in cases]
        self.answers = [case.answers for case in cases]
        labels = {text: labels_in(base, text) for text in {case.label for case in cases}}
        self.truths = Truths([labels[case.label] for case in cases], len(base.diagnoses))

    def __len__(self) -> int:
        return len(self.cases)

    def take(self, rows: Iterable[int]) -> "CaseSet":
        return CaseSet(self.base, [self.cases[row] for row in rows])

    def sample(self, most: int, rng: np.random.Generator) -> "CaseSet":
        return self.take(np.sort(rng.permutation(len(self))[:most]))

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        """For each of `truths.classes`, what identifies it across versions."""
        return [tuple(self.base.diagnoses[place].key for place in label) for label in self.truths.classes]

    @cached_property
    def names(self) -> list[str]:
        return [" / ".join(self.base.diagnoses[place].name for place in label) for label in self.truths.classes]


def confirmed_sessions(base: KnowledgeBase) -> QuerySet[Session]:
    """Real sessions with answers, on cases that an editor or evaluator confirmed."""
    return base.sessions.filter(purpose=Session.Purpose.USE, case__verified=True, answered__gt=0)


def confirmed(base: KnowledgeBase) -> list[Labelled]:
    """The latest such session of each case."""
    rows = confirmed_sessions(base).order_by("pk").values_list("case__code", "case__confirmed", "entries").iterator()
    cases = {code: Labelled(code, label, Trail.from_stored(entries).answers) for code, label, entries in rows}
    if not cases:
        raise InputError(_("No session has been confirmed by an editor or evaluator yet. Attach some lab results."))
    return list(cases.values())[-MOST_CASES:]


def surviving(codes: Iterable[str]) -> set[str]:
    """Those whose cases have not been deleted since they were read. They stay until the transaction ends."""
    return set(Case.objects.select_for_update(no_key=True).filter(code__in=codes).values_list("code", flat=True))


def sampled(
    base: Compiled, count: int, missing: float, rng: np.random.Generator, slip: float | None = None
) -> list[Labelled]:
    if count * len(base.findings) > MOST_SAMPLED_ANSWERS:
        most = MOST_SAMPLED_ANSWERS // len(base.findings)
        raise InputError(_("With this many findings, sample {} cases or fewer.", most))
    sample = sample_cases(base.diagnoser(slip), count, rng, missing=missing)
    keys = {(diagnosis.variable, diagnosis.state): diagnosis.key for diagnosis in base.diagnoses}
    cases = []
    for row, answers in enumerate(sample.answers()):
        states = [(name, base.network[name].states[column[row]]) for name, column in sample.truth.items()]
        label = "|".join(keys[state] for state in states if state in keys) or HEALTHY
        cases.append(Labelled(str(row + 1), label, {finding: (value,) for finding, value in answers.items()}))
    return cases


def case_sets(bases: Sequence[Compiled], source: Source, data: Cases) -> tuple[list[CaseSet], list[str]]:
    """The same cases as each version reads them, and notes on whatever could not be used.

    A case is left out if any of the versions does not know its label, so that all are scored on the same cases.
    """
    notes: list[str] = []
    readings = [
        _from_file(base, source, data, notes) if isinstance(data, bytes) else _known(base, data, notes)
        for base in bases
    ]
    counts = Counter(case.label for case in readings[0])
    unknown = {label: problem for label in counts if (problem := _label_problem(bases, label))}
    left_out = [_("Left out: {count}. {why}", count=counts[text], why=why) for text, why in unknown.items()]
    if len(unknown) == len(counts):
        raise InputError(_("No case has a true diagnosis that the knowledge base knows."), *left_out[:LISTED])
    sets = [
        CaseSet(base, [c for c in cases if c.label not in unknown]) for base, cases in zip(bases, readings, strict=True)
    ]
    return sets, [*_shortened(left_out), *_shortened(list(dict.fromkeys(notes)))]


def _label_problem(bases: Sequence[Compiled], label: str) -> str:
    if not label:
        return _("The true diagnosis is empty.")
    try:
        for base in bases:
            labels_in(base, label)
    except UnknownName as error:
        return str(error)
    return ""


def _shortened(notes: list[str]) -> list[str]:
    return notes[:LISTED] + ([_("And {} more like these.", len(notes) - LISTED)] if len(notes) > LISTED else [])


def _from_file(base: Compiled, source: Source, data: bytes, notes: list[str]) -> list[Labelled]:
    sheet = read_table(BytesIO(data), source.file_name)
    rows, unknown = read_cases(base, sheet, source.truth)
    if not any(_is_finding(name, unknown, source.truth) for name in sheet.header):
        raise InputError(_("No column of {} is a finding of this knowledge base. Check the column names.", sheet.name))
    if unknown:
        notes.append(_("These columns are not findings, and were passed over: {}.", ", ".join(unknown[:100])))
    cases = []
    for row in islice(rows, MOST_CASES + 1):
        cases.append(Labelled(row.id, row.truth, row.answers))
        notes += [f"{sheet.place(row.row)}: {note}" for note in row.notes]
    if len(cases) > MOST_CASES:
        raise InputError(_("{name} has over {most} cases. Use part of it.", name=sheet.name, most=MOST_CASES))
    notes[:0] = sheet.notices
    return cases


def _is_finding(column: str, unknown: list[str], truth: str) -> bool:
    return column not in unknown and fold(column) not in ("id", fold(truth))


def _known(base: Compiled, given: Sequence[Labelled], notes: list[str]) -> list[Labelled]:
    """Sessions may have run on another version, with findings and values that this one lacks."""
    cases = []
    for name, label, answers in given:
        known = {}
        for key, values in answers.items():
            if key in base.findings and base.network[key].index.keys() >= set(values):
                known[key] = tuple(values)
            else:
                notes.append(
                    _(
                        "A version does not know this answer, which counts as unanswered: {}.",
                        f"{key} = {'|'.join(values)}",
                    )
                )
        cases.append(Labelled(name, label, known))
    return cases
