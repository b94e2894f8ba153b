"""Waiting for someone else's work without holding up the requests that do not need it.

A web process runs only a few requests at once. One that merely waits stands aside, and another runs in its place.
This imports no Django, since a compiled base uses it too.
"""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

BRIEF_SECONDS = 0.1  # a shorter wait is not worth another thread

StandAside = Callable[[bool], AbstractContextManager[bool]]

_stand_aside: ContextVar[StandAside | None] = ContextVar("stand_aside", default=None)
_under_way: dict[Hashable, threading.Event] = {}


@contextmanager
def standing_aside_by(way: StandAside | None) -> Iterator[None]:
    """For the server, around a request. With None, the request keeps its place whatever it waits for."""
    token = _stand_aside.set(way)
    try:
        yield
    finally:
        _stand_aside.reset(token)


@contextmanager
def aside(*, for_a_lock: bool = False) -> Iterator[bool]:
    """Around a wait. It gives False if too many stand aside already, so that this wait does hold up others.

    Afterwards the request queues for a place again, unless it has won a lock, which others may be waiting for.
    """
    way = _stand_aside.get()
    with way(for_a_lock) if way else nullcontext(True) as harmless, standing_aside_by(None):
        yield harmless


@contextmanager
def alone(key: Hashable) -> Iterator[None]:
    """A lock for each key, for work that one thread does and the others then find done."""
    mine = threading.Event()
    while (other := _under_way.setdefault(key, mine)) is not mine:
        if not other.wait(BRIEF_SECONDS):
            with aside():
                other.wait()
    try:
        with standing_aside_by(None):  # or it might queue for a place behind those that wait for it
            yield
    finally:
        del _under_way[key]
        mine.set()
