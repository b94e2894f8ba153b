"""Adding and removing variables and links, and changing the kind of a table, without losing work."""

import math
from collections.abc import Sequence
from dataclasses import replace

from engine import InputError
from engine.messages import message as _
from engine.model import topological_order
from knowledge.core import cells
from knowledge.core.document import STAGE, Document, Kind, Role, Skeleton, Table, Variable, cause_states, yes_no_states
from knowledge.core.italics import as_written
from knowledge.core.keys import free_key
from knowledge.core.kinds import KINDS, kind_of
from knowledge.core.tables import family_of, table_from
from knowledge.workbench import broader, states, volunteered
from knowledge.workbench.shape import children_of, free_name, stage_of, variable_in

MOST_ROWS = 200_000


def add_variable(document: Skeleton, name: str, role: Role, values: Sequence[str] = ()) -> Variable:
    """A new variable, yes/no unless it is given values. A finding starts out linked as the base's others are."""
    name = free_name(name, document.variables)
    key = free_key(name, [STAGE, *document.by_key()])
    plain = cause_states() if role == "diagnosis" else yes_no_states()
    variable = Variable(key=key, role=role, states=[] if values else plain)
    variable.label = "" if as_written(variable.name) == name else name
    for value in values:
        states.add_state(document, variable, value)
    if len(variable.states) < 2:
        raise InputError(_("Give at least two values with commas between them, or none for a yes/no question."))
    if role == "finding":
        _link_as_usual(document, variable)
    document.variables.append(variable)
    return variable


def _link_as_usual(document: Skeleton, finding: Variable) -> None:
    diagnosis, stage = document.sole_diagnosis, stage_of(document)
    kinds = [variable.table.kind for variable in document.with_role("finding")]
    if diagnosis:
        finding.parents = [diagnosis.key, stage.key] if stage else [diagnosis.key]
        finding.table.kind = "sparse" if kinds and set(kinds) == {"sparse"} else "full"
    else:
        finding.table.kind = "explained" if kinds and set(kinds) == {"explained"} else "noisy"


def remove_variable(document: Document, key: str) -> None:
    variable = variable_in(document, key)
    if variable is document.sole_diagnosis:
        raise InputError(_("A knowledge base needs its diagnoses. Remove them one by one instead."))
    for child in children_of(document, key):
        remove_parent(document, child, key)
    for other in document.variables:
        if other.ask_if and other.ask_if.finding == key:
            other.ask_if = variable.ask_if and variable.ask_if.model_copy(deep=True)
    broader.bypass_finding(document, variable)
    document.variables.remove(variable)
    document.settings.subtypes &= stage_of(document) is not None
    states.drop_observers(document, key)
    volunteered.put(document, [key])


def move_variable(document: Skeleton, key: str, places: int) -> None:
    """Swap a variable with its neighbour among those that are listed with it."""
    variable = variable_in(document, key)
    listed = [place for place, other in enumerate(document.variables) if other.askable == variable.askable]
    here = document.variables.index(variable)
    there = listed[min(max(listed.index(here) + places, 0), len(listed) - 1)]
    document.variables[here], document.variables[there] = document.variables[there], variable


def add_parent(document: Skeleton, variable: Variable, key: str) -> None:
    """Link a new parent. Until its cells are edited it changes no number, except as a cause that explains."""
    parent = variable_in(document, key)
    if key in variable.parents:
        raise InputError(_("“{}” already depends on “{}”.", variable.name, parent.name))
    refuse_cycle(document, variable, [*variable.parents, key])
    _refuse_size(document, variable, [*variable.parents, key], variable.table.kind)
    set_parents(document, variable, [*variable.parents, key])


def refuse_cycle(document: Skeleton, variable: Variable, parents: Sequence[str]) -> None:
    names = {each.key: each.name for each in document.variables}
    links = {each.key: tuple(each.parents) for each in document.variables} | {variable.key: tuple(parents)}
    if len(set(names.values())) == len(names):
        links = {names[key]: tuple(names.get(parent, parent) for parent in above) for key, above in links.items()}
    topological_order(links)


def _refuse_size(document: Skeleton, variable: Variable, parents: Sequence[str], kind: Kind) -> None:
    variables = document.by_key()
    rows = math.prod(len(variables[parent].states) for parent in parents)
    if rows > MOST_ROWS and not KINDS[kind].causal:
        raise InputError(
            _(
                "“{}” would need {:,} rows, one for each combination of what it depends on. "
                "Let its causes act independently instead, which needs one number for each.",
                variable.name,
                rows,
            )
        )


def remove_parent(document: Skeleton, variable: Variable, key: str) -> None:
    """Unlink a parent. Rows that differed only in it become their average."""
    if key not in variable.parents:
        raise InputError(_("“{}” no longer depends on “{}”. Reload the page.", variable.name, key))
    set_parents(document, variable, [parent for parent in variable.parents if parent != key])


def set_parents(document: Skeleton, variable: Variable, parents: Sequence[str]) -> None:
    if list(parents) != variable.parents:
        kind_of(variable).set_parents(parents, document.by_key(), document.settings.scale)


def change_kind(document: Skeleton, variable: Variable, kind: Kind) -> None:
    """Full and sparse tables keep every number. A causal one keeps what no cause does, and each cause alone."""
    old, variables, scale = variable.table, document.by_key(), document.settings.scale
    if kind == old.kind:
        return
    if broader.only_inherits(document, variable):
        _refuse_size(document, variable, variable.parents, kind)
        variable.table = Table(kind=kind)
        return
    if (old.kind, kind) == ("full", "sparse"):
        blank = cells.mean_cell(list(old.cells.values()), variable, scale)
        variable.table = Table(kind=kind, cells=old.cells, background=blank)
        return
    _refuse_size(document, variable, variable.parents, kind)
    parents = [variables[key] for key in variable.parents]
    network, words = family_of(variable, parents, scale), kind_of(variable).spelled_out(variables)
    converted = KINDS[kind](variable).fitted(network, parents)
    variable.table = table_from(replace(network[variable.key], table=converted), network)
    variable.table.kind = kind
    if (old.kind, kind) == ("sparse", "full"):
        variable.table.cells |= {row: cell for row, cell in words.items() if not cells.is_blank(cell)}
