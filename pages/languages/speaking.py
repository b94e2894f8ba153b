"""The languages in force, during a request or while a mail is written.

There are two. The interface speaks the first wanted language that it has, and Django's `get_language` gives that.
A base may hold languages that the interface lacks, so it chooses for itself with `best_of`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.http import HttpRequest
from django.utils import translation

from pages.languages.catalogues import install, shipped
from pages.languages.tags import ENGLISH, bare, with_fallbacks

_wanted: ContextVar[tuple[str, ...]] = ContextVar("wanted", default=())


def wanted() -> tuple[str, ...]:
    """The reader's languages, best first. There are none on staff pages, in jobs and in commands."""
    return _wanted.get()


def best_of(languages: Iterable[str]) -> str | None:
    """The one that the reader wants most. Someone who asks for `pt` is content with `pt-BR`."""
    languages = list(languages)
    by_tag = {bare(each): each for each in reversed(languages)} | {each.lower(): each for each in languages}
    return next((by_tag[tag] for tag in wanted() if tag in by_tag), None)


@contextmanager
def speaking(*tags: str, interface: bool = True) -> Iterator[None]:
    """Use this in place of Django's `override`, which would not load our catalogues."""
    token = _wanted.set(with_fallbacks(tags))
    try:
        language = (interface and best_of(shipped())) or ENGLISH
        install(language)
        with translation.override(settings.LANGUAGE_CODE if language == ENGLISH else language):  # noqa: TID251
            yield
    finally:
        _wanted.reset(token)


def offer(request: HttpRequest, languages: Iterable[str]) -> None:
    """Have this page's chooser list a base's languages beside those of the interface."""
    request.offered_languages = [*offered(request), *languages]  # type: ignore[attr-defined]


def offered(request: HttpRequest | None) -> list[str]:
    return getattr(request, "offered_languages", [])
