"""Language tags, such as `de` or `pt-br`, and what Unicode's CLDR knows of each."""

import re
from collections.abc import Iterable
from functools import lru_cache

from babel import Locale, UnknownLocaleError

ENGLISH = "en"  # the language of the source, which needs no catalogue
_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}")


def is_tag(text: str) -> bool:
    return _TAG.fullmatch(text) is not None


def bare(tag: str) -> str:
    """The language without its region or script."""
    return tag.partition("-")[0].lower()


def with_fallbacks(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag followed by its bare language, so that someone who asks for `de-at` is given `de` before English."""
    return tuple(dict.fromkeys(each for tag in map(str.lower, tags) if is_tag(tag) for each in (tag, bare(tag))))


@lru_cache(maxsize=256)
def locale_of(tag: str) -> Locale | None:
    for each in with_fallbacks([tag]):
        try:
            return Locale.parse(each, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
    return None


@lru_cache(maxsize=256)
def name_of(tag: str) -> str:
    """A language's name in itself, or its tag if CLDR lacks it."""
    locale = locale_of(tag)
    name = locale and (locale.display_name if "-" in tag else locale.language_name)
    return name[0].upper() + name[1:] if name else tag


@lru_cache(maxsize=256)
def direction_of(tag: str) -> str:
    locale = locale_of(tag)
    return locale.text_direction if locale else "ltr"


@lru_cache(maxsize=256)
def percent_signs(tag: str) -> tuple[str, str]:
    """What stands before and after the number: 5% in English, 5 % in German, %5 in Turkish."""
    pattern = (locale_of(tag) or Locale(ENGLISH)).percent_formats[None]
    return pattern.prefix[0], pattern.suffix[0]
