"""The editors' pages. They never show her e-mail address, nor her session's, with which one could act as her."""

from copy import copy
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, When
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from asking import answering, desks, erasing, limits
from asking.forms import AnswerForm, DeskForm
from asking.gaps import gaps_among
from asking.models import Desk, Enquiry, Mail, Post
from asking.thread import Thread
from diagnose.cases.finding import case_gaps, diagnosis_name
from diagnose.cases.report import CaseReport
from diagnose.core.reasoning import listed_diagnoses
from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.access import View
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled
from knowledge.views import stored_image
from knowledge.workbench.views.frame import again, editor_page, page_of, posted, user_of
from pages.languages.tags import locale_of
from pages.removing import ask_first

REQUESTS_A_PAGE = 25
GAPS_LISTED = 100
NEARLY_FULL = 20 * limits.MB  # about one request's worth of large photos


def enquiries_for(user: access.Visitor) -> QuerySet[Enquiry]:
    return Enquiry.objects.filter(base__in=access.bases_for(user, access.EDIT))


def with_enquiry(view: View) -> View:
    """Turns `view(request, enquiry, …)` into a view of its number, for its base's editors."""

    @wraps(view)
    def guarded(request: HttpRequest, number: int, **kwargs: Any) -> HttpResponseBase:
        found = enquiries_for(request.user).select_related("base", "session__version", "session__case__base__current")
        if enquiry := found.filter(pk=number).first():
            return view(request, enquiry, **kwargs)
        return render(request, "asking/editors/gone.html", {"text": request.POST.get("text")}, status=404)

    return never_cache(login_required(guarded))


@require_safe
@never_cache
@login_required
def inbox(request: HttpRequest) -> HttpResponse:
    """What waits, with the oldest first, and then the rest, with the latest first."""
    bases = list(access.bases_for(request.user, access.EDIT).filter(desk__isnull=False).select_related("desk"))
    slug, lacking = request.GET.get("base", ""), request.GET.get("lacking", "")
    chosen = enquiries_for(request.user).filter(Q(base__slug=slug) if slug else Q())
    gaps = gaps_among(chosen)
    if lacking:
        rules = [gap.rule for gap in gaps if fold(gap.name) == fold(lacking)]
        chosen = chosen.filter(Q(*rules, _connector=Q.OR)) if rules else chosen.none()
    waits = Q(state=Enquiry.State.WAITING)
    rows = chosen.select_related("base", "session__case__base__current").annotate(
        note=Subquery(Post.objects.filter(enquiry=OuterRef("pk"), kind=Post.Kind.ASKED).values("text")[:1]),
        mail=Subquery(Mail.objects.filter(post__enquiry=OuterRef("pk")).order_by("-pk").values("status")[:1]),
        photos=Count("posts__attachments"),
    )
    rows = rows.order_by(Case(When(waits, then=F("waiting_since"))).asc(nulls_last=True), "-updated_at", "pk")
    page = page_of(request, rows, REQUESTS_A_PAGE)
    context = {
        "page": page,
        "rows": [(row, _confirmed(row), _language(row)) for row in page],
        "waiting": chosen.filter(waits).count(),
        "bases": bases,
        "slug": slug,
        "lacking": lacking,
        "gaps": gaps[:GAPS_LISTED],
        "notice": Mail.objects.filter(editor=user_of(request)).last(),
    }
    return render(request, "asking/editors/inbox.html", context)


def _confirmed(enquiry: Enquiry) -> str:
    return diagnosis_name(enquiry.session.case, enquiry.session.case.confirmed)


def _language(enquiry: Enquiry) -> str:
    locale = locale_of(enquiry.language)
    return (locale and locale.english_name) or enquiry.language


@require_http_methods(["GET", "HEAD", "POST"])
@with_enquiry
def answer(request: HttpRequest, enquiry: Enquiry) -> HttpResponse:
    case = enquiry.session.case
    # Read before the posts are, so that it never vouches for one that the page lacks.
    standing = answering.standing(enquiry)
    form = AnswerForm(case, posted(request), initial={"shown": standing})
    if form.is_valid():
        shown, text, look = form.cleaned_data["shown"], form.cleaned_data["text"], "again" in request.POST
        try:
            answering.answer(enquiry, user_of(request), shown, text, label=form.label, again=look)
        except InputError as error:
            form.add_error(None, str(error))
            form.data = request.POST.dict() | {"shown": standing}  # she has now been told
        else:
            return again(request, _("You have asked for another look.") if look else _("Your reply is sent."))
    thread = Thread(enquiry)
    as_sent = copy(enquiry.session)
    as_sent.entries = thread.hers[-1].entries
    current = case.base.current
    context = {
        "enquiry": enquiry,
        "thread": thread,
        "form": form,
        "standing": standing,
        "report": CaseReport(as_sent),
        "language": _language(enquiry),
        "confirmed": _confirmed(enquiry),
        "is_gap": bool(case_gaps(case)),
        "diagnoses": listed_diagnoses(compiled(current)) if current else [],
        "gaps": gaps_among(enquiry.base.enquiries.all())[:GAPS_LISTED],
        "next": enquiries_for(request.user).filter(state=Enquiry.State.WAITING).order_by("waiting_since").first(),
    }
    return render(request, "asking/editors/answer.html", context, status=422 if form.errors else 200)


@require_POST
@with_enquiry
def settle(request: HttpRequest, enquiry: Enquiry) -> HttpResponse:
    try:
        answering.settle(enquiry, request.POST.get("shown", ""))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(enquiry)


@require_POST
@with_enquiry
def delete(request: HttpRequest, enquiry: Enquiry) -> HttpResponse:
    words = {"question": _("Delete this request for good?"), "button": _("Delete it for good")}
    stays = _("The case stays, with its answers and any confirmed diagnosis. Whoever asked is not told.")
    goes = erasing.contents(enquiry, for_her=False)
    if page := ask_first(request, goes=goes, stays=stays, back=enquiry.get_absolute_url(), **words):
        return page
    erasing.delete_enquiry(enquiry)
    messages.success(request, _("The request is deleted."))
    return redirect("asking:inbox")


@require_safe
@with_enquiry
def photo(request: HttpRequest, enquiry: Enquiry, photo: str) -> HttpResponse:
    return stored_image(get_object_or_404(erasing.photos_of(enquiry), token=photo).path)


@editor_page
def desk(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    stored = Desk.objects.filter(base=base).first() or Desk()
    form = DeskForm(posted(request), initial={name: getattr(stored, name) for name in DeskForm.base_fields})
    if form.is_valid():
        desks.set_desk(base, user_of(request), **form.cleaned_data)
        return again(request, _("Saved. It holds at once, with no publishing."))
    context = {
        "base": base,
        "title": _("Ask an expert"),
        "tab": "asking",
        "form": form,
        "answerers": desks.answerers(base),
        "by_mail": settings.MAIL_CONFIGURED,
        "waiting": base.enquiries.filter(state=Enquiry.State.WAITING).count(),
        "full": limits.room_in(base.pk) < NEARLY_FULL,
    }
    return render(request, "asking/editors/desk.html", context, status=422 if form.errors else 200)
