"""The cases that already stand behind each row of a base's tables, so that a few new ones do not outweigh them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.learning import FamilyCounts
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document

Rows = dict[tuple[str, ...], float]  # records, by the keys of the parents' states


def experience_of(support: list[dict[str, Any]], learned: Document, model: Compiled) -> dict[str, FamilyCounts]:
    """From the report on a `learned` document, for each table of the model that still has the same parents."""
    tables = {key: (parents, rows) for key, parents, rows in _by_keys(support, learned)}
    hidden = [variable.key for variable in model.document.with_role("hidden")] if model.settings.subtypes else []
    if hidden:  # A report lists neither the subtypes nor, for a new base, the diagnoses.
        parents, cases = list(model.network[hidden[0]].parents), Rows()
        for rows in (rows for own, rows in tables.values() if own == parents):
            cases |= {row: count for row, count in rows.items() if count > cases.get(row, 0)}
        tables = {hidden[0]: (parents, cases), **{key: ([], {(): sum(cases.values())}) for key in parents}, **tables}
    return {
        key: _counts(model, key, parents, rows)
        for key, (parents, rows) in tables.items()
        if key in model.variables and parents == [each for each in model.network[key].parents if each not in hidden]
    }


def together(*tallies: Mapping[str, FamilyCounts]) -> dict[str, FamilyCounts]:
    """For a report. A row may then be listed twice."""
    parts = {key: [each[key] for each in tallies if key in each] for own in tallies for key in own}
    return {
        key: FamilyCounts(np.vstack([p.given for p in own]), np.vstack([p.counts for p in own]), own[0].sizes)
        for key, own in parts.items()
    }


def _by_keys(support: list[dict[str, Any]], learned: Document) -> Iterator[tuple[str, list[str], Rows]]:
    """A report is in the words that the base had then."""
    variables = {variable.name: variable for variable in learned.variables}
    states = {name: {state.name: state.key for state in each.states} for name, each in variables.items()}
    for table in support:
        if variables.keys() >= {table["name"], *table["parents"]}:
            rows = {
                tuple(states[parent].get(name, "") for parent, name in zip(table["parents"], row, strict=True)): records
                for row, records in table["rows"]
            }
            yield variables[table["name"]].key, [variables[parent].key for parent in table["parents"]], rows


def _counts(model: Compiled, key: str, parents: list[str], rows: Rows) -> FamilyCounts:
    """As the table has it now. The records of a diagnosis are shared among its subtypes."""
    network, variable = model.network, model.network[key]
    listed = np.array([[network[p].index.get(s, -1) for p, s in zip(parents, row, strict=True)] for row in rows])
    listed = listed.reshape(len(rows), len(parents)).astype(np.intp)
    known = (listed >= 0).all(axis=1)
    states, records = dict(zip(parents, listed[known].T, strict=True)), np.array(list(rows.values()))[known]
    for subtype in (network[each] for each in variable.parents if each not in parents):
        size, sizes = len(subtype.states), network.parent_sizes(subtype.name)
        is_known = states.keys() >= set(subtype.parents)
        shares = subtype.table.rows(_given(states, subtype.parents, len(records)), sizes) if is_known else 1 / size
        states = {name: own.repeat(size) for name, own in states.items()}
        states[subtype.name] = np.tile(np.arange(size), len(records))
        records = (records[:, None] * shares * np.ones(size)).ravel()
    given, sizes = _given(states, variable.parents, len(records)), network.parent_sizes(key)
    return FamilyCounts(given, records[:, None] * variable.table.rows(given, sizes), sizes)


def _given(states: Mapping[str, Ints], parents: tuple[str, ...], count: int) -> Ints:
    return np.array([states[parent] for parent in parents], dtype=np.intp).reshape(len(parents), count).T
