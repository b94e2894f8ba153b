"""Applying what a form changed to a variable, its states, its priors or the groups."""

from collections.abc import Mapping
from typing import Any

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import AskIf, Excerpt, Group, Scale, Variable, row_key
from knowledge.history import action
from knowledge.workbench import states
from knowledge.workbench.checks import opener_problem
from knowledge.workbench.measuring import set_measured
from knowledge.workbench.operations import named
from knowledge.workbench.shape import cell_for, free_name, state_in, variable_in

Edits = Mapping[str, Any]
ASK_IF = {"opener", "opening"}  # the fields of the form that make up `Variable.ask_if`


def edit_variable(document: Excerpt, key: str, edits: Edits, state_edits: Mapping[str, Edits]) -> str:
    variable = variable_in(document, key)
    for name, value in edits.items():
        if name == "name":
            variable.label = free_name(value, (other for other in document.variables if other is not variable))
        elif name not in (*ASK_IF, "measured"):
            setattr(variable, name, value)
    if edits.keys() & ASK_IF:
        _set_opener(document, variable, edits)
    if not variable.askable:
        variable.ask_if = None
    for state, own in state_edits.items():
        _edit_state(document, variable, state, own)
    if "measured" in edits:
        set_measured(document, variable, edits["measured"])
    fields = ["ask_if" if name in ASK_IF else name for name in edits]
    of_states = [(variable.state(state).name, name) for state, own in state_edits.items() for name in own]
    return action("variable.edit", name=variable.name, fields=fields, states=of_states) if fields or of_states else ""


def _set_opener(document: Excerpt, variable: Variable, edits: Edits) -> None:
    """A follow-up opens on its new opener's values that are not normal, until the expert says otherwise."""
    if edits.get("opener"):
        opener = named(document, edits["opener"])
        variable.ask_if = AskIf(finding=opener.key, values=[state.key for state in opener.states if not state.normal])
    elif "opener" in edits:
        variable.ask_if = None
    elif variable.ask_if:
        variable.ask_if.values = edits["opening"]
    if problem := opener_problem(variable, document.by_key()):
        raise InputError(_("“{}” could never be asked: {}", variable.name, problem))


def _edit_state(document: Excerpt, variable: Variable, key: str, edits: Edits) -> None:
    for name, value in edits.items():
        if name == "name":
            states.rename_state(document, variable, key, value)
        elif name == "normal":
            states.set_normal(document, variable, key, value)
        else:
            setattr(state_in(variable, key), name, value)


def weights_of(variable: Variable, given: list[str], scale: Scale) -> list[float]:
    """The prior weight of each state, as the expert typed it where she did."""
    cell = cell_for(variable.table, given) or cells.mean_cell(list(variable.table.cells.values()), variable, scale)
    shares = cells.shares_of(cell, variable, scale)
    if shares is None:
        return [1.0] * len(variable.states)
    return shares if isinstance(cell, str) else list(cell)


def set_weights(document: Excerpt, key: str, given: list[str], edits: Mapping[str, float]) -> str:
    if not edits:
        return ""
    variable = variable_in(document, key)
    old = weights_of(variable, given, document.settings.scale)
    weights = [edits.get(state.key, weight) for state, weight in zip(variable.states, old, strict=True)]
    if not any(weights):
        raise InputError(_("At least one diagnosis needs a weight above 0."))
    variable.table.cells[row_key(*given)] = weights
    return action("priors.edit", weights=[(s.name, edits[s.key]) for s in variable.states if s.key in edits])


def _rename_group(document: Excerpt, old: str, new: str) -> None:
    """`document` has every finding that is in a group."""
    if any(variable.group == new for variable in document.variables):
        raise InputError(_("There is already a group named “{}”. Choose another name.", new))
    for variable in document.variables:
        variable.group = new if variable.group == old else variable.group


def edit_settings(document: Excerpt, edits: Edits, group_edits: Mapping[str, Edits]) -> str:
    settings = document.settings
    for name, value in edits.items():
        setattr(settings, name, value)
    groups = {group.name: group for group in settings.groups}
    for name, own in group_edits.items():
        if own:
            group = groups.get(name, Group(name=name)).model_copy(update=own)
            if group.name != name:
                _rename_group(document, name, group.name)
                groups.pop(name, None)
            groups[group.name] = group
    settings.groups = list(groups.values())
    of_groups = [(name, field) for name, own in group_edits.items() for field in own]
    return action("settings.edit", fields=list(edits), groups=of_groups) if edits or of_groups else ""
