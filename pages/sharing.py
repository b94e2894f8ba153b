"""What the web processes of one server count together, without a write to the database."""

import mmap
import struct
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.files import locks

from pages.waiting import aside

SLOTS = 2**16
PROBES = 8
SLOT = struct.Struct("qdd")  # whose it is, when its window ends, and its total
POLL_SECONDS = 0.05


class Tally:
    """A total for each key, over a window that opens with the key's first use. Make it while the site loads.

    It lies in memory that forked processes share. They take no lock, which one that was killed would keep, so two
    additions to one key within a microsecond may count as one.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.memory = mmap.mmap(-1, (SLOTS + PROBES) * SLOT.size)
        self.lock = threading.Lock()

    def add(self, key: Hashable, amount: float) -> tuple[float, float]:
        """The key's total, and the seconds until it starts again from nothing."""
        owner, now = hash(key), time.monotonic()
        with self.lock:
            place = self._place_of(owner)
            holder, ends, total = SLOT.unpack_from(self.memory, place)
            if holder != owner or ends <= now:
                ends, total = now + self.seconds, 0
            # Not `pack_into`, which first blanks the slot, for another process to see.
            self.memory[place : place + SLOT.size] = SLOT.pack(owner, ends, total + amount)
        return total + amount, ends - now

    def total(self, key: Hashable) -> float:
        """Without opening a window, or taking another key's slot."""
        holder, ends, total = SLOT.unpack_from(self.memory, self._place_of(hash(key)))
        return total if holder == hash(key) and ends > time.monotonic() else 0

    def _place_of(self, owner: int) -> int:
        """Its own slot, or else the oldest nearby. A crowd can make a total be forgotten, but never adds to it."""
        windows = []
        for slot in range(owner % SLOTS, owner % SLOTS + PROBES):
            holder, ends, _total = SLOT.unpack_from(self.memory, slot * SLOT.size)
            if holder == owner:
                return slot * SLOT.size
            windows.append((ends, slot))
        return min(windows)[1] * SLOT.size


@contextmanager
def one_of(name: str, count: int, *, wait: bool = True) -> Iterator[bool]:
    """Take one of `count` places on this machine, and say whether there was one. A process that dies frees its own."""
    with ExitStack() as opened:
        places = [opened.enter_context((settings.HOME / f"{name}-{each}.lock").open("a")) for each in range(count)]

        def take() -> bool:
            return any(locks.lock(place, locks.LOCK_EX | locks.LOCK_NB) for place in places)

        taken = take()
        if wait and not taken:
            with aside(for_a_lock=True):
                while not (taken := take()):
                    time.sleep(POLL_SECONDS)
        yield taken
