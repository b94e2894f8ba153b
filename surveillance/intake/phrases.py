"""The phrases in a source's free text that its base does not know, counted without keeping anyone's text.

The matcher gives only short groups of words, with no digits and nothing that looks like a name. Even so, a phrase is
stored as a keyed hash until it has come in several records, by when it is the source's way of writing.
"""

from collections import Counter
from collections.abc import Sequence

from django.db.models import Min, QuerySet
from django.utils.crypto import salted_hmac

from surveillance.intake.incoming import Incoming
from surveillance.models import Phrase, Source

SEEN = 5  # records, before its words are stored
MAX_PHRASES = 2000  # of one source that have been seen so often, and as many again that have not
LISTED = 10
LONGEST = 60  # characters


def count_phrases(source: Source, records: Sequence[Incoming]) -> None:
    """For records that are new, in the transaction that stores them, so that sending one again counts for nothing."""
    counts = Counter(words for record in records for words in set(record.phrases) if len(words) <= LONGEST)
    if not counts:
        return
    by_date = sorted(records, key=lambda each: each.content.date)
    latest = {words: record.content.date for record in by_date for words in record.phrases}
    digests = {words: _digest(source, words) for words, _count in counts.most_common(MAX_PHRASES)}
    known = {phrase.digest: phrase for phrase in source.phrases.filter(digest__in=digests.values())}
    changed = []
    for words, digest in digests.items():
        old = known.get(digest) or Phrase(latest=latest[words])
        total, day = old.records + counts[words], max(old.latest, latest[words])
        shown = words if total >= SEEN and not old.dismissed else ""
        changed.append(Phrase(source=source, digest=digest, records=total, latest=day, words=shown))
    Phrase.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["source", "digest"], update_fields=["records", "latest", "words"]
    )
    # Of those not yet shown the oldest go first, so that a source that has sent for years can still show a new one.
    waiting = source.phrases.filter(records__lt=SEEN).order_by("-latest", "-records")
    for kept in (waiting, source.phrases.filter(records__gte=SEEN).order_by("-records")):
        Phrase.objects.filter(pk__in=kept.values("pk")[MAX_PHRASES:]).delete()


def _digest(source: Source, words: str) -> str:
    return salted_hmac(f"phrase of {source.pk}", words, algorithm="sha256").hexdigest()[:32]


def commonest(source: Source) -> QuerySet[Phrase]:
    """But for those that the source has since been given a synonym for."""
    return source.phrases.exclude(words__in=["", *map(str.lower, source.synonyms)]).order_by("-records", "words")


def dismiss(phrase: Phrase) -> None:
    """Its words go, and it is not listed again."""
    Phrase.objects.filter(pk=phrase.pk).update(words="", dismissed=True)


def forget_phrases(source: Source) -> None:
    """After records are deleted: the phrases that were last seen before all that remain."""
    first = source.records.aggregate(first=Min("date"))["first"]
    (source.phrases.filter(latest__lt=first) if first else source.phrases.all()).delete()
