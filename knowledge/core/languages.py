"""Languages, named by BCP 47 tags such as `it`, `de-AT` or `zh-Hant`."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from babel import Locale, localedata
from babel.core import get_global, parse_locale

from engine import InputError
from engine.messages import message as _
from knowledge.core.italics import as_written, plain_text

DEFAULT_LANGUAGE = "en"
MAX_LANGUAGES = 30  # of one base, beside its own
TAG_PATTERN = r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-([A-Z]{2}|[0-9]{3}))?$"  # language, script, region

_TYPED = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?")
_NO_LANGUAGE = frozenset({"und", "mul", "zxx"})  # undetermined, several, and none


class Translated(str):
    """A text that knows its language, and the plain text that it stands for."""

    __slots__ = ("language", "plain")
    language: str
    plain: str

    @classmethod
    def of(cls, text: str, language: str, plain: str) -> "Translated":
        made = cls(text)
        made.language, made.plain = language, plain
        return made


def untranslated(text: str) -> str:
    written = as_written(text)
    return plain_text(written.plain) if isinstance(written, Translated) else text


def language_of(text: str, plain: str) -> str:
    """Of one of a base's texts, given the language of those that are not translated."""
    written = as_written(text)
    return written.language if isinstance(written, Translated) else plain


def tag_of(typed: str) -> str:
    """The tag that someone means by `IT`, `pt_br`, `deu`, `Italian` or `italiano`."""
    if tag := known_tag(typed):
        return tag
    raise InputError(_("“{}” is not a known language. Write its code, such as it, de-AT or pt-BR.", typed[:40]))


@lru_cache(maxsize=256)
def known_tag(typed: str) -> str | None:
    english, text = Locale("en"), typed.strip().casefold()
    if parts := _TYPED.fullmatch(text):
        language, script, region = parts[1], (parts[2] or "").title(), (parts[3] or "").upper()
        if language not in english.languages:
            language = get_global("language_aliases").get(language, "")
        known = language in english.languages and language not in _NO_LANGUAGE
        if known and (not script or script in english.scripts) and (not region or region in english.territories):
            return "-".join(filter(None, [language, script, region]))
    tags = [tag for tag in map(str, english.languages) if re.fullmatch(TAG_PATTERN, tag) and tag not in _NO_LANGUAGE]
    in_english = (tag for tag in tags if english.languages[tag].casefold() == text)
    major = (tag for tag in tags if len(tag) == 2 and localedata.exists(tag))
    in_itself = (tag for tag in major if Locale(tag).languages.get(tag, tag).casefold() == text)
    return next(in_english, None) or next(in_itself, None)


def primary(tag: str) -> str:
    return tag.partition("-")[0].casefold()


def best_match(wanted: Iterable[str], offered: Sequence[str]) -> str | None:
    """The first wanted language that is offered: as it is, else without its region, else with another region."""
    for tag in (each.replace("_", "-").casefold() for each in wanted):
        if related := [each for each in offered if primary(each) == primary(tag)]:
            broader = [each for each in related if f"{tag}-".startswith(f"{each.casefold()}-")]
            return max(broader, key=len) if broader else related[0]
    return None


def fallbacks(tag: str) -> list[str]:
    """`de-AT` and then `de`."""
    parts = tag.split("-")
    return ["-".join(parts[:end]) for end in range(len(parts), 0, -1)]


def english_name(tag: str) -> str:
    """German (Austria), for the pages of editors."""
    english = Locale("en")
    language, region, script = parse_locale(tag, sep="-")[:3]
    details = ", ".join(filter(None, [english.scripts.get(script, script), english.territories.get(region, region)]))
    return english.languages.get(language, language) + (f" ({details})" if details else "")
