"""The threads of a web process."""

import functools
import sys
from contextlib import nullcontext

from django.db import connections
from waitress.task import ThreadedTaskDispatcher


class Pool(ThreadedTaskDispatcher):
    """It grows and shrinks, so a thread that ends must not leave its connection open."""

    def handler_thread(self, thread_no: int) -> None:
        try:
            super().handler_thread(thread_no)
        finally:
            connections.close_all()


def unlock_cached_properties() -> None:
    """Make `functools.cached_property` behave on Python 3.11 as it does from 3.12 on.

    3.11 has one lock for all instances of a class, so one visitor's slow inference would hold up everyone else's,
    on any base. A property of the class hides that lock, in libraries and in classes that are yet to be imported too.
    """
    if sys.version_info < (3, 12):
        no_lock = nullcontext()
        functools.cached_property.lock = property(lambda _: no_lock, lambda *_: None)  # type: ignore[attr-defined]
