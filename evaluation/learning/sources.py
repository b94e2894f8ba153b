"""Cases to learn from, for an existing base: its confirmed sessions, or a file, which is coded column by column."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from diagnose.matcher import matcher_for
from engine import InputError
from engine.arrays import UNANSWERED, Bools
from engine.learning import Column, Records
from engine.messages import joined
from engine.messages import message as _
from evaluation.confirmed import confirmed_cases
from evaluation.learning.texts import Texts, TextTable, check_size, text_table
from knowledge.core.blanks import normal_values
from knowledge.core.cases import group_in, read_labelled_cases
from knowledge.core.caseset import CaseSet, causes_or_none, known_answers, label_of, normal_states, records_of
from knowledge.core.compiled import Compiled
from knowledge.core.lists import is_in_doubt, lists_findings
from knowledge.core.names import fold
from knowledge.core.tabular.reading import read_table
from knowledge.core.vocabulary import LISTS, Columns, consistent
from knowledge.history import listed
from knowledge.models import KnowledgeBase

MAX_NAMED = 5  # unknown values named for each column
LEAST_TO_NOTICE, MOSTLY_FILLED = 10, 0.8  # cases, and the share of their cells; else a lack of noes may be chance


def from_sessions(base: KnowledgeBase, model: Compiled) -> CaseSet:
    cases, skipped = [], Counter[str]()
    for case, findings in confirmed_cases(base):
        # What a specialist chose to type is no opening, unless the base asks for one.
        opening = case.opening if model.settings.opening else ()
        cases.append(case._replace(answers=known_answers(model, case.answers), opening=opening))
        skipped.update(findings)
    gone = sorted(label for label in {case.label for case in cases} if causes_or_none(model, label) is None)
    names = listed({fold(label): label for label in reversed(gone)}.values())
    notices = [_("Some cases were confirmed as a diagnosis that the knowledge base lacks: {}.", names)] if gone else []
    return _with_known_labels(CaseSet.of(model, cases, notices=notices, skipped=skipped)).coded()


def from_file(model: Compiled, upload: BinaryIO, name: str, truth: str = "", missing: str = "") -> CaseSet:
    """`missing` overrules the base's way of reading a blank."""
    file = read_labelled_cases(model, read_table(upload, name), truth, matcher_for, missing)
    table = text_table(file.sheet)
    texts, notices = list(table.columns.values()), list(table.notices)
    if file.others:
        ignored = ", ".join(texts[position].name for position in file.others)
        notices.append(_("These columns match no variable and were ignored: {}.", ignored))
    records, mentioned = _coded(model, table, file.answers | file.hidden | file.diagnoses, notices)
    if file.truth is None:
        given = records.only(model.diagnosis_variables).answers(model.network)
        labels = np.array([label_of(model, states) for states in given], dtype=object)
    else:
        column = texts[file.truth]
        causes = {text: causes_or_none(model, text) for text in column.texts}
        truths = records_of(model, [{}] * len(causes), [each or [] for each in causes.values()])
        records, labels = records.replacing(truths.take(column.codes).columns), _cells(column, str)
        notices += _unknown(table, column, {text: () for text in column.used if causes[text] is None})
    if file.missing == "normal":
        doubted = np.zeros(len(table), dtype=np.bool_)
        for position in file.lists:
            doubted |= texts[position].each(partial(is_in_doubt, texts[position].name))
        records = _with_normal_blanks(model, records, mentioned, doubted, everything=bool(file.lists))
    ids = table.ids(None if file.id is None else texts[file.id])
    groups = np.full(len(table), "", dtype=object) if file.group is None else _cells(texts[file.group], group_in)
    openings = [] if file.opening is None else texts[file.opening].each(file.volunteered)
    cases = CaseSet(model, records, ids, labels, groups, notices, one_label=file.truth is not None, openings=openings)
    return _with_known_labels(replace(cases, missing=file.missing if missing else model.settings.missing))


def require_some_denial(cases: CaseSet) -> None:
    """A file that notes only what was found would teach that every finding is always there."""
    normal, network = normal_states(cases.base), cases.base.network
    columns = cases.records.only([key for key in cases.base.findings if normal[key]]).columns
    if cases.missing or len(cases) < LEAST_TO_NOTICE or not columns:
        return
    denied = (np.isin(column.codes, network[key].positions(normal[key])).any() for key, column in columns.items())
    if not any(denied) and np.mean([column.answered.mean() for column in columns.values()]) < MOSTLY_FILLED:
        raise InputError(
            _(
                "These cases never say that a finding is absent, so every finding would seem far commoner than it is. "
                "Say whether what is blank or unlisted is normal or unknown: under More options, or with --missing."
            )
        )


def _with_normal_blanks(
    model: Compiled, records: Records, mentioned: Mapping[str, Bools], doubted: Bools, everything: bool
) -> Records:
    """What `NormalValues.filled` would give for each case. Variables that are never asked are filled in too.

    A finding that the table could not have spoken of, having no list and no column for it, keeps its old table.
    Nothing is filled in for the cases whose whole list is `doubted`.
    """
    rule, cases = normal_values(model), len(records)
    normal = {key: own[0] for key, own in normal_states(model).items() if own and key in mentioned}
    normal |= {key: value for key, (value,) in rule.answers.items() if everything or key in mentioned}
    check_size(cases, len(normal))
    blank = np.full(cases, UNANSWERED)
    columns = dict(records.columns)
    for key, value in normal.items():
        index = model.network[key].index
        old = columns.get(key) or Column.plain(blank, len(index))
        columns[key] = replace(old, codes=np.where(mentioned.get(key, doubted) | doubted, old.codes, index[value]))
    if rule.linked:
        given = np.column_stack([records.columns[key].codes if key in mentioned else blank for key in rule.linked])
        kept = rule.linked_codes(given, np.column_stack([mentioned.get(key, doubted) | doubted for key in rule.linked]))
        columns |= {key: replace(columns[key], codes=kept[:, i]) for i, key in enumerate(rule.linked) if key in columns}
    return Records(columns, cases)


def _cells(column: Texts, read: Callable[[str], str]) -> NDArray[Any]:
    return np.array([read(text) for text in column.texts], dtype=object)[column.codes]


def _coded(model: Compiled, table: TextTable, columns: Columns, notices: list[str]) -> tuple[Records, dict[str, Bools]]:
    """What `said_in` would give for each row, with each distinct cell read once; and where each was mentioned."""
    texts = list(table.columns.values())
    numbers: dict[str, dict[tuple[str, ...], int]] = defaultdict(lambda: defaultdict(count(1).__next__))
    codes: dict[str, NDArray[Any]] = {}  # for each variable, each case's answer by its number; 0 where nothing was said
    for position, read in columns.items():
        column, remarks = texts[position], {}
        found: dict[str, dict[int, int]] = defaultdict(dict)
        for code, text in enumerate(column.texts):
            said = consistent(model, read(text))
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

    mentioned = {key: own > 0 for key, own in codes.items()}
    return Records({key: coded(key) for key in list(codes)}, len(table)), mentioned


def _unknown(table: TextTable, column: Texts, remarks: Mapping[str, tuple[str, ...]]) -> list[str]:
    """`remarks` are on the cells that were not understood. A list is not quoted, since most of it may be sound."""
    if not remarks:
        return []
    shown = list(remarks)[:MAX_NAMED]
    is_list = fold(column.name) in LISTS or lists_findings(column.name)
    quoted = [remarks[text][0] if is_list and remarks[text] else f"“{text[:80]}”" for text in shown]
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
