"""The one way in for records. Storing a record again changes nothing, so every intake is safe to repeat."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction

from engine import InputError
from engine.messages import message as _
from knowledge.core.case_ids import as_first_written, spellings
from surveillance.bulk import Content, among, write_records
from surveillance.intake.incoming import Incoming
from surveillance.intake.phrases import count_phrases
from surveillance.intake.receipts import Receipt
from surveillance.models import Source
from surveillance.watches import lock_watch, spoil_days

# Records in one transaction. SQLite has one writer at a time, and an interview must not wait long for its turn.
BATCH = 900

Replaced = dict[str, Content | None]  # by reference, the content that a record had before, or None if it is new


def store(source: Source, records: Sequence[Incoming], receipt: Receipt) -> Replaced:
    """Add records, or replace those with the same id, and mark the days that they leave and join as stale."""
    if source.simulated:
        raise InputError(_("“{}” is a simulation, and counts for nothing. Send records to another source.", source))
    replaced: Replaced = {}
    for start in range(0, len(records), BATCH):
        replaced = _store_batch(source, records[start : start + BATCH], receipt) | replaced
    return replaced


@transaction.atomic
def _store_batch(source: Source, records: Sequence[Incoming], receipt: Receipt) -> Replaced:
    lock_watch(source.base)
    stored = source.records.filter(
        reference__in=among({each for record in records for each in spellings(record.reference)})
    )
    known = {row[0]: Content(*row[1:]) for row in stored.values_list("reference", *Content._fields)}
    references = as_first_written((record.reference for record in records), known)
    records = [Incoming(reference, *record[1:]) for reference, record in zip(references, records, strict=True)]
    count_phrases(source, list({each.reference: each for each in records if each.reference not in known}.values()))
    before, changed, days = dict(known), {}, set[date]()
    for reference, new, _phrases in records:
        if (old := known.get(reference)) == new:
            receipt.unchanged += 1
            continue
        receipt.added += old is None
        receipt.replaced += old is not None
        known[reference] = changed[reference] = new
        days.update((new.date, (old or new).date))
    if changed:
        write_records(source, list(changed.items()))
        spoil_days(source.base, [(source.pk, day) for day in days])
    return {reference: before.get(reference) for reference in changed}
