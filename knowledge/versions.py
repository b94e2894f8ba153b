"""Stored versions, each compiled once in a process and kept in a cache that is bounded by bytes."""

import threading

from cachetools import LRUCache
from django.conf import settings

from knowledge.core.compiled import Compiled
from knowledge.models import Content, Version

# Memory that a compiled base holds for each character of its stored form, beside the engine's own arrays.
BYTES_PER_CHARACTER = 12

_cache: LRUCache = LRUCache(settings.COMPILED_CACHE_BYTES, getsizeof=lambda entry: entry[1])
_cache_lock = threading.Lock()
_compiling: dict[str, threading.Lock] = {}


def compiled(version: Version) -> Compiled:
    digest = version.content_id
    if found := _cached(digest):
        return found
    # One lock for each version: many requests for a cold one compile it once, and hold up no other base.
    with _compiling.setdefault(digest, threading.Lock()):
        if found := _cached(digest):
            return found
        content = Content.objects.get(digest=digest)
        return _remember(content, Compiled(content.document()))


def _remember(content: Content, fresh: Compiled) -> Compiled:
    size = len(content.text) * BYTES_PER_CHARACTER + fresh.diagnoser().nbytes
    with _cache_lock:
        # A base larger than the whole cache takes all of it, instead of being compiled for every request.
        _cache[content.digest] = (fresh, min(size, _cache.maxsize))
    return fresh


def _cached(digest: str) -> Compiled | None:
    with _cache_lock:
        return _cache.get(digest, (None,))[0]
