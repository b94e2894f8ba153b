"""Keeping SQLite's one write lock for as short a time as can be, since every process waits for it."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import connection

TURN_SECONDS = 0.025  # several times what an answer takes


class ShortWrites:
    """Wraps the site. A database server needs none of this, and is worth waiting for side by side."""

    def __init__(self, site: WSGIApplication) -> None:
        self.site = site
        self.line = threading.Lock()
        self.finished, self.turn_ends = threading.Event(), 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with _syncing_afterwards(), self.turn():
            return self.site(environ, start_response)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Let one request finish before the next begins, unless it takes long.

        A thread gives up the interpreter at every query, and among busy threads would hold the lock while it waits
        to get the interpreter back.
        """
        with self.line:
            self.finished.wait(self.turn_ends - time.monotonic())
            finished = self.finished = threading.Event()
            self.turn_ends = time.monotonic() + TURN_SECONDS
        try:
            yield
        finally:
            finished.set()


@contextmanager
def _syncing_afterwards() -> Iterator[None]:
    """Wait for the disk before the reply goes, but after the lock and the turn have passed on.

    All that `synchronous=FULL` adds to `NORMAL` is a sync of the write-ahead log at each commit, under the lock: see
    https://sqlite.org/pragma.html#pragma_synchronous. A connection that is opened meanwhile is `FULL` throughout.
    """
    if (database := connection.connection) is None:
        yield
        return
    changes = database.total_changes
    database.execute("PRAGMA synchronous=NORMAL")
    try:
        yield
    finally:
        is_open = connection.connection is database
        if is_open:
            database.execute("PRAGMA synchronous=FULL")
        if not is_open or database.total_changes != changes:
            _sync(Path(f"{connection.settings_dict['NAME']}-wal"))


def _sync(log: Path) -> None:
    """SQLite locks other files than this one, so closing it releases none of its locks."""
    # With no log, the last connection has closed, and SQLite has synced it into the database.
    with suppress(FileNotFoundError), log.open("r+b", buffering=0) as file:
        getattr(os, "fdatasync", os.fsync)(file.fileno())
