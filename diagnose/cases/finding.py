"""Searching a user's cases, and naming what they hold."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from diagnose.confirming import gaps_in, label_in_words
from diagnose.models import Case, Session
from diagnose.permissions import own_cases
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled, shown

MAX_WORDS = 8
MAX_NAMED = 500  # diagnoses that one word may stand for
SEARCHED = ("code", "title", "notes", "confirmed", "base__name")
_ALPHABETS_END = 0x2000  # the scripts that have case and accents come before this code point
_STROKED = str.maketrans("łøđħıς", "lodhiσ")  # letters that Unicode does not take apart


class ListedCase(NamedTuple):
    case: Case
    leader: str
    confirmed: str


def search_cases(user: User, text: str = "") -> QuerySet[Case]:
    """Each word must occur in the code, title, notes, base, leading diagnosis or confirmed diagnosis. Newest first."""
    sessions = Session.objects.filter(case=OuterRef("pk"))
    cases = own_cases(user).filter(Exists(sessions.filter(purpose=Session.Purpose.USE)))
    words = text.split()[:MAX_WORDS]
    used = KnowledgeBase.objects.filter(pk__in=cases.values("base")).select_related("current")
    bases = [compiled(base.current) for base in used if base.current] if words else []
    for word in words:
        plain = _plain(word)
        keys = [key for base in bases for key, names in _plain_names(base) if plain and plain in names][:MAX_NAMED]
        written = Q(*((f"{field}__regex", _pattern(word)) for field in SEARCHED), _connector=Q.OR)
        among_several = Q(confirmed__regex=rf"(^|\|)({'|'.join(map(re.escape, keys))})($|\|)") if keys else Q()
        cases = cases.filter(written | among_several | Exists(sessions.filter(leader__in=keys)))
    return cases.select_related("base__current").order_by("-id")


@per_base
def _plain_names(base: Compiled) -> list[tuple[str, str]]:
    """In all its languages."""
    worded = zip(*(base.in_language(language).diagnoses for language in base.languages), strict=True)
    return [(same[0].key, _plain(" ".join(n for d in same for n in (d.name, d.key, *d.synonyms)))) for same in worded]


def _plain(text: str) -> str:
    return fold(text) if text.isascii() else "".join(map(_bare, fold(text)))


def _bare(letter: str) -> str:
    """In lower case and without its accent."""
    bare = unicodedata.normalize("NFD", letter.lower())[0].translate(_STROKED)
    return bare if ord(bare) < _ALPHABETS_END else letter


@cache
def _spellings() -> dict[str, str]:
    found = defaultdict[str, str](str)
    for letter in filter(str.isalpha, map(chr, range(_ALPHABETS_END))):
        found[_bare(letter)] += letter
    return dict(found)


def _pattern(word: str) -> str:
    """Finds the word in any case and with any accents. Left to itself, SQLite knows the case of ASCII letters alone."""
    letters = unicodedata.normalize("NFC", word)
    classes = (f"[{ways}]" if (ways := _spellings().get(_bare(each))) else re.escape(each) for each in letters)
    return "[\u0300-\u036f]*".join(classes)


def listed(cases: Iterable[Case]) -> list[ListedCase]:
    """The cases, each with the leader of its latest session."""
    cases = list(cases)
    sessions = Session.objects.filter(case__in=cases).order_by("id").values_list("case", "leader", "answered")
    leaders = {case: leader if answered else "" for case, leader, answered in sessions}
    return [
        ListedCase(case, diagnosis_name(case, leaders.get(case.pk, "")), diagnosis_name(case, case.confirmed))
        for case in cases
    ]


def diagnosis_name(case: Case, key: str) -> str:
    """As the base calls it today. A diagnosis that it has since lost keeps its key."""
    return label_in_words(shown(case.base.current), key) if key and case.base.current else key


def case_gaps(case: Case) -> list[str]:
    """Those of its confirmed diagnoses that the base lacks today."""
    return gaps_in(shown(case.base.current), case.confirmed) if case.confirmed and case.base.current else []
