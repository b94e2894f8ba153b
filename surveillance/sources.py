"""Making, changing and removing sources."""

import json
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from diagnose.cases.keys import digest_of, new_secret
from engine import InputError
from engine.messages import message as _
from knowledge.core.names import fold
from knowledge.models import KnowledgeBase
from surveillance.models import MAX_NAME, Record, Source
from surveillance.retention import delete_matching
from surveillance.watches import change_watch

MAPPING = ("name", "key", "columns", "attributes", "synonyms", "date_order", "unlisted")
MAX_SOURCES = 1000  # of one base
MAX_ATTRIBUTES = 100  # of one source
RECENT_RECORDS = 50_000


def source_named(base: KnowledgeBase, name: str) -> Source:
    """The source with this name, or an unsaved new one."""
    source = base.sources.filter(key=_key(name)).first() or Source(name=name.strip())
    source.base = base
    return source


def keep_attributes(source: Source, names: Iterable[str]) -> None:
    """Add to the columns that are kept, without saving."""
    kept = {fold(name): name.strip() for name in (*reversed(list(names)), *source.attributes) if name.strip()}
    if len(kept) > MAX_ATTRIBUTES or any(len(name) > MAX_NAME for name in kept):
        raise InputError(
            _("A source keeps at most {} attributes, with names of {} characters.", MAX_ATTRIBUTES, MAX_NAME)
        )
    source.attributes = sorted(kept.values())


@transaction.atomic
def save_source(source: Source) -> None:
    if source.pk is None or source.key:
        source.key = _key(source.name)
    if source.pk is None:
        change_watch(source.base)
    others = source.base.sources.exclude(pk=source.pk)
    if others.filter(key=source.key).exists():
        raise InputError(_("There is already a source named “{}”. Choose another name.", source.name))
    if others.count() >= MAX_SOURCES:
        raise InputError(
            _("A knowledge base has at most {:,} sources. Send several places as one source.", MAX_SOURCES)
        )
    source.save(update_fields=MAPPING if source.pk else None)


def recent_places(base: KnowledgeBase, attribute: str) -> dict[str, str]:
    """The values of an attribute in the records that came last, by their folded spelling."""
    recent = Record.objects.filter(source__base=base).order_by("-pk").values_list("attributes", flat=True)
    kept = (pair for text in set(recent[:RECENT_RECORDS]) for pair in json.loads(text).items())
    return {fold(value): value for name, value in kept if fold(name) == fold(attribute)}


def renew_key(source: Source) -> str:
    """A new API key, which ends the old one. Only its digest is stored, so it can be shown only now."""
    secret = new_secret()
    Source.objects.filter(pk=source.pk).update(secret_digest=digest_of(secret))
    return secret


def revoke_key(source: Source) -> None:
    Source.objects.filter(pk=source.pk).update(secret_digest="")


def source_with_key(slug: str, secret: str) -> Source | None:
    sources = Source.objects.select_related("base__current")
    return sources.filter(base__slug=slug, secret_digest=digest_of(secret)).first()


def delete_source(source: Source) -> None:
    delete_matching(source, Q(), may_return=True)
    with transaction.atomic():
        change_watch(source.base)
        source.delete()


def _key(name: str) -> str:
    if not 0 < len(name.strip()) <= MAX_NAME or not name.strip().isprintable():
        raise InputError(_("Give the source a name of 1 to {} printable characters.", MAX_NAME))
    return fold(name)


def pairs_in(lines: Iterable[str]) -> dict[str, str]:
    """A mapping from lines like "theirs = ours"."""
    pairs = {}
    for line in filter(str.strip, lines):
        theirs, _equals, ours = map(str.strip, line.partition("="))
        if not (theirs and ours):
            raise InputError(_("“{}” is not a pair. Write their word, then =, then ours: visit day=date.", line[:80]))
        pairs[theirs] = ours
    return pairs
