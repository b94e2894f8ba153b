"""Writing what was learned into a copy of a document. Wording, pictures and untouched cells stay as they were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product, starmap
from typing import Any

import numpy as np

from engine import FullTable, Network, SparseTable
from engine.arrays import Bools, Floats, Ints
from engine.learning import NEGLIGIBLE, Column, FamilyCounts, Fits, Learned
from engine.model import row_numbers
from knowledge.core.cells import is_blank
from knowledge.core.document import Cell, Document, Observer, ObserverGroup, Table, Variable, row_key
from knowledge.core.kinds import kind_of
from knowledge.core.tables import table_from
from knowledge.workbench.shape import cell_for

DIGITS = 9
BARELY = 0.01  # of a probability's own size
ROW_BY_ROW = {"full": FullTable, "sparse": SparseTable}  # the kinds of table in which each row has a cell of its own


def rounded(numbers: Floats, digits: int = DIGITS) -> Floats:
    """To significant digits, so that a small probability never becomes an impossibility."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(numbers, 1e-14))))
    return np.asarray(np.round(numbers * scale) / scale)


def full_table(parents: Sequence[Sequence[str]], probabilities: Floats, digits: int) -> Table:
    rows = rounded(probabilities, digits).reshape(-1, probabilities.shape[-1]).tolist()
    return Table().model_copy(update={"cells": dict(zip(starmap(row_key, product(*parents)), rows, strict=True))})


def changed(document: Document, variables: Mapping[str, Mapping[str, Any]], **settings: Any) -> Document:
    """A copy with new fields for some variables, and new settings."""
    return Document(
        settings=document.settings.model_copy(update=settings),
        variables=[variable.model_copy(update=variables.get(variable.key)) for variable in document.variables],
    )


def with_tables(document: Document, learned: Learned, expert: Network | None = None) -> Document:
    """Given the `expert`'s network, a row that the records did not reach, or barely moved, keeps her own words."""
    variables = document.by_key()
    tables = {key: _table(variables[key], learned, expert) for key in learned.changed}
    # A broader finding has the parents of its narrower ones too.
    parents = {key: list(learned.network[key].parents) for key in tables}
    return changed(document, {key: {"table": table, "parents": parents[key]} for key, table in tables.items()})


def can_foretell_storing(document: Document) -> bool:
    """Whether `as_stored` applies. A blank cell or background would follow the other cells, as they are learned."""
    variables = document.by_key()
    own = [each for each in document.variables if each.table.kind in ROW_BY_ROW]
    return all(each.table.kind == "full" and not (each.parents and kind_of(each).blanks(variables)[0]) for each in own)


def as_stored(document: Document, fits: Fits) -> Fits:
    """With the numbers that `with_tables` would leave in the expert's document."""
    variables, tables = document.by_key(), dict(fits.tables)
    for key, learned in fits.tables.items():
        if isinstance(learned.form, FullTable):
            tally, said = fits.tallies[key], fits.start[key].table.parameters[:, None]
            places, rows = row_numbers(tally.given, tally.sizes), learned.rows(tally.given, tally.sizes)
            rewritten = _rewritten(variables[key], fits.start, tally, rows)[..., None]
            stored = said.repeat(rows.shape[1], axis=1)
            stored[places] = np.where(rewritten, rows, said[places])
            tables[key] = replace(learned, parameters=stored)
    return replace(fits, tables=tables)


def _table(variable: Variable, learned: Learned, expert: Network | None) -> Table:
    network, key = learned.network, variable.key
    new, tally = network[key], learned.tallies[key]
    same_shape = (type(new.table), new.parents) == (ROW_BY_ROW.get(variable.table.kind), (*variable.parents,))
    if expert is not None and same_shape:
        rows = new.table.rows(tally.given, tally.sizes)
        rewritten = _rewritten(variable, expert, tally, rows[:, None])[:, 0]
        keys = starmap(row_key, _named(tally.given[rewritten], variable, expert))
        cells = dict(zip(keys, rounded(rows[rewritten]).tolist(), strict=True))
        return variable.table.model_copy(update={"cells": variable.table.cells | cells})
    if isinstance(new.table, FullTable):
        return full_table([network[parent].states for parent in new.parents], new.table.probabilities, DIGITS)
    table = table_from(new, network)
    return table.model_copy(update={"cells": _short(table.cells)})


def _rewritten(variable: Variable, expert: Network, tally: FamilyCounts, rows: Floats) -> Bools:
    """Which learned `rows`, (rows, fits, states), replace the expert's. “Often” is worth more to her than 60.1%."""
    cells = (cell_for(variable.table, states) for states in _named(tally.given, variable, expert))
    in_words = np.array([isinstance(cell, str) and not is_blank(cell) for cell in cells])[:, None]
    said = expert[variable.key].table.rows(tally.given, tally.sizes)[:, None]
    stayed = (np.abs(rows - said) <= BARELY * said).all(axis=-1)
    return np.asarray((tally.support.reshape(stayed.shape) > NEGLIGIBLE) & ~(in_words & stayed))


def _named(given: Ints, variable: Variable, network: Network) -> list[list[str]]:
    parents = [network[parent].states for parent in variable.parents]
    return [[states[position] for states, position in zip(parents, row, strict=True)] for row in given.tolist()]


def _short(cells: Mapping[str, Cell]) -> dict[str, Cell]:
    return dict(zip(cells, rounded(np.array(list(cells.values()), dtype=np.float64)).tolist(), strict=True))


def answer_rate(column: Column) -> float:
    """The share of cases that answer. One imagined answer keeps a finding askable after a few blanks."""
    return round((int(column.answered.sum()) + 1) / (len(column.codes) + 1), 4)


def with_observers(document: Document, group: ObserverGroup, confusion: Mapping[str, Floats]) -> Document:
    """With these matrices in place of all that was known about the group."""
    others = [observer for observer in document.settings.observers if observer.group != group]
    new = [Observer(group=group, finding=key, confusion=rounded(matrix).tolist()) for key, matrix in confusion.items()]
    return changed(document, {}, observers=others + new)
