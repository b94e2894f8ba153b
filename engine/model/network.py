"""A discrete Bayesian network: variables, their states, their parents and their tables."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from engine.arrays import Floats
from engine.errors import InputError, UnknownName
from engine.lazy import cached_property
from engine.messages import message as _
from engine.model.tables import FullTable, Table

T = TypeVar("T")

MAX_TABLE_ENTRIES = 20_000_000


@dataclass(frozen=True, eq=False)
class Variable:
    """A node of a network: its states, its parents by name, and P(state | parents' states)."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Table

    @cached_property
    def index(self) -> dict[str, int]:
        """The position of each state."""
        return {state: position for position, state in enumerate(self.states)}

    def positions(self, states: Iterable[str]) -> tuple[int, ...]:
        """The positions of some states, ascending and each once."""
        return tuple(sorted({self.index[state] for state in states}))


class Network:
    """Variables in the order that their author gave, found by name. Never changed once made.

    It refuses repeated names, missing parents, cycles and full tables of the wrong shape. `order` is topological.
    """

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = tuple(variables)
        self._by_name = {variable.name: variable for variable in self.variables}
        self._check()
        self.order = topological_order({variable.name: variable.parents for variable in self.variables})

    def __getitem__(self, name: str) -> Variable:
        try:
            return self._by_name[name]
        except KeyError:
            raise UnknownName(_("The network has no variable named “{}”.", name), name) from None

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {name: [] for name in self._by_name}
        for variable in self.variables:
            for parent in variable.parents:
                children[parent].append(variable.name)
        return children

    def parent_sizes(self, name: str) -> tuple[int, ...]:
        return tuple(len(self[parent].states) for parent in self[name].parents)

    def dense(self, name: str) -> Floats:
        """A variable's table written out in full: (*parent sizes, states)."""
        variable, sizes = self[name], self.parent_sizes(name)
        if not isinstance(variable.table, FullTable) and math.prod(sizes) * len(variable.states) > MAX_TABLE_ENTRIES:
            raise InputError(_("“{}” has too many parents to be written as a full table. Keep it as a noisy-OR.", name))
        return variable.table.dense(sizes)

    def replacing(self, variables: Iterable[Variable]) -> "Network":
        """A network with these variables in place of their namesakes."""
        new = {variable.name: variable for variable in variables}
        return Network(new.get(variable.name, variable) for variable in self.variables)

    def _check(self) -> None:
        for variable in self.variables:
            name = variable.name
            if self._by_name[name] is not variable:
                raise InputError(_("Two variables are named “{}”. Rename one.", name))
            if not variable.states or len(variable.index) < len(variable.states):
                raise InputError(_("“{}” needs at least one state, and each state its own name.", name))
            if len(set(variable.parents)) < len(variable.parents):
                raise InputError(_("“{}” lists a parent twice. Remove one.", name))
            for parent in variable.parents:
                if parent not in self._by_name:
                    raise InputError(
                        _("“{}” depends on “{}”, which does not exist. Add it, or drop the link.", name, parent)
                    )
            if isinstance(variable.table, FullTable):
                shape = (*self.parent_sizes(name), len(variable.states))
                if variable.table.probabilities.shape != shape:
                    raise InputError(_("The table of “{}” must have the shape {}.", name, shape))


def topological_order(parents: Mapping[T, Iterable[T]]) -> tuple[T, ...]:
    """The nodes, with every parent before its children. Refuses a cycle."""
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise InputError(
            _("These form a cycle: {}. Remove one of the links.", " → ".join(map(str, error.args[1])))
        ) from None
