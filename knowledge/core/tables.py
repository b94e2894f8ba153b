"""Between a document's tables, in words, and the engine's, in numbers."""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

import engine
from engine.arrays import Floats
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES
from knowledge.core import cells
from knowledge.core.document import Cell, Document, Scale, Table, Variable, row_key, row_parts

MAX_PROBLEMS = 50


def network_of(document: Document) -> engine.Network:
    """The network that a document describes. Refuses with every cell that cannot be read."""
    builder = TableBuilder(document.by_key(), document.settings.scale)
    variables = [builder.variable(variable) for variable in document.variables]
    if builder.problems:
        raise engine.InputError(*builder.problems[:MAX_PROBLEMS])
    return engine.Network(variables)


def strength_order(variable: Variable) -> list[str]:
    """A noisy variable's state keys, from the weakest to the strongest."""
    keys = [state.key for state in sorted(variable.states, key=lambda state: not state.normal)]
    return variable.table.order if sorted(variable.table.order) == sorted(keys) else keys


class TableBuilder:
    """Reads the tables of variables, gathering problems instead of stopping at the first."""

    def __init__(self, variables: dict[str, Variable], scale: Scale) -> None:
        self.variables = variables
        self.scale = scale
        self.problems: list[str] = []
        self._positions: dict[str, dict[str, int]] = {}
        # A large base repeats a few hundred frequencies many thousand times.
        self._frequencies: dict[str, float | None] = {}

    def variable(self, variable: Variable) -> engine.Variable:
        for parent in variable.parents:
            if parent not in self.variables:
                raise engine.InputError(_("“{}” depends on “{}”, which does not exist. Add it.", variable.name, parent))
        if not variable.states:
            raise engine.InputError(_("“{}” has no values. Add some, or remove it.", variable.name))
        build: dict[str, Callable[[Variable], engine.model.tables.Table]] = {
            "full": self._full,
            "sparse": self._sparse,
            "noisy": self._noisy,
            "explained": self._explained,
        }
        states = tuple(state.key for state in variable.states)
        return engine.Variable(variable.key, states, tuple(variable.parents), build[variable.table.kind](variable))

    def _full(self, variable: Variable) -> engine.FullTable:
        shape = (*self._sizes(variable), len(variable.states))
        if math.prod(shape) > MAX_TABLE_ENTRIES:
            raise engine.InputError(_("The table of “{}” is too large. Remove parents, or use a gate.", variable.name))
        rows, average = self._rows(variable)
        table = np.tile(average, (math.prod(shape[:-1]), 1))
        known = {number: row for number, row in rows.items() if row is not None}
        if known:
            table[list(known)] = list(known.values())
        return engine.FullTable(table.reshape(shape))

    def _sparse(self, variable: Variable) -> engine.SparseTable:
        rows, average = self._rows(variable)
        listed = sorted(rows)
        probabilities = np.array([rows[number] or average for number in listed])
        return engine.SparseTable(self._background(variable, average), np.array(listed), probabilities)

    def _noisy(self, variable: Variable) -> engine.NoisyMax:
        order = tuple(self._index(variable.key)[key] for key in strength_order(variable))
        harmless = np.eye(len(order))[order[0]]
        strengths = {parent: np.tile(harmless, (len(self._index(parent)), 1)) for parent in variable.parents}
        read = dict(self._cells(variable))
        average = self._average(variable, list(read.values()))
        for key, row in read.items():
            parent, state = [*row_parts(key), ""][:2]
            if parent in strengths and state in self._index(parent):
                strengths[parent][self._index(parent)[state]] = row or average
        return engine.NoisyMax(tuple(strengths.values()), self._background(variable, harmless), order)

    def _explained(self, variable: Variable) -> engine.Explained:
        causes = [np.array([not s.normal for s in self.variables[parent].states]) for parent in variable.parents]
        uniform = self._average(variable, [])
        explained = self._read(variable, variable.table.explained, "when explained") or uniform
        return engine.Explained(tuple(causes), np.array(explained), self._background(variable, np.array(uniform)))

    def _background(self, variable: Variable, otherwise: Floats | list[float]) -> Floats:
        """Left blank, a yes/no finding's background is the scale's lowest word: "never"."""
        cell = variable.table.background
        if cells.is_blank(cell) and variable.present and self.scale.words:
            cell = min(self.scale.words, key=lambda word: word.value).word
        return np.array(self._read(variable, cell, "background") or otherwise)

    def _rows(self, variable: Variable) -> tuple[dict[int, list[float] | None], list[float]]:
        """The listed rows by row number (None where blank), and the average of the filled cells."""
        indexes = [self._index(parent) for parent in variable.parents]
        rows: dict[int, list[float] | None] = {}
        shared: dict[int, list[float] | None] = {}
        written = []
        for key, row in self._cells(variable):
            numbers = _row_numbers(row_parts(key) if indexes else [], indexes)
            written += [row] if numbers else []
            if len(numbers) == 1:
                rows[numbers[0]] = row
            else:
                shared |= dict.fromkeys(numbers, row)
        rows |= {number: row for number, row in shared.items() if rows.get(number) is None}
        return rows, self._average(variable, written)

    def _cells(self, variable: Variable) -> Iterator[tuple[str, list[float] | None]]:
        present = variable.present
        first = present is variable.states[0]
        for key, cell in variable.table.cells.items():
            share = self._frequency(cell) if present and isinstance(cell, str) else None
            if share is None:
                yield key, self._read(variable, cell, key)
            else:
                yield key, [share, 1 - share] if first else [1 - share, share]

    def _frequency(self, text: str) -> float | None:
        if text not in self._frequencies:
            self._frequencies[text] = cells.frequency(text, self.scale)
        return self._frequencies[text]

    def _read(self, variable: Variable, cell: Cell, key: str) -> list[float] | None:
        try:
            return cells.distribution(cell, variable, self.scale)
        except engine.InputError as error:
            row = ", ".join(filter(None, row_parts(key)))
            self.problems.append(f"{variable.name}{f' ({row})' if row else ''}: {error}")
            return None

    def _average(self, variable: Variable, rows: list[list[float] | None]) -> list[float]:
        filled = [row for row in rows if row is not None]
        if not filled:
            return [1 / len(variable.states)] * len(variable.states)
        return [math.fsum(column) / len(filled) for column in zip(*filled, strict=True)]

    def _index(self, key: str) -> dict[str, int]:
        if key not in self._positions:
            self._positions[key] = {state.key: i for i, state in enumerate(self.variables[key].states)}
        return self._positions[key]

    def _sizes(self, variable: Variable) -> list[int]:
        return [len(self._index(parent)) for parent in variable.parents]


def _row_numbers(parts: list[str], indexes: list[dict[str, int]]) -> range:
    """The rows that a cell's key covers: one, a run for an empty last part, or none if a state is gone."""
    if len(parts) != len(indexes):
        return range(0)
    number = 0
    for position, (part, index) in enumerate(zip(parts, indexes, strict=True), start=1):
        number *= len(index)
        if part in index:
            number += index[part]
        else:
            return range(number, number + len(index)) if not part and position == len(parts) else range(0)
    return range(number, number + 1)


def table_from(variable: engine.Variable, network: engine.Network) -> Table:
    """An engine table as a document's, in exact numbers. For `Explained`, mark the harmless parent states normal."""
    table, parents = variable.table, [network[parent] for parent in variable.parents]
    if isinstance(table, engine.FullTable):
        keys = (row_key(*given) for given in product(*(parent.states for parent in parents)))
        rows = table.probabilities.reshape(-1, len(variable.states)).tolist()
        return Table(cells=dict(zip(keys, rows, strict=True)))
    if isinstance(table, engine.SparseTable):
        given = zip(*np.unravel_index(table.listed, network.parent_sizes(variable.name)), strict=True)
        keys = (row_key(*(p.states[i] for p, i in zip(parents, row, strict=True))) for row in given)
        listed = dict(zip(keys, table.probabilities.tolist(), strict=True))
        return Table(kind="sparse", cells=listed, background=table.background.tolist())
    if isinstance(table, engine.Explained):
        return Table(kind="explained", explained=table.explained.tolist(), background=table.unexplained.tolist())
    assert isinstance(table, engine.NoisyMax)
    strengths: dict[str, Cell] = {
        row_key(parent.name, state): row.tolist()
        for parent, strength in zip(parents, table.strengths, strict=True)
        for state, row in zip(parent.states, strength, strict=True)
        if row[table.order[0]] < 1
    }
    order = [variable.states[position] for position in table.order]
    return Table(kind="noisy", cells=strengths, background=table.leak.tolist(), order=order)
