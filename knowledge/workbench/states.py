"""Adding, renaming, moving and removing the states of a variable (diagnoses, stages, values) without losing work."""

from statistics import fmean

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import Cell, Document, Excerpt, Scale, State, Variable
from knowledge.core.italics import as_written
from knowledge.core.keys import free_key
from knowledge.core.kinds import grades, kind_of
from knowledge.workbench import celltext, volunteered
from knowledge.workbench.shape import children_of, free_name, state_in


def add_state(document: Excerpt, variable: Variable, name: str) -> State:
    name = free_name(name, variable.states)
    state = State(key=free_key(name, variable.state_keys))
    state.label = "" if as_written(state.name) == name else name
    restate(document, variable, [*variable.states, state])
    return state


def rename_state(document: Excerpt, variable: Variable, key: str, name: str) -> None:
    state, scale = state_in(variable, key), document.settings.scale
    if name == as_written(state.name):
        return
    name = free_name(name, (other for other in variable.states if other is not state))
    if state.label:  # A sheet may have listed the value by its label.
        celltext.rewrite(variable, lambda cell: celltext.by_keys(cell, variable, scale, {}))
    state.label = name


def move_state(document: Excerpt, variable: Variable, key: str, places: int) -> None:
    states = list(variable.states)
    position = states.index(state_in(variable, key))
    states.insert(max(position + places, 0), states.pop(position))
    restate(document, variable, states)


def set_normal(document: Excerpt, variable: Variable, key: str, normal: bool) -> None:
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
        given, rows = kind_of(child).given, child.table.cells
        child.table.cells = {row: cell for row, cell in rows.items() if given(row).get(variable.key) != key}
    restate(document, variable, [each for each in variable.states if each is not state])


def copy_rows(document: Document, variable: Variable, source: str, target: str) -> None:
    """Start a state's cells as copies of another's, in every table that depends on the variable."""
    for child in children_of(document, variable.key):
        kind = kind_of(child)
        for row, cell in list(child.table.cells.items()):
            if (given := kind.given(row)).get(variable.key) == source:
                child.table.cells[kind.row(given | {variable.key: target})] = cell


def restate(document: Excerpt, variable: Variable, states: list[State]) -> None:
    """Give a variable other states, keeping the meaning of its own cells and, where possible, their words."""
    old, scale, table = variable.model_copy(), document.settings.scale, variable.table
    if (
        kind_of(old).causal and old.states and (table.cells or table.order)
    ):  # or moving a value would change its strength
        table.order = [old.states[position].key for position in grades(old)]
    variable.states = states
    if old.present and not variable.present and kind_of(old).slots:  # only yes/no gives a blank there a meaning
        table.background = cells.background(old, scale)
    celltext.rewrite(variable, lambda cell: _restated(cell, old, variable, scale))
    keys = variable.state_keys
    order = [key for key in table.order if key in keys] + [key for key in keys if key not in table.order]
    order.sort(key=lambda key: not variable.state(key).normal if _normal(variable) != _normal(old) else 0)
    table.order = order if table.order else []
    _restate_observers(document, old, variable)
    volunteered.restate(document, old, variable)


def _normal(variable: Variable) -> set[str]:
    return {state.key for state in variable.states if state.normal}


def _restated(cell: Cell, old: Variable, new: Variable, scale: Scale) -> Cell:
    shares = cells.shares_of(cell, old, scale)
    if shares is None or (cells.is_range(cell, old) and cells.shares_of(cell, new, scale)):
        return cell
    keys = new.state_keys
    if one := celltext.worded_value(cell, old, scale):
        state, word = one
        if state.key in keys and _normal(new) == _normal(old) and (new.present or new.role == "finding"):
            return word if new.present else f"{state.key}: {word}"
    elif isinstance(cell, str) and new.role == "finding" and not old.measured:
        items = celltext.items_in(cell, old)
        kept = [item for item in items if item.value in keys]
        text = cell if kept == items else celltext.listing(kept)
        if (kept == items or items[0].share is None) and not celltext.is_frequency(text, new, scale):
            return text
    weights = dict(zip(old.state_keys, shares if isinstance(cell, str) else cell, strict=True))
    # A new diagnosis or stage starts as likely as the average one; a new value starts as all but unseen.
    peers = [weight for key, weight in weights.items() if key not in _normal(old)] or [*weights.values()]
    start = sum(weights.values()) * scale.floor if new.role == "finding" else fmean(peers)
    restated = [weights.get(key, start) for key in keys]
    return restated if any(restated) else ""


def _restate_observers(document: Excerpt, old: Variable, new: Variable) -> None:
    """What was learned about how people report a finding survives a new order of its values, but no new value."""
    if sorted(old.state_keys) != sorted(new.state_keys):
        drop_observers(document, new.key)
    for observer in document.settings.observers:
        if observer.finding == new.key:
            was = [old.state_keys.index(key) for key in new.state_keys]
            observer.confusion = [[observer.confusion[true][reported] for reported in was] for true in was]


def drop_observers(document: Excerpt, *findings: str) -> None:
    document.settings.observers = [each for each in document.settings.observers if each.finding not in findings]
