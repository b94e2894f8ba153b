"""Adding, renaming, moving and removing the states of a variable (diagnoses, stages, values) without losing work."""

from engine import InputError
from engine.messages import message as _
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import Cell, Document, Scale, State, Variable, row_key, row_parts
from knowledge.workbench import celltext
from knowledge.workbench.shape import children_of, free_key, free_name, given_in, state_in


def add_state(document: Document, variable: Variable, name: str) -> State:
    name = free_name(name, variable.states)
    state = State(key=free_key(name, (each.key for each in variable.states)))
    state.label = "" if state.name == name else name
    restate(document, variable, [*variable.states, state])
    return state


def rename_state(document: Document, variable: Variable, key: str, name: str) -> None:
    state, scale = state_in(variable, key), document.settings.scale
    if name == state.name:
        return
    name = free_name(name, (other for other in variable.states if other is not state))
    if state.label:  # A sheet may have listed the value by its label.
        celltext.rewrite(variable, lambda cell: _by_keys(cell, variable, scale))
    state.label = name


def move_state(document: Document, variable: Variable, key: str, places: int) -> None:
    states = list(variable.states)
    position = states.index(state_in(variable, key))
    states.insert(max(position + places, 0), states.pop(position))
    restate(document, variable, states)


def set_normal(document: Document, variable: Variable, key: str, normal: bool) -> None:
    """A frequency is that of the value that is not normal, so such cells are written out when that changes."""
    if state_in(variable, key).normal != normal:
        states = [s.model_copy(update={"normal": normal}) if s.key == key else s for s in variable.states]
        restate(document, variable, states)


def remove_state(document: Document, variable: Variable, key: str) -> None:
    state = state_in(variable, key)
    if len(variable.states) == 1:
        raise InputError(_("“{}” is the only one left. Add another first.", state.name))
    for follow_up in document.variables:
        if follow_up.ask_if and follow_up.ask_if.finding == variable.key:
            follow_up.ask_if.values = [value for value in follow_up.ask_if.values if value != key]
    for child in children_of(document, variable.key):
        child.table.cells = {
            row: cell for row, cell in child.table.cells.items() if (variable.key, key) not in given_in(child, row)
        }
    restate(document, variable, [each for each in variable.states if each is not state])
    drop_stale_references(document)


def copy_rows(document: Document, variable: Variable, source: str, target: str) -> None:
    """Start a state's cells as copies of another's, in every table that depends on the variable."""
    for child in children_of(document, variable.key):
        place = 1 if child.table.kind == "noisy" else child.parents.index(variable.key)
        for row, cell in list(child.table.cells.items()):
            if (variable.key, source) in given_in(child, row):
                parts = row_parts(row)
                child.table.cells[row_key(*parts[:place], target, *parts[place + 1 :])] = cell


def restate(document: Document, variable: Variable, states: list[State]) -> None:
    """Give a variable other states, keeping the meaning of its own cells and, where possible, their words."""
    old, scale = variable.model_copy(), document.settings.scale
    variable.states = states
    celltext.rewrite(variable, lambda cell: _restated(cell, old, variable, scale))
    keys = [state.key for state in states]
    if order := [key for key in variable.table.order if key in keys]:
        variable.table.order = order + [key for key in keys if key not in order]
    if keys != [state.key for state in old.states]:
        settings = document.settings
        settings.observers = [observer for observer in settings.observers if observer.finding != variable.key]


def _restated(cell: Cell, old: Variable, new: Variable, scale: Scale) -> Cell:
    shares = celltext.shares_of(cell, old, scale)
    if shares is None:
        return cell
    keys = [state.key for state in new.states]
    if celltext.is_frequency(cell, old, scale):
        same = {state.key for state in old.states} == set(keys)
        if same and new.present and old.present and new.present.key == old.present.key:
            return cell
    elif isinstance(cell, str) and new.role == "finding":
        items = celltext.items_in(cell, old)
        kept = [item for item in items if item.value in keys]
        text = cell if kept == items else celltext.listing(kept)
        if (kept == items or items[0].share is None) and not celltext.is_frequency(text, new, scale):
            return text
    weights = dict(zip((state.key for state in old.states), shares if isinstance(cell, str) else cell, strict=True))
    # A new diagnosis or stage starts as likely as the average one; a new value starts as all but unseen.
    start = sum(weights.values()) * (scale.floor if new.role == "finding" else 1 / len(weights))
    restated = [weights.get(key, start) for key in keys]
    return restated if any(restated) else ""


def _by_keys(cell: Cell, variable: Variable, scale: Scale) -> Cell:
    if not isinstance(cell, str) or celltext.is_frequency(cell, variable, scale):
        return cell
    if celltext.shares_of(cell, variable, scale) is None:
        return cell
    return celltext.listing(celltext.items_in(cell, variable))


def drop_stale_references(document: Document) -> None:
    """Take what no longer exists out of the utilities and the observers."""
    settings, variables = document.settings, document.by_key()
    settings.observers = [observer for observer in settings.observers if observer.finding in variables]
    if settings.utilities:
        keys = {diagnosis.key for diagnosis in diagnoses_of(document)}
        for group in settings.utilities.classes:
            group.members = [member for member in group.members if member in keys]
