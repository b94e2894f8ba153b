"""The caller's cases and keys."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.errors import HttpError

from diagnose.api import asking, shapes
from diagnose.api.replies import Json
from diagnose.cases import keeping
from diagnose.cases.finding import case_gaps, search_cases
from diagnose.cases.keys import revoke_key
from diagnose.cases.report import CaseReport, latest_session
from diagnose.confirming import confirm
from diagnose.models import ApiKey, Case, Photo
from diagnose.permissions import find_case, owns
from engine.messages import message as _
from knowledge.core.copies import MAX_BYTES
from knowledge.views import stored_image

router = Router()
CASE = shapes.replies(shapes.CaseInFull)
NO_CAPTION: Any = Form("")
NOTHING = shapes.replies(None, 204)


def _open(request: HttpRequest, code: str, *, owner_only: bool = False) -> Case:
    case = find_case(request.user, code)
    if case is None:
        raise Http404(_("No case with that code is open to you."))
    if owner_only and not owns(request.user, case):
        raise HttpError(403, _("Only the owner of a case can do this."))
    return case


def _in_full(request: HttpRequest, case: Case) -> Json:
    session, mine = latest_session(case), owns(request.user, case)
    return vars(case) | {
        "base": case.base,
        "unlisted": case_gaps(case),
        "version": session.version.number if session else None,
        "entries": session.trail.entries.values() if session else [],
        "sessions": list(case.sessions.order_by("id").values_list("token", flat=True)) if mine else [],
        "photos": [_photo(case, photo) for photo in case.photos.all()],
        "history": case.confirmations.select_related("user")[: asking.MAX_ROWS],
    }


def _photo(case: Case, photo: Photo) -> Json:
    url = reverse("api:photo", args=[case.code, photo.token])
    return {"token": photo.token, "caption": photo.caption, "url": url}


@router.get("/cases", response=shapes.replies(list[shapes.Case]), summary="List or search your cases")
def list_cases(request: HttpRequest, page: Query[asking.Page], q: asking.Name = "") -> list[Case]:
    return page.of(search_cases(cast(User, request.user), q))


@router.get("/cases/{slug:code}", response=CASE, summary="Show a case")
def show(request: HttpRequest, code: str) -> Json:
    """One of your own, or any case of a knowledge base that you edit or evaluate."""
    return _in_full(request, _open(request, code))


@router.patch("/cases/{slug:code}", response=CASE, summary="Change a case's title or notes")
def describe(request: HttpRequest, code: str, sent: asking.NotesIn) -> Json:
    case = _open(request, code, owner_only=True)
    keeping.describe_case(case, **{"title": case.title, "notes": case.notes} | sent.model_dump(exclude_none=True))
    return _in_full(request, case)


@router.delete("/cases/{slug:code}", response=NOTHING, summary="Delete a case")
def delete(request: HttpRequest, code: str) -> Status:
    keeping.delete_case(_open(request, code, owner_only=True))
    return Status(204, None)


@router.put("/cases/{slug:code}/confirmation", response=CASE, summary="Record the confirmed diagnosis")
def record_confirmation(request: HttpRequest, code: str, sent: asking.ConfirmationIn) -> Json:
    case = _open(request, code)
    label = sent.diagnosis if isinstance(sent.diagnosis, str) else "|".join(sent.diagnosis)
    confirm(case, label, cast(User, request.user), sent.note)
    return _in_full(request, case)


@router.get("/cases/{slug:code}/report", response=shapes.replies(shapes.Report), summary="Report on a case")
def report(request: HttpRequest, code: str) -> Json:
    case = _open(request, code)
    session = latest_session(case)
    if session is None:
        raise Http404(_("This case has no session to report on."))
    return {"text": CaseReport(session, case).text}


@router.post("/cases/{slug:code}/photos", response=shapes.replies(shapes.Photo, 201), summary="Attach a photo")
def add_photo(request: HttpRequest, code: str, photo: File[UploadedFile], caption: asking.Name = NO_CAPTION) -> Status:
    case = _open(request, code, owner_only=True)
    return Status(201, _photo(case, keeping.add_photo(case, photo.read(MAX_BYTES + 1), str(photo.name), caption)))


@router.get(
    "/cases/{slug:code}/photos/{slug:token}",
    response=shapes.replies(None),
    summary="Fetch a photo",
    url_name="photo",
    openapi_extra={"responses": {200: {"content": {"image/webp": {}}}}},
)
def fetch_photo(request: HttpRequest, code: str, token: str) -> HttpResponse:
    return stored_image(get_object_or_404(_open(request, code).photos, token=token).path)


@router.delete("/cases/{slug:code}/photos/{slug:token}", response=NOTHING, summary="Remove a photo", url_name="photo")
def remove_photo(request: HttpRequest, code: str, token: str) -> Status:
    keeping.remove_photo(get_object_or_404(_open(request, code, owner_only=True).photos, token=token))
    return Status(204, None)


@router.get("/keys", response=shapes.replies(list[shapes.Key]), summary="List your keys")
def list_keys(request: HttpRequest, page: Query[asking.Page]) -> list[ApiKey]:
    """Keys are made on the page /accounts/keys/ only, so that a stolen one cannot make another."""
    return page.of(ApiKey.objects.filter(user=request.user.pk))


@router.delete("/keys/{int:number}", response=NOTHING, summary="Revoke a key")
def revoke(request: HttpRequest, number: int) -> Status:
    revoke_key(get_object_or_404(ApiKey, pk=number, user=request.user))
    return Status(204, None)
