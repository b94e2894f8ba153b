"""The library of pictures, beside the places that they go."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from engine import InputError
from engine.messages import message as _
from jobs.progress import Progress
from jobs.queue import keep_upload
from knowledge import drafts
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from knowledge.workbench import library, rows
from knowledge.workbench.forms import MergingForm, Text
from knowledge.workbench.places import places_in
from knowledge.workbench.reports import keep_report
from knowledge.workbench.views import frame
from knowledge.workbench.views.working import submitted

LIBRARY_PAGE, PLACES_PAGE = 60, 40
BYTES_WITHOUT_A_JOB = 1_000_000


@frame.editor_page
def pictures(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    accepted = False
    if request.method == "POST":
        with frame.problems_shown(request):
            if reply := _change(request, base):
                return reply
            accepted = True
    text, findings = request.GET.get("q", ""), base.variables.filter(rows.ASKABLE)
    many = findings.count() > rows.MOST_LISTED
    among = rows.first(rows.searched(findings, text), rows.MOST_LISTED) if many else rows.ASKABLE
    document = rows.outline(base, rows.DIAGNOSES | among | rows.showing(), text)
    cut = many or any(len(each.states) >= rows.MOST_LISTED for each in document.variables)
    places, used = places_in(document), {picture.digest for picture in document.pictures()}
    lacking = [place for place in places if place.lacking]
    listed = lacking if request.GET.get("show") == "lacking" else places
    if wanted := fold(text):
        listed = [place for place in listed if wanted in fold(place.name)]
    every = list(base.pictures.order_by("-id"))
    stored = [picture for picture in every if not picture.removed or picture.digest in used]
    stored.sort(key=lambda picture: picture.digest in used)
    context = {
        "page": frame.page_of(request, listed, PLACES_PAGE),
        "library": frame.page_of(request, stored, LIBRARY_PAGE, "library"),
        "used": used,
        "accepted": accepted,
        "removed": [picture for picture in every if picture.removed and picture.digest not in used][:LIBRARY_PAGE],
        "uncredited": sum(not picture.credit for picture in stored),
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "lacking": len(lacking),
        "most_listed": rows.MOST_LISTED if cut else None,
        "batch": frame.report_at(request, base, library.PhotoBatch, "batch"),
    }
    return frame.show(request, base, "pictures", _("Pictures"), **context)


def _change(request: HttpRequest, base: KnowledgeBase) -> HttpResponse | None:
    form, user = request.POST, frame.user_of(request)
    if "detach" in form:
        place, _space, digest = form.get("detach", "").partition(" ")
        return _placed(request, library.detach_picture(base, user, digest, place))
    if "attach" in form:
        ticked = form.getlist("picture")
        if not (chosen := list(base.pictures.filter(digest__in=ticked))):
            raise InputError(_("First tick one or more pictures in the library."))
        return _placed(request, library.attach_pictures(base, user, chosen, form.get("attach", "")))
    if "credit_for" in form:
        return _credit(request, base)
    if not (photos := request.FILES.getlist("photos")):
        raise InputError(_("First choose some photos."))
    large = len(photos) > 3 or sum(photo.size or 0 for photo in photos) > BYTES_WITHOUT_A_JOB or drafts.is_large(base)
    arguments = {name: form.get(name, "")[:500] for name in ("credit", "licence")} | {"place": form.get("place", "")}
    # A browser sends only a file's own name, so the script lists the paths within a folder.
    paths = form.get("paths", "").splitlines()
    names = [path[-500:] for path in paths] if len(paths) == len(photos) else [photo.name for photo in photos]
    files = [(keep_upload(photo), name) for photo, name in zip(photos, names, strict=True)]
    return frame.run(request, base, take_photos, _("Adding the photos"), large, files=files, **arguments)


def _placed(request: HttpRequest, line: str) -> HttpResponse | None:
    """A credit that is typed and not yet given comes back in its box, so then the page is shown without a redirect."""
    messages.success(request, f"{line}.")
    return None if request.POST.get("their_credit") or request.POST.get("their_licence") else frame.again(request)


def _credit(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    form = request.POST
    ticked: list[str] = form.getlist("picture")
    edits = {name: text for name in ("credit", "licence") if (text := form.get(f"their_{name}", "").strip()[:500])}
    chosen = (
        base.pictures.filter(credit="")
        if form["credit_for"] == "uncredited"
        else base.pictures.filter(digest__in=ticked)
    )
    if not (edits and chosen):
        raise InputError(_("First tick one or more pictures in the library, and type a credit or a licence."))
    library.describe_pictures(base, frame.user_of(request), list(chosen), edits)
    return frame.again(request, _("Pictures credited: {:,}.", len(chosen)))


@frame.editor_job("workbench.add_pictures")
def take_photos(progress: Progress, base: KnowledgeBase, user: User, files: list[list[str]], **options: str) -> str:
    batch = library.take_photos(progress, base, user, files, **options)
    return frame.address("pictures", base, batch=keep_report(batch, user.pk, base.pk))


@frame.editor_page
def picture(request: HttpRequest, base: KnowledgeBase, digest: str) -> HttpResponse:
    stored = get_object_or_404(base.pictures, digest=digest)
    fields = {
        "caption": Text(_("Caption"), _("Also read out to people who cannot see the picture.")),
        "credit": Text(_("Credit"), _("Who took it.")),
        "licence": Text(_("Licence"), _("Such as CC BY 4.0.")),
        "drawing": forms.BooleanField(label=_("This is a drawing, not a photo"), required=False),
    }
    form = MergingForm(frame.posted(request), {name: getattr(stored, name) for name in fields}, fields)
    places = places_in(rows.outline(base, rows.DIAGNOSES | rows.showing(digest)))
    shown_at = [place.name for place in places if any(each.digest == digest for each in place.pictures)]

    def save() -> bool:
        if form.is_valid():
            library.describe_pictures(base, frame.user_of(request), [stored], form.edits)
            if "removed" in request.POST:  # of one that the draft does not show
                base.pictures.filter(digest=digest).update(removed=request.POST["removed"] == "1")
        return form.is_valid()

    if reply := submitted(request, base, save, frame.address("pictures", base)):
        return reply
    context = {"stored": stored, "form": form, "shown_at": shown_at}
    return frame.show(request, base, "picture", stored.name, tab="pictures", **context)
