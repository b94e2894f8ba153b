"""The HTML and RTF in a key's texts. Italics and line breaks are kept, and all other markup is dropped."""

import html
import re
from collections.abc import Iterable, Iterator

from knowledge.core.italics import Run, literal, marked, runs
from knowledge.core.tabular.sheet import cleaned, one_line

MOST_RUNS = 200  # in a paragraph that keeps its italics; marking them takes time as the square of their number

_RAISED = str.maketrans("0123456789+-–−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789+-", "₀₁₂₃₄₅₆₇₈₉₊₋")
_SHIFTS = {"sup": _RAISED, "super": _RAISED, "sub": _LOWERED}

_BLOCKS = "br|p|div|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|hr|blockquote|pre|center"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|small|big|strike|cite|abbr|code|img|td|th|tbody|thead|html|body|o:p"
_UNSEEN = "script|style|head|iframe|object|svg|xml"
# Only real tags, since keys also write "<5 mm", "a<b" and "<a few>".
_TAG = re.compile(
    rf"<(/?)({_BLOCKS}|{_INLINE}|{_UNSEEN}|meta|link)(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>|<!--[^<>]*+>", re.IGNORECASE
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,30});")

_RTF = re.compile(r"\\(?:u(-?\d{1,5}) ?(?:\\'[0-9a-f]{2}|[^\\{}])?|'([0-9a-fA-F]{2})|([a-z]+)(-?\d+)? ?|(.))|([{}])")
_RTF_TEXT = {
    **dict.fromkeys(("par", "line", "page"), "\n"),
    **dict.fromkeys(("tab", "emspace", "enspace", "~"), " "),
    **{"endash": "–", "emdash": "—", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **{"bullet": "•", "_": "-", "\\": "\\", "{": "{", "}": "}"},
}


def from_html(text: str) -> str:
    """Where there are no tags, the text's own line breaks count."""
    if "<" not in text and "&" not in text:
        return _written([(text, False)])
    return _written(_html_runs(text))


def _html_runs(text: str) -> Iterator[Run]:
    position, italic, shift, unseen = 0, False, "", ""
    for tag in _TAG.finditer(text):
        if not unseen:
            yield _unescaped(text[position : tag.start()]).translate(_SHIFTS.get(shift, {})), italic
        position, opens, name = tag.end(), not tag[1] and not tag[0].endswith("/>"), (tag[2] or "").lower()
        if unseen:
            unseen = "" if name == unseen and not opens else unseen
        elif name in ("i", "em", "cite"):
            italic = opens
        elif name in _SHIFTS:
            shift = name if opens else ""
        elif name in ("td", "th"):
            yield " ", False
        elif re.fullmatch(_BLOCKS, name):
            yield "\n", False
        elif opens and re.fullmatch(_UNSEEN, name):
            unseen = name
    if not unseen:
        yield _unescaped(text[position:]), italic


def _unescaped(text: str) -> str:
    """An entity needs its semicolon, or "leaf&notch" would lose three letters."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def to_html(text: str) -> str:
    """The reverse of `from_html`. Other programs show a label as it stands, so "<5 mm" is not escaped."""
    written = []
    for part, italic in runs(text):
        safe = html.escape(part, quote=False) if _TAG.search(part) or _ENTITY.search(part) else part
        written.append(f"<i>{safe}</i>" if italic else safe)
    return "".join(written).replace("\n", "<br>")


def from_rtf(text: str) -> str:
    """The ends of a file's lines are only spaces."""
    text = one_line(text)
    return _written(_rtf_runs(text) if "\\" in text else [(text, False)])


def _rtf_runs(text: str) -> Iterator[Run]:
    position, italic, shift = 0, False, ""
    outer: list[tuple[bool, str]] = []
    for mark in _RTF.finditer(text):
        yield text[position : mark.start()].translate(_SHIFTS.get(shift, {})), italic
        position, (code, byte, word, number, symbol, brace) = mark.end(), mark.groups()
        if code:
            yield chr(int(code) % 0x10000), italic
        elif byte:
            yield bytes.fromhex(byte).decode("windows-1252", "ignore"), italic
        elif brace == "{":
            outer.append((italic, shift))
        elif brace:
            italic, shift = outer.pop() if outer else (italic, shift)
        elif word == "i":
            italic = number != "0"
        elif word == "plain":
            italic, shift = False, ""
        elif word in ("sub", "super", "nosupersub"):
            shift = word
        else:
            yield _RTF_TEXT.get(word or symbol, "").translate(_SHIFTS.get(shift, {})), italic
    yield text[position:].translate(_SHIFTS.get(shift, {})), italic


def _written(parts: Iterable[Run]) -> str:
    paragraphs: list[list[Run]] = [[]]
    for text, italic in parts:
        first, *others = text.split("\n")
        paragraphs[-1].append((first, italic))
        paragraphs += [[(line, italic)] for line in others]
    return "\n".join(filter(None, map(_paragraph, paragraphs)))


def _paragraph(parts: list[Run]) -> str:
    italics = sum(italic for text, italic in parts if text)
    text = marked(parts) if 0 < italics <= MOST_RUNS else literal("".join(text for text, _italic in parts))
    if not text.isascii():  # RTF writes a rare character as two halves
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return one_line(cleaned(text))
