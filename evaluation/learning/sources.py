"""Cases for an existing base: from a file, or from the sessions whose diagnosis an editor or evaluator confirmed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from diagnose.core.trail import Trail
from diagnose.models import Session
from engine import InputError
from engine.arrays import Bools, Ints
from engine.learning import Column, Records
from engine.messages import message as _
from evaluation.learning.casetable import CaseTable, Texts
from evaluation.learning.plans import DIAGNOSIS_HEADINGS, likely_diagnosis
from evaluation.runs.cases import confirmed_sessions, meanings
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import Names, fold
from knowledge.models import KnowledgeBase

MAX_NAMED = 5  # unknown values named for each column


@dataclass(frozen=True, eq=False)
class Cases:
    records: Records  # the findings and the diagnosis variables
    specimens: Ints  # equal for two looks at one case
    groups: NDArray[np.str_]  # who looked; empty if not known
    notices: Sequence[str] = ()
    labelled: bool = False  # the diagnoses came as one label for each case
    skipped: Counter[str] = field(
        default_factory=Counter
    )  # for sessions: how often each finding was asked and not answered

    @classmethod
    def of(cls, records: Records) -> "Cases":
        return cls(records, np.arange(len(records)), np.full(len(records), ""))

    def __len__(self) -> int:
        return len(self.records)

    def take(self, cases: Bools | Ints) -> "Cases":
        return replace(
            self, records=self.records.take(cases), specimens=self.specimens[cases], groups=self.groups[cases]
        )


def from_sessions(base: KnowledgeBase, model: Compiled) -> Cases:
    """Answers to findings or values that the model no longer has count as missing."""
    rows = list(confirmed_sessions(base).order_by("pk").values_list("case_id", "case__confirmed", "group", "entries"))
    if not rows:
        raise InputError(
            _("No case has a diagnosis that an editor or evaluator confirmed. Confirm some, or use a file.")
        )
    specimens, labels, groups, entries = zip(*rows, strict=True)
    trails = [Trail.from_stored(stored) for stored in entries]
    records = Records.from_answers(model.network, [_still_known(model, trail) for trail in trails])
    texts, codes = np.unique(labels, return_inverse=True)
    truth, unknown = _labels(model, Texts.of("", texts.tolist(), codes))
    notices = [_("Cases confirmed as “{}”, which is no longer a diagnosis, were left out.", text) for text in unknown]
    skipped = Counter(finding for trail in trails for finding in trail.skipped)
    cases = Cases(records.replacing(truth), np.array(specimens), np.array(groups), notices, True, skipped)
    return _diagnosed(model, cases)


def _still_known(model: Compiled, trail: Trail) -> dict[str, tuple[str, ...]]:
    answers = {key: values for key, values in trail.answers.items() if key in model.findings}
    return {key: values for key, values in answers.items() if model.network[key].index.keys() >= set(values)}


def from_table(table: CaseTable, model: Compiled, truth: str = "") -> Cases:
    """Columns are matched to variables by name. `truth` names a column of diagnoses; without it one is looked for."""
    names = Names(model.variables, model.diagnoses)
    label = table.column(truth) if truth else None
    matched, others = _matched(table, names, label)
    if not model.several and not label:
        label = matched.pop(model.diagnosis_variables[0], None)
    if not label and (not model.several or matched.keys().isdisjoint(model.diagnosis_variables)):
        label = _naming_diagnoses(table, model, others)
    if not matched.keys() & model.findings.keys():
        raise InputError(_("No column is named like a finding, such as “{}”. Rename them.", next(iter(model.findings))))
    extra = {fold(column.name): column for column in others if column is not label}
    ids, groups = extra.pop("id", None), extra.pop("group", None)
    ignored = ", ".join(column.name for column in extra.values())
    notices = [
        *table.notices,
        *([_("These columns match no variable and were ignored: {}.", ignored)] if extra else []),
    ]
    columns = {key: _column(table, each, model.variables[key], names, notices) for key, each in matched.items()}
    if label:
        diagnoses, unknown = _labels(model, label)
        columns |= diagnoses
        notices += _unknown_values(table, label, unknown)
    cases = Cases(Records(columns, len(table)), _specimens(table, ids), _groups(table, groups), notices, bool(label))
    return _diagnosed(model, cases)


def _matched(table: CaseTable, names: Names, label: Texts | None) -> tuple[dict[str, Texts], list[Texts]]:
    matched: dict[str, Texts] = {}
    others = []
    for column in table.columns.values():
        try:
            key = names.finding(column.name).key
        except InputError:
            others.append(column)
            continue
        if column is not label and matched.setdefault(key, column) is not column:
            both = {"first": matched[key].name, "second": column.name}
            raise InputError(_("The columns “{first}” and “{second}” mean the same variable. Keep one.", **both))
    return matched, others


def _naming_diagnoses(table: CaseTable, model: Compiled, columns: list[Texts]) -> Texts:
    """The one column in which most cells are diagnoses of the base."""

    def names_them(column: Texts) -> bool:
        commonest = Counter(column.used).most_common(len(model.diagnoses) + MAX_NAMED)
        known = {text: count for text, count in commonest if _meaning(model, text) is not None}
        return any(_meaning(model, text) for text in known) and sum(known.values()) > column.filled.sum() / 2

    found = [column for column in columns if names_them(column)]
    if len(found) > 1:
        found = [column for column in found if fold(column.name) in DIAGNOSIS_HEADINGS]
    if len(found) == 1:
        return found[0]
    raise InputError(
        _(
            "No single column names the diagnoses. Is it “{}”? Name it under More options, or with --truth.",
            likely_diagnosis(table),
        )
    )


def _column(table: CaseTable, column: Texts, variable: Variable, names: Names, notices: list[str]) -> Column:
    index = {state.key: position for position, state in enumerate(variable.states)}
    unknown = []

    def positions(text: str) -> list[int]:
        try:
            return [index[value] for value in names.values(variable, text)]
        except InputError:
            unknown.append(text)
            return []

    coded = column.coded(positions, len(index))
    notices += _unknown_values(table, column, unknown)
    return coded


def _unknown_values(table: CaseTable, column: Texts, texts: list[str]) -> list[str]:
    if not texts:
        return []
    places = [_("“{text}” (row {row})", text=t[:80], row=table.first_row(column, t)) for t in texts[:MAX_NAMED]]
    found = {"name": column.name, "count": sum(column.used[text] for text in texts), "places": ", ".join(places)}
    return [_("Unknown values in “{name}” count as missing ({count} in all): {places}.", **found)]


def _meaning(model: Compiled, label: str) -> list[int] | None:
    """The diagnoses that a label names, none for a healthy case of a several-cause base, or None if it is unknown."""
    labels = meanings(model, label)
    return None if labels is None else [position for each in labels for position in each]


def _labels(model: Compiled, column: Texts) -> tuple[dict[str, Column], list[str]]:
    """A column for each diagnosis variable, and the labels that mean nothing. Disorders not named are absent."""
    named = {text: _meaning(model, text) if text else None for text in column.texts}

    def of(key: str) -> Column:
        index = model.network[key].index
        healthy = [index[state.key] for state in model.variables[key].states if state.normal]

        def positions(text: str) -> Iterable[int]:
            if (meaning := named[text]) is None:
                return []
            return [index[model.diagnoses[i].state] for i in meaning if model.diagnoses[i].variable == key] or healthy

        return column.coded(positions, len(index))

    return {key: of(key) for key in model.diagnosis_variables}, [text for text in column.used if named[text] is None]


def _diagnosed(model: Compiled, cases: Cases) -> Cases:
    """Without the cases that have no diagnosis, which would teach the base its own guesses."""
    columns = cases.records.only(model.diagnosis_variables).columns.values()
    known = np.logical_or.reduce([column.answered for column in columns])
    if not known.any():
        raise InputError(*cases.notices, _("No case has a diagnosis that the knowledge base knows. Check their names."))
    left_out = [] if known.all() else [_("Cases left out for lack of a diagnosis: {}.", (~known).sum())]
    return replace(cases.take(known), notices=[*cases.notices, *left_out])


def _specimens(table: CaseTable, ids: Texts | None) -> Ints:
    own = np.arange(len(table))
    return own if ids is None else np.where(ids.filled, len(table) + ids.codes, own)


def _groups(table: CaseTable, column: Texts | None) -> NDArray[np.str_]:
    if column is None:
        return np.full(len(table), "")
    return np.array([fold(text) if fold(text) in Session.Group.values else "" for text in column.texts])[column.codes]
