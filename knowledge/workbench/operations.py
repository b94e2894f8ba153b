"""The edits that one button makes. Each changes a document in place and returns its line for the history."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError, validate_call

from engine import InputError
from knowledge import drafts
from knowledge.core.document import STAGE, Document, Kind, Role, Variable
from knowledge.core.names import Index
from knowledge.models import KnowledgeBase
from knowledge.workbench import losses, reshaping, states, structure
from knowledge.workbench.shape import sole_diagnosis, state_in, variable_in

MOST_NAMES = 500

# The tables that an operation reads or writes: none, that of its `variable`, those of the diagnoses, or any.
Reach = Literal["none", "own", "diagnoses", "all"]


@dataclass(frozen=True)
class Operation:
    change: Callable[..., str]
    reach: Reach
    warning: Any  # shown for confirmation; the history keeps the draft from before such an operation


OPERATIONS: dict[str, Operation] = {}


def operation(reach: Reach, warning: Any = "") -> Callable[[Callable[..., str]], Callable[..., str]]:
    def register(change: Callable[..., str]) -> Callable[..., str]:
        OPERATIONS[change.__name__] = Operation(validate_call(change), reach, warning)
        return change

    return register


def perform(base: KnowledgeBase, user: User | None, name: str, arguments: dict[str, Any]) -> str:
    chosen = OPERATIONS[name]

    def change(document: Document) -> str:
        try:
            return chosen.change(document, **arguments)
        except ValidationError:
            raise InputError("Something that this needs is missing. Fill in the boxes beside the button.") from None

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
        raise InputError(f"That is over {MOST_NAMES} names at once. Import a sheet on the Files tab instead.")
    return names


def named(document: Document, name: str) -> Variable:
    index = Index((each, each.key, each.label, each.synonyms) for each in document.variables)
    found = index.find(name)
    if len(found) != 1:
        nearest = ", ".join(f"“{key}”" for key in index.nearest(name))
        raise InputError(f"Nothing is named “{name[:100]}”. The nearest: {nearest}." if name else "Choose one first.")
    return found[0]


@operation("diagnoses")
def add_diagnoses(document: Document, names: str) -> str:
    diagnosis = sole_diagnosis(document)
    added = [
        states.add_state(document, diagnosis, name)
        if diagnosis
        else structure.add_variable(document, name, "diagnosis")
        for name in names_in(names)
    ]
    if not added:
        raise InputError("Type at least one name.")
    return f"Added {', '.join(each.name for each in added)}"


@operation("none")
def add_variable(document: Document, name: str, values: str = "", role: Role = "finding") -> str:
    if role == "diagnosis":
        raise InputError("Add diagnoses on the Diagnoses tab.")
    listed = names_in(values if "\n" in values.strip() else values.replace(",", "\n"))
    return f"Added {structure.add_variable(document, name, role, listed).name}"


@operation("none")
def move_variable(document: Document, variable: str, places: int) -> str:
    structure.move_variable(document, variable, places)
    return f"Moved {variable_in(document, variable).name}"


@operation("all", _("Its answers go with it. Whatever depends on it keeps the average over its values."))
def remove_variable(document: Document, variable: str) -> str:
    removed = variable_in(document, variable)
    if removed.role == "diagnosis" and len(document.with_role("diagnosis")) == 2:
        raise InputError("A base of several causes needs at least two. Add another first.")
    structure.remove_variable(document, variable)
    return f"Removed {removed.name}"


@operation("all")
def add_stage(document: Document, name: str) -> str:
    structure.add_stage(document, name)
    return f"Added the stage {variable_in(document, STAGE).states[-1].name}"


@operation("own")
def add_value(document: Document, variable: str, name: str) -> str:
    owner = variable_in(document, variable)
    return f"Added {states.add_state(document, owner, name).name} to {owner.name}"


@operation("own")
def move_state(document: Document, variable: str, state: str, places: int) -> str:
    owner = variable_in(document, variable)
    states.move_state(document, owner, state, places)
    return f"Moved {owner.state(state).name} in {owner.name}"


@operation("all", _("Everything that you have said about it goes with it."))
def remove_state(document: Document, variable: str, state: str) -> str:
    owner = variable_in(document, variable)
    name = state_in(owner, state).name
    states.remove_state(document, owner, state)
    return f"Removed {name} from {owner.name}"


@operation("own")
def add_parent(document: Document, variable: str, parent: str) -> str:
    child, above = variable_in(document, variable), named(document, parent)
    structure.add_parent(document, child, above.key)
    return f"Made {child.name} depend on {above.name}"


@operation("own", _("Answers that differed only in this will be replaced by their average."))
def remove_parent(document: Document, variable: str, parent: str) -> str:
    child = variable_in(document, variable)
    structure.remove_parent(document, child, parent)
    return f"{child.name} no longer depends on {variable_in(document, parent).name}"


@operation(
    "own", _("What each cause does alone is kept. What causes do together may change, and words become numbers.")
)
def change_kind(document: Document, variable: str, kind: Kind) -> str:
    owner = variable_in(document, variable)
    structure.change_kind(document, owner, kind)
    return f"Changed the table of {owner.name} to {kind}"


@operation("all", _("They become one question, with an answer for each pair of their values. Words become numbers."))
def merge_findings(document: Document, variable: str, other: str) -> str:
    first, second = variable_in(document, variable), named(document, other)
    _become(document, reshaping.merge_findings(document, first.key, second.key))
    return f"Merged {first.name} and {second.name}"


@operation("all", _("Each diagnosis becomes a cause of its own, so that several can be present. Stages are averaged."))
def split_diagnoses(document: Document) -> str:
    _become(document, reshaping.split_diagnoses(document))
    return "Split the diagnoses into one variable for each disorder"


def _become(document: Document, other: Document) -> None:
    document.settings, document.variables = other.settings, other.variables


@operation("none")
def start_utilities(document: Document, unit: str) -> str:
    return losses.start_utilities(document, unit)


@operation("none", _("The classes and all the losses go."))
def remove_utilities(document: Document) -> str:
    document.settings.utilities = None
    return "Removed the utilities"


@operation("none")
def add_class(document: Document, name: str) -> str:
    losses.add_class(losses.utilities_of(document), name)
    return f"Added the class {name}"


@operation("none", _("Its row and its column of losses go with it."))
def remove_class(document: Document, name: str) -> str:
    losses.remove_class(losses.utilities_of(document), name)
    return f"Removed the class {name}"
