"""What the scripts of a saved guide ask of the server."""

from collections.abc import Callable
from functools import wraps
from tempfile import TemporaryFile

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from diagnose import permissions
from diagnose.interview.resuming import remember
from diagnose.models import Session
from diagnose.offline import exporting, saving, syncing
from diagnose.offline.guide import why_not
from diagnose.offline.sent import MAX_BYTES, SentSession
from engine import InputError
from engine.messages import message as _
from knowledge import access
from knowledge.models import KnowledgeBase
from pages.resuming import SIGNED_OUT
from pages.senders import NoRoom


@require_safe
@never_cache
def visitor(request: HttpRequest) -> HttpResponse:
    """Who is signed in, and the token that her posts need. A saved page can hold neither."""
    now = timezone.now().timestamp() * 1000
    who = {"account": request.user.pk or 0, "signedOut": SIGNED_OUT in request.COOKIES}
    return JsonResponse(who | {"token": get_token(request), "now": now})


@require_safe
@never_cache
def service_worker(request: HttpRequest) -> HttpResponse:
    return HttpResponse(saving.WORKER, content_type="text/javascript")


@require_safe
def device(request: HttpRequest) -> HttpResponse:
    return HttpResponse(saving.device_page())


@require_safe
@access.requires(access.VIEW)
def manifest(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    name = saving.name_of(base.current) if base.current else base.slug
    return JsonResponse(saving.manifest_of(name, base.get_absolute_url()), content_type="application/manifest+json")


def _of_guide(view: Callable[[HttpRequest, saving.Edition], HttpResponse]) -> access.View:
    """A script asks, so a refusal is no redirect. It tells the phone to give up its copy."""

    @wraps(view)
    def guarded(request: HttpRequest, slug: str) -> HttpResponse:
        base = _visible_base(request, slug)
        if base is None or base.current is None:
            return _closed()
        if reason := why_not(base.current):
            return _refusal(410, reason)
        public = base.visibility == KnowledgeBase.Visibility.PUBLIC
        return view(request, saving.edition_of(base.current, account=0 if public else request.user.pk or 0))

    return require_safe(never_cache(guarded))


@_of_guide
def listing(request: HttpRequest, edition: saving.Edition) -> HttpResponse:
    return JsonResponse(edition.listing)


@_of_guide
def page(request: HttpRequest, edition: saving.Edition) -> HttpResponse:
    """The header shows the phone if another edition has come out since it read the listing."""
    if "text/html" in request.headers.get("Accept", ""):  # a person, whose cases only a saved guide could send
        return redirect(edition.listing["address"])
    return HttpResponse(edition.page, headers={"Edition": edition.listing["edition"]})


@require_POST
@never_cache
def sync(request: HttpRequest, slug: str) -> HttpResponse:
    base = _visible_base(request, slug)
    if base is None:
        return _closed()
    body = request.body if request.content_type == "application/json" else b""  # a form's has been read already
    if len(body) > MAX_BYTES:
        return _refusal(413, _("This case is too large to be sent."))
    try:
        sent = SentSession.model_validate_json(body)
    except ValidationError as error:
        place = ".".join(str(part) for part in error.errors()[0]["loc"]) or "JSON"
        return _refusal(422, _("What this device kept of the case is damaged ({}). Enter it again.", place))
    session, version = permissions.find_session(sent.id), syncing.named_version(base, sent.version)
    if (session is None and sent.seen is not None) or (session and not _may_continue(session, base, sent)):
        return _refusal(410, _("This case has been deleted from the site."))
    if version is None:
        return _refusal(410, _("The site no longer has the version of the guide that this case used."))
    if reason := why_not(version):  # No phone has it, and a long log would take minutes.
        return _refusal(410, reason)
    owner = session.user_id if session else sent.account
    if owner and owner != request.user.pk:
        return _refusal(401, _("Sign in to the account that you used for this case."))
    try:
        user = request.user if owner and request.user.is_authenticated else None
        session = syncing.sync(sent, version, user, session)
    except NoRoom as error:
        refusal = _refusal(429, *error.problems)
        refusal["Retry-After"] = error.seconds
        return refusal
    except InputError as error:
        return _refusal(422, *error.problems)
    response = JsonResponse(syncing.handed_over(session))
    remember(request, response, session)
    return response


@require_safe
@access.requires(access.EDIT)
def static_site(request: HttpRequest, base: KnowledgeBase) -> HttpResponseBase:
    if base.current is None:
        raise Http404
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        exporting.write_zip(base.current, file)
    except InputError as error:
        context = {"problems": error.problems, "back": reverse("workbench:files", args=[base.slug])}
        return render(request, "problem.html", context, status=422)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{base.slug}-guide.zip")


def _visible_base(request: HttpRequest, slug: str) -> KnowledgeBase | None:
    base = KnowledgeBase.objects.select_related("current").filter(slug=slug).first()
    return base if base and access.allowed(request.user, base, access.VIEW) else None


def _closed() -> HttpResponse:
    return _refusal(404, _("This guide has been closed or deleted. If it is a private one, sign in."))


def _may_continue(session: Session, base: KnowledgeBase, sent: SentSession) -> bool:
    same = session.base_id == base.pk and sent.version.endswith(session.version.content_id)
    return same and syncing.goes_offline(session)


def _refusal(status: int, *problems: str) -> HttpResponse:
    return JsonResponse({"problems": [str(problem) for problem in problems]}, status=status)
