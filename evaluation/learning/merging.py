"""Carrying what learning changed into a draft that may have changed too: a three-way merge.

A result is the difference between two documents, before and after learning. Each part that differs (a setting, a field
of a variable, a row of a table, a confusion matrix) is carried over only where the draft still has it as it was before.
So nobody's later work is lost, merging twice changes nothing, and swapping the two documents takes a result out again.
Nothing here knows a kind of result: whatever a learner changes is carried.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.messages import message as _
from knowledge.core.cells import same_numbers
from knowledge.core.document import Cell, Document, Observer, Settings, Table, Variable
from knowledge.core.kinds import kind_of
from knowledge.labels import field_label
from knowledge.staleness import drop_outdated, outdates

Variables = Mapping[str, Variable]
STRUCTURE = frozenset({"key", "states", "parents", "table"})  # of a variable: these only make sense together
APART = ("observers", "fit_threshold")  # the settings that have rules of their own


@dataclass
class Merged:
    document: Document
    carried: int = 0  # parts that changed
    tables: int = 0  # of those, the tables
    present: int = 0  # parts that the draft had already
    kept: list[str] = field(default_factory=list)  # what stays as the draft has it, and why

    def takes(self, before: Any, after: Any, now: Any, objection: str) -> bool:
        """Whether one part becomes `after`."""
        if before == after:
            return False
        if now == after:
            self.present += 1
        elif now == before:
            self.carried += 1
            return True
        elif objection not in self.kept[-1:]:
            self.kept.append(objection)
        return False


def merge(before: Document, after: Document, draft: Document) -> Merged:
    """`draft` with the changes from `before` to `after`. None of the three is altered."""
    before, after = written_like(draft, before), written_like(draft, after)
    merged = Merged(draft.model_copy(update={"settings": draft.settings.model_copy()}))
    variables = before.by_key(), after.by_key(), draft.by_key()
    if _remakes_subtypes(before, after):
        if not _subtypes(merged, *variables):
            return merged
    else:
        _tables(merged, *variables)
    _fields(merged, *variables[:2])
    _settings(merged, before.settings, after.settings)
    _observers(merged, before, after)
    _threshold(merged, before, after, draft)
    return merged


def _settings(merged: Merged, before: Settings, after: Settings) -> None:
    settings = merged.document.settings
    for name in Settings.model_fields:
        old, new, now = (getattr(each, name) for each in (before, after, settings))
        if name not in APART and old != new and merged.takes(old, new, now, _changed(field_label(name))):
            setattr(settings, name, new)


def _threshold(merged: Merged, before: Document, after: Document, draft: Document) -> None:
    """It goes only to numbers that are still close to those that it was set for."""
    old, new, now = (each.settings.fit_threshold for each in (before, after, draft))
    if new and new not in (old, now) and outdates(after, merged.document):
        merged.kept.append(_("{}: the numbers have been changed since.", field_label("fit_threshold")))
    elif merged.takes(old, new, now, _changed(field_label("fit_threshold"))):
        merged.document.settings.fit_threshold = new
    if merged.carried:
        drop_outdated(draft, merged.document)


def _fields(merged: Merged, before: Variables, after: Variables) -> None:
    def carried(now: Variable) -> Variable:
        old, new, taken = before.get(now.key), after.get(now.key), {}
        differing = [name for name, value in new if value != getattr(old, name)] if old and new else []
        for name in (name for name in differing if name not in STRUCTURE):
            objection = _changed(_("{} of {}", field_label(name), now.name))
            if merged.takes(getattr(old, name), getattr(new, name), getattr(now, name), objection):
                taken[name] = getattr(new, name)
        return now.model_copy(update=taken)

    merged.document.variables = [carried(variable) for variable in merged.document.variables]


def _changed(what: str) -> str:
    return _("{}: it has been changed since.", what)


def _tables(merged: Merged, before: Variables, after: Variables, draft: Variables) -> None:
    tables = {}
    for key, new in after.items():
        old, now = before[key], draft.get(key)
        if old.table == new.table or now is None:
            continue
        if old.parents != new.parents and _has_same_states(draft, after, [key, *new.parents]):
            # A broader finding, which comes to depend on what its narrower ones do.
            shapes = [(each.parents, each.table) for each in (old, new, now)]
            if merged.takes(shapes[0], shapes[1], shapes[2], _changed(now.name)):
                tables[key] = now.model_copy(update={"parents": new.parents, "table": new.table})
                merged.tables += 1
            continue
        if (now.state_keys, now.parents) != (new.state_keys, new.parents):
            merged.kept.append(_("{}: its values, or what it depends on, have been changed since.", now.name))
            continue
        carried = merged.carried
        same_rows = all(set(draft[key].state_keys) == set(after[key].state_keys) for key in new.parents)
        if (same_rows and now.table == old.table) or not now.table.kind == old.table.kind == new.table.kind:
            whole = merged.takes(old.table, new.table, now.table, _changed(now.name))
            table = new.table if whole else now.table
        else:
            was, becomes, stands = (_spelled_out(each[key], each, draft, after) for each in (before, after, draft))
            table = _rows(merged, was, becomes, stands, now)
        merged.tables += merged.carried > carried
        tables[key] = now.model_copy(update={"table": table})
    merged.document.variables = [tables.get(key, variable) for key, variable in draft.items()]


def _has_same_states(draft: Variables, after: Variables, keys: list[str]) -> bool:
    return all(key in draft and {*draft[key].state_keys} == {*after[key].state_keys} for key in keys)


def _spelled_out(variable: Variable, variables: Variables, *others: Variables) -> Table:
    """With a cell for each stage, and only the rows whose states `others` have too."""
    kind = kind_of(variable)
    shared = {key: set.intersection(*(set(each[key].state_keys) for each in others)) for key in variable.parents}
    cells = kind.spelled_out(variables).items()
    rows = {row: cell for row, cell in cells if all(s in shared.get(p, ()) for p, s in kind.given(row).items())}
    return variable.table.model_copy(update={"cells": rows})


def _rows(merged: Merged, before: Table, after: Table, now: Table, variable: Variable) -> Table:
    table = variable.table.model_copy(update={"cells": dict(variable.table.cells)})
    objection = _("{}: the rows that have been changed since.", variable.name)
    for name in ("background", "explained", "order"):
        if merged.takes(getattr(before, name), getattr(after, name), getattr(now, name), objection):
            setattr(table, name, getattr(after, name))
    for row in before.cells | after.cells:
        if merged.takes(before.cells.get(row), after.cells.get(row), now.cells.get(row), objection):
            table.cells.pop(row, None)
            if row in after.cells:
                table.cells[row] = after.cells[row]
    return table


def _remakes_subtypes(before: Document, after: Document) -> bool:
    def hidden(document: Document) -> list[Any]:
        return [_numbers(variable) for variable in document.with_role("hidden")]

    return after.settings.subtypes and hidden(before) != hidden(after)


def _numbers(variable: Variable) -> tuple[Any, ...]:
    return variable.key, variable.state_keys, variable.parents, variable.table


def _subtypes(merged: Merged, before: Variables, after: Variables, draft: Variables) -> bool:
    """A subtype means only what all the tables say of it, so they go together or not at all."""
    old, new, now = ({key: _numbers(each) for key, each in variables.items()} for variables in (before, after, draft))
    gone = {key for key in old.keys() & new.keys() - now.keys() if before[key].askable}
    old, new = ({key: each for key, each in numbers.items() if key not in gone} for numbers in (old, new))
    objection = _("Every table: they share learned subtypes, and some have been changed or added since.")
    if not merged.takes(old, new, now, objection):
        return not merged.kept

    def carried(variable: Variable) -> Variable:
        if variable.key not in draft or draft[variable.key].state_keys != variable.state_keys:
            return variable
        return draft[variable.key].model_copy(update={"parents": variable.parents, "table": variable.table})

    merged.tables += len(new)
    order = draft if draft.keys() == new.keys() else new
    merged.document.variables = [carried(after[key]) for key in order]
    return True


def _observers(merged: Merged, before: Document, after: Document) -> None:
    draft = merged.document
    old, new, now = ({(o.group, o.finding): o for o in each.settings.observers} for each in (before, after, draft))
    findings, learned = draft.by_key(), after.by_key()
    for place in old | new:
        finding = findings.get(place[1])
        if finding is None or old.get(place) == new.get(place):
            continue
        what = _("How users answer {}", finding.name)
        if finding.key not in learned or finding.state_keys != learned[finding.key].state_keys:
            merged.kept.append(_("{}: its values have been changed since.", what))
        elif merged.takes(old.get(place), new.get(place), now.get(place), _changed(what)):
            now = {**now, place: new[place]} if place in new else {p: o for p, o in now.items() if p != place}
    draft.settings.observers = list(now.values())


def written_like(draft: Document, document: Document) -> Document:
    """The same numbers, in the draft's order of values and in its spelling: a workbook gives them back as text."""
    document, variables = _in_order_of(draft, document), draft.by_key()

    def respelled(variable: Variable) -> Variable:
        now = variables.get(variable.key)
        if now is None or now.state_keys != variable.state_keys or now.table == variable.table:
            return variable

        def cell(own: Cell, theirs: Cell | None) -> Cell:
            is_text = isinstance(own, list) and isinstance(theirs, str)
            return theirs if theirs and is_text and same_numbers(own, theirs, now, draft.settings.scale) else own

        table = variable.table
        cells = {row: cell(own, now.table.cells.get(row)) for row, own in table.cells.items()}
        slots = {name: cell(getattr(table, name), getattr(now.table, name)) for name in ("background", "explained")}
        return variable.model_copy(update={"table": table.model_copy(update={"cells": cells, **slots})})

    return document.model_copy(update={"variables": list(map(respelled, document.variables))})


def _in_order_of(draft: Document, document: Document) -> Document:
    """Numbers go by the positions of values, which an editor may have moved."""
    wanted = {variable.key: variable.state_keys for variable in draft.variables}
    orders = {
        each.key: [each.state_keys.index(key) for key in keys]
        for each in document.variables
        if (keys := wanted.get(each.key, [])) != each.state_keys and sorted(keys) == sorted(each.state_keys)
    }
    observers = [_observer_in(each, orders.get(each.finding)) for each in document.settings.observers]
    return Document(
        settings=document.settings.model_copy(update={"observers": observers}),
        variables=[_variable_in(each, orders[each.key]) if each.key in orders else each for each in document.variables],
    )


def _variable_in(variable: Variable, order: list[int]) -> Variable:
    def moved(cell: Cell) -> Cell:
        return cell if isinstance(cell, str) else [cell[position] for position in order]

    table = variable.table
    cells = {row: moved(cell) for row, cell in table.cells.items()}
    slots = {"background": moved(table.background), "explained": moved(table.explained)}
    states = [variable.states[position] for position in order]
    return variable.model_copy(update={"states": states, "table": table.model_copy(update={"cells": cells, **slots})})


def _observer_in(observer: Observer, order: list[int] | None) -> Observer:
    if order is None:
        return observer
    return observer.model_copy(update={"confusion": [[observer.confusion[i][j] for j in order] for i in order]})
