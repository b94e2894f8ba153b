"""Calling a file storage on another machine, so that its silence holds up only what needs a file, and not for long."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from jobs.outages import StorageAway, StorageSilent
from pages.waiting import aside

logger = logging.getLogger(__name__)

IN_PLACE = 4  # calls that may wait with no room to stand aside: half of a web process's places
PATIENCE_SECONDS = 2  # for one of those to end. A storage that is well answers dozens in that time
PAUSE_SECONDS = 1  # between probes


class Remote:
    """Once a call has had no answer, this process's others fail at once, until a probe in the background gets one."""

    def __init__(self, probe: Callable[[], object]) -> None:
        self.probe = probe
        self.in_place = threading.Semaphore(IN_PLACE)
        self.lock = threading.Lock()
        self.watcher = threading.Thread()  # the storage is silent for as long as this runs

    @contextmanager
    def call(self) -> Iterator[None]:
        if self.watcher.is_alive():
            raise StorageSilent
        with aside() as harmless, ExitStack() as held:
            try:
                if not harmless:
                    if not self.in_place.acquire(timeout=PATIENCE_SECONDS):
                        raise StorageSilent
                    held.callback(self.in_place.release)
                yield
            except StorageSilent:
                self._start_watching()
                raise

    def _start_watching(self) -> None:
        with self.lock:
            if not self.watcher.is_alive():
                logger.warning("The file storage does not answer")
                self.watcher = threading.Thread(target=self._watch, daemon=True)
                self.watcher.start()

    def _watch(self) -> None:
        while self._is_silent():
            time.sleep(PAUSE_SECONDS)
        logger.info("The file storage answers again")

    def _is_silent(self) -> bool:
        try:
            self.probe()
        except StorageAway as away:
            return isinstance(away, StorageSilent)
        return False
