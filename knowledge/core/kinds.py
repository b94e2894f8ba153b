"""The four kinds of table as an expert writes them. `document.Table` says how each is stored."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np

import engine
from engine import InputError
from engine.arrays import Bools, Floats
from engine.messages import message as _
from engine.model import MAX_TABLE_ENTRIES, each_alone, noisy_max_through, rows_given
from knowledge.core import cells
from knowledge.core.cells import CellReader
from knowledge.core.document import Cell, Kind, Scale, Table, Variable, row_key, row_parts

Variables = Mapping[str, Variable]
Given = dict[str, str]  # the states of some parents


@dataclass(frozen=True)
class TableKind(ABC):
    """A variable's table, with the behaviour of its kind. `variables` always holds at least its parents."""

    variable: Variable

    slots: ClassVar[tuple[Literal["explained", "background"], ...]] = ("background",)  # its cells beside the rows
    causal: ClassVar[bool] = False  # each parent acts by itself, so that no cell is for a combination of them

    @property
    def table(self) -> Table:
        return self.variable.table

    @abstractmethod
    def numbers(self, reader: CellReader) -> engine.model.Table:
        """The engine's table."""

    @staticmethod
    @abstractmethod
    def from_numbers(numbers: Any, states: Sequence[str], parents: Sequence[engine.Variable]) -> Table:
        """The reverse of `numbers`."""

    @abstractmethod
    def fitted(self, network: engine.Network, parents: Sequence[Variable]) -> engine.model.Table:
        """As much of the variable's table in this network as the kind can hold."""

    @abstractmethod
    def given(self, row: str) -> Given:
        """What the key of a cell names."""

    @abstractmethod
    def row(self, given: Given) -> str:
        """The reverse of `given`."""

    @abstractmethod
    def blanks(self, variables: Variables) -> tuple[int, int]:
        """How many of the answers that the table asks of the expert are blank, and how many it asks."""

    @abstractmethod
    def set_parents(self, parents: Sequence[str], variables: Variables, scale: Scale) -> None:
        """Cells apply alike to every state of a new parent, and become their average over one that is gone."""

    @abstractmethod
    def written(self, network: engine.Network) -> Bools:
        """Which rows of the `parameters` of its table in this network come from a cell that is filled."""

    def written_rows(self, network: engine.Network) -> list[int]:
        """The numbers of the combinations of parents' states that have a filled cell. A causal table has none."""
        return []

    def is_blank(self) -> bool:
        return all(map(cells.is_blank, (*self.table.cells.values(), self.table.background, self.table.explained)))

    def unlisted(self, scale: Scale) -> Cell:
        """What a row without a cell amounts to. A blank is not known."""
        return ""

    def spelled_out(self, variables: Variables) -> dict[str, Cell]:
        """The cells, with those that stand for several rows written once for each."""
        return dict(self.table.cells)

    def _filled(self) -> list[list[str]]:
        return [row_parts(row) for row, cell in self.table.cells.items() if not cells.is_blank(cell)]


class _Combinations(TableKind):
    """A row is for a combination of the parents' states."""

    def fitted(self, network: engine.Network, parents: Sequence[Variable]) -> engine.FullTable:
        return engine.FullTable(network.dense(self.variable.key))

    def given(self, row: str) -> Given:
        return {parent: state for parent, state in zip(self.variable.parents, row_parts(row), strict=False) if state}

    def row(self, given: Given) -> str:
        if missing := [parent for parent in self.variable.parents[:-1] if parent not in given]:
            raise InputError(_("Give a value of “{}” too.", missing[0]))
        return row_key(*(given.get(parent, "") for parent in self.variable.parents))

    def spelled_out(self, variables: Variables) -> dict[str, Cell]:
        if not self.variable.parents:
            return dict(self.table.cells)
        last = variables[self.variable.parents[-1]].state_keys
        written: dict[str, Cell] = {}
        for row, cell in self.table.cells.items():
            *first, final = row_parts(row)
            for key in [row] if final else [row_key(*first, state) for state in last]:
                if key not in written or cells.is_blank(written[key]) or (final and not cells.is_blank(cell)):
                    written[key] = cell
        return written

    def set_parents(self, parents: Sequence[str], variables: Variables, scale: Scale) -> None:
        """A new parent must come last."""
        variable, groups = self.variable, defaultdict(list)
        for row, cell in self.spelled_out(variables).items():
            given = self.given(row)
            groups[row_key(*(given.get(parent, "") for parent in parents))].append(cell)
        if not (groups or variable.parents or variable.present or variable.role == "finding"):
            groups[""].append([1.0] * len(variable.states))  # or the first prior to be typed would fill the others too
        count = math.prod(len(variables[parent].states) for parent in variable.parents if parent not in parents)
        unlisted = [self.unlisted(scale)]
        self.table.cells = {
            row: cells.mean_cell(group + unlisted * (count - len(group)), variable, scale)
            for row, group in groups.items()
        }
        variable.parents = list(parents)

    def written_rows(self, network: engine.Network) -> list[int]:
        indexes = [network[parent].index for parent in self.variable.parents]
        return [number for parts in self._filled() for number in _row_numbers(parts if indexes else [], indexes)]

    def _rows(self, reader: CellReader) -> tuple[dict[int, list[float] | None], list[float]]:
        """The listed rows by row number (None where blank), and the average of the filled cells."""
        indexes = [reader.positions(parent) for parent in self.variable.parents]
        if len(indexes) == 1 and self.table.cells.keys() <= indexes[0].keys():  # as in each of an ontology's terms
            listed = {indexes[0][key]: row for key, row in reader.rows(self.variable)}
            return listed, cells.average(self.variable, list(listed.values()))
        rows: dict[int, list[float] | None] = {}
        shared: dict[int, list[float] | None] = {}
        written = []
        for key, row in reader.rows(self.variable):
            numbers = _row_numbers(row_parts(key) if indexes else [], indexes)
            written += [row] if numbers else []
            if len(numbers) == 1:
                rows[numbers[0]] = row
            else:
                shared |= dict.fromkeys(numbers, row)
        rows |= {number: row for number, row in shared.items() if rows.get(number) is None}
        return rows, cells.average(self.variable, written)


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


class FullKind(_Combinations):
    slots = ()

    def numbers(self, reader: CellReader) -> engine.FullTable:
        variable = self.variable
        shape = tuple(len(reader.variables[key].states) for key in (*variable.parents, variable.key))
        if math.prod(shape) > MAX_TABLE_ENTRIES:
            raise InputError(_("The table of “{}” is too large. Remove parents, or use noisy-OR.", variable.name))
        if (weights := self._all_weights(reader)) is not None:
            return engine.FullTable(weights.reshape(shape))
        rows, average = self._rows(reader)
        table = np.tile(average, (math.prod(shape[:-1]), 1))
        if known := {number: row for number, row in rows.items() if row is not None}:
            table[list(known)] = list(known.values())
        return engine.FullTable(table.reshape(shape))

    def written(self, network: engine.Network) -> Bools:
        return np.isin(np.arange(len(network[self.variable.key].table.parameters)), self.written_rows(network))

    def _all_weights(self, reader: CellReader) -> Floats | None:
        """The table at one stroke if every row is sound weights, as are the million rows of a large learned base."""
        written, count = self.variable.table.cells, len(self.variable.states)
        parents = tuple(self.variable.parents)
        if len(written) != math.prod(len(reader.positions(parent)) for parent in parents):
            return None
        rows = list(map(written.get, reader.row_keys(parents)))
        if not rows or not all(isinstance(row, list) and len(row) == count for row in rows):
            return None
        weights = np.array(rows, dtype=np.float64)
        with np.errstate(over="ignore"):
            totals = weights.cumsum(axis=1)[:, -1:]  # in the order in which one cell is added up
        return weights / totals if weights.min() >= 0 and totals.min() > 0 and np.isfinite(totals).all() else None

    @staticmethod
    def from_numbers(numbers: engine.FullTable, states: Sequence[str], parents: Sequence[engine.Variable]) -> Table:
        keys = (row_key(*given) for given in product(*(parent.states for parent in parents)))
        return Table(cells=dict(zip(keys, numbers.parameters.tolist(), strict=True)))

    def blanks(self, variables: Variables) -> tuple[int, int]:
        filled = self._filled()
        sizes = [len(variables[parent].states) for parent in self.variable.parents if parent in variables]
        shared = {tuple(parts[:-1]) for parts in filled if sizes and not parts[-1]}
        covered = sum(tuple(parts[:-1]) not in shared for parts in filled) + len(shared) * math.prod(sizes[-1:])
        return max(math.prod(sizes) - covered, 0), math.prod(sizes)


class SparseKind(_Combinations):
    def numbers(self, reader: CellReader) -> engine.SparseTable:
        rows, average = self._rows(reader)
        listed = sorted(rows)
        probabilities = np.array([rows[number] or average for number in listed])
        return engine.SparseTable(reader.background(self.variable, average), np.array(listed), probabilities)

    @staticmethod
    def from_numbers(numbers: engine.SparseTable, states: Sequence[str], parents: Sequence[engine.Variable]) -> Table:
        given = zip(*np.unravel_index(numbers.listed, [len(parent.states) for parent in parents]), strict=True)
        keys = (row_key(*(p.states[i] for p, i in zip(parents, row, strict=True))) for row in given)
        listed = dict(zip(keys, numbers.probabilities.tolist(), strict=True))
        return Table(kind="sparse", cells=listed, background=numbers.background.tolist())

    def blanks(self, variables: Variables) -> tuple[int, int]:
        return len(self.table.cells) - len(self._filled()), len(self.table.cells)

    def written(self, network: engine.Network) -> Bools:
        table = network[self.variable.key].table
        assert isinstance(table, engine.SparseTable)
        return np.append(np.isin(table.listed, self.written_rows(network)), not cells.is_blank(self.table.background))

    def unlisted(self, scale: Scale) -> Cell:
        return cells.background(self.variable, scale)


class _Causal(TableKind):
    """A row is for one state of one parent."""

    causal = True

    def given(self, row: str) -> Given:
        parts = row_parts(row)
        return {parts[0]: parts[-1]}

    def set_parents(self, parents: Sequence[str], variables: Variables, scale: Scale) -> None:
        linked = set(parents)
        self.table.cells = {row: cell for row, cell in self.table.cells.items() if row_parts(row)[0] in linked}
        self.variable.parents = list(parents)

    def _alone(self, network: engine.Network, parents: Sequence[Variable]) -> tuple[Floats, list[Floats]]:
        """The variable's distribution with no cause, and with each parent alone."""
        for each in (self.variable, *parents):
            if abnormal(each).all():
                raise InputError(
                    _("First mark which value of “{}” is normal or absent, so that it can be a cause.", each.name)
                )
        key, rest = self.variable.key, {parent.key: resting_state(parent) for parent in parents}
        return rows_given(network, key, rest, 1)[0], [each_alone(network, key, rest, parent.key) for parent in parents]


class NoisyKind(_Causal):
    def numbers(self, reader: CellReader) -> engine.NoisyMax:
        variable, harmless = self.variable, self.unlisted(reader.scale)
        strengths = {parent: np.tile(harmless, (len(reader.positions(parent)), 1)) for parent in variable.parents}
        read = dict(reader.rows(variable))
        average = cells.average(variable, list(read.values()))
        for key, row in read.items():
            parent, state = [*row_parts(key), ""][:2]
            if parent in strengths and state in reader.positions(parent):
                strengths[parent][reader.positions(parent)[state]] = row or average
        return engine.NoisyMax(tuple(strengths.values()), reader.background(variable, harmless), (*grades(variable),))

    @staticmethod
    def from_numbers(numbers: engine.NoisyMax, states: Sequence[str], parents: Sequence[engine.Variable]) -> Table:
        strengths: dict[str, Cell] = {
            row_key(parent.name, state): row.tolist()
            for parent, strength in zip(parents, numbers.strengths, strict=True)
            for state, row in zip(parent.states, strength, strict=True)
            if row[numbers.order[0]] < 1
        }
        order = [states[position] for position in numbers.order]
        return Table(kind="noisy", cells=strengths, background=numbers.leak.tolist(), order=order)

    def fitted(self, network: engine.Network, parents: Sequence[Variable]) -> engine.NoisyMax:
        return noisy_max_through(*self._alone(network, parents), grades(self.variable))

    def row(self, given: Given) -> str:
        if len(given) != 1:
            raise InputError(_("Name one parent and its value, like: Flu=present."))
        return row_key(*given, *given.values())

    def blanks(self, variables: Variables) -> tuple[int, int]:
        return len(set(self.variable.parents) - {parts[0] for parts in self._filled()}), len(self.variable.parents)

    def written(self, network: engine.Network) -> Bools:
        rows = (row_key(parent, state) for parent in self.variable.parents for state in network[parent].states)
        own = [*(self.table.cells.get(row, "") for row in rows), self.table.background]
        return np.array([not cells.is_blank(cell) for cell in own])

    def unlisted(self, scale: Scale) -> list[float]:
        weakest = grades(self.variable)[0]
        return [float(position == weakest) for position in range(len(self.variable.states))]


class ExplainedKind(_Causal):
    slots = ("explained", "background")

    def numbers(self, reader: CellReader) -> engine.Explained:
        variable, uniform = self.variable, cells.average(self.variable, [])
        causes = tuple(abnormal(reader.variables[parent]) for parent in variable.parents)
        explained = reader.read(variable, self.table.explained, _("when explained")) or uniform
        return engine.Explained(causes, np.array(explained), reader.background(variable, uniform))

    @staticmethod
    def from_numbers(numbers: engine.Explained, states: Sequence[str], parents: Sequence[engine.Variable]) -> Table:
        return Table(kind="explained", explained=numbers.explained.tolist(), background=numbers.unexplained.tolist())

    def fitted(self, network: engine.Network, parents: Sequence[Variable]) -> engine.Explained:
        (baseline, alone), causes = self._alone(network, parents), tuple(map(abnormal, parents))
        caused = [row for rows, cause in zip(alone, causes, strict=True) for row in rows[cause]]
        return engine.Explained(causes, np.mean(caused or [baseline], axis=0), baseline)

    def row(self, given: Given) -> str:
        raise no_such_row(self.table.kind)

    def blanks(self, variables: Variables) -> tuple[int, int]:
        return int(cells.is_blank(self.table.explained)), 1

    def written(self, network: engine.Network) -> Bools:
        return np.array([not cells.is_blank(cell) for cell in (self.table.explained, self.table.background)])


KINDS: dict[Kind, type[TableKind]] = {
    "full": FullKind,
    "sparse": SparseKind,
    "noisy": NoisyKind,
    "explained": ExplainedKind,
}
BY_ENGINE_TABLE: dict[type, type[TableKind]] = {
    engine.FullTable: FullKind,
    engine.SparseTable: SparseKind,
    engine.NoisyMax: NoisyKind,
    engine.Explained: ExplainedKind,
}


def kind_of(variable: Variable) -> TableKind:
    return KINDS[variable.table.kind](variable)


def no_such_row(kind: Kind) -> InputError:
    return InputError(
        _("A table of the kind “{}” has no such row. Correct it, or the kind in the findings sheet.", kind)
    )


def abnormal(variable: Variable) -> Bools:
    return np.array([not state.normal for state in variable.states])


def resting_state(variable: Variable) -> int:
    return next((position for position, state in enumerate(variable.states) if state.normal), 0)


def grades(variable: Variable) -> list[int]:
    """The positions of a variable's states, from the weakest to the strongest."""
    keys, order = variable.state_keys, variable.table.order
    if sorted(order) == sorted(keys):
        return [keys.index(key) for key in order]
    return sorted(range(len(keys)), key=lambda position: not variable.states[position].normal)
