"""Tags that every template has without loading them."""

from django import template
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from pages.stamps import STAMP, TOKEN, account_of, stamp

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> str:
    """Takes the place of Django's tag, so that no form can be without its stamp."""
    token = str(context.get("csrf_token") or get_token(context.request))
    fields = '<input type="hidden" name="{}" value="{}"><input type="hidden" name="{}" value="{}">'
    return format_html(fields, TOKEN, token, STAMP, stamp(token, account_of(context.request)))


@register.simple_tag(takes_context=True)
def sign_in_url(context: template.Context) -> str:
    """Signing in leads back to this page."""
    request, address = context.get("request"), reverse("login")
    if request is None or request.method != "GET" or request.path.startswith("/accounts/"):
        return address
    return f"{address}?{urlencode({'next': request.get_full_path()})}"
