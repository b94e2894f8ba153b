"""What some actions do to a trail, follow-ups included.

An action on an opener reaches every follow-up below it, and each consequence is an action of its own. So a log is
replayed with `Trail.after` alone, whatever the rule was when it was written.
"""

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


class NotAsked(InputError):
    """The interview does not ask this follow-up now."""


def act(
    base: Compiled, trail: Trail, actions: Sequence[Action], offered: Collection[str] | None = None
) -> tuple[Trail, list[TrailChange]]:
    """The trail after one request's actions, and the changes that led to it.

    A finding that is not among those `offered` was volunteered. None stands for the interview, which asks everything.
    What the request itself answers or skips is spared from consequences, so that the order of its keys cannot matter.
    """
    actions = [_checked(base, action) for action in actions]
    spared = {action.finding for action in actions if action.kind in (ActionKind.ANSWERED, ActionKind.SKIPPED)}
    changes = []
    for cause in actions:
        for action in [cause, *_consequences(base, trail, cause, spared)]:
            changed = trail.after(action, volunteered=offered is not None and action.finding not in offered)
            if changed != trail:
                revised = action.finding in trail.answers and action.kind != ActionKind.PAUSED and not action.indirect
                changes.append(TrailChange(action, revised))
            trail = changed
    return trail, changes


def declining(base: Compiled, trail: Trail, group: str) -> list[Action]:
    """Skips what is still to come of a group. Whatever was entered, or is implied by that, stays as it is."""
    known = base.follow_ups.implied(trail.answers)[0].keys() | trail.entries.keys()
    members = [key for key, finding in base.findings.items() if finding.group == group]
    return [Action(ActionKind.SKIPPED, key, indirect=True) for key in members if key not in known]


def unasked(base: Compiled, trail: Trail) -> set[str]:
    """The follow-ups that the interview must not show: closed or waiting, and with no answer that counts to change."""
    return base.follow_ups.unopened(base.follow_ups.implied(trail.answers)[0]) - trail.answers.keys()


def require_asked(base: Compiled, trail: Trail, finding: str) -> None:
    if finding in base.follow_ups.gates and finding in unasked(base, trail):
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
    # Only an answer has values, so any other action reaches all that is below its finding.
    reached = base.follow_ups.closed({cause.finding: cause.values}) - spared
    kind = cause.kind if cause.kind in (ActionKind.PAUSED, ActionKind.RESUMED) else ActionKind.RETRACTED
    yield from (Action(kind, finding, indirect=True) for finding in trail.entries if finding in reached)
