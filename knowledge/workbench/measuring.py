"""Editing measured findings. Their bins follow from the ranges in their cells, so the expert never sees them."""

from contextlib import suppress

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import Cell, Excerpt, State, Variable
from knowledge.core.measurements import in_ranges, measurement_in, states_for, texts_of, words_of
from knowledge.core.ranges import range_name
from knowledge.workbench import celltext
from knowledge.workbench.shape import children_of


def set_measured(document: Excerpt, variable: Variable, measured: str) -> None:
    """`document` has every variable that depends on this one, or waits for it."""
    scale, old = document.settings.scale, variable.model_copy()
    if not measured:
        celltext.rewrite(variable, lambda cell: cells.shares_of(cell, old, scale) or "")
        variable.measured = ""
        return
    waiting = [each for each in document.variables if each.ask_if and each.ask_if.finding == variable.key]
    if needing := [*children_of(document, variable.key), *waiting]:
        raise InputError(_("“{}” depends on the values of this finding. Remove that link first.", needing[0].name))
    if not old.measured:
        celltext.rewrite(variable, lambda cell: _as_ranges(cell, old))
        variable.states = words_of(old) if old.numeric else []
    elif not in_ranges(old):
        raise InputError(_("Some cells of “{}” hold learned shares. Write them as ranges first.", variable.name))
    variable.measured = "count" if measured == "count" else "number"
    variable.table.order = []
    variable.states = [*words_of(variable), State(key="under 0", high=0), State(key="0 or more", low=0)]
    cut_again(variable)
    document.settings.observers = [each for each in document.settings.observers if each.finding != variable.key]


def cut_again(variable: Variable) -> None:
    """Until a cell has a number, it keeps the bins that it has."""
    if in_ranges(variable):
        with suppress(InputError):
            variable.states = states_for(variable, texts_of(variable))


def _as_ranges(cell: Cell, old: Variable) -> str:
    """A list of values that are ranges, as those ranges."""
    listed = celltext.items_in(cell, old) if old.numeric and isinstance(cell, str) else []
    states = {state.key: state for state in old.states}
    if not listed or any(item.share is not None or item.value not in states for item in listed):
        raise InputError(_("The cells of “{}” are not ranges of numbers. Clear them, or add a new finding.", old.name))
    return ", ".join("(" * item.brackets + _range(states[item.value]) + ")" * item.brackets for item in listed)


def _range(state: State) -> str:
    if state.low is None and state.high is None:
        return cells.quoted(state.key)
    return state.key if measurement_in(state.key) else range_name(state.low, state.high)
