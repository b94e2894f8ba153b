"""Every write to a session. Pages, the console and the API share these."""

from collections.abc import Sequence
from datetime import datetime

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from diagnose.core.assessment import Assessment, assess
from diagnose.core.trail import Action, Trail
from diagnose.models import Case, Event, Session
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.models import Version
from knowledge.versions import compiled

MAX_EVENTS = 5000
LOGGED_QUESTIONS = 3
LOGGED_LEADERS = 5


def start_session(
    version: Version,
    user: User | None = None,
    *,
    case: Case | None = None,
    group: str = "",
    purpose: str = Session.Purpose.USE,
    withhold_results: bool = False,
    return_to: str = "",
) -> Session:
    """A session on a new case, unless one is given."""
    offered = _offered(assess(compiled(version), {}, group=group))
    with transaction.atomic():
        return Session.objects.create(
            case=case or Case.objects.create(base_id=version.base_id, owner=user),
            base_id=version.base_id,
            version=version,
            user=user,
            group=group,
            purpose=purpose,
            withhold_results=withhold_results,
            return_to=return_to,
            offered=offered,
        )


def assess_session(session: Session, trail: Trail | None = None) -> Assessment:
    trail = trail or session.trail
    return assess(
        compiled(session.version), trail.answers, trail.skipped, group=session.group, volunteered=trail.volunteered
    )


def record_answer(
    session: Session,
    finding: str,
    values: Sequence[str],
    *,
    number: float | None = None,
    via: str = Event.Via.INTERVIEW,
    request_id: str = "",
) -> Assessment:
    return record(session, [Action(Event.Kind.ANSWERED, finding, tuple(values), number)], via, request_id)


def record_skip(session: Session, finding: str, *, via: str = Event.Via.INTERVIEW, request_id: str = "") -> Assessment:
    return record(session, [Action(Event.Kind.SKIPPED, finding)], via, request_id)


def record(session: Session, actions: Sequence[Action], via: str, request_id: str = "") -> Assessment:
    """Log some actions, all or none, and assess the result. Findings and values are keys.

    A request sent twice is recorded once: an action that changes nothing is not logged, and neither is a request
    whose id is in the log already, which covers a copy that arrives after a later change.
    """
    base = compiled(session.version)
    actions = [_checked(base, action) for action in actions]
    while True:
        trail, events = _events(session, base, actions, via)
        assessment = assess_session(session, trail)
        if not events:
            return assessment
        events[0].request_id = request_id[:64]
        if _append(session, trail, events, assessment):
            return assessment
        session.refresh_from_db()
        if request_id and session.events.filter(request_id=request_id[:64]).exists():
            return assess_session(session)


def finish(session: Session) -> None:
    """Mark the first time that the person asked for the result. Only a study's session is closed by this."""
    if session.finished_at is None:
        session.finished_at = timezone.now()
        Session.objects.filter(pk=session.pk, finished_at=None).update(finished_at=session.finished_at)


def replay(session: Session) -> Trail:
    """The state from the log alone."""
    trail = Trail({})
    for event in session.events.all():
        action = Action(event.kind, event.finding, tuple(event.values), event.number)
        trail = trail.after(action, volunteered=_volunteered(event.via, event.finding, event.offered))
    return trail


def _checked(base: Compiled, action: Action) -> Action:
    """The action with its values in the finding's own order, so that equal answers compare equal."""
    finding = base.names.finding(action.finding)
    if action.kind != Event.Kind.ANSWERED:
        return Action(str(action.kind), finding.key)
    chosen = base.names.values(finding, action.values)
    if not chosen:
        raise InputError(_("Choose an answer for “{finding}”, or say that you can't tell.", finding=finding.name))
    values = tuple(state.key for state in finding.states if state.key in chosen)
    return Action(str(action.kind), finding.key, values, action.number)


def _events(session: Session, base: Compiled, actions: Sequence[Action], via: str) -> tuple[Trail, list[Event]]:
    trail, events, now = session.trail, list[Event](), timezone.now()
    for action in actions:
        changed = trail.after(action, volunteered=_volunteered(via, action.finding, session.offered))
        if changed == trail:
            continue
        event = Event(
            session=session,
            sequence=session.sequence + len(events) + 1,
            kind=action.kind,
            finding=action.finding,
            values=list(action.values),
            number=action.number,
            via=via,
            revised=action.finding in trail.answers and action.kind != Event.Kind.PAUSED,
            offered=session.offered,
            shown={"pictures": _pictures(base, action.finding) if via == Event.Via.INTERVIEW else []},
            seconds=0 if events else _seconds(session.updated_at, now),
            at=now,
        )
        trail, events = changed, [*events, event]
    if events and session.purpose == Session.Purpose.STUDY and session.finished_at:
        raise InputError(_("This specimen is finished, and its answers can no longer be changed."))
    if events and events[-1].sequence > MAX_EVENTS:
        raise InputError(_("This session has reached its limit of {} changes. Start a new one.", MAX_EVENTS))
    return trail, events


def _append(session: Session, trail: Trail, events: list[Event], assessment: Assessment) -> bool:
    """False if another request got there first, in which case nothing is written."""
    leaders = [[ranked.diagnosis.key, ranked.probability] for ranked in assessment.differential(LOGGED_LEADERS)]
    for event in events:
        event.shown["leaders"] = leaders
    summary = {
        "sequence": events[-1].sequence,
        "updated_at": events[-1].at,
        "entries": trail.stored(),
        "answered": len(trail.answers),
        "offered": _offered(assessment),
        "leader": leaders[0][0],
        "leader_probability": leaders[0][1],
    }
    try:
        with transaction.atomic():
            # The log's unique constraints decide between two requests that race.
            Event.objects.bulk_create(events)
            Session.objects.filter(pk=session.pk).update(**summary)
    except IntegrityError:
        return False
    vars(session).update(summary)
    return True


def _volunteered(via: str, finding: str, offered: list[list]) -> bool:
    return via != Event.Via.INTERVIEW and all(finding != question[0] for question in offered)


def _offered(assessment: Assessment) -> list[list]:
    return [[question.finding, round(question.gain, 4)] for question in assessment.plan.first(LOGGED_QUESTIONS)]


def _pictures(base: Compiled, key: str) -> list[str]:
    finding = base.findings[key]
    shown = [finding.pictures, *(state.pictures for state in finding.states)]
    return [pictures[0].digest for pictures in shown if pictures]


def _seconds(start: datetime, end: datetime) -> float:
    return round(max((end - start).total_seconds(), 0), 2)
