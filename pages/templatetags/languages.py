"""The page's language, and the chooser. Every template has these without loading them."""

from datetime import datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

from babel.dates import format_skeleton
from django import template
from django.conf import settings
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from pages.htmx import page_behind
from pages.languages.catalogues import shipped
from pages.languages.middleware import PARAMETER
from pages.languages.numbers import for_typing
from pages.languages.speaking import best_of, offered, wanted
from pages.languages.tags import ENGLISH, direction_of, locale_of, name_of
from pages.languages.wording import listed

register = template.Library()
register.filter(for_typing)


@register.filter(expects_localtime=True)
def day(value: datetime | None) -> str:
    """2 Jan 2027, or 2. Jan. 2027."""
    return format_skeleton("yMMMd", value, value.tzinfo, locale=locale_of(get_language())) if value else ""


@register.filter(expects_localtime=True)
def moment(value: datetime | None) -> str:
    return listed([day(value), f"{value:%H:%M}"]) if value else ""


@register.simple_tag
def page_language() -> SafeString:
    """The attributes of `<html>`."""
    language = get_language()
    shown = "en-GB" if language == settings.LANGUAGE_CODE else language
    return format_html('lang="{}" dir="{}"', shown, direction_of(language))


@register.simple_tag(takes_context=True)
def language_chooser(context: template.Context) -> str:
    """Nothing on a staff page, where no language is wanted."""
    request = context.get("request")
    if not wanted() or (request and request.path.startswith("/api/")):
        return ""
    address = _address(request)
    return language_links({tag: address + tag for tag in (*shipped(), *map(str.lower, offered(request)))})


@register.simple_tag
def language_links(addresses: dict[str, str]) -> SafeString:
    """The chooser, from each language's address."""
    tags = sorted(addresses, key=name_of)
    current = best_of(tags) or ENGLISH
    links = format_html_join(
        "",
        '<a href="{}" lang="{}"{}>{}</a>',
        ((addresses[tag], tag, SafeString(' aria-current="true"' * (tag == current)), name_of(tag)) for tag in tags),
    )
    summary = format_html('<span class="visually-hidden">{} </span><span lang="{}">', _("Language:"), current)
    return format_html(
        '<details class="languages"><summary>{}{}</span></summary><div>{}</div></details>',
        summary,
        name_of(current),
        links,
    )


def _address(request: HttpRequest | None) -> str:
    """This page, lacking only the language. It has no path, since htmx changes that without redrawing the chooser."""
    path, query = "", request.META.get("QUERY_STRING", "") if request else ""
    if request and request.method == "POST":  # Its address may belong to a button, and be no page.
        _scheme, _host, path, query, _fragment = urlsplit(page_behind(request))
    return f"{path}?{urlencode([*parse_qsl(query, keep_blank_values=True), (PARAMETER, '')])}"
