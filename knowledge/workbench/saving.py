"""Saving boxes of the grid and the questionnaire, with a warning in place of overwriting someone else's edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.http import QueryDict

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.authorship import touched
from knowledge.core.document import Variable, plain
from knowledge.core.kinds import kind_of
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.staleness import drop_outdated_in_draft
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, BoxEntry, fingerprint, parse_field
from knowledge.workbench.measuring import cut_again
from knowledge.workbench.rows import below
from knowledge.workbench.structure import refuse_cycle

NOT_KNOWN = "?"


class Conflict(InputError):
    """Someone else changed the box after the page was loaded."""


class Edit(NamedTuple):
    address: Address
    seen: str  # the fingerprint of what the box showed
    text: str


@dataclass(frozen=True)
class SavedBox:
    edit: Edit
    entry: BoxEntry | None  # the box as it now stands in the draft
    problem: str = ""
    place: str = ""
    conflict: bool = False  # someone else changed the box meanwhile, and theirs stands
    replaced: str | None = None  # the text before, if the box changed


def edits_in(form: QueryDict) -> list[Edit]:
    """The boxes of a form that differ from what they showed.

    A `box:` field may come twice, as a chosen word and as a typed figure. A `list:` field comes once for each value.
    """
    edits = []
    for name, values in form.lists():
        kind, _colon, field = name.partition(":")
        if kind not in ("box", "list"):
            continue
        address, seen = parse_field(field)
        filled = [value.strip() for value in values if value.strip()]
        texts = [", ".join(filled)] if kind == "list" else [text.removeprefix(NOT_KNOWN) for text in filled] or [""]
        if changed := [text for text in texts if fingerprint(text) != seen]:
            edits.append(Edit(address, seen, changed[-1]))
    return edits


@transaction.atomic
def save_boxes(base: KnowledgeBase, user: User | None, edits: Sequence[Edit]) -> list[SavedBox]:
    """Write every edit that can be read and is not stale. Only the variables concerned are read and written."""
    KnowledgeBase.objects.select_for_update().get(pk=base.pk)
    boxes = _boxes_for(base, edits)
    edited = [boxes.variables[key] for key in boxes.variables.keys() & {edit.address.variable for edit in edits}]
    before = {each.key: plain(each) for each in edited}
    outcomes = [_outcome(base, boxes, edit) for edit in edits]
    if changes := [each for each in outcomes if each.replaced is not None]:
        lines = [(each.place, each.replaced, each.entry.text) for each in changes if each.entry]
        paths = touched(before, {each.key: plain(each) for each in edited})
        drafts.note_change(base, user, action("cells.edit", cells=lines), paths=paths)
        for key in {each.edit.address.variable for each in changes}:
            if boxes.variables[key].measured and not _has_dependants(base, key):
                cut_again(boxes.variables[key])
            drafts.write_variable(base, boxes.variables[key])
        drop_outdated_in_draft(base, paths)
    return outcomes


def _has_dependants(base: KnowledgeBase, key: str) -> bool:
    """Whether anything else in the draft names the values of a finding."""
    observed = any(observer.finding == key for observer in drafts.load_settings(base).observers)
    return observed or base.variables.filter(below(key) | Q(details__ask_if__finding=key)).exists()


def try_boxes(base: KnowledgeBase, edits: Sequence[Edit]) -> list[SavedBox]:
    """What would become of the edits. Nothing is written."""
    boxes = _boxes_for(base, edits)
    return [_outcome(base, boxes, edit) for edit in edits]


def _boxes_for(base: KnowledgeBase, edits: Sequence[Edit]) -> Boxes:
    keys = {key for edit in edits for key in (edit.address.variable, *edit.address.given)}
    return Boxes(with_parents(base, drafts.load_variables(base, keys)), drafts.load_settings(base).scale)


def _outcome(base: KnowledgeBase, boxes: Boxes, edit: Edit) -> SavedBox:
    try:
        boxes.check(edit.address)
    except InputError as error:
        return SavedBox(edit, None, str(error))
    old, place = boxes.read(edit.address), boxes.describe(edit.address)
    refusal = _apply(base, boxes, edit, old)
    new = boxes.read(edit.address)
    if refusal:
        return SavedBox(edit, new, str(refusal), place, conflict=isinstance(refusal, Conflict))
    return SavedBox(
        edit, new, place=place, replaced=old.text if (new.text, new.varies) != (old.text, old.varies) else None
    )


def with_parents(base: KnowledgeBase, variables: dict[str, Variable]) -> dict[str, Variable]:
    """These variables, and the parents whose states index their rows. A causal table's boxes need only their own."""
    tabled = (variable for variable in variables.values() if not kind_of(variable).causal)
    missing = {parent for variable in tabled for parent in variable.parents} - variables.keys()
    return variables | drafts.load_variables(base, missing)


def _apply(base: KnowledgeBase, boxes: Boxes, edit: Edit, old: BoxEntry) -> InputError | None:
    variable = old.variable
    table, parents = variable.table.model_copy(update={"cells": dict(variable.table.cells)}), list(variable.parents)
    try:
        boxes.at(edit.address).write(edit.text)
        if any(boxes.variables[key].parents or key == variable.key for key in variable.parents[len(parents) :]):
            refuse_cycle(drafts.load_draft(base, tables=()), variable, variable.parents)
        # A reply can be lost and the edit sent again, so finding the same text there is no conflict.
        if fingerprint(old.text) not in (edit.seen, fingerprint(boxes.read(edit.address).text)):
            theirs = old.text or _("blank")
            raise Conflict(
                _("Someone else changed this to “{}” meanwhile. When you save, you choose which stays.", theirs)
            )
    except InputError as error:
        variable.table, variable.parents = table, parents
        return error
    return None
