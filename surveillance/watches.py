"""The writes that every other write builds on: noting that the analysis is out of date."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from engine import InputError
from engine.messages import message as _
from knowledge.models import KnowledgeBase, Version
from surveillance.models import Day, Source, Watch


def current_version(base: KnowledgeBase) -> Version:
    if base.current is None:
        raise InputError(_("“{}” has no published version. Publish it first.", base))
    return base.current


def watch_of(base: KnowledgeBase) -> Watch:
    """The base's watch, or an unsaved one with the defaults, so that looking at a page writes nothing."""
    watch = Watch.objects.filter(base=base).first() or Watch()
    watch.base = base
    return watch


def real_sources(base: KnowledgeBase) -> QuerySet[Source]:
    """Those whose records count, in every figure and alert."""
    return base.sources.filter(simulated=False)


@transaction.atomic(savepoint=False)
def change_watch(base: KnowledgeBase, **fields: Any) -> int:
    """Ask for a new analysis, and return its revision. The row stays locked, so writers take turns."""
    watches = Watch.objects.filter(base=base)
    if not watches.exists():
        Watch.objects.get_or_create(base=base)
    watches.update(revision=F("revision") + 1, **fields)
    return watches.values_list("revision", flat=True).get()


def lock_watch(base: KnowledgeBase) -> int:
    """Inside a transaction: wait for other writers of this base, and return the revision that is analysed."""
    return Watch.objects.select_for_update().values_list("analysed_revision", flat=True).get(base=base)


def spoil_days(base: KnowledgeBase, days: Iterable[tuple[int, date]]) -> None:
    """Mark (source id, date) summaries as stale. Call it in the transaction that changes their records."""
    revision = change_watch(base)
    Day.objects.bulk_create(
        [Day(source_id=source, date=day, revision=revision) for source, day in days],
        update_conflicts=True,
        unique_fields=["source", "date"],
        update_fields=["revision", "scored_with"],
    )
