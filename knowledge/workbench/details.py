"""Applying what a form changed to a variable, its states, its priors or the groups."""

from collections.abc import Mapping
from typing import Any

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import AskIf, Document, Group, Scale, Variable, row_key
from knowledge.workbench import celltext, states
from knowledge.workbench.checks import gate_problem
from knowledge.workbench.operations import named
from knowledge.workbench.shape import cell_for, free_name, state_in, variable_in

Edits = Mapping[str, Any]


def edit_variable(document: Document, key: str, edits: Edits, state_edits: Mapping[str, Edits]) -> str:
    variable = variable_in(document, key)
    changed = [name.replace("gate", "ask if").replace("opening", "ask if") for name in edits]
    for name, value in edits.items():
        if name == "name":
            variable.label = free_name(value, (other for other in document.variables if other is not variable))
        elif name not in ("gate", "opening"):
            setattr(variable, name, value)
    if edits.keys() & {"gate", "opening"}:
        _set_gate(document, variable, edits)
    if not variable.askable:
        variable.ask_if = None
    for state, own in state_edits.items():
        _edit_state(document, variable, state, own)
        changed += [f"{name} of {variable.state(state).name}" for name in own]
    return f"Edited {variable.name}: {', '.join(dict.fromkeys(changed))}" if changed else ""


def _set_gate(document: Document, variable: Variable, edits: Edits) -> None:
    """A new gate opens on its values that are not normal, until the expert says otherwise."""
    if edits.get("gate"):
        gate = named(document, edits["gate"])
        variable.ask_if = AskIf(finding=gate.key, values=[state.key for state in gate.states if not state.normal])
    elif "gate" in edits:
        variable.ask_if = None
    elif variable.ask_if:
        variable.ask_if.values = edits["opening"]
    if problem := gate_problem(variable, document.by_key()):
        raise InputError(f"“{variable.name}” could never be asked: {problem}")


def _edit_state(document: Document, variable: Variable, key: str, edits: Edits) -> None:
    for name, value in edits.items():
        if name == "name":
            states.rename_state(document, variable, key, value)
        elif name == "normal":
            states.set_normal(document, variable, key, value)
        else:
            setattr(state_in(variable, key), name, value)


def weights_of(variable: Variable, given: list[str], scale: Scale) -> list[float]:
    """The prior weight of each state, as the expert typed it where she did."""
    cell = cell_for(variable.table, given) or celltext.mean_cell(list(variable.table.cells.values()), variable, scale)
    shares = celltext.shares_of(cell, variable, scale)
    if shares is None:
        return [1.0] * len(variable.states)
    return shares if isinstance(cell, str) else list(cell)


def set_weights(document: Document, key: str, given: list[str], edits: Mapping[str, float]) -> str:
    if not edits:
        return ""
    variable = variable_in(document, key)
    old = weights_of(variable, given, document.settings.scale)
    weights = [edits.get(state.key, weight) for state, weight in zip(variable.states, old, strict=True)]
    if not any(weights):
        raise InputError(_("At least one diagnosis needs a weight above 0."))
    variable.table.cells[row_key(*given)] = weights
    changed = (f"{state.name} {edits[state.key]:g}" for state in variable.states if state.key in edits)
    return f"Changed how common the diagnoses are: {', '.join(changed)}"


def edit_settings(document: Document, edits: Edits, group_edits: Mapping[str, Edits]) -> str:
    settings = document.settings
    for name, value in edits.items():
        setattr(settings, name, value)
    groups = {group.name: group for group in settings.groups}
    for name, own in group_edits.items():
        if own:
            groups[name] = groups.get(name, Group(name=name)).model_copy(update=own)
    settings.groups = list(groups.values())
    changed = [*edits, *(f"the group {name}" for name, own in group_edits.items() if own)]
    return f"Edited the settings: {', '.join(changed)}" if changed else ""
