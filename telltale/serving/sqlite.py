"""Keeping SQLite's one write lock for as short a time as can be, and waiting for it without holding up readers."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import OperationalError, connection

from pages.waiting import BRIEF_SECONDS, aside
from telltale.limits import WAITED

TURN_SECONDS = 0.025  # several times what an answer takes
PAUSE_SECONDS = 0.01  # between tries, since SQLite itself does not wait where that could deadlock


class ShortWrites:
    """Wraps the site. A database server needs none of this, and is worth waiting for side by side."""

    def __init__(self, site: WSGIApplication) -> None:
        self.site = site
        self.line = threading.Lock()
        self.finished, self.turn_ends = threading.Event(), 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        patience = Patience(connection.settings_dict["OPTIONS"]["timeout"] - environ.get(WAITED, 0))
        with _syncing_afterwards(), self.turn(), connection.execute_wrapper(patience):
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


class Patience:
    """Wraps one request's queries. SQLite waits only briefly for its lock, and the rest of the wait is spent aside.

    The seconds are for all of the request's waits together, so that a line of requests fails in one timeout.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.database: sqlite3.Connection | None = None

    def __call__(self, execute: Callable[..., Any], *query: Any) -> Any:
        if self.database is not (database := connection.connection):
            self.database = database
            database.execute(f"PRAGMA busy_timeout={BRIEF_SECONDS * 1000:.0f}")
        try:
            return execute(*query)
        except OperationalError as error:
            if not _is_locked(error):
                raise
            with aside(for_a_lock=True) as harmless:
                if not harmless:
                    raise
                return self.keep_trying(execute, query)

    def keep_trying(self, execute: Callable[..., Any], query: tuple) -> Any:
        """A statement that did not get the lock has done nothing, and a transaction takes the lock as it begins."""
        deadline = time.monotonic() + self.seconds
        while True:
            try:
                return execute(*query)
            except OperationalError as error:
                self.seconds = deadline - time.monotonic()
                if self.seconds <= 0 or not _is_locked(error):
                    raise
            time.sleep(PAUSE_SECONDS)


def _is_locked(error: OperationalError) -> bool:
    return getattr(error.__cause__, "sqlite_errorcode", 0) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)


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
