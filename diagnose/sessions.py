"""Every write to a session. Pages, the console and the API share these."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from diagnose import allowance
from diagnose.core.actions import act, require_asked
from diagnose.core.assessment import Assessment
from diagnose.core.trail import Action
from diagnose.models import Case, Event, Session
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.models import Version
from knowledge.versions import compiled, shown

MAX_EVENTS = 5000
LOGGED_QUESTIONS = 3
LOGGED_LEADERS = 5


def start_session(version: Version, user: User | None = None, *, case: Case | None = None, **fields: Any) -> Session:
    """A session on a new case, unless one is given. `fields` are the session's own, such as `group` and `purpose`."""
    session = Session(base_id=version.base_id, version=version, user=user, **fields)
    allowance.require_room(session)
    session.offered = _offered(assess_session(session))
    session.stored_bytes = allowance.count(session, 2, session.offered)  # its own row, and its case's
    case = case or Case(base_id=version.base_id, owner=user)
    with transaction.atomic():
        if case.pk is None:
            case.save()
        session.case = case
        session.save()
    return session


def default_group(version: Version) -> str:
    """The home page's button cannot ask, and a visitor who has not said is most safely taken for a novice."""
    return Session.Group.NOVICE if Session.Group.NOVICE in compiled(version).observer_groups else ""


def assess_session(session: Session) -> Assessment:
    return Assessment(shown(session.version), session.trail, session.group)


def record(
    session: Session,
    actions: Sequence[Action],
    via: str,
    request_id: str = "",
    asked: str = "",
    volunteered: Collection[str] | None = None,
    at: datetime | None = None,
) -> Assessment:
    """Log some actions and their consequences, all or none, and assess the result.

    A request sent twice is recorded once: an action that changes nothing is not logged, and neither is a request
    whose id is in the log already, which covers a copy that arrives after a later change. `asked` is the question
    that the actions reply to, and they are refused if it has since been withdrawn. `volunteered` names the findings
    that came unasked, where the caller knows. `at` is when they were done, if that was not just now.
    """
    base, request_id = shown(session.version), _storable(request_id)
    while True:
        require_asked(base, session.trail, asked)
        unasked = _unasked(base, session, actions, via) if volunteered is None else volunteered
        trail, changes = act(base, session.trail, actions, unasked)
        assessment = Assessment(base, trail, session.group, changes=changes)
        if not changes or _append(session, assessment, via, request_id, at or timezone.now()):
            return assessment
        session.refresh_from_db()
        if is_logged(session, request_id):
            return assess_session(session)


def is_logged(session: Session, request_id: str) -> bool:
    """Whether this request, or an earlier copy of it, made a change."""
    return bool(request_id) and session.events.filter(request_id=_storable(request_id)).exists()


def finish(session: Session, at: datetime | None = None) -> None:
    """Mark that the person asked for the result, unless she has with these answers. Only a study's is closed by it."""
    at = at or timezone.now()
    if session.finished_at is None or min(session.updated_at, at) > session.finished_at:
        before, session.finished_at = session.finished_at, at
        Session.objects.filter(pk=session.pk, finished_at=before).update(finished_at=session.finished_at)


def _storable(request_id: str) -> str:
    return request_id.replace("\0", "")[:64]


def _unasked(base: Compiled, session: Session, actions: Sequence[Action], via: str) -> set[str]:
    """What was not on offer. A first request with any such finding is the opening, and all of it came unasked."""
    if via == Event.Via.INTERVIEW:
        return set()
    named = {base.names.finding(action.finding).key for action in actions}
    beyond = named - {finding for finding, _gain in session.offered}
    return named if beyond and not session.entries and base.settings.opening else beyond


def _append(session: Session, assessment: Assessment, via: str, request_id: str, at: datetime) -> bool:
    """False if another request got there first, in which case nothing is written."""
    if session.purpose == Session.Purpose.STUDY and session.finished_at:
        raise InputError(_("This specimen is finished, and its answers can no longer be changed."))
    if session.sequence + len(assessment.changes) > MAX_EVENTS:
        raise InputError(_("This session has reached its limit of {} changes. Start a new one.", MAX_EVENTS))
    allowance.require_room(session)
    leaders = [[ranked.diagnosis.key, ranked.probability] for ranked in assessment.differential(LOGGED_LEADERS)]
    events = [
        Event(
            session=session,
            sequence=sequence,
            kind=action.kind,
            finding=action.finding,
            values=list(action.values),
            number=action.number,
            via=via,
            revised=revised,
            volunteered=volunteered,
            offered=session.offered,
            shown={"pictures": _pictures(assessment.compiled, action, via), "leaders": leaders},
            at=at,
        )
        for sequence, (action, revised, volunteered, _unseen) in enumerate(
            assessment.changes, start=session.sequence + 1
        )
    ]
    events[0].request_id = request_id
    events[0].seconds = round(max((at - session.updated_at).total_seconds(), 0), 2)
    summary = {
        "sequence": events[-1].sequence,
        "updated_at": max(at, session.updated_at),
        "entries": assessment.trail.stored(),
        "answered": len(assessment.answers),
        "offered": _offered(assessment),
        "leader": leaders[0][0],
        "leader_probability": leaders[0][1],
    }
    texts = [(each.finding, each.values, each.offered, each.shown) for each in events]
    # Its entries stay in the session's row as well.
    size = allowance.count(session, len(events), texts, [(each.finding, each.values) for each in events])
    try:
        with transaction.atomic():
            # The log's unique constraints decide between two requests that race.
            Event.objects.bulk_create(events)
            Session.objects.filter(pk=session.pk).update(**summary, stored_bytes=F("stored_bytes") + size)
    except IntegrityError:
        return False
    vars(session).update(summary)
    return True


def _offered(assessment: Assessment) -> list[list]:
    """The best questions, and the rest of their checklists."""
    best, gains = assessment.plan.first(LOGGED_QUESTIONS), assessment.step.gains
    keys = dict.fromkeys(key for question in best for key in (question.finding, *question.together))
    return [[key, round(gains[key], 4)] for key in keys]


def _pictures(base: Compiled, action: Action, via: str) -> list[str]:
    if via != Event.Via.INTERVIEW or action.indirect:
        return []
    finding = base.findings[action.finding]
    shown = [finding.pictures, *(state.pictures for state in finding.states)]
    return [pictures[0].digest for pictures in shown if pictures]
