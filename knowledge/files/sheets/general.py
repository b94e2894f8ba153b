"""The tables sheet: the cells of variables with any parents and any kind of table."""

import math
from collections import defaultdict

from engine import InputError, limits
from engine.messages import message as _
from knowledge.core.document import Variable
from knowledge.core.kinds import kind_of, no_such_row
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import one_line
from knowledge.files.sheets import layout
from knowledge.files.sheets.columns import check_cells, settle_values
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import Written


def read_tables(outline: BaseOutline) -> None:
    written: dict[str, list[Written]] = defaultdict(list)
    for record in outline.report.records("tables"):
        with record.at("variable"):
            variable = outline.known(record.name("variable"))
            if variable.key not in written:
                outline.define(variable)
            cell = Written(one_line(record["probabilities"]), record, record.columns["probabilities"])
            written[variable.key].append(cell)
    for key, cells in written.items():
        if not outline.variables[key].states:
            settle_values(outline, outline.variables[key], cells, frequencies=False)
        check_cells(outline, outline.variables[key], cells)
    for key, cells in written.items():
        with cells[0].record.at("variable"):
            _fill(outline, outline.variables[key], cells)


def _fill(outline: BaseOutline, variable: Variable, cells: list[Written]) -> None:
    variable.parents = [outline.known(name).key for name in layout.names_in(outline.says(variable, "parents"))]
    if not kind_of(variable).causal:
        limits.check_limit(len(variable.parents), limits.MAX_FULL_TABLE_PARENTS, f"“{variable.key}”", "parents")
    if variable.table.kind == "full":
        sizes = (len(outline.variables[parent].states) for parent in variable.parents)
        outline.count_entries(max(0, math.prod(sizes) - len(cells)) * len(variable.states))
    parents = set(variable.parents)
    seen: dict[str | tuple[str], Written] = {}
    for cell in cells:
        with cell.record.at("given"):
            key = _key(outline, variable, parents, one_line(cell.record["given"]))
            if seen.setdefault(key, cell) is not cell:
                raise InputError(_("This is also in row {}. Keep one.", seen[key].record.row.number))
    table, slots = variable.table, kind_of(variable).slots
    for slot in slots:
        if beside := seen.pop((layout.SLOTS[slot],), None):
            setattr(table, slot, beside.text)
    # Where a row that is left out means the background, a blank one says something else.
    table.cells = {str(key): cell.text for key, cell in seen.items() if cell.text or slots}


def _key(outline: BaseOutline, variable: Variable, parents: set[str], text: str) -> str | tuple[str]:
    """The key of a cell; for the background or the explained row, its name in a tuple."""
    kind = kind_of(variable)
    if fold(text) in layout.SLOTS.values():
        if fold(text) not in map(layout.SLOTS.get, kind.slots):
            raise no_such_row(variable.table.kind)
        return (fold(text),)
    given = {}
    for name, value in layout.pairs_in(text).items():
        parent = outline.known(name)
        if parent.key not in parents:
            raise InputError(_("“{}” is not a parent of “{}”. List it in the findings sheet.", name, variable.key))
        given[parent.key] = outline.state(parent, value)
    return kind.row(given)
