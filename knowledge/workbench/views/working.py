"""The one way of saving. A page is one form, and whichever button sends it, this happens in order:

1. What was changed is saved.
2. What was typed in a box for something new is added. The field `also` names that box's operation.
3. The button's own operation, `do`, runs, or is shown for a yes if it would remove work.
4. The page named by `then` opens, or else the same page.

Where something is refused, the page is shown again with all that was typed, and the reason beside it.
"""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from pydantic import TypeAdapter, ValidationError

from engine import InputError
from engine.messages import message as _
from jobs.progress import Progress
from knowledge import drafts
from knowledge.models import KnowledgeBase
from knowledge.workbench import replacing
from knowledge.workbench.operations import OPERATIONS, perform
from knowledge.workbench.reports import keep_report, read_report
from knowledge.workbench.views import frame

Button = tuple[str, dict[str, Any]]  # an operation and its arguments

_BUTTON = TypeAdapter(Button)
PRESET = ("role", "normal")  # boxes that hold something before anyone types


def submitted(
    request: HttpRequest, base: KnowledgeBase, save: Callable[[], bool] | None = None, then: str = ""
) -> HttpResponse | None:
    """The reply to the page's form, or None if the page is to be shown. `save` says whether all could be saved."""
    if request.method != "POST":
        return None
    with frame.problems_shown(request):
        if save and not save():
            raise InputError(_("Something is not saved yet. See the note in red."))
        return _operate(request, base, _buttons(request.POST), then)
    return None


def saved(request: HttpRequest, message: str = "") -> HttpResponse:
    """Go on to the page that she was leaving for, or back to this one. `then_post` is the address of a form."""
    if target := local(request.POST.get("then_post", "")):
        return redirect(target, preserve_request=True)
    target = local(request.POST.get("then", ""))
    if not target or target.startswith(reverse("admin:index")):  # other pages have no place for it
        messages.success(request, message or _("Saved."))
    return redirect(target or request.get_full_path())


def local(address: str) -> str:
    """The address, if it is a path on this site."""
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, None) else ""


def _buttons(form: QueryDict) -> list[Button]:
    pressed = [_button(form, form.get("do", ""))] if "do" in form else []
    typed = [
        (name, arguments)
        for name, arguments in (_button(form, text) for text in form.getlist("also"))
        if any(text.strip() for box, text in _boxes(form, name).items() if box not in PRESET)
        and not OPERATIONS[name].question
    ]
    return [each for each in typed if each not in pressed] + pressed


def _button(form: QueryDict, text: str) -> Button:
    try:
        name, arguments = _BUTTON.validate_json(text)
    except ValidationError:
        name, arguments = "", {}
    if name not in OPERATIONS:
        raise InputError(_("The page sent something that cannot be read. Reload it."))
    return name, arguments | _boxes(form, name)


def _boxes(form: QueryDict, operation: str) -> dict[str, str]:
    """The fields `OPERATION.ARGUMENT`."""
    return {key.removeprefix(f"{operation}."): form.get(key, "") for key in form if key.startswith(f"{operation}.")}


def _operate(request: HttpRequest, base: KnowledgeBase, buttons: list[Button], then: str) -> HttpResponse | None:
    user, back, lines = frame.user_of(request), request.get_full_path(), []
    if buttons and drafts.is_large(base):
        *first, (name, arguments) = buttons
        options = {"name": name, "arguments": arguments, "back": back, "then": then, "first": first}
        return frame.run(request, base, operate, _("Changing the draft"), True, **options)
    for name, arguments in buttons:
        try:
            if OPERATIONS[name].question:
                return redirect(asking(base, user, replacing.ask(base, user, name, arguments, back, then)))
            lines.append(f"{perform(base, user, name, arguments)}.")
        except InputError as error:
            if not _boxes(request.POST, name):
                raise
            request.refused = {name: error.problems}  # type: ignore[attr-defined]
            return None
        form = request.POST.copy()
        for box in _boxes(form, name):  # so that they come back empty if a later one is refused
            del form[f"{name}.{box}"]
        request.POST = form  # type: ignore[assignment]
    return saved(request, " ".join(lines))


def asking(base: KnowledgeBase, user: User, pending: replacing.Pending) -> str:
    """The address of the page that asks for a yes."""
    return frame.address("confirm", base, change=keep_report(pending, user.pk, base.pk))


@frame.editor_job("workbench.operate")
def operate(
    progress: Progress,
    base: KnowledgeBase,
    user: User,
    name: str,
    arguments: dict[str, Any],
    back: str,
    then: str = "",
    first: list[Button] | None = None,
) -> str:
    for button in first or []:
        perform(base, user, *button)
    if OPERATIONS[name].question:
        return asking(base, user, replacing.ask(base, user, name, arguments, back, then))
    perform(base, user, name, arguments)
    return back


@frame.editor_page
def confirm(request: HttpRequest, base: KnowledgeBase) -> HttpResponse:
    if not (pending := frame.report_at(request, base, replacing.Pending, "change")):
        return redirect(frame.address("overview", base))
    if request.method == "POST":
        token, large = request.GET["change"], drafts.is_large(base)
        return frame.run(request, base, go_ahead, _("Changing the draft"), large, token=token)
    done = replacing.is_done(base, frame.user_of(request), pending)
    return frame.show(request, base, "confirm", pending.question, pending=pending, done=done)


@frame.editor_job("workbench.go_ahead")
def go_ahead(progress: Progress, base: KnowledgeBase, user: User, token: str) -> str:
    pending = read_report(replacing.Pending, token, user.pk, base.pk)
    changed = replacing.go_ahead(base, user, pending)
    return asking(base, user, changed) if changed else pending.then
