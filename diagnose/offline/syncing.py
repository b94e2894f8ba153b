"""Taking in a session from a phone, and handing one over to it.

The phone sends its log, never its conclusions. Each entry is recorded under its own id, so any part of a log may
arrive any number of times.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError
from django.utils import timezone

from diagnose import sessions
from diagnose.core.actions import act
from diagnose.core.trail import Action, ActionKind, Trail
from diagnose.models import Case, Event, Session, new_code
from diagnose.offline.clocks import true_times
from diagnose.offline.sent import SentEntry, SentSession
from diagnose.permissions import find_session, is_blinded
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.models import KnowledgeBase, Version
from knowledge.versions import compiled


def version_name(version: Version) -> str:
    """With its content, since a base that is deleted and made again counts from 1 again."""
    return f"{version.number}-{version.content_id}"


def named_version(base: KnowledgeBase, name: str) -> Version | None:
    """Any published version with that content gives the same interview, should the number have gone."""
    number, digest = name.split("-")
    same = base.versions.filter(content=digest, number__isnull=False)
    return same.filter(number=int(number)).first() or same.first()


def goes_offline(session: Session) -> bool:
    """A preview's draft is in no saved guide, and a study's times and blinding must not be left to a phone."""
    return session.purpose == Session.Purpose.USE and not is_blinded(session)


def sync(sent: SentSession, version: Version, user: User | None, session: Session | None) -> Session:
    """Record what is new in `sent`. `session` is the one with its token, if there is one yet."""
    base, now = compiled(version), timezone.now()
    _check(base, sent, session)
    started, times, finished = _times(sent, now, version.published_at)
    session = session or _start(sent, version, user, started)
    elsewhere, ids = _made_elsewhere(session, sent), [entry.id for entry in sent.log]
    for place, (entry, at) in enumerate(zip(sent.log, times, strict=True)):
        # Another copy may have got further, and by an outdated trail this entry could seem to change nothing.
        session.refresh_from_db()
        # An entry that changed nothing left no trace, so all that comes before a logged one is done too.
        if session.events.filter(request_id__in=ids[place:]).exists():
            continue
        actions, at = _still_standing(base, entry, at, elsewhere), max(at, session.started_at)
        sessions.record(session, actions, Event.Via.INTERVIEW, entry.id, volunteered=entry.volunteered, at=at)
    if finished:
        sessions.finish(session, max(finished, session.started_at))
    Session.objects.filter(pk=session.pk).update(synced_at=timezone.now())
    return session


def handed_over(session: Session) -> dict[str, Any]:
    """The session as a phone keeps it. One entry, with no consequences, restores all that was said."""
    trail = session.trail
    so_far = {
        "id": f"server-{session.sequence}",
        "at": _milliseconds(session.updated_at),
        "actions": [action._asdict() for action in _restoring(trail)],
        "volunteered": [key for key, entry in trail.entries.items() if entry.volunteered],
    }
    return {
        "id": session.token,
        "code": session.case.code,
        "slug": session.base.slug,
        "version": version_name(session.version),
        "account": session.user_id or 0,
        "group": session.group,
        "seen": session.sequence,
        "started": _milliseconds(session.started_at),
        "finished": session.finished_at and _milliseconds(session.finished_at),
        "log": [so_far] if trail.entries else [],
    }


def _check(base: Compiled, sent: SentSession, session: Session | None) -> None:
    """A log that cannot be recorded is refused before any of it is."""
    trail, count = (session.trail, session.sequence) if session else (Trail({}), 0)
    for entry in sent.log:
        if (count := count + len(entry.actions)) > sessions.MAX_EVENTS:
            raise InputError(
                _("This session has reached its limit of {} changes. Start a new one.", sessions.MAX_EVENTS)
            )
        trail, _changes = act(base, trail, [each.action() for each in entry.actions], entry.volunteered)


def _times(sent: SentSession, now: datetime, published: datetime) -> tuple[datetime, list[datetime], datetime | None]:
    """When it started, when each entry was made, and when it finished, which may be before the last entries."""
    times = [sent.started, *(entry.at for entry in sent.log)]
    if sent.finished is None:
        started, *made = true_times(times, sent.now, now, published)
        return started, made, None
    place = max((place for place, time in enumerate(times, start=1) if time <= sent.finished), default=len(times))
    times = true_times([*times[:place], sent.finished, *times[place:]], sent.now, now, published)
    return times[0], times[1:place] + times[place + 1 :], times[place]


def _start(sent: SentSession, version: Version, user: User | None, at: datetime) -> Session:
    """The unique token and code decide between copies that race. The code on her sample is kept even if it is taken."""
    case = Case(base_id=version.base_id, owner=user, code=sent.code, created_at=at)
    fields = {"token": sent.id, "group": sent.group, "started_at": at, "updated_at": at}
    while True:
        try:
            return sessions.start_session(version, user, case=case, **fields)
        except IntegrityError:
            if session := find_session(sent.id):
                return session
            if not Case.objects.filter(code=case.code).exists():
                raise
            case.code, case.clashing_code = new_code(), sent.code


def _made_elsewhere(session: Session, sent: SentSession) -> list[Event]:
    """What was recorded without this phone's knowing. Only the first event of a request bears its id."""
    events = session.events.filter(sequence__gt=sent.seen or 0).defer("offered", "shown")
    own = {entry.id for entry in sent.log}
    own_times = {event.at for event in events if event.request_id in own}
    return [e for e in events if (e.request_id not in own if e.request_id else e.at not in own_times)]


def _still_standing(base: Compiled, entry: SentEntry, at: datetime, elsewhere: Sequence[Event]) -> list[Action]:
    """Where a session was changed on both sides, the later word on each finding stands."""
    later = {event.finding: event.values for event in elsewhere if event.at >= at}
    overruled = later.keys() | base.follow_ups.closed(later)
    return [each.action() for each in entry.actions if each.finding not in overruled]


def _restoring(trail: Trail) -> list[Action]:
    actions = []
    for key, entry in trail.entries.items():
        kind = ActionKind.ANSWERED if entry.values else ActionKind.DECLINED if entry.declined else ActionKind.SKIPPED
        actions.append(Action(kind, key, entry.values, entry.number, indirect=True))
        if entry.paused:
            actions.append(Action(ActionKind.PAUSED, key, indirect=True))
    return actions


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
