"""Deleting cases, with their sessions and photos, and surveillance records."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from diagnose.models import Case, Session
from knowledge.models import KnowledgeBase
from surveillance.retention import delete_records

CASES_AT_ONCE = 500  # short transactions, so that interviews go on meanwhile


class Forgotten(NamedTuple):
    cases: int = 0
    records: int = 0


def forget_cases(cases: QuerySet[Case]) -> Forgotten:
    """The records that were made from their sessions go with them."""
    forgotten = Forgotten()
    while codes := dict(cases.values_list("pk", "code")[:CASES_AT_ONCE]):
        Case.objects.filter(pk__in=codes).delete()
        records = delete_records(source="", ids=codes.values())
        forgotten = Forgotten(forgotten.cases + len(codes), forgotten.records + records)
    return forgotten


def forget_older_than(days: int, base: KnowledgeBase | None = None) -> Forgotten:
    """A case's age counts from its last answer or message. The specimens of a study go only with their study."""
    cutoff = timezone.now() - timedelta(days=days)
    sessions = Session.objects.filter(case=OuterRef("pk"))
    kept = sessions.filter(
        Q(updated_at__gte=cutoff) | Q(enquiry__updated_at__gte=cutoff) | Q(purpose=Session.Purpose.STUDY)
    )
    cases = forget_cases(Case.objects.filter(Q(base=base) if base else Q(), Exists(sessions), ~Exists(kept)))
    return Forgotten(cases.cases, cases.records + delete_records(base, before=cutoff))
