"""Text for people that remembers its code and its values, so that it can be stored and worded again when shown.

As in gettext, a message's code is its English template. Modules import `message` as `_`, which is the name that
translation tools look for:

>>> problem = message("“{name}” has {count:,} rows.", name="cases.csv", count=1200)
>>> problem
'“cases.csv” has 1,200 rows.'
>>> stored(problem)
{'$code': '“{name}” has {count:,} rows.', 'values': {'name': 'cases.csv', 'count': 1200}}
"""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import numpy as np

CODE = "$code"  # marks a stored message among other JSON

_fill_in: Callable[..., str] = str.format


def translate_with(fill_in: Callable[..., str]) -> None:
    """Word all messages from now on by `fill_in`, which does as `str.format` does, in the reader's language."""
    global _fill_in
    _fill_in = fill_in


class Styled(str):
    """Plain text that has another form in HTML, where a name in it is italic. Templates ask for that by `__html__`."""

    html: str

    def __html__(self) -> str:
        return self.html


class Message(str):
    code: str
    values: list[Any] | dict[str, Any]

    def __add__(self, other: str) -> str:
        return message("{}{}", self, other) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return message("{}{}", other, self) if isinstance(other, str) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return worded, (stored(self),)


class _StyledMessage(Message, Styled):
    def __html__(self) -> str:
        values: dict[Any, Any] = self.values if isinstance(self.values, dict) else dict(enumerate(self.values))
        marks = {place: f"\0{place}\0" for place, value in values.items() if isinstance(value, Styled)}
        filled, named = values | marks, isinstance(self.values, dict)
        html = escape(_fill_in(self.code, **filled) if named else _fill_in(self.code, *filled.values()))
        for place, mark in marks.items():
            html = html.replace(mark, values[place].__html__())
        return html


def message(code: str, /, *positional: Any, **named: Any) -> str:
    """The template of `code`, filled in by `str.format` with either positional or named values."""
    kind = _StyledMessage if any(isinstance(value, Styled) for value in (*positional, *named.values())) else Message
    text = kind(_fill_in(code, *positional, **named))
    text.code, text.values = code, named or list(positional)
    return text


def joined(separator: str, parts: Iterable[str]) -> str:
    """As `str.join`, which would forget the codes. Empty parts are left out."""
    filled = [part for part in parts if part]
    return message(separator.join(["{}"] * len(filled)), *filled) if filled else ""


def stored(content: Any) -> Any:
    """JSON content with every message in it, at any depth, as its code and its values."""
    if isinstance(content, Message):
        return {CODE: content.code, "values": _converted(content.values, _stored_value)}
    return _converted(content, stored)


def worded(content: Any) -> Any:
    """The reverse of `stored`, in the language of whoever reads it now."""
    if not (isinstance(content, dict) and isinstance(content.get(CODE), str)):
        return _converted(content, worded)
    values = worded(content["values"])
    return message(content[CODE], **values) if isinstance(values, dict) else message(content[CODE], *values)


def _converted(content: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(content, dict):
        return {key: convert(value) for key, value in content.items()}
    return [convert(value) for value in content] if isinstance(content, list | tuple) else content


def _stored_value(value: Any) -> Any:
    """Numbers stay numbers, since the template may format them. Anything else becomes its text."""
    if isinstance(value, ValueError) and len(value.args) == 1:
        value = value.args[0]  # an error that is quoted keeps its own code
    if isinstance(value, np.generic):
        value = value.item()
    return stored(value) if isinstance(value, Message | int | float) else str(value)
