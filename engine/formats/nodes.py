"""What a network file says, and the checks that turn it into a `Network`."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np

from engine import limits
from engine.arrays import Floats, normalised
from engine.errors import InputError
from engine.messages import message as _
from engine.model import FullTable, Network, Table, Variable

# Lets through rows that were rounded to two places, such as .33 .33 .33.
ROW_TOLERANCE = 0.0201
# Tools that work in single precision leave a zero as -1.2e-7.
ROUNDING = 1e-6
MAX_FAULTY_ROWS = 5  # that are reported for one table

_WORD = re.compile(r"[^\s,()]+")
_CONTROL = re.compile(r"[\x00-\x1f]")


@dataclass
class FileNode:
    """A variable as modelling tools describe it."""

    name: str
    states: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    numbers: Floats | None = None  # a full table as read: the last parent varies faster, the state fastest
    table: Table | None = None  # given in place of `numbers`
    decision: bool = False
    unusable: str = ""  # what it is, if it is nothing that a knowledge base can hold: "a utility node"
    role: str = ""  # "diagnosis", "finding", "hidden" or "context", where the file marks it
    normal: list[str] = field(default_factory=list)
    label: str = ""
    question: str = ""
    comment: str = ""
    group: str = ""
    cost: float = 0.0
    state_labels: dict[str, str] = field(default_factory=dict)
    state_numbers: list[float] = field(default_factory=list)  # the number that stands for each state in cases
    levels: list[float] = field(default_factory=list)  # the ends of the number ranges, one more than the states
    kept: str = ""  # what our own writers left in a property; see `identifiers`

    def table_name(self, line: int | None = None) -> str:
        return _("The table of “{}” (line {})", self.name, line) if line else _("The table of “{}”", self.name)


@dataclass
class NetworkFile:
    name: str = ""
    comment: str = ""
    nodes: dict[str, FileNode] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    entries: int = 0

    def add(self, node: FileNode) -> FileNode:
        if not node.name:
            raise InputError(_("A variable has no name. Give it one."))
        if node.name in self.nodes:
            raise InputError(_("Two variables are named “{}”. Rename one.", node.name))
        limits.check_limit(len(self.nodes) + 1, limits.MAX_VARIABLES, "The network", "variables")
        self.nodes[node.name] = node
        return node

    def node(self, name: str) -> FileNode:
        if name not in self.nodes:
            raise InputError(_("“{}” is used but never declared. Declare it, or correct the name.", name))
        return self.nodes[name]

    def link(self, name: str, parents: list[str], line: int | None = None) -> FileNode:
        """The node that a table is about to be read for, given its parents."""
        node = self.node(name)
        if node.numbers is not None:
            raise InputError(_("{} is its second. Remove one.", node.table_name(line)))
        node.parents = parents
        return node

    def needs_table(self, node: FileNode) -> bool:
        """Whether it is a discrete chance node with such parents. `resolve` deals with the others."""
        family = [node, *(self.nodes[parent] for parent in node.parents if parent in self.nodes)]
        return bool(node.states) and not node.decision and not any(member.unusable for member in family)

    def fill_missing_tables(self) -> None:
        """For the formats whose tools save a network before all its tables are filled in."""
        for node in self.nodes.values():
            if node.numbers is None and self.needs_table(node):
                node.numbers = self.new_table(node, 1 / len(node.states))
                self.notices.append(_("“{}” has no table, so its states are equally likely.", node.name))

    def shape(self, node: FileNode) -> tuple[int, ...]:
        """(*parent sizes, states), refused if a full table could not be that large."""
        limits.check_limit(len(node.parents), limits.MAX_FULL_TABLE_PARENTS, f"“{node.name}”", "parents")
        shape = (*(len(self.node(parent).states) for parent in node.parents), len(node.states))
        limits.check_limit(math.prod(shape), limits.MAX_PROBABILITIES, node.table_name(), "entries")
        return shape

    def new_table(self, node: FileNode, value: float) -> Floats:
        """(rows, states). A few bytes of a file can ask for a vast table, so all are counted before they are made."""
        *sizes, states = self.shape(node)
        self._count_entries(math.prod(sizes) * states)
        return np.full((math.prod(sizes), states), value)

    def numbers(self, text: str, place: str) -> Floats:
        """A table that the file spells out."""
        numbers = numbers_in(text, place)
        self._count_entries(len(numbers))
        return numbers

    def _count_entries(self, count: int) -> None:
        self.entries += count
        limits.check_limit(self.entries, limits.MAX_PROBABILITIES, "The network", "probabilities")

    def certain_table(self, node: FileNode, outcomes: Sequence[str | None]) -> Floats:
        """The table of a deterministic node, from the state that each row leads to. None leaves a row missing."""
        table, index = self.new_table(node, 0.0), positions(node.states)
        check_count(len(outcomes), len(table), node.table_name())
        for row, outcome in zip(table, outcomes, strict=True):
            if outcome is None:
                row[:] = np.nan
            elif outcome in index:
                row[index[outcome]] = 1.0
            else:
                raise InputError(_("{} has “{}”, which is no state of it. Correct it.", node.table_name(), outcome))
        return table

    def places(self, network: Network) -> Iterator[tuple[int, int]]:
        """Where to draw each node: in rows, below its parents."""
        depths: dict[str, int] = {}
        for name in network.order:
            depths[name] = max((depths[parent] + 1 for parent in network[name].parents), default=0)
        filled: Counter[int] = Counter()
        for depth in map(depths.__getitem__, self.nodes):
            yield 20 + 130 * filled[depth], 20 + 110 * depth
            filled[depth] += 1

    def row_name(self, node: FileNode, row: int) -> str:
        given = zip(node.parents, np.unravel_index(row, self.shape(node)[:-1]), strict=True)
        states = ", ".join(f"{name} = {self.nodes[name].states[i]}" for name, i in given)
        return _("“{}” given {}", node.name, states) if states else f"“{node.name}”"

    def network(self) -> Network:
        return Network(
            Variable(node.name, tuple(node.states), tuple(node.parents), node.table)
            for node in self.nodes.values()
            if node.table is not None
        )


def positions(names: Sequence[str]) -> dict[str, int]:
    return {name: position for position, name in enumerate(names)}


def numbers_in(text: str, place: str) -> Floats:
    """Numbers with commas, spaces or brackets between them."""
    words = islice(_WORD.finditer(text), limits.MAX_PROBABILITIES + 1)
    try:
        numbers = np.fromiter((float(word[0]) for word in words), np.float64)
    except ValueError as error:
        word = str(error).rpartition(": ")[2][:40]
        raise InputError(_("{} has {} where a number should be. Correct it.", place, word)) from None
    limits.check_limit(len(numbers), limits.MAX_PROBABILITIES, place, "numbers")
    return numbers


def check_count(found: int, needed: int, place: str) -> None:
    if found != needed:
        raise InputError(_("{} needs {:,} entries and has {:,}. Correct it.", place, needed, found))


def numbers_text(numbers: Floats, separator: str = " ") -> str:
    return separator.join(map(repr, numbers.ravel().tolist()))


def range_names(levels: list[float]) -> list[str]:
    return [_range_name(*sorted(ends)) for ends in pairwise(levels)]


def _range_name(low: float, high: float) -> str:
    if low == -math.inf:
        return f"<{high:.12g}"
    return f">={low:.12g}" if high == math.inf else f"{low:.12g} to {high:.12g}"


def distributions(rows: Floats, row_name: Callable[[int], str]) -> Floats:
    """(rows, states) scaled to add up to exactly 1, or an error that names the first rows that are far from it."""
    totals = np.clip(rows, -1e9, 1e9).sum(axis=1)  # so that no sum overflows
    sound = (np.abs(totals - 1) <= ROW_TOLERANCE) & (rows >= -ROUNDING).all(axis=1)
    if faulty := np.flatnonzero(~sound)[:MAX_FAULTY_ROWS].tolist():
        raise InputError(*(_fault(rows[row], totals[row], row_name(row)) for row in faulty))
    return normalised(np.maximum(rows, 0.0))


def _fault(row: Floats, total: float, name: str) -> str:
    if np.isnan(total):
        return _("The probabilities of {} are missing. Fill them in.", name)
    if (row < 0).any():
        return _("The probabilities of {} include a negative number. Correct it.", name)
    return _("The probabilities of {} add up to {:.4g}. Make them add up to 1.", name, total)


def resolve(file: NetworkFile) -> None:
    """Leaves only usable nodes, each with a checked table. Reports every faulty node at once."""
    _resolve_decisions(file)
    problems: list[str] = []
    for node in file.nodes.values():
        try:
            if not node.unusable:
                _check_node(file, node)
                node.table = node.table or _full_table(file, node)
        except InputError as error:
            problems.extend(error.problems)
    if problems:
        raise InputError(*dict.fromkeys(problems))
    for node in [node for node in file.nodes.values() if node.unusable]:
        file.notices.append(_("“{}” is {}, and was left out.", node.name, node.unusable))
        del file.nodes[node.name]
    if not file.nodes:
        raise InputError(_("The file has no discrete variables. Check that it is a Bayesian network."), *file.notices)


def _resolve_decisions(file: NetworkFile) -> None:
    chance = [node for node in file.nodes.values() if not node.decision and not node.unusable]
    needed = {parent for node in chance for parent in node.parents}
    for node in file.nodes.values():
        if node.decision and node.name not in needed:
            node.unusable = "a decision that no chance variable depends on"
        elif node.decision and node.states:
            node.role, node.parents = "context", []
            node.numbers = file.new_table(node, 1 / len(node.states))
            file.notices.append(
                _("The decision “{}” became a context variable, with equally likely options.", node.name)
            )


def _check_node(file: NetworkFile, node: FileNode) -> None:
    if not node.states or not all(node.states):
        raise InputError(_("“{}” needs states, each with a name. Add them.", node.name))
    if any(map(_CONTROL.search, (node.name, *node.states))):
        raise InputError(_("{!r} or one of its states has a control character in its name. Remove it.", node.name))
    limits.check_limit(len(node.states), limits.MAX_STATES, f"“{node.name}”", "states")
    for parent in map(file.node, node.parents):
        if parent.unusable:
            problem = _("“{}” depends on “{}”, which is {}.", node.name, parent.name, parent.unusable)
            raise InputError(_("{} Make that a discrete variable with a table, and save the file again.", problem))


def _full_table(file: NetworkFile, node: FileNode) -> FullTable:
    shape = file.shape(node)
    if node.numbers is None:
        raise InputError(_("“{}” has no probabilities. Give it a table.", node.name))
    check_count(node.numbers.size, math.prod(shape), node.table_name())
    rows = distributions(node.numbers.reshape(-1, shape[-1]), lambda row: file.row_name(node, row))
    return FullTable(rows.reshape(shape))
