"""The sessions whose diagnosis an editor or evaluator confirmed, as cases for runs, comparisons and learning."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from django.db.models import QuerySet

from diagnose.confirming import gaps_in, parts_of
from diagnose.core.trail import Trail
from diagnose.models import Case, Session
from engine import InputError
from engine.messages import message as _
from knowledge.core.caseset import AnsweredCase
from knowledge.core.compiled import Compiled
from knowledge.models import KnowledgeBase
from knowledge.versions import compiled


def confirmed_sessions(base: KnowledgeBase) -> QuerySet[Session]:
    """Real sessions with answers, on cases that an editor or evaluator confirmed."""
    return base.sessions.filter(purpose=Session.Purpose.USE, case__verified=True, answered__gt=0)


def known_part(base: Compiled, label: str) -> str:
    """Of several causes, those that the base has. A label with none of those stays as it is."""
    gaps = gaps_in(base, label)
    return "|".join(part for part in parts_of(base, label) if part not in gaps) or label


def confirmed_cases(base: KnowledgeBase) -> Iterator[tuple[AnsweredCase, list[str]]]:
    """Each of them, oldest first, with the findings that it skipped. The keys are those of its own version."""
    sessions = confirmed_sessions(base).order_by("pk")
    if not sessions.exists():
        raise InputError(
            _("No case has a diagnosis that an editor or evaluator confirmed. Attach some lab results, or use a file.")
        )
    known = cache(partial(known_part, compiled(base.current))) if base.current else str
    for code, label, group, entries in sessions.values_list(
        "case__code", "case__confirmed", "group", "entries"
    ).iterator():
        trail = Trail.from_stored(entries)
        yield AnsweredCase(code, known(label), trail.answers, group, opening=trail.volunteered), trail.skipped


def surviving(codes: Iterable[str]) -> set[str]:
    """Those whose cases have not been deleted since they were read. They stay until the transaction ends."""
    return set(Case.objects.select_for_update(no_key=True).filter(code__in=codes).values_list("code", flat=True))
