"""The interview's pages. Each works as plain HTML; htmx only swaps the part that changes."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from diagnose import permissions, sessions
from diagnose.core.actions import NotAsked, require_asked
from diagnose.embedding import allow_framing
from diagnose.entering import actions_for
from diagnose.interview.finishing import ask_before_finishing
from diagnose.interview.opening import OpeningScreen, opening_actions
from diagnose.interview.result import ResultPage
from diagnose.interview.resuming import remember
from diagnose.interview.screen import Screen
from diagnose.models import Event, Session
from diagnose.wording import consequences
from engine import InputError
from knowledge import access, publishing
from knowledge.access import View
from knowledge.models import KnowledgeBase
from knowledge.versions import shown
from knowledge.views import stored_image
from pages.htmx import is_swap, leave_for
from pages.languages import offer
from pages.once import logs_request_id, repeatable


def with_session(view: View) -> View:
    """Turns `view(request, session, …)` into a view of the session's secret token."""

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **kwargs: Any) -> HttpResponseBase:
        session = permissions.find_session(token)
        if session is None:
            raise Http404
        if not permissions.may_open(request, session):
            return access.refuse(request, session.base)
        if request.method == "POST" and not permissions.may_change(request.user, session):
            if request.user.is_authenticated:
                raise PermissionDenied
            return access.refuse(request, session.base)
        allow_framing(request, session.base, session)
        offer(request, session.version.languages)
        response = view(request, session, **kwargs)
        # Back must show what is true now, and a shared computer must keep nothing.
        response["Cache-Control"] = "no-store"
        return response

    return guarded


@repeatable
@require_POST
@access.requires(access.VIEW)
def start(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if base.current is None:
        raise Http404
    user = request.user if request.user.is_authenticated else None
    group = request.POST.get("group", "")
    if group not in Session.Group.values:
        group = sessions.default_group(base.current)
    session = sessions.start_session(base.current, user, group=group)
    in_console = request.POST.get("view") == "console"
    response = redirect("console:view", session.token) if in_console else redirect(session)
    remember(request, response, session)
    return response


@repeatable
@require_POST
@access.requires(access.EDIT)
def preview(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    try:
        version = publishing.preview(base)
    except InputError as error:
        context = {"problems": error.problems, "back": base.get_absolute_url()}
        return render(request, "problem.html", context, status=422)
    return redirect(sessions.start_session(version, purpose=Session.Purpose.PREVIEW))


@require_safe
@with_session
def interview(request: HttpRequest, session: Session) -> HttpResponse:
    """Where the session stands: its next question, or the offer to stop."""
    now = sessions.assess_session(session)
    screen = Screen(request, session, now, now.next_question())
    if screen.opening_address and not now.trail.entries:
        return redirect(screen.opening_address)
    return redirect(screen.address) if screen.finding else _show(request, screen)


@logs_request_id
@require_http_methods(["GET", "HEAD", "POST"])
@with_session
def opening(request: HttpRequest, session: Session) -> HttpResponse:
    """What she notices unasked. A search shows more cards, and saves nothing."""
    now, form = sessions.assess_session(session), request.POST or request.GET
    screen = OpeningScreen(request, session, now, form or None)
    if not screen.opening_address:
        return redirect(session)
    if request.method != "POST" or "find" in form:
        searching = is_swap(request) and request.headers.get("HX-Target") == "found"
        return (
            render(request, "interview/opening.html#found", {"screen": screen}) if searching else _show(request, screen)
        )
    try:
        actions = opening_actions(now.compiled, now, form)
        said = [action.finding for action in actions]
        now = sessions.record(session, actions, Event.Via.INTERVIEW, form.get("request_id", ""), volunteered=said)
    except InputError as error:
        return _show(request, OpeningScreen(request, session, now, form, error.problems))
    following = now.next_question(go_on=not now.trail.entries)
    return _go_to(request, Screen(request, session, now, following), consequences(now))


@logs_request_id
@require_http_methods(["GET", "HEAD", "POST"])
@with_session
def question(request: HttpRequest, session: Session, number: int) -> HttpResponse:
    base = shown(session.version)
    if not 1 <= number <= len(base.finding_list):
        raise Http404
    finding, form, towards = base.finding_list[number - 1], request.POST, request.GET.get("towards", "")
    if session.purpose == Session.Purpose.STUDY and session.finished_at and session.return_to and not form:
        return redirect(session.return_to)  # Back must not offer a question that can no longer be answered
    try:
        require_asked(base, session.trail, finding.key)
        if request.method != "POST":
            return _show(request, Screen(request, session, sessions.assess_session(session), finding.key, (), towards))
        actions, request_id = actions_for(form, finding, base, session.trail), form.get("request_id", "")
        now = sessions.record(session, actions, Event.Via.INTERVIEW, request_id, asked=finding.key)
        unchanged = None if now.changes or sessions.is_logged(session, request_id) else finding.key
        towards = towards if towards and form.get("skip") != "group" and now.way_into(towards) else ""
        following, notice = now.next_question(unchanged, "more" in form, towards), consequences(now)
    except NotAsked as refusal:
        now = sessions.assess_session(session)
        following, notice = now.next_question(), str(refusal)
    except InputError as error:
        now = sessions.assess_session(session)
        return _show(request, Screen(request, session, now, finding.key, error.problems, towards))
    return _go_to(request, Screen(request, session, now, following, (), towards), notice)


@require_http_methods(["GET", "HEAD", "POST"])
@with_session
def finish(request: HttpRequest, session: Session) -> HttpResponse:
    if request.method != "POST":
        return ask_before_finishing(request, session) or redirect(session.return_to or session)
    sessions.finish(session)
    if session.withhold_results and session.return_to:
        return leave_for(request, session.return_to)
    return leave_for(request, reverse("diagnose:result", args=[session.token]))


@require_safe
@with_session
def result(request: HttpRequest, session: Session) -> HttpResponse:
    if session.withhold_results:
        return redirect(session.return_to or session.get_absolute_url())
    page = ResultPage(request, session, sessions.assess_session(session))
    return render(request, "interview/result.html", {"screen": page})


@require_safe
@with_session
def specimen_photo(request: HttpRequest, session: Session, photo: str) -> HttpResponse:
    if session.purpose != Session.Purpose.STUDY:
        raise Http404
    return stored_image(get_object_or_404(session.case.photos, token=photo).path)


def _go_to(request: HttpRequest, screen: Screen, notice: str) -> HttpResponse:
    if is_swap(request):
        return _show(request, screen, notice)
    messages.info(request, notice)
    return redirect(screen.url)


def _show(request: HttpRequest, screen: Screen, notice: str = "") -> HttpResponse:
    if not is_swap(request):
        return render(request, "interview/question.html", {"screen": screen}, status=422 if screen.problems else 200)
    response = render(request, "interview/question.html#screen", {"screen": screen, "notice": notice})
    response["HX-Push-Url"] = "false" if screen.problems else screen.url
    return response
