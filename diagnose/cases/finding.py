"""Searching a user's cases, and naming what they hold."""

from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from diagnose.models import Case, Session
from diagnose.permissions import own_cases
from knowledge.core.compiled import Compiled, per_base
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled

MAX_WORDS = 8
MAX_NAMED = 500  # diagnoses that one word may stand for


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
        keys = [key for base in bases for key, name in _folded_names(base) if fold(word) in name][:MAX_NAMED]
        written = Q(code__icontains=word) | Q(title__icontains=word) | Q(notes__icontains=word)
        named = Q(confirmed__in=keys) | Q(confirmed__icontains=word) | Q(base__name__icontains=word)
        cases = cases.filter(written | named | Exists(sessions.filter(leader__in=keys)))
    return cases.select_related("base__current").order_by("-id")


@per_base
def _folded_names(base: Compiled) -> list[tuple[str, str]]:
    return [(d.key, fold(f"{d.name} {d.key}")) for d in base.diagnoses]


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
    if not key or not case.base.current:
        return key
    base = compiled(case.base.current)
    return base.diagnoses[base.positions[key]].name if key in base.positions else key
