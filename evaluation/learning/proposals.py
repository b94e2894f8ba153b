"""Writing what was learned into a copy of a document. Wording, pictures and untouched cells stay as they were."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.learning import NEGLIGIBLE, Column, Learned
from knowledge.core.cells import shares_of
from knowledge.core.document import Cell, Document, Observer, ObserverGroup, Scale, Table, Variable, row_key, row_parts
from knowledge.core.tables import table_from
from knowledge.workbench.shape import cell_for

DIGITS = 9
BARELY = 0.01  # of a probability's own size


def rounded(numbers: Floats, digits: int = DIGITS) -> Floats:
    """To significant digits, so that a small probability never becomes an impossibility."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(numbers, 1e-14))))
    return np.asarray(np.round(numbers * scale) / scale)


def full_table(parents: Sequence[Sequence[str]], probabilities: Floats, digits: int) -> Table:
    rows = rounded(probabilities, digits).reshape(-1, probabilities.shape[-1]).tolist()
    return Table(cells=dict(zip((row_key(*given) for given in product(*parents)), rows, strict=True)))


def changed(document: Document, variables: Mapping[str, Mapping[str, Any]], **settings: Any) -> Document:
    """A copy with new fields for some variables, and new settings."""
    return Document(
        settings=document.settings.model_copy(update=settings),
        variables=[variable.model_copy(update=variables.get(variable.key)) for variable in document.variables],
    )


def with_tables(document: Document, learned: Learned, *, only_reached: bool = False) -> Document:
    """With `only_reached`, a row that the records did not reach, or barely moved, keeps the expert's own words."""
    variables = document.by_key()
    tables = {key: _table(variables[key], learned, only_reached, document.settings.scale) for key in learned.changed}
    # A broader finding has the parents of its narrower ones too.
    parents = {key: list(learned.network[key].parents) for key in tables}
    return changed(document, {key: {"table": table, "parents": parents[key]} for key, table in tables.items()})


def _table(variable: Variable, learned: Learned, only_reached: bool, scale: Scale) -> Table:
    table = table_from(learned.network[variable.key], learned.network)
    same_shape = (table.kind, learned.network[variable.key].parents) == (variable.table.kind, (*variable.parents,))
    if only_reached and same_shape and table.kind in ("full", "sparse"):
        tally, parents = learned.tallies[variable.key], [learned.network[key].states for key in variable.parents]
        given = tally.given[tally.support > NEGLIGIBLE].tolist()
        reached = (row_key(*(states[i] for states, i in zip(parents, row, strict=True))) for row in given)
        cells = _short({key: table.cells[key] for key in reached})
        cells = {key: cell for key, cell in cells.items() if not _already_said(variable, key, cell, scale)}
        return variable.table.model_copy(update={"cells": variable.table.cells | cells})
    return table.model_copy(update={"cells": _short(table.cells)})


def _already_said(variable: Variable, row: str, learned: Cell, scale: Scale) -> bool:
    """“Often” is worth more to its author than 60.1%."""
    words = cell_for(variable.table, row_parts(row))
    said = shares_of(words, variable, scale) if isinstance(words, str) else None
    return said is not None and np.allclose(np.array(learned), said, rtol=BARELY, atol=0)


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
