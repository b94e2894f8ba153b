"""What a network file says, and the checks that turn it into a `Network`."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np

from engine import limits
from engine.arrays import Floats
from engine.errors import InputError
from engine.messages import message as _
from engine.model import FullTable, Network, Table, Variable

# Lets through rows that were rounded to two places, such as .33 .33 .33.
ROW_TOLERANCE = 0.0201
# Tools that work in single precision leave a zero as -1.2e-7.
ROUNDING = 1e-6

_WORD = re.compile(r"[^\s,()]+")
_CONTROL = re.compile(r"[\x00-\x1f]")


@dataclass
class Node:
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
    levels: list[float] = field(default_factory=list)  # the ends of the number ranges, one more than the states
    kept: str = ""  # what our own writers left in a property; see `identifiers`


@dataclass
class NetworkFile:
    name: str = ""
    comment: str = ""
    nodes: dict[str, Node] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    entries: int = 0

    def add(self, node: Node) -> Node:
        if not node.name:
            raise InputError(_("A variable has no name. Give it one."))
        if node.name in self.nodes:
            raise InputError(_("Two variables are named “{}”. Rename one.", node.name))
        limits.check_limit(len(self.nodes) + 1, limits.MAX_VARIABLES, "The network", "variables")
        self.nodes[node.name] = node
        return node

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise InputError(_("“{}” is used but never declared. Declare it, or correct the name.", name))
        return self.nodes[name]

    def shape(self, node: Node) -> tuple[int, ...]:
        """(*parent sizes, states), refused if a full table could not be that large."""
        limits.check_limit(len(node.parents), limits.MAX_FULL_TABLE_PARENTS, f"“{node.name}”", "parents")
        shape = (*(len(self.node(parent).states) for parent in node.parents), len(node.states))
        limits.check_limit(math.prod(shape), limits.MAX_PROBABILITIES, f"The table of “{node.name}”", "entries")
        return shape

    def new_table(self, node: Node, value: float) -> Floats:
        """(rows, states). A few bytes of a file can ask for a vast table, so all are counted before they are made."""
        *sizes, states = self.shape(node)
        self.count_entries(math.prod(sizes) * states)
        return np.full((math.prod(sizes), states), value)

    def count_entries(self, count: int) -> None:
        self.entries += count
        limits.check_limit(self.entries, limits.MAX_PROBABILITIES, "The network", "probabilities")

    def certain_table(self, node: Node, outcomes: Sequence[str | None]) -> Floats:
        """The table of a deterministic node, from the state that each row leads to. None leaves a row missing."""
        table, index = self.new_table(node, 0.0), positions(node.states)
        if len(outcomes) != len(table):
            raise InputError(
                _("“{}” needs {:,} outcomes and has {:,}. Correct it.", node.name, len(table), len(outcomes))
            )
        for row, outcome in zip(table, outcomes, strict=True):
            if outcome is None:
                row[:] = np.nan
            elif outcome in index:
                row[index[outcome]] = 1.0
            else:
                raise InputError(
                    _("The table of “{}” has “{}”, which is no state of it. Correct it.", node.name, outcome)
                )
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

    def row_name(self, node: Node, row: int) -> str:
        if not node.parents:
            return f"“{node.name}”"
        given = zip(node.parents, np.unravel_index(row, self.shape(node)[:-1]), strict=True)
        return f"“{node.name}” given " + ", ".join(f"{name} = {self.nodes[name].states[i]}" for name, i in given)

    def network(self) -> Network:
        return Network(
            Variable(node.name, tuple(node.states), tuple(node.parents), node.table)
            for node in self.nodes.values()
            if node.table is not None
        )


def positions(names: Iterable[str]) -> dict[str, int]:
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


def numbers_text(numbers: Floats, separator: str = " ") -> str:
    return separator.join(map(repr, numbers.ravel().tolist()))


def range_names(levels: list[float]) -> list[str]:
    return [_range_name(*sorted(ends)) for ends in pairwise(levels)]


def _range_name(low: float, high: float) -> str:
    return (
        f"<{high:.12g}" if low == -math.inf else f">={low:.12g}" if high == math.inf else f"{low:.12g} to {high:.12g}"
    )


def faulty_rows(rows: Floats) -> Iterator[tuple[int, str]]:
    """The first few rows that are no distribution, and what is wrong with each."""
    totals = np.clip(rows, -1e9, 1e9).sum(axis=1)
    sound = (np.abs(totals - 1) <= ROW_TOLERANCE) & (rows >= -ROUNDING).all(axis=1)
    for row in np.flatnonzero(~sound)[:5].tolist():
        if np.isnan(totals[row]):
            yield row, _("are missing. Fill them in.")
        elif (rows[row] < 0).any():
            yield row, _("include a negative number. Correct it.")
        else:
            yield row, _("add up to {:.4g}. Make them add up to 1.", totals[row])


def exact_rows(rows: Floats) -> Floats:
    rows = np.maximum(rows, 0.0)
    return rows / rows.sum(axis=-1, keepdims=True)


def settle(file: NetworkFile) -> None:
    """Leaves only usable nodes, each with a checked table. Reports every faulty node at once."""
    _settle_decisions(file)
    entries = sum(node.numbers.size for node in file.nodes.values() if node.numbers is not None)
    limits.check_limit(entries, limits.MAX_PROBABILITIES, "The network", "probabilities")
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


def _settle_decisions(file: NetworkFile) -> None:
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


def _check_node(file: NetworkFile, node: Node) -> None:
    if not node.states or not all(node.states):
        raise InputError(_("“{}” needs states, each with a name. Add them.", node.name))
    if any(map(_CONTROL.search, (node.name, *node.states))):
        raise InputError(_("{!r} or one of its states has a control character in its name. Remove it.", node.name))
    limits.check_limit(len(node.states), limits.MAX_STATES, f"“{node.name}”", "states")
    for parent in map(file.node, node.parents):
        if parent.unusable:
            raise InputError(
                _(
                    "“{}” depends on “{}”, which is {}. "
                    "Make that a discrete variable with a table, and save the file again.",
                    node.name,
                    parent.name,
                    parent.unusable,
                )
            )


def _full_table(file: NetworkFile, node: Node) -> FullTable:
    shape = file.shape(node)
    if node.numbers is None:
        raise InputError(_("“{}” has no probabilities. Give it a table.", node.name))
    if node.numbers.size != math.prod(shape):
        raise InputError(
            _(
                "“{}” needs {:,} probabilities and has {:,}. Correct its table.",
                node.name,
                math.prod(shape),
                node.numbers.size,
            )
        )
    rows = node.numbers.reshape(-1, shape[-1])
    if problems := [f"The probabilities of {file.row_name(node, row)} {fault}" for row, fault in faulty_rows(rows)]:
        raise InputError(*problems)
    return FullTable(exact_rows(rows).reshape(shape))
