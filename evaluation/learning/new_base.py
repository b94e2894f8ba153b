"""A new knowledge base from a table of cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import InputError
from engine.learning import (
    MISSING,
    Column,
    OnProgress,
    Records,
    Subtypes,
    filling_helps,
    fit_subtypes,
    fit_temperature,
    held_out_threshold,
    no_progress,
)
from engine.messages import message as _
from evaluation.learning.openings import with_opening
from evaluation.learning.plans import ColumnPlan, coding_of, labelled, propose
from evaluation.learning.proposals import answer_rate, changed, full_table
from evaluation.learning.texts import TextTable
from evaluation.learning.values import Coding
from knowledge.core.document import DEFAULT_SLIP, DIAGNOSIS, STAGE, Document, Settings, State, Variable
from knowledge.core.marks import MEANS_YES
from knowledge.core.names import fold

SEED = 0  # the same cases always give the same base
DIGITS = 4
# Tables that were measured keep their promises better than an expert's, so smaller rises are worth asking for.
LEAST_RISE = 0.0003
MANY_BLANKS = 0.15  # of the cells
ENOUGH_TO_JUDGE = 50  # cases
MAX_ENTRIES = 5_000_000


@dataclass(frozen=True, eq=False)
class Schema:
    """The variables that a table of cases gives, without their numbers."""

    columns: dict[str, str]  # the heading of each variable's column
    codings: dict[str, Coding]

    def records(self, table: TextTable) -> Records:
        columns = {key: coding.read(table.columns[self.columns[key]]) for key, coding in self.codings.items()}
        return Records(columns, len(table), table.openings)

    def reported(self, table: TextTable) -> Records:
        """Without the normal values that stand in for blanks."""
        columns = {
            key: replace(column, codes=np.where(table.columns[self.columns[key]].filled, column.codes, MISSING))
            for key, column in self.records(table).columns.items()
        }
        return Records(columns, len(table), table.openings)

    def document(self, settings: Settings) -> Document:
        variables = [Variable(key=key, states=each.states, unit=each.unit) for key, each in self.codings.items()]
        for variable in variables:
            variable.role = "diagnosis" if variable.key == DIAGNOSIS else "finding"
            if (heading := self.columns[variable.key]) != variable.key:
                variable.synonyms = [heading]
        return Document(settings=settings.model_copy(update={"least_rise": LEAST_RISE}), variables=variables)


def schema_of(table: TextTable, diagnosis: str, diagnoses: Coding, plans: Sequence[ColumnPlan], normal: bool) -> Schema:
    """`table` holds only the cases to learn from. `normal` reads an empty cell as the normal value."""
    truth = table.column(diagnosis)
    labels = diagnoses.read(truth).codes
    columns, codings = {DIAGNOSIS: truth.name}, {DIAGNOSIS: diagnoses}
    for plan in plans:
        coding = plan.use != "out" and coding_of(plan, table.columns[plan.name], labels, blank_is_normal=normal)
        if coding and len(coding.states) > 1:
            key = _free(plan.name, {DIAGNOSIS, *table.columns}) if fold(plan.name) == DIAGNOSIS else plan.name
            columns[key], codings[key] = plan.name, coding
    if len(codings) < 2:
        raise InputError(_("No column is left to ask about. Add columns of findings, or keep some that were left out."))
    return Schema(columns, codings)


def blanks_are_normal(table: TextTable, diagnosis: str, missing: str = "auto") -> bool:
    """For "auto", the cases decide. Many tables note only what was found, and say little if a blank is unknown."""
    if missing != "auto":
        return missing == "normal"
    table, diagnoses = labelled(table, diagnosis)
    gappy = [column for column in table.columns.values() if column.used and not column.filled.all()]
    if sum(set(map(fold, column.used)) <= MEANS_YES for column in gappy) > len(gappy) / 2:
        return True  # ticks and lists say nothing at all unless a blank is a no
    if len(table) < ENOUGH_TO_JUDGE or np.mean([~column.filled for column in table.columns.values()]) < MANY_BLANKS:
        return False
    schema = schema_of(table, diagnosis, diagnoses, propose(table, diagnosis, blank_is_normal=True), normal=True)
    (truth, *filled), (_truth, *reported) = (each(table).columns.values() for each in (schema.records, schema.reported))
    _check_size(truth.states, filled)
    return filling_helps(filled, reported, truth.codes, truth.states, DEFAULT_SLIP)


def with_missing_rule(settings: Settings, table: TextTable, schema: Schema, normal: bool) -> Settings:
    """Noting how blanks were read. A table without any teaches nothing about them."""
    gaps = not all(table.columns[name].filled.all() for name in schema.columns.values())
    return settings.model_copy(update={"missing": "normal" if normal else "unknown" if gaps else settings.missing})


def _check_size(diagnoses: int, columns: Sequence[Column]) -> None:
    if diagnoses * sum(column.states for column in columns) > MAX_ENTRIES:
        raise InputError(_("There are too many diagnoses and values to learn a table of each. Leave some columns out."))


def learned_subtypes(
    document: Document, records: Records, on_progress: OnProgress = no_progress
) -> tuple[Subtypes, float]:
    """For the findings of a one-diagnosis document, with the temperature."""
    (diagnosis,) = document.with_role("diagnosis")
    records = records.take(records.columns[diagnosis.key].exact)
    columns = [records.columns[variable.key] for variable in document.with_role("finding")]
    labels, count, rng = records.columns[diagnosis.key].codes, len(diagnosis.states), np.random.default_rng(SEED)
    _check_size(count, columns)
    model = fit_subtypes(columns, labels, count, rng)
    return model, round(fit_temperature(columns, labels, count, document.settings.slip, rng, on_progress), DIGITS)


def with_subtypes(document: Document, records: Records, on_progress: OnProgress = no_progress) -> Document:
    """A one-diagnosis document with every number learned afresh: subtypes, temperature and answer rates."""
    (diagnosis,) = document.with_role("diagnosis")
    records = records.take(records.columns[diagnosis.key].exact)
    model, temperature = learned_subtypes(document, records, on_progress)
    stage = _stage(document, diagnosis, model.mix.shape[1])
    axes = [[state.key for state in variable.states] for variable in (diagnosis, stage)]
    stage.table = full_table(axes[:1], model.mix, DIGITS)
    fields: dict[str, Mapping] = {diagnosis.key: {"table": full_table([], model.prior, DIGITS)}}
    for finding, table in zip(document.with_role("finding"), model.tables, strict=True):
        key = finding.key
        learned = {"table": full_table(axes, table, DIGITS), "answer_rate": answer_rate(records.columns[key])}
        fields[key] = {"parents": [diagnosis.key, stage.key], **learned}
    result = changed(document, fields, temperature=temperature, overlap=0.0, fit_threshold=None, subtypes=True)
    first, *rest = sorted((v for v in result.variables if v.role != "hidden"), key=lambda v: v.role != "diagnosis")
    result.variables = [first, stage, *rest]
    return with_opening(result, records)


def with_fit_threshold(document: Document, records: Records) -> Document:
    """A base of subtypes with the warning of poor fit set by the cases that it was learned from."""
    (diagnosis,), settings = document.with_role("diagnosis"), document.settings
    records = records.take(records.columns[diagnosis.key].exact)
    columns = [records.columns[variable.key] for variable in document.with_role("finding")]
    labels, rng = records.columns[diagnosis.key].codes, np.random.default_rng(SEED)
    found = held_out_threshold(columns, labels, len(diagnosis.states), settings.slip, settings.temperature, rng)
    return changed(document, {}, fit_threshold=found and round(found, DIGITS))


def _stage(document: Document, diagnosis: Variable, count: int) -> Variable:
    taken = {variable.key for variable in document.variables if variable.role != "hidden"}
    key = _free(STAGE, taken) if STAGE in map(fold, taken) else STAGE
    states = [State(key=str(number)) for number in range(1, count + 1)]
    return Variable(key=key, role="hidden", label="subtype", states=states, parents=[diagnosis.key])


def _free(name: str, taken: set[str]) -> str:
    return next(key for number in range(2, len(taken) + 3) if (key := f"{name} {number}") not in taken)
