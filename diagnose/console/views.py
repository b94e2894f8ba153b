"""The console: a second view of a session, for someone who has already seen the findings."""

from functools import wraps
from typing import Any, BinaryIO, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from diagnose import allowance
from diagnose.cases.phenopackets import phenopacket_actions, phenopacket_of, takes_phenopackets
from diagnose.cases.report import CaseReport
from diagnose.console.board import Board
from diagnose.console.buttons import action_in, offer, review_in
from diagnose.console.notes import keep_note, notes_of, parts_in, parts_of, settle, superseded
from diagnose.console.review import review_of
from diagnose.console.tree import DiagnosisBrowser, FindingBrowser
from diagnose.core.assessment import Assessment
from diagnose.core.reasoning import listed_diagnoses
from diagnose.core.trail import Action, ActionKind
from diagnose.entering import actions_for, findings_in, groups_of, read_actions
from diagnose.interview.views import with_session
from diagnose.matcher import matcher_for
from diagnose.matcher.typeahead import MAX_QUERY
from diagnose.models import Event, Session
from diagnose.permissions import is_blinded, may_change, owns
from diagnose.sessions import assess_session, finish, record
from diagnose.wording import consequences, entry_text
from engine import InputError
from knowledge.access import View
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.versions import shown
from pages.htmx import is_swap
from pages.once import logs_request_id

SUGGESTIONS = 8
FINDINGS_A_PAGE = 12
TERMS_A_PAGE = 50
# What these doubts concern is the sense of the whole text, which Enter must not settle by taking a suggestion.
UNSETTLED = ("unit", "number", "negation", "uncertain", "planned", "over")

require_form = require_http_methods(["GET", "HEAD", "POST"])


def unless_blinded(view: View) -> View:
    """As the assessment's own guard, but a study's sessions are not found."""

    @wraps(view)
    def guarded(request: HttpRequest, session: Session) -> HttpResponseBase:
        if is_blinded(session):
            raise Http404
        return view(request, session)

    return with_session(guarded)


@logs_request_id
@require_form
@unless_blinded
def console(request: HttpRequest, session: Session) -> HttpResponse:
    base = shown(session.version)
    entered, refused = None, {}
    if request.method == "POST":
        try:
            entered = _enter(request, session, base)
        except InputError as error:
            refused = {"problems": error.problems, "text": request.POST.get("text", ""), "file": bool(request.FILES)}
        if entered and not is_swap(request):
            messages.info(request, consequences(entered))
            return redirect(request.get_full_path())
    assessment = entered or assess_session(session)
    context = Board(assessment, request.GET).context() | {
        "refused": refused,
        "notes": [review_of(note, base, assessment.trail) for note in notes_of(request, session)],
        "browse": reverse("console:browse", args=[session.token]),
    }
    if is_swap(request):
        return render(request, "console/update.html", context)
    return render(request, "console/console.html", context | _frame(request, session, base))


def _enter(request: HttpRequest, session: Session, base: Compiled) -> Assessment:
    form = request.POST
    if "do" in form:
        return _record(request, session, [action_in(form["do"])])
    if "review" in form:
        return _review(request, session, form["review"])
    if file := request.FILES.get("phenopacket"):
        actions, remarks = phenopacket_actions(base, cast(BinaryIO, file), str(file.name))
        entered = _record(request, session, actions)
        for remark in remarks:
            messages.warning(request, remark)
        return entered
    # A form sends line breaks as two characters, and no database stores a NUL.
    text = form.get("text", "").replace("\r\n", "\n").replace("\0", " ").strip()
    allowance.require_room(session)  # for the note, even if it enters nothing
    matcher = matcher_for(base)
    reading = matcher.read(text)
    replaced = superseded(list(notes_of(request, session)), text, session.trail)
    entered = _record(request, session, read_actions(reading))
    keep_note(request, session, text, parts_in(reading, matcher, entered.trail), replaced)
    return entered


def _review(request: HttpRequest, session: Session, button: str) -> Assessment:
    """Closes a note, or takes or leaves out an offer. A button that was pressed before does nothing more."""
    pk, place, choice = review_in(button)
    note = notes_of(request, session).filter(pk=pk).first()
    parts = parts_of(note) if note else []
    if note and place is None:
        note.delete()
    elif note and place is not None and place < len(parts) and parts[place].is_offered(session.trail):
        chosen = parts[place].candidates[choice - 1 : choice] if choice else ()
        entered = _record(
            request, session, [Action(ActionKind.ANSWERED, c.finding, c.values, c.number) for c in chosen]
        )
        settle(note, place, chosen[0].finding if chosen else "")
        return entered
    return assess_session(session)


def _record(request: HttpRequest, session: Session, actions: list[Action]) -> Assessment:
    entered = record(session, actions, Event.Via.CONSOLE, request.POST.get("request_id", ""))
    # The console always shows its result, so someone who then leaves has not abandoned the case.
    if session.answered:
        finish(session)
    return entered


def _frame(request: HttpRequest, session: Session, base: Compiled) -> dict[str, Any]:
    return {
        "session": session,
        "about": base.settings,
        "may_change": may_change(request.user, session),
        "owns_case": owns(request.user, session.case),
        "diagnoses": listed_diagnoses(base),
        "has_tree": bool(base.follow_ups.terms or base.diagnosis_tree.members),
        "phenopackets": takes_phenopackets(base),
    }


@require_safe
@unless_blinded
def suggest(request: HttpRequest, session: Session) -> JsonResponse:
    base = shown(session.version)
    matcher, text = matcher_for(base), request.GET.get("q", "")[:MAX_QUERY]
    offers = [offer(base, match) for match in matcher.suggest(text, SUGGESTIONS)]
    doubtful = bool(offers) and any(unread.reason in UNSETTLED for unread in matcher.read(text).unread)
    return JsonResponse({"offers": offers, "doubtful": doubtful})


@require_form
@unless_blinded
def browse(request: HttpRequest, session: Session) -> HttpResponse:
    """Findings with their pictures: a group, those that match some words, or a single one."""
    base, problems = shown(session.version), list[str]()
    single = base.findings.get(request.GET.get("finding", ""))
    if request.method == "POST":
        try:
            finding = base.findings[base.names.finding(request.POST.get("finding", "")).key]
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
        "groups": [(name, base.group_titles[name]) for name in groups_of(base)] if any(groups_of(base)) else [],
        "cards": [
            (finding, entry, entry_text(finding, entry) if entry else "")
            for finding, entry in ((finding, entries.get(finding.key)) for finding in page)
        ],
    }
    return render(request, "console/browse.html", context, status=422 if problems else 200)


@require_form
@unless_blinded
def tree(request: HttpRequest, session: Session) -> HttpResponse:
    base, problems = shown(session.version), list[str]()
    if request.method == "POST":
        try:
            messages.info(request, consequences(_record(request, session, [action_in(request.POST.get("do", ""))])))
            return redirect(request.get_full_path())
        except InputError as error:
            problems += error.problems
    assessment, has_findings = assess_session(session), bool(base.follow_ups.terms)
    of = "findings" if has_findings and request.GET.get("of") != "diagnoses" else "diagnoses"
    browser = FindingBrowser(assessment) if of == "findings" else DiagnosisBrowser(assessment)
    at, text = request.GET.get("at", ""), request.GET.get("q", "")[:MAX_QUERY]
    page = Paginator(browser.listed(at, text), TERMS_A_PAGE).get_page(request.GET.get("page"))
    context = _frame(request, session, base) | {
        "problems": problems,
        "conflict": [base.findings[key] for key in assessment.conflict],
        "of": of,
        "has_findings": has_findings,
        "here": browser.row(at) if at in browser.terms and not text.strip() else None,
        "path": browser.path(at),
        "page": page,
        "rows": [browser.row(key) for key in page],
    }
    return render(request, "console/tree.html", context, status=422 if problems else 200)


def _browsed(base: Compiled, group: str | None, text: str) -> list[Variable]:
    if text.strip():
        matches = matcher_for(base).suggest(text, 20 * FINDINGS_A_PAGE)
        return [base.findings[key] for key in dict.fromkeys(match.finding for match in matches)]
    return findings_in(base, group)


@require_safe
@unless_blinded
def report(request: HttpRequest, session: Session) -> HttpResponse:
    if request.GET.get("as") == "phenopacket":
        return _phenopacket(request, session)
    back = reverse("console:view", args=[session.token])
    summary = CaseReport(session, session.case if owns(request.user, session.case) else None)
    return render(request, "cases/report.html", {"report": summary, "back": back})


def _phenopacket(request: HttpRequest, session: Session) -> JsonResponse:
    """As in the report, only the case's owner gets its confirmed diagnosis."""
    if not takes_phenopackets(base := shown(session.version)):
        raise Http404
    case = session.case
    confirmed = case.confirmed if owns(request.user, case) else ""
    packet = phenopacket_of(base, case.code, session.trail.answers, confirmed, session.updated_at)
    headers = {"Content-Disposition": f'attachment; filename="{case.code}.json"'}
    return JsonResponse(packet, headers=headers, json_dumps_params={"indent": 2})
