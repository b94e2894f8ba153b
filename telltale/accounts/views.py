from typing import Any, cast

from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import PermissionDenied
from django.core.mail import EmailMessage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from engine import InputError
from jobs.mail import deliver
from knowledge import access
from pages.languages import speaking
from pages.languages.middleware import PARAMETER
from telltale.accounts import inviting
from telltale.accounts.forms import InvitationForm, ResetForm


class Account(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/account.html"
    success_url = reverse_lazy("account")
    success_message = _("Your password is changed.")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(may_invite=_may_invite(cast(User, self.request.user)), **context)


class Join(SuccessMessageMixin, auth.PasswordResetConfirmView):
    template_name = "accounts/join.html"
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")
    success_message = _("Welcome. Your password is set, and you are signed in.")


def _may_invite(user: User) -> bool:
    return user.is_superuser or access.bases_for(user, access.EDIT).exists()


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def invite(request: HttpRequest) -> HttpResponse:
    by = cast(User, request.user)
    if not _may_invite(by):
        raise PermissionDenied
    base = access.bases_for(by, access.EDIT).filter(slug=request.GET.get("base", "")).first()
    form = InvitationForm(by, request.POST if request.method == "POST" else None, initial={"base": base})
    context: dict[str, Any] = {"form": form, "base": base}
    if form.is_valid():
        language = form.cleaned_data.pop("language")
        try:
            user = inviting.invite(**form.cleaned_data, by=by)
        except InputError as error:
            form.add_error("name", str(error))
        else:
            text = _("You are invited to Telltale as %(name)s. Choose your password within a week:")
            context |= _sent(request, user, _("Your invitation to Telltale"), text, language)
            context["form"] = InvitationForm(by, initial={"base": base})
    return render(request, "accounts/invite.html", context, status=422 if form.errors else 200)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def reset(request: HttpRequest) -> HttpResponse:
    by = cast(User, request.user)
    if not by.is_superuser:
        raise PermissionDenied
    form = ResetForm(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            user = inviting.account_to_reset(form.cleaned_data["name"], by)
        except InputError as error:
            form.add_error("name", str(error))
        else:
            text = _("An administrator made this link for %(name)s. It sets a new password, within a week:")
            sent = _sent(request, user, _("Your password for Telltale"), text, form.cleaned_data["language"])
            context = {"form": ResetForm()} | sent
    return render(request, "accounts/reset.html", context, status=422 if form.errors else 200)


def _sent(request: HttpRequest, user: User, subject: Any, text: Any, language: str) -> dict[str, Any]:
    """Mails the link where that can be done, and gives what the page says of it."""
    link = request.build_absolute_uri(settings.SITE_URL + inviting.joining_path(user))
    link += f"?{PARAMETER}={language}" if language else ""
    with speaking(language):
        subject, body = str(subject), f"{text % {'name': user.username}}\n\n{link}\n"
    can_mail = settings.MAIL_CONFIGURED and user.email
    failure = deliver(EmailMessage(subject, body, to=[user.email])) if can_mail else None
    return {"invited": user, "link": link, "mailed": bool(can_mail) and not failure, "failure": failure}
