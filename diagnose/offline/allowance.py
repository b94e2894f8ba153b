"""How much one address with no account may store by sending logs, each of which can hold a whole day's taps."""

import threading

from cachetools import TTLCache

# A class of 30 that shares one address can send 25 cases of 25 answers each.
CHANGES_A_DAY = 20_000
DAY_SECONDS = 24 * 3600
SENDERS = 100_000

# Each process counts for itself, as for the rate limit. A list, so that adding to it does not start the day anew.
_used: TTLCache[str, list[int]] = TTLCache(SENDERS, DAY_SECONDS)
_lock = threading.Lock()


def use(sender: str, changes: int) -> int:
    """Count some changes, and give how many the sender has left."""
    with _lock:
        used = _used.setdefault(sender, [0])
        used[0] += changes
        return CHANGES_A_DAY - used[0]
