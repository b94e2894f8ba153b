"""Between a document's tables, in words, and the engine's, in numbers."""

from collections.abc import Iterable

import engine
from engine.messages import message as _
from knowledge.core.cells import CellReader
from knowledge.core.document import Document, Scale, Table, Variable
from knowledge.core.hierarchies import check_hierarchies
from knowledge.core.kinds import BY_ENGINE_TABLE, kind_of

MAX_PROBLEMS = 50


def network_of(document: Document) -> engine.Network:
    """The network that a document describes. Refuses with every cell that cannot be read.

    Its tables are as they were written. `hierarchies.inherited` completes those of broader findings.
    """
    check_hierarchies(document)
    return _network(document.variables, document.settings.scale)


def family_of(variable: Variable, parents: Iterable[Variable], scale: Scale) -> engine.Network:
    """The variable under parents that have none of their own, so that a fault elsewhere does not matter."""
    return _network([*(each.model_copy(update={"parents": [], "table": Table()}) for each in parents), variable], scale)


def _network(variables: list[Variable], scale: Scale) -> engine.Network:
    reader = CellReader({variable.key: variable for variable in variables}, scale)
    built = [_variable(variable, reader) for variable in variables]
    if reader.problems:
        raise engine.InputError(*reader.problems[:MAX_PROBLEMS])
    return engine.Network(built)


def _variable(variable: Variable, reader: CellReader) -> engine.Variable:
    for parent in variable.parents:
        if parent not in reader.variables:
            raise engine.InputError(_("“{}” depends on “{}”, which does not exist. Add it.", variable.name, parent))
    if not variable.states:
        raise engine.InputError(_("“{}” has no values. Add some, or remove it.", variable.name))
    table = kind_of(variable).numbers(reader)
    return engine.Variable(variable.key, tuple(variable.state_keys), tuple(variable.parents), table)


def table_from(variable: engine.Variable, network: engine.Network) -> Table:
    """An engine table as a document's, in exact numbers. For `Explained`, mark the harmless parent states normal."""
    parents = [network[parent] for parent in variable.parents]
    return BY_ENGINE_TABLE[type(variable.table)].from_numbers(variable.table, variable.states, parents)
