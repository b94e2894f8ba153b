"""Editing the hierarchies: what a finding or a diagnosis is a kind of, and the categories."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from engine import InputError
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis
from knowledge.core.document import Category, Excerpt, Skeleton, State, Variable
from knowledge.core.hierarchies import diagnoses_and_categories, faults_of
from knowledge.core.italics import as_written
from knowledge.core.keys import bypassing, free_key, keys_kept, narrower_diagnoses
from knowledge.core.kinds import kind_of
from knowledge.core.names import Index
from knowledge.history import action
from knowledge.workbench.shape import free_name, state_in, variable_in


@contextmanager
def hierarchies_kept(document: Excerpt) -> Iterator[None]:
    """Around an edit, which is refused if it breaks a hierarchy that was sound."""
    sound = isinstance(document, Skeleton) and not any(faults_of(document))
    with keys_kept(document):  # which mends the links to diagnoses that are gone
        yield
    if sound and isinstance(document, Skeleton) and (fault := next(faults_of(document), None)):
        raise InputError(fault.problem)


def inheriting(document: Excerpt) -> set[str]:
    """The findings whose blank cells take from their narrower ones, and so are no gap."""
    narrower = [each for each in document.variables if each.is_a]
    return {key for each in narrower for key in each.is_a} - {key for each in narrower for key in each.parents}


def only_inherits(document: Excerpt, finding: Variable) -> bool:
    """Whether it has no numbers but those of its narrower findings. An edit must then not write any for it."""
    return kind_of(finding).is_blank() and any(finding.key in each.is_a for each in document.variables)


def narrower_in(
    document: Excerpt, variable: str, state: str, category: str
) -> tuple[str, list[Variable | State | Category]]:
    """The name of what a page is about, and the parts that hold its links: for a cause, each abnormal state."""
    if category:
        found = category_in(document, category)
        return found.name, [found]
    owner = variable_in(document, variable)
    if owner.role != "diagnosis":
        return owner.name, [owner]
    if state and not document.several:
        return state_in(owner, state).name, [owner.state(state)]
    return owner.name, [each for each in owner.states if not each.normal]


def category_in(document: Excerpt, key: str) -> Category:
    for category in document.settings.categories:
        if category.key == key:
            return category
    raise InputError(_("“{}” is no longer in the draft. Reload the page.", key))


def diagnosis_or_category(document: Excerpt, name: str) -> Diagnosis | Category:
    """A name that is neither yet becomes a category."""
    known = diagnoses_and_categories(document)
    if found := Index((place, each.key, each.name, ()) for place, each in enumerate(known)).find(name):
        return known[found[0]]
    name = free_name(name, ())
    category = Category(key=free_key(name, [each.key for each in known]))
    category.label = "" if as_written(category.name) == name else name
    document.settings.categories.append(category)
    return category


def edit_category(document: Excerpt, key: str, edits: Mapping[str, Any]) -> str:
    """`document` has all the diagnoses."""
    category = category_in(document, key)
    for name, value in edits.items():
        if name == "name":
            others = (each for each in diagnoses_and_categories(document) if each is not category)
            category.label = free_name(value, others)
        else:
            setattr(category, name, value)
    return action("variable.edit", name=category.name, fields=list(edits), states=[]) if edits else ""


def remove_category(document: Excerpt, category: Category) -> None:
    document.settings.categories.remove(category)
    for each in narrower_diagnoses(document):
        each.is_a = bypassing(each.is_a, {category.key: category.is_a})


def bypass_finding(document: Excerpt, finding: Variable) -> None:
    """What was a kind of it stays a kind of what it was."""
    for each in document.variables:
        if finding.key in each.is_a:
            each.is_a = bypassing(each.is_a, {finding.key: finding.is_a})


def refuse_broader(document: Excerpt, findings: Collection[Variable]) -> None:
    """Before they become one question, which would not be yes/no."""
    broad = {key for each in document.variables for key in each.is_a}
    if found := next((finding for finding in findings if finding.key in broad), None):
        problem = _("Other findings are kinds of “{}”, so it must stay a yes/no question of its own.", found.name)
        raise InputError(problem)
