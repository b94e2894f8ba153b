"""What differs between two states of a knowledge base, in sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from engine.messages import joined
from engine.messages import message as _
from knowledge.core.cells import shares_of
from knowledge.core.document import Cell, Document, Part, Scale, Settings, State, Variable, row_parts
from knowledge.core.kinds import kind_of
from knowledge.labels import FIELDS, KIND_LABELS, ROLES, field_label
from knowledge.workbench import celltext
from knowledge.workbench.entries import state_phrase
from knowledge.workbench.reports import Worded

MOST_SECTIONS = 100
MOST_LINES = 25


class Line(BaseModel):
    what: Worded
    before: Worded = ""
    after: Worded = ""


class ChangedPart(BaseModel):
    title: Worded
    lines: list[Line]
    more: int = 0


class Difference(BaseModel):
    sections: list[ChangedPart] = []
    more: int = 0


def difference(old: Document, new: Document) -> Difference:
    before, after = old.by_key(), new.by_key()
    changed = [key for key, variable in after.items() if key in before and before[key] != variable]
    variables, scales = before | after, (old.settings.scale, new.settings.scale)
    groups = [
        (_("The knowledge base"), _settings(old.settings, new.settings)),
        (_("Findings and other variables"), _members(old.variables, new.variables)),
        *((after[key].name, _variable(before[key], after[key], variables, *scales)) for key in changed[:MOST_SECTIONS]),
    ]
    sections = [
        ChangedPart(title=title, lines=lines[:MOST_LINES], more=max(len(lines) - MOST_LINES, 0))
        for title, found in groups
        if (lines := list(found))
    ]
    return Difference(sections=sections, more=max(len(changed) - MOST_SECTIONS, 0))


def _settings(old: Settings, new: Settings) -> Iterator[Line]:
    yield from _fields(old, new)
    yield from _fields(old.scale, new.scale)
    words = ({_("The word “{}”", w.word): celltext.percentage(w.value) for w in s.scale.words} for s in (old, new))
    yield from _changes(*words)
    yield from _changes(_utilities(old), _utilities(new))
    if old.utilities and new.utilities:
        yield from _fields(old.utilities, new.utilities)


def _utilities(settings: Settings) -> dict[str, str]:
    if not (utilities := settings.utilities):
        return {}
    described = {_("The class “{}”", group.name): ", ".join(group.members) for group in utilities.classes}
    for has, losses in zip(utilities.classes, utilities.losses, strict=False):
        for treated, loss in zip(utilities.classes, losses, strict=False):
            described[_("Loss if {has} is treated as {treated}", has=has.name, treated=treated.name)] = f"{loss:g}"
    return described


def _members(old: Sequence[Variable | State], new: Sequence[Variable | State]) -> Iterator[Line]:
    before, after = {each.key for each in old}, {each.key for each in new}
    yield from (Line(what=_("Added"), after=each.name) for each in new if each.key not in before)
    yield from (Line(what=_("Removed"), before=each.name) for each in old if each.key not in after)
    if [each.key for each in old if each.key in after] != [each.key for each in new if each.key in before]:
        yield Line(what=_("Order"), before=_text([each.name for each in old]), after=_text([each.name for each in new]))


def _variable(
    old: Variable, new: Variable, variables: dict[str, Variable], old_scale: Scale, new_scale: Scale
) -> Iterator[Line]:
    yield from _fields(old, new)
    yield from _changes(_of_variable(old, variables), _of_variable(new, variables))
    yield from _members(old.states, new.states)
    before = {state.key: state for state in old.states}
    for state in new.states:
        if before.get(state.key, state) != state:
            yield from _fields(before[state.key], state, state.name)
    shown = _cells(old, variables, old_scale), _cells(new, variables, new_scale)
    yield from _changes(*shown)
    if shown[0] == shown[1] and old.table.cells != new.table.cells and old.states == new.states:
        yield Line(what=_("Numbers"), after=_("changed, by too little to show"))


def _cells(variable: Variable, variables: dict[str, Variable], scale: Scale) -> dict[str, str]:
    """The text of every cell by the name of its row. A list of priors gives a line for each diagnosis."""
    table, given = variable.table, kind_of(variable).given
    used = {part for row in table.cells for part in row_parts(row)}
    names = {
        (key, state.key): state_phrase(variables[key], state.name)
        for key in variable.parents
        if key in variables
        for state in variables[key].states
        if state.key in used
    }
    named: dict[str, Cell] = {_("With no cause"): table.background, _("When explained"): table.explained}
    for row, cell in table.cells.items():
        named[joined(", ", (names.get(pair, pair[1]) for pair in given(row).items())) or _("Prior")] = cell
    if variable.role != "diagnosis" or variable.present:
        return {row: celltext.shown(cell, variable, scale) for row, cell in named.items()}
    return {
        _("{} ({})", state.name, row): celltext.percentage(share)
        for row, cell in named.items()
        for state, share in zip(variable.states, shares_of(cell, variable, scale) or [], strict=False)
    }


def _of_variable(variable: Variable, variables: dict[str, Variable]) -> dict[str, Any]:
    ask_if = variable.ask_if
    opener = ask_if and (variables[ask_if.finding].name if ask_if.finding in variables else ask_if.finding)
    return {
        _("Role"): _(ROLES[variable.role]),
        _("Kind of table"): _(KIND_LABELS[variable.table.kind]),
        _("Ask if"): f"{opener}: {', '.join(ask_if.values)}" if ask_if else "",
        _("Depends on"): [variables[key].name for key in variable.parents if key in variables],
        _("Order of strength"): variable.table.order,
    }


def _fields(old: Part, new: Part, owner: str = "") -> Iterator[Line]:
    for name in FIELDS:
        before, after = getattr(old, name, None), getattr(new, name, None)
        if before != after and name not in ("role", "ask_if"):  # those two are worded by `_of_variable`
            what = joined(": ", [owner, field_label(name)])
            yield from _changes({what: before}, {what: after})


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Line]:
    for what in old | new:
        before, after = old.get(what), new.get(what)
        if before != after and (texts := (_text(before), _text(after))) != ("", ""):
            yield Line(what=what, before=texts[0], after=texts[1] if texts[0] != texts[1] else _("changed"))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list):
        value = str(len(value)) if value and isinstance(value[0], Part) else ", ".join(value)
    return (value or "") if len(value or "") <= 300 else f"{value[:300]}…"
