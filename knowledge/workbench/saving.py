"""Saving boxes of the grid and the questionnaire, with a warning in place of overwriting someone else's edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.http import QueryDict

from engine import InputError
from engine.messages import message as _
from knowledge import drafts
from knowledge.authorship import touched
from knowledge.core.document import Variable, plain
from knowledge.core.kinds import kind_of
from knowledge.history import action
from knowledge.models import KnowledgeBase
from knowledge.workbench.boxes import Boxes
from knowledge.workbench.entries import Address, BoxEntry, fingerprint, parse_field
from knowledge.workbench.structure import refuse_cycle

NOT_KNOWN = "?"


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
    keys = {key for edit in edits for key in (edit.address.variable, *edit.address.given)}
    boxes = Boxes(with_parents(base, drafts.load_variables(base, keys)), drafts.load_settings(base).scale)
    outcomes, lines, written = [], [], set()
    edited = [boxes.variables[key] for key in boxes.variables.keys() & {edit.address.variable for edit in edits}]
    before = {each.key: plain(each) for each in edited}
    for edit in edits:
        try:
            boxes.check(edit.address)
        except InputError as error:
            outcomes.append(SavedBox(edit, None, str(error)))
            continue
        old, place = boxes.read(edit.address), boxes.describe(edit.address)
        problem = _apply(base, boxes, edit, old)
        new = boxes.read(edit.address)
        outcomes.append(SavedBox(edit, new, problem, place))
        if not problem and (new.text, new.varies) != (old.text, old.varies):
            lines.append((place, old.text, new.text))
            written.add(edit.address.variable)
    if lines:
        paths = touched(before, {each.key: plain(each) for each in edited})
        drafts.note_change(base, user, action("cells.edit", cells=lines), paths=paths)
    for key in written:
        drafts.write_variable(base, boxes.variables[key])
    return outcomes


def with_parents(base: KnowledgeBase, variables: dict[str, Variable]) -> dict[str, Variable]:
    """These variables, and the parents whose states index their rows. A causal table's boxes need only their own."""
    tabled = (variable for variable in variables.values() if not kind_of(variable).causal)
    missing = {parent for variable in tabled for parent in variable.parents} - variables.keys()
    return variables | drafts.load_variables(base, missing)


def _apply(base: KnowledgeBase, boxes: Boxes, edit: Edit, old: BoxEntry) -> str:
    """Returns the problem, if there is one."""
    variable = old.variable
    table, parents = variable.table.model_copy(update={"cells": dict(variable.table.cells)}), list(variable.parents)
    try:
        boxes.at(edit.address).write(edit.text)
        if any(boxes.variables[key].parents or key == variable.key for key in variable.parents[len(parents) :]):
            refuse_cycle(drafts.load_draft(base, tables=()), variable, variable.parents)
        # A reply can be lost and the edit sent again, so finding the same text there is no conflict.
        if fingerprint(old.text) not in (edit.seen, fingerprint(boxes.read(edit.address).text)):
            theirs = old.text or _("blank")
            raise InputError(_("Someone else changed this to “{}” meanwhile. Enter yours again to replace it.", theirs))
    except InputError as error:
        variable.table, variable.parents = table, parents
        return str(error)
    return ""
