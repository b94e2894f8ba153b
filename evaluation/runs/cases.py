"""The cases of a run or a comparison: from a file, from confirmed sessions, or sampled from the base."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from itertools import islice

import numpy as np

from diagnose.matcher import matcher_for
from engine import InputError, UnknownName
from engine.messages import message as _
from engine.sampling import sample_cases
from evaluation.confirmed import confirmed_cases
from evaluation.runs.options import Source
from evaluation.wording import Wording
from knowledge.core.cases import read_labelled_cases
from knowledge.core.caseset import AnsweredCase, CaseSet, causes_in, known_answers, label_of
from knowledge.core.compiled import Compiled
from knowledge.core.tabular.reading import read_table
from knowledge.models import KnowledgeBase

MOST_CASES = 200_000
MOST_SAMPLED_ANSWERS = 5_000_000
LISTED = 20

FileOrCases = bytes | Sequence[AnsweredCase]  # the cases may be in the keys of another version


def confirmed(base: KnowledgeBase) -> list[AnsweredCase]:
    """The latest confirmed session of each case."""
    return list({case.id: case for case, _skipped in confirmed_cases(base)}.values())[-MOST_CASES:]


def sampled(
    base: Compiled, count: int, missing: float, rng: np.random.Generator, slip: float | None = None
) -> list[AnsweredCase]:
    if count * len(base.findings) > MOST_SAMPLED_ANSWERS:
        most = MOST_SAMPLED_ANSWERS // len(base.findings)
        raise InputError(_("With this many findings, sample {} cases or fewer.", most))
    sample = sample_cases(base.diagnoser(slip), count, rng, missing=missing)
    return [
        AnsweredCase(
            str(row + 1),
            label_of(base, {name: [base.network[name].states[column[row]]] for name, column in sample.truth.items()}),
            {finding: (value,) for finding, value in answers.items()},
        )
        for row, answers in enumerate(sample.answers())
    ]


def case_sets(bases: Sequence[Compiled], source: Source, data: FileOrCases) -> list[CaseSet]:
    """The same cases as each version reads them. A column of truths that had to be found is noted in `source`.

    A case is left out if any of the versions does not know its label, so that all are scored on the same cases.
    """
    notes: list[str] = []
    readings = [
        _from_file(base, source, data, notes) if isinstance(data, bytes) else [_known(base, c, notes) for c in data]
        for base in bases
    ]
    counts = Counter(case.label for case in readings[0])
    unknown = {label: problem for label in counts if (problem := label_problem(bases, label))}
    left_out = [_("Cases left out: {}. {}", counts[text], why) for text, why in unknown.items()]
    if len(unknown) == len(counts):
        raise InputError(_("No case has a true diagnosis that the knowledge base knows."), *left_out[:LISTED])
    notices = [*_shortened(left_out), *_shortened(list(dict.fromkeys(notes)))]
    kept = np.array([case.label not in unknown for case in readings[0]])
    return [CaseSet.of(base, cases, notices=notices).take(kept) for base, cases in zip(bases, readings, strict=True)]


def label_problem(bases: Sequence[Compiled], label: str) -> str:
    if not label:
        return _("The true diagnosis is empty.")
    try:
        for base in bases:
            causes_in(base, label)
    except UnknownName as error:
        return error.problems[0]
    return ""


def _shortened(notes: list[str]) -> list[str]:
    return notes[:LISTED] + ([_("And {} more like these.", len(notes) - LISTED)] if len(notes) > LISTED else [])


def _from_file(base: Compiled, source: Source, data: bytes, notes: list[str]) -> list[AnsweredCase]:
    sheet = read_table(BytesIO(data), source.file_name)
    file = read_labelled_cases(base, sheet, source.truth, matcher_for, source.blanks)
    if file.truth is not None:
        source.truth = source.truth or sheet.header[file.truth]
    cases = list(islice(file, MOST_CASES + 1))
    if len(cases) > MOST_CASES:
        raise InputError(_("{name} has over {most} cases. Use part of it.", name=sheet.name, most=MOST_CASES))
    if file.missing == "normal":
        notes.append(_("What is blank or unlisted was read as the normal value, such as “no”."))
    notes += [*sheet.notices, *file.notices(cases)]
    return cases


def _known(base: Compiled, case: AnsweredCase, notes: list[str]) -> AnsweredCase:
    known = known_answers(base, case.answers)
    wording = Wording(base)
    notes += [
        _(
            "A version does not know this answer, which counts as unanswered: {} = {}.",
            wording.finding(key),
            wording.values(key, values),
        )
        for key, values in case.answers.items()
        if key not in known
    ]
    return case._replace(answers=known)
