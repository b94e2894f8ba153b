"""Adding and removing variables and links, and changing the kind of a table, without losing work."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

import engine
from engine import InputError
from engine.messages import message as _
from engine.model import each_alone, noisy_max_through, rows_given, topological_order
from knowledge.core import cells
from knowledge.core.document import (
    STAGE,
    Cell,
    Document,
    Kind,
    Role,
    State,
    Table,
    Variable,
    cause_states,
    row_key,
    row_parts,
    yes_no_states,
)
from knowledge.core.tables import TableBuilder, strength_order, table_from
from knowledge.workbench import celltext, states
from knowledge.workbench.shape import children_of, free_key, free_name, sole_diagnosis, stage_of, variable_in

MOST_ROWS = 200_000


def add_variable(document: Document, name: str, role: Role, values: Sequence[str] = ()) -> Variable:
    """A new variable, yes/no unless it is given values. A finding starts out linked as the base's others are."""
    name = free_name(name, document.variables)
    key = free_key(name, [STAGE, *document.by_key()])
    plain = cause_states() if role == "diagnosis" else yes_no_states()
    variable = Variable(key=key, role=role, states=[] if values else plain)
    variable.label = "" if variable.name == name else name
    for value in values:
        states.add_state(document, variable, value)
    if len(variable.states) < 2:
        raise InputError(_("Give at least two values, or none for a yes/no question."))
    if role == "finding":
        _link_as_usual(document, variable)
    document.variables.append(variable)
    return variable


def _link_as_usual(document: Document, finding: Variable) -> None:
    diagnosis, stage = sole_diagnosis(document), stage_of(document)
    kinds = [variable.table.kind for variable in document.with_role("finding")]
    if diagnosis:
        finding.parents = [diagnosis.key, stage.key] if stage else [diagnosis.key]
        finding.table.kind = "sparse" if kinds and set(kinds) == {"sparse"} else "full"
    else:
        finding.table.kind = "explained" if kinds and set(kinds) == {"explained"} else "noisy"


def remove_variable(document: Document, key: str) -> None:
    variable = variable_in(document, key)
    if variable is sole_diagnosis(document):
        raise InputError(_("A knowledge base needs its diagnoses. Remove them one by one instead."))
    for child in children_of(document, key):
        remove_parent(document, child, key)
    for other in document.variables:
        if other.ask_if and other.ask_if.finding == key:
            other.ask_if = None
    document.variables.remove(variable)
    document.settings.subtypes &= stage_of(document) is not None
    states.drop_stale_references(document)


def move_variable(document: Document, key: str, places: int) -> None:
    """Swap a variable with its neighbour among those that are listed with it."""
    variable = variable_in(document, key)
    listed = [place for place, other in enumerate(document.variables) if other.askable == variable.askable]
    here = document.variables.index(variable)
    there = listed[min(max(listed.index(here) + places, 0), len(listed) - 1)]
    document.variables[here], document.variables[there] = document.variables[there], variable


def add_stage(document: Document, name: str) -> None:
    """The first stage takes over the cells that are there; a later one starts as a copy of the one before."""
    diagnosis, stage = sole_diagnosis(document), stage_of(document)
    if stage:
        previous = stage.states[-1].key
        states.copy_rows(document, stage, previous, states.add_state(document, stage, name).key)
        return
    if not diagnosis or STAGE in document.by_key():
        raise InputError(_("Stages need a base with one diagnosis at a time, and no other variable named “stage”."))
    findings = [child for child in children_of(document, diagnosis.key) if child.table.kind in ("full", "sparse")]
    stage = Variable(key=STAGE, role="hidden", states=[State(key=free_name(name, []))], parents=[diagnosis.key])
    document.variables.insert(document.variables.index(diagnosis) + 1, stage)
    for finding in findings:
        add_parent(document, finding, STAGE)


def add_parent(document: Document, variable: Variable, key: str) -> None:
    """Link a new parent. Until its cells are edited it changes no number, except as a cause that explains."""
    parent = variable_in(document, key)
    if key in variable.parents:
        raise InputError(_("“{}” already depends on “{}”.", variable.name, parent.name))
    refuse_cycle(document, variable, [*variable.parents, key])
    if variable.table.kind in ("full", "sparse"):
        _refuse_size(document, variable, [*variable.parents, key])
        written = spelled_out(document, variable)
        if not (written or variable.parents or variable.present or variable.role == "finding"):
            written = {"": [1.0] * len(variable.states)}  # or the first prior to be typed would fill the others too
        variable.table.cells = {row_key(row, "") if variable.parents else "": cell for row, cell in written.items()}
    variable.parents.append(key)


def refuse_cycle(document: Document, variable: Variable, parents: Sequence[str]) -> None:
    names = {each.key: each.name for each in document.variables}
    links = {each.key: tuple(each.parents) for each in document.variables} | {variable.key: tuple(parents)}
    if len(set(names.values())) == len(names):
        links = {names[key]: tuple(names.get(parent, parent) for parent in above) for key, above in links.items()}
    topological_order(links)


def _refuse_size(document: Document, variable: Variable, parents: Sequence[str]) -> None:
    variables = document.by_key()
    rows = math.prod(len(variables[parent].states) for parent in parents)
    if rows > MOST_ROWS:
        raise InputError(
            _(
                "“{}” would need {:,} rows, one for each combination of what it depends on. "
                "Let its causes act independently instead, which needs one number for each.",
                variable.name,
                rows,
            )
        )


def spelled_out(document: Document, variable: Variable) -> dict[str, Cell]:
    """The cells of a table, with those that stand for several rows written once for each."""
    if not variable.parents or variable.table.kind == "noisy":
        return dict(variable.table.cells)
    last = variable_in(document, variable.parents[-1]).states
    written: dict[str, Cell] = {}
    for row, cell in variable.table.cells.items():
        *first, final = row_parts(row)
        for key in [row] if final else [row_key(*first, state.key) for state in last]:
            if key not in written or cells.is_blank(written[key]) or (final and not cells.is_blank(cell)):
                written[key] = cell
    return written


def remove_parent(document: Document, variable: Variable, key: str) -> None:
    """Unlink a parent. Rows that differed only in it become their average."""
    if key not in variable.parents:
        raise InputError(_("“{}” no longer depends on “{}”. Reload the page.", variable.name, key))
    table = variable.table
    if table.kind == "noisy":
        table.cells = {row: cell for row, cell in table.cells.items() if row_parts(row)[0] != key}
    elif table.kind != "explained":
        table.cells = _averaged_over(document, variable, key)
    variable.parents.remove(key)


def _averaged_over(document: Document, variable: Variable, key: str) -> dict[str, Cell]:
    place, count = variable.parents.index(key), len(variable_in(document, key).states)
    groups = defaultdict(list)
    for row, cell in spelled_out(document, variable).items():
        parts = row_parts(row)
        groups[row_key(*parts[:place], *parts[place + 1 :])].append(cell)
    if variable.table.kind == "sparse":
        background = celltext.background(variable, document.settings.scale)
        for group in groups.values():
            group += [background] * (count - len(group))
    return {row: celltext.mean_cell(group, variable, document.settings.scale) for row, group in groups.items()}


def reorder_parents(document: Document, variable: Variable, parents: Sequence[str]) -> None:
    if variable.table.kind in ("full", "sparse") and list(parents) != variable.parents:
        places = [variable.parents.index(parent) for parent in parents]
        written = spelled_out(document, variable).items()
        variable.table.cells = {row_key(*(row_parts(row)[place] for place in places)): cell for row, cell in written}
    variable.parents = list(parents)


def change_kind(document: Document, variable: Variable, kind: Kind) -> None:
    """Full and sparse tables keep every number. A gate keeps what happens with no cause and with each cause alone."""
    old = variable.table
    if kind == old.kind:
        return
    if (old.kind, kind) == ("full", "sparse"):
        blank = celltext.mean_cell(list(old.cells.values()), variable, document.settings.scale)
        variable.table = Table(kind=kind, cells=old.cells, background=blank)
        return
    if kind in ("full", "sparse"):
        _refuse_size(document, variable, variable.parents)
    network = _with_parents(document, variable)
    source = network[variable.key]
    converted = _converted(document, variable, network, kind)
    variable.table = table_from(engine.Variable(source.name, source.states, source.parents, converted), network)
    if old.kind == "sparse" and kind == "full":
        words = spelled_out(document, variable.model_copy(update={"table": old}))
        variable.table.cells |= {row: cell for row, cell in words.items() if not cells.is_blank(cell)}
    if kind == "sparse":
        variable.table.kind = kind


def _with_parents(document: Document, variable: Variable) -> engine.Network:
    """The variable under parents that have none of their own, so that a fault elsewhere does not stop an edit."""
    variables = document.by_key()
    builder = TableBuilder(variables, document.settings.scale)
    roots = [variables[key].model_copy(update={"parents": [], "table": Table()}) for key in variable.parents]
    network = engine.Network(builder.variable(each) for each in (*roots, variable))
    if builder.problems:
        raise InputError(*builder.problems[:10])
    return network


def _converted(
    document: Document, variable: Variable, network: engine.Network, kind: Kind
) -> engine.FullTable | engine.NoisyMax | engine.Explained:
    if kind in ("full", "sparse"):
        return engine.FullTable(network.dense(variable.key))
    parents = [variable_in(document, key) for key in variable.parents]
    for each in (variable, *parents):
        if not any(state.normal for state in each.states):
            raise InputError(
                _("First mark which value of “{}” is normal or absent, so that it can be a cause.", each.name)
            )
    rest = {parent.key: resting_state(parent) for parent in parents}
    baseline = rows_given(network, variable.key, rest, 1)[0]
    alone = [each_alone(network, variable.key, rest, parent.key) for parent in parents]
    if kind == "noisy":
        return noisy_max_through(baseline, alone, grades(variable))
    causes = tuple(np.array([not state.normal for state in parent.states]) for parent in parents)
    caused = [row for rows, cause in zip(alone, causes, strict=True) for row in rows[cause]]
    return engine.Explained(causes, np.mean(caused or [baseline], axis=0), baseline)


def resting_state(variable: Variable) -> int:
    return next((position for position, state in enumerate(variable.states) if state.normal), 0)


def grades(variable: Variable) -> list[int]:
    """The positions of a variable's states, from the weakest to the strongest."""
    keys = [state.key for state in variable.states]
    return [keys.index(key) for key in strength_order(variable)]
