"""Filling in the engine's messages in the reader's language, numbers included."""

from collections.abc import Iterable
from numbers import Real
from string import Formatter
from typing import Any

from django.conf import settings
from django.utils.formats import get_format
from django.utils.translation import get_language, gettext


class _WithLocalMarks(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        if not isinstance(value, Real):
            return text
        return text.translate({ord("."): get_format("DECIMAL_SEPARATOR"), ord(","): get_format("THOUSAND_SEPARATOR")})


def listed(names: Iterable[str]) -> str:
    # Translators: Between the items of a list.
    return gettext(", ").join(names)


def fill_in(code: str, /, *positional: Any, **named: Any) -> str:
    if get_language() in (settings.LANGUAGE_CODE, None):
        return code.format(*positional, **named)
    return _WithLocalMarks().format(gettext(code), *positional, **named)
