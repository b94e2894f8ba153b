"""Stored sessions: the same ones that the interview and the console show."""

from django.http import Http404, HttpRequest
from ninja import Query, Router, Status
from ninja.errors import HttpError

from diagnose import sessions
from diagnose.api import asking, replies, shapes
from diagnose.api.callers import published
from diagnose.api.replies import Json
from diagnose.cases.report import CaseReport
from diagnose.core.assessment import Assessment
from diagnose.core.trail import Action, ActionKind
from diagnose.entering import answer_actions, read_actions
from diagnose.matcher import Reading, matcher_for
from diagnose.models import Event, Session
from diagnose.permissions import find_session, is_blinded, may_change, may_read
from engine.messages import message as _
from knowledge.core.ontology import unknown_term, usable_answers
from knowledge.versions import shown

router = Router()
BY_DEFAULT = asking.SessionIn()
SESSION = shapes.replies(shapes.Session)


def _open(request: HttpRequest, token: str, *, changing: bool = False) -> Session:
    session = find_session(token)
    if session is None or is_blinded(session) or not may_read(request.user, session):
        raise Http404(_("No session with that token is open to you."))
    if changing and not may_change(request.user, session):
        raise HttpError(403, _("Only the user who started this session can change it. Send their API key."))
    return session


def _state(session: Session, assessment: Assessment, limit: int, reading: Reading | None = None) -> Json:
    return replies.step(session.version, assessment, limit) | {
        "token": session.token,
        "case": session.case.code,
        "base": session.base.slug,
        "url": session.get_absolute_url(),
        "finished": session.finished_at is not None,
        "entries": assessment.trail.entries.values(),
        "reading": reading,
    }


@router.post("/kb/{slug:slug}/sessions", response=shapes.replies(shapes.Session, 201), summary="Start a session")
def start(request: HttpRequest, slug: str, sent: asking.SessionIn = BY_DEFAULT, limit: asking.Rows = 10) -> Status:
    """On a new case, which joins the caller's cases if a key is sent. It keeps today's version of the base."""
    user = request.user if request.user.is_authenticated else None
    session = sessions.start_session(published(request, slug), user, group=sent.group, purpose=sent.purpose)
    return Status(201, _state(session, sessions.assess_session(session), limit))


@router.get("/sessions/{slug:token}", response=SESSION, summary="Show a session")
def show(request: HttpRequest, token: str, limit: asking.Rows = 10) -> Json:
    session = _open(request, token)
    return _state(session, sessions.assess_session(session), limit)


@router.post("/sessions/{slug:token}/answers", response=SESSION, summary="Answer, skip, retract, pause or resume")
def change(request: HttpRequest, token: str, sent: asking.ChangesIn, limit: asking.Rows = 10) -> Json:
    session = _open(request, token, changing=True)
    base = shown(session.version)
    reading = matcher_for(base).read(sent.text) if sent.text else None
    answers, left_out = usable_answers(base, sent.answers)
    actions = [
        *(Action(ActionKind.RETRACTED, name) for name in sent.retracted),
        *(Action(ActionKind.SKIPPED, name) for name in sent.skipped),
        *(read_actions(reading) if reading else ()),
        *answer_actions(base, answers),
        *(Action(ActionKind.PAUSED, name) for name in sent.paused),
        *(Action(ActionKind.RESUMED, name) for name in sent.resumed),
    ]
    said = (name for name in sent.volunteered or () if not (left_out and unknown_term(base, name)))
    unasked = None if sent.volunteered is None else {base.names.finding(name).key for name in said}
    assessment = sessions.record(session, actions, Event.Via.API, sent.request_id, volunteered=unasked)
    assessment.left_out = left_out
    return _state(session, assessment, limit, reading)


@router.post("/sessions/{slug:token}/finish", response=SESSION, summary="Finish a session")
def finish(request: HttpRequest, token: str, limit: asking.Rows = 10) -> Json:
    """A finished session counts in the logs as complete. Its answers can still be changed."""
    session = _open(request, token, changing=True)
    sessions.finish(session)
    return _state(session, sessions.assess_session(session), limit)


@router.get("/sessions/{slug:token}/explain", response=shapes.replies(shapes.Explanation), summary="Explain a session")
def explain(request: HttpRequest, token: str, asked: Query[asking.Explain]) -> Json:
    return replies.explanation(sessions.assess_session(_open(request, token)), asked)


@router.get("/sessions/{slug:token}/advise", response=shapes.replies(shapes.Advice), summary="Advise on a session")
def advise(request: HttpRequest, token: str, asked: Query[asking.Advise]) -> Json:
    return replies.advice(sessions.assess_session(_open(request, token)), asked)


@router.get("/sessions/{slug:token}/log", response=shapes.replies(list[shapes.Event]), summary="List a session's log")
def log(request: HttpRequest, token: str, page: Query[asking.Page]) -> list[Json]:
    return list(page.of(_open(request, token).events.values(*shapes.Event.model_fields)))


@router.get("/sessions/{slug:token}/report", response=shapes.replies(shapes.Report), summary="Report on a session")
def report(request: HttpRequest, token: str) -> Json:
    return {"text": CaseReport(_open(request, token)).text}
