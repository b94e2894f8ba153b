"""The one markup that a base's text has: `*Genetta genetta*` is italic. A backslash before it keeps the stars.

The stars must enclose whole words and begin with a letter, so `5*3*2`, `HLA-B*27`, `p < .05*` and `**this**` stay text.
"""

import re
from collections.abc import Iterable
from html import escape

from engine.messages import Styled

LONGEST = 300  # characters in italics; it keeps the search for the closing star short

Run = tuple[str, bool]  # some text, and whether it is italic

_MARKED = re.compile(rf"(\\)?(?<![\w*])\*((?=[^\W\d_]|×)[^*\n]{{1,{LONGEST}}}(?<![\s\\]))\*(?![\w*])")
_WORDS = re.compile(r"(?:[^\W\d_]|×)(?:.*[^\s\\])?")


class Name(Styled):
    """A text without its stars, which is right wherever it goes. In a template it has its italics."""

    marked: str

    def __html__(self) -> str:
        return "".join(f"<i>{escape(part)}</i>" if italic else escape(part) for part, italic in runs(self))


def styled(text: str) -> str:
    """What people see of a text as a base holds it."""
    if "*" not in text or isinstance(text, Styled):
        return text
    name = Name(plain_text(text))
    name.marked = text
    return name


def capitalised(text: str) -> str:
    """With a capital first, unless it begins in italics, as the epithet of a species does."""
    if not isinstance(text, Styled):
        return text[:1].upper() + text[1:]
    if (html := text.__html__()).startswith("<i>"):
        return text
    made = Styled(text[:1].upper() + text[1:])
    made.html = html[:1].upper() + html[1:]
    return made


def as_written(text: str) -> str:
    """With its marks, for a field in which it is edited."""
    return text.marked if isinstance(text, Name) else text


def runs(text: str) -> list[Run]:
    text, found, position = as_written(text), [], 0
    for match in _MARKED.finditer(text):
        found += [(text[position : match.start()], False), (match[0][1:], False) if match[1] else (match[2], True)]
        position = match.end()
    return [run for run in [*found, (text[position:], False)] if run[0]]


def plain_text(text: str) -> str:
    return "".join(part for part, _italic in runs(text)) if "*" in text else text


def literal(text: str) -> str:
    """Text from elsewhere, written so that nothing in it is markup."""
    return _MARKED.sub(lambda match: "\\" + match[0], text)


def marked(parts: Iterable[Run]) -> str:
    """The reverse of `runs`. Italics that the stars cannot express, such as half a word, are left out."""
    joined: list[Run] = []
    for text, italic in parts:
        if joined and joined[-1][1] == italic:
            joined[-1] = joined[-1][0] + text, italic
        elif text:
            joined.append((text, italic))
    written, whole, done, position = "", "".join(text for text, _italic in joined), 0, 0
    for text, italic in joined:
        if italic and (words := _WORDS.search(text)):
            start, stop = position + words.start(), position + words.end()
            attempt = f"{written}{literal(whole[done:start])}*{words[0]}*"
            if plain_text(attempt + literal(whole[stop:])) == whole:
                written, done = attempt, stop
        position += len(text)
    return written + literal(whole[done:])
