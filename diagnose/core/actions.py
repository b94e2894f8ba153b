"""What some actions do to a trail, follow-ups included.

An action on an opener reaches every follow-up below it, and denying a broader finding every narrower one. Each
consequence is an action of its own. So a log is replayed with `Trail.after` alone, whatever the rule was when
it was written.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from diagnose.core.trail import Action, ActionKind, Trail
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled


class TrailChange(NamedTuple):
    """An action that made a difference: a line of the log."""

    action: Action
    revised: bool  # the person changed her mind about this very answer
    volunteered: bool  # it came unasked
    unseen: bool  # its finding had been left out, so she will not miss it


class NotAsked(InputError):
    """The interview does not ask this now: other answers close it, imply it or have yet to open it."""


def act(
    base: Compiled, trail: Trail, actions: Sequence[Action], volunteered: Collection[str] = ()
) -> tuple[Trail, list[TrailChange]]:
    """The trail after one request's actions, and the changes that led to it.

    `volunteered` names the findings that came unasked.
    What the request itself answers or skips is spared from consequences, so that the order of its keys cannot matter.
    """
    actions = [_checked(base, action) for action in actions]
    spared = {action.finding for action in actions if action.kind in (ActionKind.ANSWERED, ActionKind.SKIPPED)}
    changes = []
    for cause in actions:
        for action in [cause, *_consequences(base, trail, cause, spared)]:
            changed = trail.after(action, volunteered=action.finding in volunteered)
            if changed != trail:
                revised = action.finding in trail.answers and action.kind != ActionKind.PAUSED and not action.indirect
                unasked, unseen = action.finding in volunteered, action.finding in trail.declined
                changes.append(TrailChange(action, revised, unasked, unseen))
            trail = changed
    return trail, changes


def declining(base: Compiled, trail: Trail, group: str) -> list[Action]:
    """Leaves out what is still to come of a group. Whatever was entered, or is implied by that, stays as it is."""
    known = base.follow_ups.implied(trail.answers)[0].keys() | trail.entries.keys()
    members = [key for key, finding in base.findings.items() if finding.group == group]
    return [Action(ActionKind.DECLINED, key, indirect=True) for key in members if key not in known]


def unasked(base: Compiled, trail: Trail) -> set[str]:
    """What the interview must not show: closed, waiting or implied, and with no answer that counts to change."""
    rule = base.follow_ups
    in_force = rule.implied(trail.answers)[0]
    implied = in_force.keys() & rule.hierarchy.children.keys()
    return (rule.unopened(in_force) | implied) - trail.answers.keys()


def require_asked(base: Compiled, trail: Trail, finding: str) -> None:
    if finding in base.follow_ups.links and finding in unasked(base, trail):
        raise NotAsked(_("“{}” does not apply to your answers as they are now.", base.findings[finding].name))


def _checked(base: Compiled, action: Action) -> Action:
    """The action by keys, with its values in the finding's own order, so that equal answers compare equal."""
    finding = base.names.finding(action.finding)
    if action.kind != ActionKind.ANSWERED:
        return Action(action.kind, finding.key, indirect=action.indirect)
    chosen = base.names.values(finding, action.values)
    if not chosen:
        raise InputError(_("Choose an answer for “{finding}”, or say that you can't tell.", finding=finding.name))
    return action._replace(finding=finding.key, values=tuple(s.key for s in finding.states if s.key in chosen))


def _consequences(base: Compiled, trail: Trail, cause: Action, spared: set[str]) -> Iterator[Action]:
    if cause.indirect:
        return
    if cause.kind == ActionKind.ANSWERED and cause.finding in trail.declined:  # She takes the group up after all.
        group = base.findings[cause.finding].group
        rest = [key for key in trail.declined if base.findings[key].group == group and key not in spared]
        yield from (Action(ActionKind.RETRACTED, key, indirect=True) for key in rest)
    # Only an answer has values, so any other action reaches all the follow-ups below its finding.
    reached = base.follow_ups.closed({cause.finding: cause.values}) - spared
    kind = cause.kind if cause.kind in (ActionKind.PAUSED, ActionKind.RESUMED) else ActionKind.RETRACTED
    yield from (Action(kind, finding, indirect=True) for finding in trail.entries if finding in reached)


def lines_of(base: Compiled, trail: Trail, finding: str) -> list[str]:
    """What may be asked with a finding, in order: itself, or its checklist's lines that apply and are not paused."""
    if (checklist := base.checklists.get(finding)) is None:
        return [finding]
    hidden = unasked(base, trail) | {key for key, entry in trail.entries.items() if entry.paused and key != finding}
    return [key for key, group in base.checklists.items() if group == checklist and key not in hidden]


def checklist_screens(base: Compiled, trail: Trail) -> dict[str, tuple[str, int]]:
    """Each line's screen: its checklist, and which time that comes up.

    A checklist comes up again for lines that were not open before, such as the follow-ups of its own lines.
    What was volunteered stands ticked on the first.
    """
    checklists, gates = base.checklists, base.follow_ups.gates
    screens = {key: (checklists[key], 1) for key in trail.volunteered if key in checklists}
    times, shown = Counter[str](), list[str]()
    for key, entry in trail.entries.items():
        if entry.declined or key in screens:
            continue
        if key not in checklists:
            shown = []
            continue
        name = checklists[key]
        if not shown or checklists[shown[0]] != name or (key in gates and gates[key].finding in shown):
            times[name] += 1
            shown = []
        shown.append(key)
        screens[key] = (name, times[name])
    return {key: screens.get(key, (name, times[name] + 1)) for key, name in checklists.items()}
