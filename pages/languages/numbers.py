"""Numbers as the reader types them, and as a field gives them back to her."""

import re
import unicodedata
from typing import Any

from django import forms
from django.utils.formats import get_format

from engine import InputError
from engine.messages import message as _

_ARABIC_MARKS = {"\N{ARABIC DECIMAL SEPARATOR}": ".", "\N{ARABIC THOUSANDS SEPARATOR}": " ", "\N{ARABIC COMMA}": ","}
_THREE_PLACES = re.compile(r"(?<![\d.,])([1-9]\d{0,2})([.,])(\d{3})(?![\d.,])")


def plain_digits(typed: str) -> str:
    """With 0 to 9 for the digits of any script, such as an Arabic keyboard's."""
    return "".join(str(unicodedata.decimal(each, _ARABIC_MARKS.get(each, each))) for each in typed)


def as_in_english(typed: str) -> str:
    """Either decimal mark is read in any language. But only the language tells what 1,250 and 1.250 mean."""
    text = plain_digits(typed)
    if get_format("DECIMAL_SEPARATOR") != "," or not (found := _THREE_PLACES.search(text)):
        return text
    whole, mark, rest = found.groups()
    if mark == ".":
        readings = whole + rest, f"{whole},{rest}"
        raise InputError(_("“{}” could be {} or {}. Write one of those.", found[0], *readings))
    return text.replace(found[0], f"{whole}.{rest}", 1)


def for_typing(number: float) -> str:
    """All its digits and no grouping, so that it is read back as the same number."""
    return f"{number:.12g}".replace(".", get_format("DECIMAL_SEPARATOR"))


class SmallNumberField(forms.FloatField):
    """For a number under 1,000, in which either mark is a decimal one.

    It is a text box, since a browser's own field for numbers follows the browser's language and drops the other mark.
    """

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})

    def to_python(self, value: Any) -> Any:
        return super().to_python(plain_digits(value).replace(",", ".") if isinstance(value, str) else value)

    def prepare_value(self, value: Any) -> Any:
        return for_typing(value) if isinstance(value, float) else value
