"""Telling what a file is from its first characters, for the message when it is not what was expected."""

import re

from engine.messages import message as _

START = 2000  # characters, which reach past an XML declaration and a comment or two

_JSON = re.compile(r'\s*(\[\s*)?(\{\s*("[^"]*"\s*:|\})|\[\s*["\d])')
_SDD = re.compile(r"\s*(<.*?)?<(\w+:)?Datasets\b", re.S)
_WEB_PAGE = re.compile(r"\s*(<[?!][^>]*>\s*)*<(html|table)\b", re.I)


def is_json(text: str) -> bool:
    return bool(_JSON.match(text[:START]))


def foreign_kind(text: str) -> str:
    """What a text is, such as "JSON", if it is recognisably neither a table nor a network."""
    kinds = (
        (_JSON, _("JSON")),
        (_SDD, _("an identification key in SDD")),
        (_WEB_PAGE, _("a web page")),
        (re.compile(r"\s*#NEXUS", re.I), _("a character matrix in NEXUS")),
        (re.compile(r"%PDF-"), _("a PDF document")),
    )
    return next((kind for pattern, kind in kinds if pattern.match(text[:START])), "")
