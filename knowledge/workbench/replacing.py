"""Changes that remove or replace work. Each is first tried on a copy of the draft, and shown with what would go.

Once agreed to, it is worked out again on the draft as it then stands, and shown again if that differs.
"""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from pydantic import BaseModel

from engine import InputError
from engine.messages import message as _
from knowledge import drafts, publishing
from knowledge.core.document import Document
from knowledge.core.keys import keys_kept
from knowledge.history import action
from knowledge.models import Change, KnowledgeBase
from knowledge.staleness import drop_outdated
from knowledge.workbench.checks import Check, run_checks
from knowledge.workbench.consequences import Consequences, consequences
from knowledge.workbench.operations import OPERATIONS, apply
from knowledge.workbench.reports import Worded

Arguments = dict[str, Any]

CHECKED = drafts.LARGE // 4  # the checks run twice here, so a heavier draft meets them only when it is published


class Plan(NamedTuple):
    document: Document
    line: str  # for the history
    question: str
    note: str = ""


class Pending(BaseModel):
    """A change that waits for a yes. `name` is one of OPERATIONS, or `roll_back`, `restore` or `undo`."""

    name: str
    arguments: Arguments
    back: str  # the page that it was asked for on
    then: str  # the page that follows it
    line: Worded
    question: Worded
    note: Worded = ""
    consequences: Consequences
    checks: list[Check] = []  # those that would fail, and do not now
    newest_change: int
    asked_again: bool = False


def ask(base: KnowledgeBase, user: User, name: str, arguments: Arguments, back: str, then: str = "") -> Pending:
    base.refresh_from_db()
    newest = base.changes.values_list("pk", flat=True).first() or 0
    draft = drafts.load_draft(base)
    plan = _plan(base, draft, name, arguments)
    return Pending(
        name=name,
        arguments=arguments,
        back=back,
        then=then or back,
        line=plan.line,
        question=plan.question,
        note=plan.note,
        consequences=consequences(base, plan.document, user, draft),
        checks=_new_failures(draft, plan.document) if name in OPERATIONS and not drafts.is_large(base, CHECKED) else [],
        newest_change=newest,
    )


def go_ahead(base: KnowledgeBase, user: User, pending: Pending) -> Pending | None:
    """Make the change, once however often it is agreed to, or return it with what would go by now."""
    try:
        return None if is_done(base, user, pending) else _carry_out(base, user, pending)
    except InputError:
        if is_done(base, user, pending):  # by a second tap that ran beside this one
            return None
        raise


def _carry_out(base: KnowledgeBase, user: User, pending: Pending) -> Pending | None:
    base.refresh_from_db()
    revision, draft = base.revision, drafts.load_draft(base)
    plan = _plan(base, draft, pending.name, pending.arguments)
    if revision != pending.consequences.revision:
        now = consequences(base, plan.document, user, draft)
        if now.model_dump(exclude={"revision"}) != pending.consequences.model_dump(exclude={"revision"}):
            return pending.model_copy(update={"consequences": now, "asked_again": True})
    if pending.name == "roll_back":
        publishing.roll_back(base, base.versions.get(number=pending.arguments["number"]), user, revision)
    else:
        drafts.save_draft(base, plan.document, user, plan.line, revision)
    if pending.name == "remove_picture":
        base.pictures.filter(digest=pending.arguments["digest"]).update(removed=True)
    return None


def is_done(base: KnowledgeBase, user: User, pending: Pending) -> bool:
    return any(str(change) == pending.line for change in base.changes.filter(pk__gt=pending.newest_change, user=user))


def _plan(base: KnowledgeBase, draft: Document, name: str, arguments: Arguments) -> Plan:
    if name in OPERATIONS:
        return _operation(draft, name, arguments)
    if name == "undo":
        return _undo(base.changes.get(pk=arguments["number"]))
    number = arguments["number"]
    document = base.versions.get(number=number).content.document()
    if name == "restore":
        return Plan(document, action("draft.reset", number=number), _("Discard every edit since version {}?", number))
    note = _(
        "It goes live at once, under a new number, and replaces the draft. The present version stays in the history."
    )
    return Plan(document, action("version.roll_back", number=number), _("Roll back to version {}?", number), note)


def _operation(draft: Document, name: str, arguments: Arguments) -> Plan:
    document, chosen = draft.model_copy(deep=True), OPERATIONS[name]
    with keys_kept(document):
        line = apply(document, name, arguments)
    drop_outdated(draft, document)
    return Plan(document, line, _(chosen.question, **_labels(draft, arguments)), chosen.note and _(chosen.note))


def _labels(draft: Document, arguments: Arguments) -> Arguments:
    """The arguments, with the names that people know in place of keys."""
    variables = draft.by_key()
    labels = {
        name: variables[key].name
        for name in ("variable", "parent", "other")
        if (key := arguments.get(name)) in variables
    }
    if "variable" in labels and arguments.get("state"):
        labels["state"] = variables[arguments["variable"]].state(arguments["state"]).name
    return {"name": arguments.get("name"), "other": arguments.get("other")} | labels


def _undo(change: Change) -> Plan:
    assert change.before
    line = action("draft.undo", text=change.summary, undone=change.action, data=change.data)
    if change.action == "draft.undo":  # quoting it in turn would nest without end
        line = action("draft.redo")
    question = _("Go back to before “{}”?", change.summary or change.worded())
    return Plan(change.before.document(), line, question, _("Every edit that was made after it goes too."))


def _new_failures(old: Document, new: Document) -> list[Check]:
    failing = run_checks(new)[0]
    known = {check.name for check in run_checks(old)[0]} if failing else set()
    return [check for check in failing if check.name not in known]
