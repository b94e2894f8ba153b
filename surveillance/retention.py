"""Deleting records, by request or by age. Their days are marked stale, so the next analysis sums them afresh."""

from collections.abc import Iterable
from datetime import date, datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from knowledge.core.case_ids import spellings
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from surveillance.analysis.identity import erase_traces, erase_traces_before
from surveillance.intake.phrases import forget_phrases
from surveillance.intake.storing import BATCH
from surveillance.models import Record, Source, Watch
from surveillance.watches import lock_watch, spoil_days


def delete_records(
    base: KnowledgeBase | None = None,
    source: Source | str | None = None,
    ids: Iterable[str] | None = None,
    before: date | None = None,
) -> int:
    """Delete the records that meet every condition given, and return how many. `ids` are the source's own."""
    sources = Source.objects.select_related("base").filter(Q(base=base) if base else Q())
    if source is not None:
        sources = sources.filter(Q(key=fold(source)) if isinstance(source, str) else Q(pk=source.pk))
    if isinstance(before, datetime):
        before = timezone.localdate(before)
    age = Q(date__lt=before) if before else Q()
    if ids is not None:
        wanted = [each for given in ids for each in spellings(given)]
        parts = [age & Q(reference__in=wanted[start : start + BATCH]) for start in range(0, len(wanted), BATCH)]
        return sum(delete_matching(each, part) for each in sources for part in parts)
    if before:
        watches = Watch.objects.filter(base__in=sources.values("base"))
        watches.exclude(deleted_before__gte=before).update(deleted_before=before)
        for watch in watches.select_related("base").defer("report") if source is None else ():
            with transaction.atomic():
                lock_watch(watch.base)
                erase_traces_before(watch.base, before)
    return sum(delete_matching(each, age) for each in sources)


def delete_matching(source: Source, condition: Q, *, may_return: bool = False) -> int:
    """Where the records `may_return`, alerts keep the digests by which they would know them again."""
    deleted, matching = 0, source.records.filter(condition)
    while matching.exists():
        with transaction.atomic():
            lock_watch(source.base)
            dates = dict(matching.values_list("pk", "date")[:BATCH])
            if not may_return:
                erase_traces(source.base, Record.objects.filter(pk__in=dates))
            deleted += Record.objects.filter(pk__in=dates).delete()[0]
            spoil_days(source.base, {(source.pk, day) for day in dates.values()})
    if deleted:
        forget_phrases(source)
    return deleted
