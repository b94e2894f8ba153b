"""Stored versions, each compiled once in a process and kept in a cache that is bounded by bytes."""

import threading

from cachetools import LRUCache, cached
from django.conf import settings

from knowledge.core.collecting import without_collections
from knowledge.core.compiled import Compiled
from knowledge.core.document import Document
from knowledge.models import Content, Version
from pages.languages import wanted
from pages.waiting import alone

# Memory that a compiled base holds for each character of its stored form, beside the engine's own arrays.
BYTES_PER_CHARACTER = 12

_cache: LRUCache = LRUCache(settings.COMPILED_CACHE_BYTES, getsizeof=lambda entry: entry[1])


def compiled(version: Version) -> Compiled:
    """Many requests for a cold version compile it once, and hold up no other base."""
    with alone(version.content_id):
        return _with_size(version.content_id)[0]


def shown(version: Version) -> Compiled:
    """The version in the visitor's language, for a page or a reply. What is stored uses `compiled`."""
    return compiled(version).in_language(*wanted())


@cached(_cache, key=str, lock=threading.Lock())
@without_collections()
def _with_size(digest: str) -> tuple[Compiled, float]:
    text = Content.objects.get(digest=digest).text
    document, size = Document.thawed(text, read_only=True), len(text) * BYTES_PER_CHARACTER
    del text  # before compiling, which is the peak of a process's memory
    fresh = Compiled(document)
    size += fresh.diagnoser().nbytes
    # A base larger than the whole cache takes all of it, instead of being compiled for every request.
    return fresh, min(size, _cache.maxsize)
