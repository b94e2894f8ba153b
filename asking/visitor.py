"""Her pages. The session's secret address opens them, and a signed-in person's are hers alone."""

from contextlib import suppress
from datetime import datetime
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from asking import erasing, limits, mailing, sending
from asking.addresses import is_mailable, origin_of
from asking.desks import is_real, promise_of
from asking.forms import AddressForm
from asking.models import Desk, Enquiry, Mail
from asking.remembering import is_remembered, remember
from asking.thread import Thread
from diagnose import permissions
from diagnose.interview.views import with_session
from diagnose.models import Session
from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.access import View
from knowledge.views import stored_image
from pages.htmx import is_swap, leave_for
from pages.languages import best_of
from pages.languages.catalogues import shipped
from pages.languages.tags import ENGLISH
from pages.once import logs_request_id
from pages.removing import ask_first
from pages.senders import sender_of, takes_up_to


def hers(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, session: Session, **kwargs: Any) -> HttpResponseBase:
        if not is_real(session):
            raise Http404
        if not permissions.may_change(request.user, session):
            return access.refuse(request, session.base)
        return view(request, session, **kwargs)

    return with_session(guarded)


@takes_up_to(limits.BYTES_AT_ONCE)
@logs_request_id
@require_http_methods(["GET", "HEAD", "POST"])
@hers
def ask(request: HttpRequest, session: Session) -> HttpResponse:
    """A phone's outbox posts here too, and is told only whether that worked."""
    if request.method != "POST":
        return _page(request, session)
    from_outbox = "Outbox" in request.headers
    try:
        sending.ask(session, _submission(request, session))
    except InputError as error:
        if from_outbox:
            return JsonResponse({"problems": error.problems}, status=422)
        if is_swap(request):  # the form stays as it is, with her photos in it
            return render(request, "asking/ask.html#refusal", {"problems": error.problems})
        return _page(request, session, 422, problems=error.problems, typed=request.POST)
    response = HttpResponse(status=204) if from_outbox else leave_for(request, request.path)
    remember(request, response, session)
    return response


def _submission(request: HttpRequest, session: Session) -> sending.Submission:
    def field(name: str) -> str:
        return request.POST.get(name, "").replace("\0", "").replace("\r\n", "\n").strip()

    return sending.Submission(
        note=field("note"),
        files=request.FILES.getlist("photos"),
        address=field("address")[: limits.MAX_ADDRESS + 1],
        language=best_of([*shipped(), *session.version.languages]) or ENGLISH,
        request_id=field("request_id")[:64],
        at=_moment(field("at")),
        visitor=limits.visitor_key(sender_of(request)),
        origin=origin_of(request),
    )


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        if timezone.is_aware(moment := datetime.fromisoformat(text)):
            return moment
    return None


def _page(request: HttpRequest, session: Session, status: int = 200, **context: Any) -> HttpResponse:
    enquiry, desk = Enquiry.objects.filter(session=session).first(), Desk.objects.filter(base=session.base_id).first()
    context |= {"session": session, "offer": promise_of(desk) if desk and (enquiry or desk.is_open) else None}
    if enquiry:
        enquiry.session = session
        mistyped = {"address": enquiry.address} if enquiry.address and not is_mailable(enquiry.address) else None
        context = {"address_form": AddressForm(mistyped), "thread": Thread(enquiry), "enquiry": enquiry} | context
        context["remembered"] = is_remembered(request, session)
        if request.method == "GET":
            sending.mark_read(enquiry)
    return render(request, "asking/ask.html", context, status=status)


def _enquiry(session: Session) -> Enquiry:
    return get_object_or_404(Enquiry.objects.select_related("session"), session=session)


@require_POST
@hers
def address(request: HttpRequest, session: Session) -> HttpResponse:
    enquiry, form = _enquiry(session), AddressForm(request.POST)
    if "delete" in request.POST or not settings.MAIL_CONFIGURED:
        sending.set_address(enquiry, "")
    elif form.is_valid():
        sending.set_address(enquiry, form.cleaned_data["address"])
    else:
        return _page(request, session, 422, address_form=form)
    return redirect(enquiry.her_url)


@require_safe
@hers
def photo(request: HttpRequest, session: Session, photo: str) -> HttpResponse:
    return stored_image(get_object_or_404(erasing.photos_of(_enquiry(session)), token=photo).path)


@require_POST
@hers
def delete_photos(request: HttpRequest, session: Session) -> HttpResponse:
    """The one that is named, or else all."""
    enquiry = _enquiry(session)
    photos = erasing.photos_of(enquiry)
    photos = photos.filter(token=request.POST["photo"]) if "photo" in request.POST else photos
    if count := photos.count():
        words = {"question": _("Delete for good?"), "button": _("Delete"), "stays": _("Your request stays.")}
        goes = _("The photo that you chose") if "photo" in request.POST else _("Your photos ({})", count)
        if page := ask_first(request, goes=[goes], back=enquiry.her_url, **words):
            return page
        photos.delete()
    return redirect(enquiry.her_url)


@require_POST
@hers
def withdraw(request: HttpRequest, session: Session) -> HttpResponse:
    if enquiry := Enquiry.objects.filter(session=session).first():
        words = {"question": _("Withdraw your request?"), "button": _("Withdraw it")}
        goes, stays = erasing.contents(enquiry, for_her=True), _("Your answers and your result stay.")
        if page := ask_first(request, goes=goes, stays=stays, back=enquiry.her_url, **words):
            return page
        erasing.delete_enquiry(enquiry)
    return redirect(f"{reverse('asking:ask', args=[session.token])}?withdrawn")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def mail(request: HttpRequest, token: str) -> HttpResponse:
    """Where a mail's link leads. It shows nothing that any user wrote.

    Programs that scan mail follow its links, so only a button does anything.
    """
    sent = get_object_or_404(Mail.objects.exclude(mailbox=""), token=token)
    enquiry = mailing.enquiry_behind(sent)
    if request.method != "POST":
        return render(
            request, "asking/mail.html", {"opens": bool(enquiry), "stopped": mailing.is_stopped(sent.mailbox)}
        )
    if "open" in request.POST and enquiry:
        mailing.claim(sent)
        return redirect(enquiry.her_url)
    if "stop" in request.POST or "allow" in request.POST:
        mailing.set_stopped(sent, stopped="stop" in request.POST)
    return redirect(sent.url)
