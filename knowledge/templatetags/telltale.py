"""Filters and tags that every template can use without loading them."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString

from charts.numbers import percentage
from knowledge import access
from knowledge.core.document import Picture
from knowledge.core.italics import capitalised, plain_text, styled

NEARLY_CERTAIN = 0.999

register = template.Library()


@register.filter
def percent(probability: float | None) -> str:
    """Only an exact 0 is shown as 0%, and nothing as 100%: a posterior of 1 may itself be rounding."""
    return "–" if probability is None or isinstance(probability, str) else percentage(min(probability, NEARLY_CERTAIN))


@register.filter
def italics(text: str) -> SafeString:
    """For a base's text that is read straight from its field, such as a question. A `name` needs no filter."""
    return SafeString(conditional_escape(styled(text or "")))


@register.filter
def unmarked(text: str) -> str:
    """Before a text is cut short, which could leave half a pair of stars."""
    return plain_text(text or "")


@register.filter(is_safe=True)
def capfirst(text: Any) -> str:
    """In place of Django's own, which would lose the italics of a name."""
    return capitalised(text if isinstance(text, str) else str(text))


@register.filter
def has_workbench(user: access.Visitor) -> bool:
    return access.has_workbench(user)


@register.simple_tag
def bar(probability: float) -> SafeString:
    """A probability bar. It is decoration: put the number beside it."""
    return format_html('<progress class="bar" value="{}" max="1" aria-hidden="true"></progress>', f"{probability:.3f}")


@register.simple_tag
def picture_url(slug: str, digest: str, size: int = 640) -> str:
    return reverse("picture", args=[slug, digest, size])


@register.simple_tag
def picture(slug: str, shown: Picture | Any, alt: str | None = None, sizes: str = "12rem") -> SafeString:
    """A responsive image of anything with a digest and a caption."""
    digest, caption = (
        (shown["digest"], shown.get("caption", "")) if isinstance(shown, dict) else (shown.digest, shown.caption)
    )
    small, large = picture_url(slug, digest, 320), picture_url(slug, digest, 640)
    return format_html(
        '<img class="picture" src="{0}" srcset="{0} 320w, {1} 640w" sizes="{2}" alt="{3}" loading="lazy">',
        small,
        large,
        sizes,
        plain_text(caption) if alt is None else alt,
    )
