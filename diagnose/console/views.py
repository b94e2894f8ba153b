"""The console: a second view of a session, for someone who has already seen the findings."""

from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_safe

from diagnose.cases.report import CaseReport
from diagnose.console.board import Board
from diagnose.console.buttons import action_in, offer, offers_for
from diagnose.core.assessment import Assessment
from diagnose.core.reasoning import listed_diagnoses
from diagnose.core.trail import Action
from diagnose.entering import actions_for, findings_in, groups_of, read_actions
from diagnose.interview.views import with_session
from diagnose.matcher import Match, Reading, matcher_for
from diagnose.models import Event, Session
from diagnose.permissions import is_blinded, may_change, owns
from diagnose.sessions import assess_session, finish, record
from diagnose.wording import consequences, stated
from engine import InputError
from knowledge.access import View
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.versions import compiled
from pages.htmx import is_swap

SUGGESTIONS = 8
FINDINGS_A_PAGE = 12
MOST_OFFERED = 12  # pieces of unread text that get suggestions

REASONS = {
    "unknown": _("is not a finding here"),
    "ambiguous": _("could be more than one finding"),
    "spelling": _("may be a misspelling"),
    "context": _("stands beside a word that was not understood"),
    "unit": _("has no unit, and may be in another"),
    "planned": _("is a plan or advice"),
    "over": _("is over, or in the past"),
    "value": _("needs a value"),
    "number": _("has a number or a unit that does not suit it"),
    "uncertain": _("is uncertain, or about someone else"),
    "negation": _("may or may not be negated"),
    "repeated": _("disagrees with another part of the text"),
}

require_form = require_http_methods(["GET", "HEAD", "POST"])


def unless_blinded(view: View) -> View:
    """As the assessment's own guard, but a study's sessions are not found."""

    @wraps(view)
    def guarded(request: HttpRequest, session: Session) -> HttpResponseBase:
        if is_blinded(session):
            raise Http404
        return view(request, session)

    return with_session(guarded)


@require_form
@unless_blinded
def console(request: HttpRequest, session: Session) -> HttpResponse:
    base = compiled(session.version)
    entered, heard = _enter(request, session, base) if request.method == "POST" else (None, None)
    if entered and not heard and not is_swap(request):
        messages.info(request, consequences(entered))
        return redirect(request.get_full_path())
    context = Board(entered or assess_session(session), request.GET).context()
    context |= {"heard": heard, "browse": reverse("console:browse", args=[session.token])}
    if is_swap(request):
        return render(request, "console/update.html", context)
    return render(request, "console/console.html", context | _frame(request, session, base))


def _enter(request: HttpRequest, session: Session, base: Compiled) -> tuple[Assessment | None, dict[str, Any] | None]:
    """Records a button or typed text. The second part says what was made of it."""
    text = request.POST.get("text", "")
    try:
        if "do" not in request.POST:
            reading = matcher_for(base).read(text)
            return _record(request, session, read_actions(reading)), _heard(base, reading)
        action = action_in(request.POST["do"])
        entered = _record(request, session, [action])
        entry = entered.trail.entries.get(action.finding)
        picked = (Match(entry.finding, entry.values, text, entry.number),) if entry else ()
        return entered, _heard(base, Reading(picked, ())) if text else None
    except InputError as error:
        return None, {"problems": error.problems, "text": text}


def _record(request: HttpRequest, session: Session, actions: list[Action]) -> Assessment:
    entered = record(session, actions, Event.Via.CONSOLE, request.POST.get("request_id", ""))
    # The console always shows its result, so someone who then leaves has not abandoned the case.
    if session.answered:
        finish(session)
    return entered


def _heard(base: Compiled, reading: Reading) -> dict[str, Any]:
    understood = [offer(base, match) | {"words": match.words, "exact": match.exact} for match in reading.understood]
    unread = [
        (piece.words, REASONS[piece.reason], offers_for(base, piece) if place < MOST_OFFERED else [])
        for place, piece in enumerate(reading.unread)
    ]
    return {"understood": understood, "unread": unread}


def _frame(request: HttpRequest, session: Session, base: Compiled) -> dict[str, Any]:
    return {
        "session": session,
        "about": base.settings,
        "may_change": may_change(request.user, session),
        "owns_case": owns(request.user, session.case),
        "diagnoses": listed_diagnoses(base),
    }


@require_safe
@unless_blinded
def suggest(request: HttpRequest, session: Session) -> JsonResponse:
    base = compiled(session.version)
    matches = matcher_for(base).suggest(request.GET.get("q", ""), SUGGESTIONS)
    return JsonResponse({"offers": [offer(base, match) for match in matches]})


@require_form
@unless_blinded
def browse(request: HttpRequest, session: Session) -> HttpResponse:
    """Findings with their pictures: a group, those that match some words, or a single one."""
    base, problems = compiled(session.version), list[str]()
    single = base.findings.get(request.GET.get("finding", ""))
    if request.method == "POST":
        try:
            finding = base.names.finding(request.POST.get("finding", ""))
            entered = _record(request, session, actions_for(request.POST, finding, base, session.trail))
            messages.info(request, consequences(entered))
            return redirect("console:view", session.token) if single else redirect(request.get_full_path())
        except InputError as error:
            problems += error.problems
    findings = [single] if single else _browsed(base, request.GET.get("group"), request.GET.get("q", ""))
    page = Paginator(findings, FINDINGS_A_PAGE).get_page(request.GET.get("page"))
    entries = session.trail.entries
    context = _frame(request, session, base) | {
        "problems": problems,
        "browsing": True,
        "single": single,
        "page": page,
        "groups": list(groups_of(base)) if any(groups_of(base)) else [],
        "cards": [
            (finding, entry, stated(finding, entry.values, entry.number) if entry else "")
            for finding, entry in ((finding, entries.get(finding.key)) for finding in page)
        ],
    }
    return render(request, "console/browse.html", context, status=422 if problems else 200)


def _browsed(base: Compiled, group: str | None, text: str) -> list[Variable]:
    if text.strip():
        matches = matcher_for(base).suggest(text, 20 * FINDINGS_A_PAGE)
        return [base.findings[key] for key in dict.fromkeys(match.finding for match in matches)]
    return findings_in(base, group)


@require_safe
@unless_blinded
def report(request: HttpRequest, session: Session) -> HttpResponse:
    back = reverse("console:view", args=[session.token])
    shown = CaseReport(session, session.case if owns(request.user, session.case) else None)
    return render(request, "cases/report.html", {"report": shown, "back": back})
