"""The translations in `pages/catalogues/LANGUAGE/PART.po`.

A process compiles a language in memory when it first needs it. So there is no compiled file to build or to go stale.
"""

import re
import threading
from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from django.utils.translation import trans_real

from pages.languages.tags import ENGLISH, direction_of

FOLDER = Path(__file__).resolve().parent.parent / "catalogues"

PLACEHOLDER = r"\{\w*(?:![rs])?(?::[^{}]*)?\}|%(?:\(\w+\))?[sd]"
TAG = r"</?[a-z][^<>]*>"
_PARTS = re.compile(f"%%|{TAG}|({PLACEHOLDER})")

_installed: set[str] = set()
_lock = threading.Lock()


@cache
def shipped() -> tuple[str, ...]:
    """The languages of the interface."""
    return ENGLISH, *sorted({path.parent.name for path in FOLDER.glob("*/*.po")})


def read(language: str) -> dict[str, Catalog]:
    """By the name of each part."""
    from babel.messages.pofile import read_po

    paths = sorted((FOLDER / language).glob("*.po"))
    return {path.stem: read_po(BytesIO(path.read_bytes()), abort_invalid=True) for path in paths}


def install(language: str) -> None:
    """Put our translations in front of Django's own, which word its forms' errors and its dates."""
    if language in _installed:
        return
    with _lock:
        if language not in _installed:
            if parts := list(read(language).values()):
                trans_real.translation(language).merge(_compiled(parts, direction_of(language) == "rtl"))
            _installed.add(language)


def isolated(text: str) -> str:
    """With each value between Unicode's isolating marks, so that a Latin name cannot reorder the sentence around it."""
    return _PARTS.sub(lambda part: f"\u2068{part[1]}\u2069" if part[1] else part[0], text)


def _compiled(parts: list[Catalog], isolate: bool) -> GNUTranslations:
    from babel.messages.mofile import write_mo

    whole = Catalog(parts[0].locale, fuzzy=False)
    whole.mime_headers = parts[0].mime_headers
    for entry in (entry for part in parts for entry in part if entry.id and entry.string and not entry.fuzzy):
        forms = [entry.string] if isinstance(entry.string, str) else list(entry.string or ())
        forms = [isolated(form) for form in forms] if isolate else forms
        whole.add(entry.id, forms if entry.pluralizable else forms[0], context=entry.context)
    file = BytesIO()
    write_mo(file, whole)
    file.seek(0)
    return GNUTranslations(file)
