"""The edits that one button makes. Each changes a document in place and returns its line for the history."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from django.contrib.auth.models import User
from django.utils.translation import gettext_noop
from pydantic import ValidationError, validate_call

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.core.document import STAGE, Document, Excerpt, Kind, Role, Skeleton, Variable
from knowledge.core.names import Index, fold
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench import broader, checklists, losses, merging, splitting, stages, states, structure, translating
from knowledge.workbench.shape import stage_of, state_in, variable_in

MOST_NAMES = 500
LONGEST_QUESTION = 1000

# The tables that an operation reads or writes: none, that of its `variable`, those of the diagnoses, or any.
# Only the last is given a Document, and an operation that asks for one without it is refused.
Reach = Literal["none", "own", "diagnoses", "all"]


@dataclass(frozen=True)
class Operation:
    change: Callable[..., str]
    reach: Reach
    # An operation that removes or replaces work has a question. It is shown with what would go, and can be undone.
    question: str
    note: str


OPERATIONS: dict[str, Operation] = {}


def operation(reach: Reach, question: str = "", note: str = "") -> Callable[[Callable[..., str]], Callable[..., str]]:
    def register(change: Callable[..., str]) -> Callable[..., str]:
        OPERATIONS[change.__name__] = Operation(validate_call(change), reach, question, note)
        return change

    return register


def apply(document: Excerpt, name: str, arguments: dict[str, Any]) -> str:
    try:
        with broader.hierarchies_kept(document):
            return OPERATIONS[name].change(document, **arguments)
    except ValidationError:
        raise InputError(_("Something that this needs is missing. Fill in the boxes beside the button.")) from None


def perform(base: KnowledgeBase, user: User | None, name: str, arguments: dict[str, Any]) -> str:
    """At once. Pages send an operation that has a question through `replacing.py` instead."""
    chosen = OPERATIONS[name]
    tables = {
        "none": [],
        "own": [str(arguments.get("variable"))],
        "diagnoses": [*base.variables.filter(role="diagnosis").values_list("key", flat=True)[:1], STAGE],
        "all": None,
    }
    change = partial(apply, name=name, arguments=arguments)
    return drafts.edit_draft(base, user, change, tables[chosen.reach], undoable=bool(chosen.question))


def names_in(text: str) -> list[str]:
    names = [line.strip() for line in text.splitlines() if line.strip()]
    if len(names) > MOST_NAMES:
        raise InputError(_("That is over {} names at once. Import a sheet instead, under More.", MOST_NAMES))
    return names


def values_in(text: str) -> list[str]:
    """One on each line, or all on one with semicolons or else commas between."""
    separator = next((each for each in "\n;" if each in text.strip()), ",")
    return names_in(text.replace(separator, "\n"))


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
        added = [states.add_state(document, diagnosis, name) for name in listed]
        stages.leave_unstaged(document, added)
        return action("diagnoses.add", names=[state.name for state in added])
    return action("diagnoses.add", names=[structure.add_variable(document, name, "diagnosis").name for name in listed])


@operation("none")
def add_variable(
    document: Skeleton, name: str, values: str = "", role: Role = "finding", question: str = "", normal: str = ""
) -> str:
    if role == "diagnosis":
        raise InputError(_("Add diagnoses under Diagnoses."))
    added = structure.add_variable(document, name, role, values_in(values))
    added.question = " ".join(question.split())[:LONGEST_QUESTION] if added.askable else ""
    if added.table.kind == "noisy" and not added.present:
        if not normal.strip():
            raise InputError(_("Say what “{}” is when there is no disease, such as “none”.", added.name))
        known = next((state for state in added.states if fold(state.name) == fold(normal)), None)
        (known or states.add_state(document, added, normal)).normal = True
    return action("variable.add", name=added.name)


@operation("none")
def move_variable(document: Skeleton, variable: str, places: int) -> str:
    structure.move_variable(document, variable, places)
    return action("variable.move", name=variable_in(document, variable).name)


@operation("all", gettext_noop("Remove “{variable}”?"))
def remove_variable(document: Document, variable: str) -> str:
    removed = variable_in(document, variable)
    if removed.role == "diagnosis" and len(document.with_role("diagnosis")) == 2:
        raise InputError(_("A base of several causes needs at least two. Add another first."))
    structure.remove_variable(document, variable)
    return action("variable.remove", name=removed.name)


@operation("all")
def add_stages(document: Document, names: str, state: str = "") -> str:
    """For every diagnosis, or for the one with the key `state`."""
    stages.add_stages(document, listed := values_in(names), state)
    return action("stages.add", names=listed, diagnosis=_diagnosis_name(document, state))


@operation(
    "all",
    gettext_noop("Take this stage from “{state}”?"),
    gettext_noop("The frequencies that you gave for it will no longer count."),
)
def remove_stage(document: Document, variable: str, state: str, stage: str) -> str:
    """From one diagnosis, which is a state of the variable."""
    name = state_in(variable_in(document, STAGE), stage).name
    stages.remove_stage(document, stage, state)
    return action("stages.remove", name=name, diagnosis=state_in(variable_in(document, variable), state).name)


def _diagnosis_name(document: Document, key: str) -> str:
    return state_in(document.sole_diagnosis, key).name if key and document.sole_diagnosis else ""


@operation("own")
def add_value(document: Skeleton, variable: str, name: str) -> str:
    owner = variable_in(document, variable)
    return action("state.add", name=states.add_state(document, owner, name).name, variable=owner.name)


@operation("own")
def move_state(document: Skeleton, variable: str, state: str, places: int) -> str:
    owner = variable_in(document, variable)
    states.move_state(document, owner, state, places)
    if owner is document.sole_diagnosis:
        return action("variable.move", name=owner.state(state).name)
    return action("state.move", name=owner.state(state).name, variable=owner.name)


@operation("all", gettext_noop("Remove “{state}”?"))
def remove_state(document: Document, variable: str, state: str) -> str:
    owner = variable_in(document, variable)
    name = state_in(owner, state).name
    if owner is stage_of(document):
        stages.remove_stage(document, state)
        return action("stages.remove", name=name, diagnosis="")
    states.remove_state(document, owner, state)
    if owner is document.sole_diagnosis:
        return action("variable.remove", name=name)
    return action("state.remove", name=name, variable=owner.name)


@operation("own")
def add_parent(document: Skeleton, variable: str, parent: str) -> str:
    child, above = variable_in(document, variable), named(document, parent)
    structure.add_parent(document, child, above.key)
    return action("parent.add", name=above.name, variable=child.name)


@operation(
    "own",
    gettext_noop("Let “{variable}” no longer depend on “{parent}”?"),
    gettext_noop("Frequencies that differed only in this become their average."),
)
def remove_parent(document: Skeleton, variable: str, parent: str) -> str:
    child = variable_in(document, variable)
    structure.remove_parent(document, child, parent)
    return action("parent.remove", name=variable_in(document, parent).name, variable=child.name)


@operation("none")
def add_broader(document: Skeleton, name: str, variable: str = "", state: str = "", category: str = "") -> str:
    """To a finding, a cause, the diagnosis that is a `state`, or a `category`."""
    own, parts = broader.narrower_in(document, variable, state, category)
    of_findings = any(isinstance(part, Variable) for part in parts)
    above = named(document, name) if of_findings else broader.diagnosis_or_category(document, name)
    for part in parts:
        part.is_a = list(dict.fromkeys([*part.is_a, above.key]))
    return action("broader.add", name=own, broader=above.name)


@operation("none", gettext_noop("Take it out from under “{name}”?"))
def remove_broader(
    document: Skeleton, key: str, name: str, variable: str = "", state: str = "", category: str = ""
) -> str:
    own, parts = broader.narrower_in(document, variable, state, category)
    for part in parts:
        part.is_a = [each for each in part.is_a if each != key]
    return action("broader.remove", name=own, broader=name)


@operation("none", gettext_noop("Remove “{name}”?"), gettext_noop("The diagnoses under it stay."))
def remove_category(document: Skeleton, key: str, name: str) -> str:
    broader.remove_category(document, broader.category_in(document, key))
    return action("variable.remove", name=name)


@operation(
    "own",
    gettext_noop("Change how the causes of “{variable}” combine?"),
    gettext_noop("What each cause does alone is kept. What causes do together may change."),
)
def change_kind(document: Skeleton, variable: str, kind: Kind) -> str:
    owner = variable_in(document, variable)
    structure.change_kind(document, owner, kind)
    return action("table.kind", variable=owner.name, kind=kind)


@operation(
    "all",
    gettext_noop("Merge “{variable}” and “{other}”?"),
    gettext_noop("No result changes yet. Afterwards, say under How often which of their values go together."),
)
def merge_findings(document: Document, variable: str, other: str, asked: Literal["two", "one"] = "two") -> str:
    first, second = variable_in(document, variable), named(document, other)
    if asked == "two":
        merging.pair_findings(document, second.key, first.key)
        return action("findings.pair", first=first.name, second=second.name)
    merging.merge_findings(document, first.key, second.key)
    return action("findings.merge", first=first.name, second=second.name)


@operation(
    "all",
    gettext_noop("Make “{variable}” a checklist?"),
    gettext_noop(
        "Each value becomes a yes/no finding that is as frequent as the value was. Afterwards, raise those that occur "
        "together under How often. Files of cases will need a column for each."
    ),
)
def make_checklist(document: Document, variable: str) -> str:
    finding = variable_in(document, variable)
    checklists.make_checklist(document, finding)
    return action("finding.checklist", name=finding.name)


@operation(
    "all",
    gettext_noop("Let a case have several diagnoses?"),
    gettext_noop("Each diagnosis becomes a cause of its own, and keeps what it does alone. Stages are averaged."),
)
def split_diagnoses(document: Document, **normal: str) -> str:
    """Each argument is `normal:KEY`, with the value of that variable which is seen when there is no disease."""
    splitting.split_diagnoses(document, {name.removeprefix("normal:"): key for name, key in normal.items()})
    return action("diagnoses.split")


@operation("none", gettext_noop("Remove the picture “{name}”?"), gettext_noop("It leaves the draft and the library."))
def remove_picture(document: Skeleton, digest: str, name: str) -> str:
    for pictures in document.picture_lists():
        pictures[:] = [each for each in pictures if each.digest != digest]
    return action("picture.remove", name=name)


operation("none")(translating.add_language)
operation("none", gettext_noop("Remove {name}, with all its translations?"))(translating.drop_language)
operation("none")(losses.start_utilities)
operation("none", gettext_noop("Remove the costs of mistakes?"))(losses.remove_utilities)
operation("none")(losses.add_class)
operation("none", gettext_noop("Remove the class “{name}”?"))(losses.remove_class)
