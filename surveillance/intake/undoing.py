"""Taking back a load that is cancelled. It is stored in many short transactions, so no rollback could."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from django.db import transaction

from jobs.progress import Cancelled
from surveillance.bulk import write_records
from surveillance.intake.storing import Replaced
from surveillance.models import Phrase, Source, Watch
from surveillance.sources import MAPPING, delete_source
from surveillance.watches import lock_watch, spoil_days


@contextmanager
def undone_if_cancelled(source: Source) -> Iterator[Callable[[Replaced], None]]:
    """Gives the function that is to be told what each batch replaced. That waits on disk, since it may be millions."""
    mapping = Source.objects.filter(pk=source.pk).values(*MAPPING).first() if source.pk else None
    phrases = list(source.phrases.all()) if mapping else []
    with TemporaryFile() as journal:
        starts = []

        def note(replaced: Replaced) -> None:
            starts.append(journal.tell())
            pickle.dump(replaced, journal)

        try:
            yield note
        except Cancelled:
            if not (source.pk and (stored := Source.objects.filter(pk=source.pk)).exists()):
                raise
            if mapping is None:
                delete_source(source)
            else:
                for start in reversed(starts):
                    journal.seek(start)
                    _put_back(source, pickle.load(journal))
                with transaction.atomic():
                    stored.update(**mapping)
                    source.phrases.all().delete()
                    Phrase.objects.bulk_create(phrases)
            Watch.objects.filter(base=source.base).update(loading_at=None)
            raise


@transaction.atomic
def _put_back(source: Source, replaced: Replaced) -> None:
    lock_watch(source.base)
    loaded = source.records.filter(reference__in=list(replaced))
    dates = dict(loaded.values_list("reference", "date"))  # one that has been deleted since stays so
    loaded.filter(reference__in=[reference for reference, old in replaced.items() if old is None]).delete()
    earlier = {reference: old for reference, old in replaced.items() if old and reference in dates}
    write_records(source, list(earlier.items()))
    spoil_days(source.base, [(source.pk, day) for day in {*dates.values(), *(old.date for old in earlier.values())}])
