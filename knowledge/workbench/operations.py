"""The edits that one button makes. Each changes a document in place and returns its line for the history."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from django.contrib.auth.models import User
from pydantic import ValidationError, validate_call

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import Document, Excerpt, Kind, Role, Skeleton, Variable
from knowledge.core.names import Index
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench import losses, reshaping, states, structure
from knowledge.workbench.shape import state_in, variable_in

MOST_NAMES = 500

# The tables that an operation reads or writes: none, that of its `variable`, those of the diagnoses, or any.
# Only the last is given a Document, and an operation that asks for one without it is refused.
Reach = Literal["none", "own", "diagnoses", "all"]


@dataclass(frozen=True)
class Operation:
    change: Callable[..., str]
    reach: Reach
    warning: str  # shown for confirmation; the history keeps the draft from before such an operation


OPERATIONS: dict[str, Operation] = {}


def operation(reach: Reach, warning: str = "") -> Callable[[Callable[..., str]], Callable[..., str]]:
    def register(change: Callable[..., str]) -> Callable[..., str]:
        OPERATIONS[change.__name__] = Operation(validate_call(change), reach, warning)
        return change

    return register


def perform(base: KnowledgeBase, user: User | None, name: str, arguments: dict[str, Any]) -> str:
    chosen = OPERATIONS[name]

    def change(document: Excerpt) -> str:
        try:
            return chosen.change(document, **arguments)
        except ValidationError:
            raise InputError(_("Something that this needs is missing. Fill in the boxes beside the button.")) from None

    tables = {
        "none": [],
        "own": [str(arguments.get("variable"))],
        "diagnoses": list(base.variables.filter(role="diagnosis").values_list("key", flat=True)[:1]),
        "all": None,
    }
    return drafts.edit_draft(base, user, change, tables[chosen.reach], undoable=bool(chosen.warning))


def names_in(text: str) -> list[str]:
    names = [line.strip() for line in text.splitlines() if line.strip()]
    if len(names) > MOST_NAMES:
        raise InputError(_("That is over {} names at once. Import a sheet on the Files tab instead.", MOST_NAMES))
    return names


def named(document: Excerpt, name: str) -> Variable:
    index = Index((each, each.key, each.label, each.synonyms) for each in document.variables)
    found = index.find(name)
    if len(found) == 1:
        return found[0]
    nearest = ", ".join(f"“{key}”" for key in index.nearest(name))
    problem = _("Nothing is named “{}”. The nearest: {}.", name[:100], nearest) if name else _("Choose one first.")
    raise InputError(problem)


@operation("diagnoses")
def add_diagnoses(document: Skeleton, names: str) -> str:
    if not (listed := names_in(names)):
        raise InputError(_("Type at least one name."))
    if diagnosis := document.sole_diagnosis:
        added = [states.add_state(document, diagnosis, name).name for name in listed]
    else:
        added = [structure.add_variable(document, name, "diagnosis").name for name in listed]
    return action("diagnoses.add", names=added)


@operation("none")
def add_variable(document: Skeleton, name: str, values: str = "", role: Role = "finding") -> str:
    if role == "diagnosis":
        raise InputError(_("Add diagnoses on the Diagnoses tab."))
    listed = names_in(values if "\n" in values.strip() else values.replace(",", "\n"))
    return action("variable.add", name=structure.add_variable(document, name, role, listed).name)


@operation("none")
def move_variable(document: Skeleton, variable: str, places: int) -> str:
    structure.move_variable(document, variable, places)
    return action("variable.move", name=variable_in(document, variable).name)


@operation("all", _("Its answers go with it. Whatever depends on it keeps the average over its values."))
def remove_variable(document: Document, variable: str) -> str:
    removed = variable_in(document, variable)
    if removed.role == "diagnosis" and len(document.with_role("diagnosis")) == 2:
        raise InputError(_("A base of several causes needs at least two. Add another first."))
    structure.remove_variable(document, variable)
    return action("variable.remove", name=removed.name)


@operation("all")
def add_stage(document: Document, name: str) -> str:
    return action("stage.add", name=reshaping.add_stage(document, name).name)


@operation("own")
def add_value(document: Skeleton, variable: str, name: str) -> str:
    owner = variable_in(document, variable)
    return action("state.add", name=states.add_state(document, owner, name).name, variable=owner.name)


@operation("own")
def move_state(document: Skeleton, variable: str, state: str, places: int) -> str:
    owner = variable_in(document, variable)
    states.move_state(document, owner, state, places)
    return action("state.move", name=owner.state(state).name, variable=owner.name)


@operation("all", _("Everything that you have said about it goes with it."))
def remove_state(document: Document, variable: str, state: str) -> str:
    owner = variable_in(document, variable)
    name = state_in(owner, state).name
    states.remove_state(document, owner, state)
    return action("state.remove", name=name, variable=owner.name)


@operation("own")
def add_parent(document: Skeleton, variable: str, parent: str) -> str:
    child, above = variable_in(document, variable), named(document, parent)
    structure.add_parent(document, child, above.key)
    return action("parent.add", name=above.name, variable=child.name)


@operation("own", _("Answers that differed only in this will be replaced by their average."))
def remove_parent(document: Skeleton, variable: str, parent: str) -> str:
    child = variable_in(document, variable)
    structure.remove_parent(document, child, parent)
    return action("parent.remove", name=variable_in(document, parent).name, variable=child.name)


@operation(
    "own", _("What each cause does alone is kept. What causes do together may change, and words become numbers.")
)
def change_kind(document: Skeleton, variable: str, kind: Kind) -> str:
    owner = variable_in(document, variable)
    structure.change_kind(document, owner, kind)
    return action("table.kind", variable=owner.name, kind=kind)


@operation("all", _("They become one question, with an answer for each pair of their values. Words become numbers."))
def merge_findings(document: Document, variable: str, other: str) -> str:
    first, second = variable_in(document, variable), named(document, other)
    reshaping.merge_findings(document, first.key, second.key)
    return action("findings.merge", first=first.name, second=second.name)


@operation("all", _("Each diagnosis becomes a cause of its own, so that several can be present. Stages are averaged."))
def split_diagnoses(document: Document) -> str:
    reshaping.split_diagnoses(document)
    return action("diagnoses.split")


operation("none")(losses.start_utilities)
operation("none", _("The classes and all the losses go."))(losses.remove_utilities)
operation("none")(losses.add_class)
operation("none", _("Its row and its column of losses go with it."))(losses.remove_class)
