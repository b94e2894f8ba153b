"""The pages of a signed-in user's cases and API keys."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from diagnose.cases import keeping
from diagnose.cases.finding import diagnosis_name, listed, search_cases
from diagnose.cases.forms import CaptionForm, ConfirmationForm, KeyForm, NotesForm
from diagnose.cases.keys import create_key, revoke_key
from diagnose.cases.report import CaseReport, latest_session
from diagnose.confirming import confirm
from diagnose.core.reasoning import listed_diagnoses
from diagnose.models import ApiKey, Case, new_token
from diagnose.permissions import find_case, owns
from engine import InputError
from engine.messages import message as _
from jobs.queue import keep_upload, start_job
from knowledge import access
from knowledge.access import View
from knowledge.pictures import MAX_BYTES
from knowledge.versions import compiled
from knowledge.views import stored_image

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
    if text and (case := find_case(request.user, text)):
        return redirect(case)
    page = Paginator(search_cases(_user(request), text), CASES_A_PAGE).get_page(request.GET.get("page"))
    may_confirm = access.bases_for(request.user, access.CONFIRM).exists()
    context = {"page": page, "rows": listed(page), "q": text, "may_confirm": may_confirm}
    return render(request, "cases/list.html", context)


@require_safe
@with_case()
def detail(request: HttpRequest, case: Case) -> HttpResponse:
    return _detail(request, case)


def _detail(request: HttpRequest, case: Case, status: int = 200, **forms: Any) -> HttpResponse:
    session = latest_session(case)
    history = case.confirmations.select_related("user")[:100]
    context = {
        "case": case,
        "mine": owns(request.user, case),
        "report": CaseReport(session, case) if session else None,
        "confirmed": diagnosis_name(case, case.confirmed),
        "history": [(line, diagnosis_name(case, line.diagnosis)) for line in history],
        "may_correct": not case.verified or access.allowed(request.user, case.base, access.CONFIRM),
        "diagnoses": listed_diagnoses(compiled(case.base.current)) if case.base.current else [],
        "photos": case.photos.all(),
        "notes_form": NotesForm(initial={"title": case.title, "notes": case.notes}),
        "confirmation_form": ConfirmationForm(),
        "caption_form": CaptionForm(),
    }
    return render(request, "cases/detail.html", context | forms, status=status)


@require_POST
@with_case(owner_only=True)
def save_notes(request: HttpRequest, case: Case) -> HttpResponse:
    form = NotesForm(request.POST)
    if not form.is_valid():
        return _detail(request, case, 422, notes_form=form)
    keeping.describe_case(case, **form.cleaned_data)
    messages.success(request, _("The notes are saved."))
    return redirect(case)


@require_POST
@with_case()
def save_confirmation(request: HttpRequest, case: Case) -> HttpResponse:
    form, withdrawing = ConfirmationForm(request.POST), "withdraw" in request.POST
    form.fields["diagnosis"].required = not withdrawing
    if form.is_valid():
        try:
            label = "" if withdrawing else form.cleaned_data["diagnosis"]
            confirm(case, label, _user(request), form.cleaned_data["note"])
        except InputError as error:
            form.add_error("diagnosis", str(error))
    if form.errors:
        return _detail(request, case, 422, confirmation_form=form)
    messages.success(request, _("The confirmation is withdrawn.") if withdrawing else _("The diagnosis is recorded."))
    return redirect(case)


@require_POST
@with_case(owner_only=True)
def upload_photos(request: HttpRequest, case: Case) -> HttpResponse:
    form, files = CaptionForm(request.POST), request.FILES.getlist("photos")
    if not files:
        form.add_error(None, _("Choose at least one photo."))
    if not form.is_valid():
        return _detail(request, case, 422, caption_form=form)
    caption = form.cleaned_data["caption"]
    if len(files) > PHOTOS_WITHOUT_A_JOB:
        uploads = [[keep_upload(file), file.name, new_token()] for file in files]
        arguments: dict[str, Any] = {"case_id": case.pk, "caption": caption, "uploads": uploads}
        return redirect(start_job(keeping.add_uploaded_photos, _("Adding photos"), user=_user(request), **arguments))
    for file in files:
        try:
            keeping.add_photo(case, file.read(MAX_BYTES + 1), str(file.name), caption)
        except InputError as error:
            messages.error(request, str(error))
    return redirect(case)


@require_safe
@with_case()
def photo(request: HttpRequest, case: Case, token: str) -> HttpResponse:
    return stored_image(get_object_or_404(case.photos, token=token).path)


@require_POST
@with_case(owner_only=True)
def discard_photo(request: HttpRequest, case: Case, token: str) -> HttpResponse:
    keeping.remove_photo(get_object_or_404(case.photos, token=token))
    return redirect(case)


@require_POST
@with_case(owner_only=True)
def delete(request: HttpRequest, case: Case) -> HttpResponse:
    keeping.delete_case(case)
    messages.success(request, _("Case {code} is deleted.", code=case.code))
    return redirect("cases:list")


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
    revoke_key(key)
    messages.success(request, _("The key “{name}” no longer works.", name=key.name))
    return redirect("cases:keys")


def _user(request: HttpRequest) -> User:
    return cast(User, request.user)
