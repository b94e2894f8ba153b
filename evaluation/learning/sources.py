"""Cases to learn from, for an existing base: its confirmed sessions, or a file, which is coded column by column."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from diagnose.matcher import matcher_for
from engine import InputError
from engine.learning import Column, Records
from engine.messages import joined
from engine.messages import message as _
from evaluation.confirmed import confirmed_cases
from evaluation.learning.casetable import Texts, TextTable, check_size, text_table
from knowledge.core.cases import group_in, read_labelled_cases
from knowledge.core.caseset import CaseSet, causes_or_none, known_answers, label_of, records_of
from knowledge.core.compiled import Compiled
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from knowledge.core.vocabulary import LISTS, Columns
from knowledge.models import KnowledgeBase

MAX_NAMED = 5  # unknown values named for each column


def from_sessions(base: KnowledgeBase, model: Compiled) -> CaseSet:
    cases, skipped = [], Counter[str]()
    for case, findings in confirmed_cases(base):
        cases.append(case._replace(answers=known_answers(model, case.answers)))
        skipped.update(findings)
    gone = sorted(label for label in {case.label for case in cases} if causes_or_none(model, label) is None)
    notices = [_("Cases confirmed as “{}”, which the knowledge base lacks, were left out.", label) for label in gone]
    return _with_known_labels(CaseSet.of(model, cases, notices=notices, skipped=skipped)).coded()


def from_file(model: Compiled, upload: BinaryIO, name: str, truth: str = "") -> CaseSet:
    file = read_labelled_cases(model, read_table(upload, name), truth, matcher_for)
    table = text_table(file.sheet)
    texts, notices = list(table.columns.values()), list(table.notices)
    if file.others:
        ignored = ", ".join(texts[position].name for position in file.others)
        notices.append(_("These columns match no variable and were ignored: {}.", ignored))
    records = _coded(model, table, file.answers | file.hidden | file.diagnoses, notices)
    if file.truth is None:
        given = records.only(model.diagnosis_variables).answers(model.network)
        labels = np.array([label_of(model, states) for states in given], dtype=object)
    else:
        column = texts[file.truth]
        causes = {text: causes_or_none(model, text) for text in column.texts}
        truths = records_of(model, [{}] * len(causes), [each or [] for each in causes.values()])
        records, labels = records.replacing(truths.take(column.codes).columns), _cells(column, str)
        notices += _unknown(table, column, {text: () for text in column.used if causes[text] is None})
    ids: NDArray[Any] = table.rows
    if file.id is not None:
        ids = np.where(texts[file.id].filled, _cells(texts[file.id], str), table.rows)
    groups = np.full(len(table), "", dtype=object) if file.group is None else _cells(texts[file.group], group_in)
    return _with_known_labels(CaseSet(model, records, ids, labels, groups, notices, one_label=file.truth is not None))


def _cells(column: Texts, read: Callable[[str], str]) -> NDArray[Any]:
    return np.array([read(text) for text in column.texts], dtype=object)[column.codes]


def _coded(model: Compiled, table: TextTable, columns: Columns, notices: list[str]) -> Records:
    """What `said_in` would give for each row, but with each distinct cell read once."""
    texts = list(table.columns.values())
    numbers: dict[str, dict[tuple[str, ...], int]] = defaultdict(lambda: defaultdict(count(1).__next__))
    codes: dict[str, NDArray[Any]] = {}  # for each variable, each case's answer by its number; 0 where nothing was said
    for position, read in columns.items():
        column, remarks = texts[position], {}
        found: dict[str, dict[int, int]] = defaultdict(dict)
        for code, text in enumerate(column.texts):
            said = read(text)
            for key, values in said.answers:
                found[key][code] = numbers[key][values] if text else 0
            if said.remarks:
                remarks[text] = said.remarks
        check_size(len(table), len(numbers))
        for key, by_text in found.items():
            lookup = np.zeros(len(column.texts), dtype=np.int32)
            lookup[list(by_text)] = list(by_text.values())
            given = lookup[column.codes]
            codes[key] = np.where(given > 0, given, codes[key]) if key in codes else given
        notices += _unknown(table, column, remarks)

    def coded(key: str) -> Column:
        index = model.network[key].index
        cells = (tuple(sorted(index[value] for value in values)) for values in [(), *numbers[key]])
        return Column.of(cells, len(index)).take(codes.pop(key))

    return Records({key: coded(key) for key in list(codes)}, len(table))


def _unknown(table: TextTable, column: Texts, remarks: Mapping[str, tuple[str, ...]]) -> list[str]:
    """`remarks` are on the cells that were not understood. A list is not quoted, since most of it may be sound."""
    if not remarks:
        return []
    shown = list(remarks)[:MAX_NAMED]
    quoted = [remarks[text][0] if fold(column.name) in LISTS and remarks[text] else f"“{text[:80]}”" for text in shown]
    places = [_("{} (row {})", each, table.first_row(column, text)) for each, text in zip(quoted, shown, strict=True)]
    found = {"name": column.name, "count": sum(column.used[text] for text in remarks), "places": joined(", ", places)}
    return [_("Unknown values in “{name}” count as missing ({count} in all): {places}.", **found)]


def _with_known_labels(cases: CaseSet) -> CaseSet:
    """Without the cases that have no diagnosis, which would teach the base its own guesses."""
    understood = {label for label in set(cases.labels) if causes_or_none(cases.base, label) is not None}
    if not understood:
        raise InputError(*cases.notices, _("No case has a diagnosis that the knowledge base knows. Check their names."))
    known = np.array([label in understood for label in cases.labels])
    left_out = [] if known.all() else [_("Cases left out for lack of a diagnosis: {}.", (~known).sum())]
    return replace(cases.take(known), notices=[*cases.notices, *left_out])
