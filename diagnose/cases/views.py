"""The pages of a signed-in user's cases and API keys."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from diagnose.cases import keeping
from diagnose.cases.finding import case_gaps, diagnosis_name, listed, search_cases
from diagnose.cases.forms import CaseForm, KeyForm
from diagnose.cases.keys import create_key, revoke_key
from diagnose.cases.report import CaseReport, latest_session
from diagnose.confirming import confirm
from diagnose.core.reasoning import listed_diagnoses
from diagnose.models import CODE_PATTERN, ApiKey, Case, new_token, tidy_code
from diagnose.permissions import cases_marked, find_case, owns
from engine import InputError
from engine.messages import message as _
from jobs.queue import keep_upload, start_job
from knowledge import access
from knowledge.access import View
from knowledge.core.copies import MAX_BYTES
from knowledge.versions import shown
from knowledge.views import stored_image
from pages.removing import ask_first

CASES_A_PAGE = 25
PHOTOS_WITHOUT_A_JOB = 2


def with_case(*, owner_only: bool = False) -> Callable[[View], View]:
    """Turns `view(request, case, …)` into a view of `code`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, code: str, **kwargs: Any) -> HttpResponseBase:
            case = find_case(request.user, code)
            if case is None:
                raise Http404
            if owner_only and not owns(request.user, case):
                raise PermissionDenied
            return view(request, case, **kwargs)

        return never_cache(login_required(guarded))

    return decorate


@require_safe
@never_cache
@login_required
def case_list(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").strip()[:200]
    marked = cases_marked(request.user, text) if text else []
    if len(marked) == 1:
        return redirect(marked[0])
    page = Paginator(search_cases(_user(request), text), CASES_A_PAGE).get_page(request.GET.get("page"))
    may_confirm = access.bases_for(request.user, access.CONFIRM).exists()
    context = {"page": page, "rows": listed(marked or page), "q": text, "may_confirm": may_confirm}
    context |= {"clash": bool(marked), "like_a_code": re.fullmatch(CODE_PATTERN, tidy_code(text))}
    return render(request, "cases/list.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@with_case()
def detail(request: HttpRequest, case: Case) -> HttpResponse:
    """The page is one form, so each of its buttons saves all that was entered."""
    mine, base = owns(request.user, case), shown(case.base.current) if case.base.current else None
    form = CaseForm(case, request.POST if request.method == "POST" else None, several=bool(base and base.several))
    if form.is_valid():
        following = _save_as_owner(request, case, form) if mine else case.get_absolute_url()
        _save_confirmation(request, case, form)
        if not form.errors:
            return redirect(following)
    session = latest_session(case)
    history = case.confirmations.select_related("user")[:100]
    context = {
        "case": case,
        "mine": mine,
        "form": form,
        "report": CaseReport(session, case) if session else None,
        "confirmed": diagnosis_name(case, case.confirmed),
        "gaps": case_gaps(case),
        "history": [(line, diagnosis_name(case, line.diagnosis)) for line in history],
        "may_correct": not case.verified or access.allowed(request.user, case.base, access.CONFIRM),
        "diagnoses": listed_diagnoses(base) if base else [],
        "photos": case.photos.all(),
    }
    return render(request, "cases/detail.html", context, status=422 if form.errors else 200)


def _save_as_owner(request: HttpRequest, case: Case, form: CaseForm) -> str:
    """Saves the notes and the photos, and gives the address to go on to."""
    if changed := form.changed_notes():
        keeping.describe_case(case, **{"title": case.title, "notes": case.notes} | changed)
        form.mark_saved()
        messages.success(request, _("The notes are saved."))
    files, caption, page = request.FILES.getlist("photos"), form.cleaned_data["caption"], case.get_absolute_url()
    if not files and (caption or "add_photos" in request.POST):
        form.add_error("caption" if caption else "photos", _("Choose at least one photo."))
    if len(files) > PHOTOS_WITHOUT_A_JOB:
        uploads = [[keep_upload(file), file.name, new_token()] for file in files]
        arguments: dict[str, Any] = {"case_id": case.pk, "caption": caption, "uploads": uploads}
        job = start_job(keeping.add_uploaded_photos, _("Adding photos"), user=_user(request), **arguments)
        return f"{job.get_absolute_url()}?{urlencode({'report_to': page})}"
    for file in files:
        try:
            keeping.add_photo(case, file.read(MAX_BYTES + 1), str(file.name), caption)
            messages.success(request, _("{name} is added.", name=file.name))
        except InputError as error:
            messages.error(request, str(error))
    return page


def _save_confirmation(request: HttpRequest, case: Case, form: CaseForm) -> None:
    withdrawing, note = "withdraw" in request.POST, form.cleaned_data["note"]
    label = "" if withdrawing else form.cleaned_data["diagnosis"]
    if not (label or withdrawing):
        if note or "record" in request.POST:
            form.add_error("diagnosis", _("Write what the case turned out to be."))
        return
    try:
        confirm(case, label, _user(request), note)
    except InputError as error:
        form.add_error("diagnosis", str(error))
    else:
        messages.success(request, _("The diagnosis is recorded.") if label else _("The confirmation is withdrawn."))


@require_safe
@with_case()
def photo(request: HttpRequest, case: Case, token: str) -> HttpResponse:
    return stored_image(get_object_or_404(case.photos, token=token).path)


@require_POST
@with_case(owner_only=True)
def discard_photo(request: HttpRequest, case: Case, token: str) -> HttpResponse:
    found = get_object_or_404(case.photos, token=token)
    number = case.photos.filter(pk__lte=found.pk).count()
    goes = _("Photo {}, with its caption “{}”", number, found.caption) if found.caption else _("Photo {}", number)
    words = {"question": _("Remove this photo for good?"), "button": _("Remove the photo")}
    if page := ask_first(request, goes=[goes], back=case.get_absolute_url(), **words):
        return page
    keeping.remove_photo(found)
    messages.success(request, _("The photo is removed."))
    return redirect(case)


@require_POST
@with_case(owner_only=True)
def delete(request: HttpRequest, case: Case) -> HttpResponse:
    words = {"question": _("Delete case {} for good?", case.code), "button": _("Delete it for good")}
    if page := ask_first(request, goes=_contents(case), back=case.get_absolute_url(), **words):
        return page
    keeping.delete_case(case)
    messages.success(request, _("Case {code} is deleted.", code=case.code))
    return redirect("cases:list")


def _contents(case: Case) -> list[str]:
    photos, answers = case.photos.count(), sum(case.sessions.values_list("answered", flat=True))
    parts = [
        _("Its answers ({}) and their log", answers),
        _("Its title and notes") if case.title or case.notes else "",
        _("Its photos ({})", photos) if photos else "",
        _("Its confirmed diagnosis, {}", diagnosis_name(case, case.confirmed)) if case.confirmed else "",
    ]
    return [part for part in parts if part]


@require_safe
@with_case()
def report(request: HttpRequest, case: Case) -> HttpResponse:
    session = latest_session(case)
    if session is None:
        raise Http404
    return render(request, "cases/report.html", {"report": CaseReport(session, case), "back": case.get_absolute_url()})


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def keys(request: HttpRequest) -> HttpResponse:
    form, secret = KeyForm(request.POST if request.method == "POST" else None), ""
    if form.is_valid():
        try:
            # Shown in this reply and not after a redirect, since a message would be stored on the way.
            secret, form = create_key(_user(request), form.cleaned_data["name"]), KeyForm()
        except InputError as error:
            form.add_error("name", str(error))
    context = {"form": form, "secret": secret, "keys": ApiKey.objects.filter(user=_user(request))}
    return render(request, "cases/keys.html", context, status=422 if form.errors else 200)


@require_POST
@login_required
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=number, user=request.user)
    words = {"question": _("Revoke the key “{}”?", key.name), "button": _("Revoke it")}
    goes = [_("The access of every program that uses the key {}…", key.start)]
    if page := ask_first(request, goes=goes, back=reverse("cases:keys"), **words):
        return page
    revoke_key(key)
    messages.success(request, _("The key “{name}” no longer works.", name=key.name))
    return redirect("cases:keys")


def _user(request: HttpRequest) -> User:
    return cast(User, request.user)
