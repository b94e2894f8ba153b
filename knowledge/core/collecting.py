"""Pausing the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """A large base is a million objects that all stay. Searching them for garbage took a third of its loading."""
    if not gc.isenabled():  # whoever paused it, perhaps in another thread, starts it again
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
