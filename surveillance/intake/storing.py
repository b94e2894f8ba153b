"""The one way in for records. Storing a record again changes nothing, so every intake is safe to repeat."""

from collections.abc import Sequence

from django.db import transaction

from engine import InputError
from engine.messages import message as _
from surveillance.intake.phrases import count_phrases
from surveillance.intake.receipts import Receipt
from surveillance.models import Record, Source
from surveillance.watches import lock_watch, spoil_days

# Records in one transaction. SQLite has one writer at a time, and an interview must not wait long for its turn.
BATCH = 900
CONTENT = ("date", "answers", "complete", "attributes")

Replaced = dict[str, tuple | None]  # by reference, the content that a record had before, or None if it is new


def store(source: Source, records: Sequence[Record], receipt: Receipt) -> Replaced:
    """Add records, or replace those with the same id, and mark the days that they leave and join as stale."""
    if source.simulated:
        raise InputError(_("“{}” is a simulation, and counts for nothing. Send records to another source.", source))
    replaced: Replaced = {}
    for start in range(0, len(records), BATCH):
        replaced = _store_batch(source, records[start : start + BATCH], receipt) | replaced
    return replaced


@transaction.atomic
def _store_batch(source: Source, records: Sequence[Record], receipt: Receipt) -> Replaced:
    lock_watch(source.base)
    stored = source.records.filter(reference__in={record.reference for record in records})
    known = {row[0]: row[1:] for row in stored.values_list("reference", *CONTENT)}
    count_phrases(source, list({each.reference: each for each in records if each.reference not in known}.values()))
    before, changed, days = dict(known), {}, set()
    for record in records:
        old, new = known.get(record.reference), (record.date, record.answers, record.complete, record.attributes)
        if old == new:
            receipt.unchanged += 1
            continue
        receipt.added += old is None
        receipt.replaced += old is not None
        known[record.reference], changed[record.reference] = new, record
        days |= {record.date, (old or new)[0]}
    if changed:
        Record.objects.bulk_create(
            changed.values(), update_conflicts=True, unique_fields=["source", "reference"], update_fields=CONTENT
        )
        spoil_days(source.base, [(source.pk, day) for day in days])
    return {reference: before.get(reference) for reference in changed}
