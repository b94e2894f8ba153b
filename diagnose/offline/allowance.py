"""How much one address with no account may store by sending logs, each of which can hold a whole day's taps."""

from pages.sharing import Tally

# A class of 30 that shares one address can send 25 cases of 25 answers each.
CHANGES_A_DAY = 20_000
DAY_SECONDS = 24 * 3600

_used = Tally(DAY_SECONDS)


def use(sender: str, changes: int) -> int:
    """Count some changes, and give how many the sender has left."""
    return CHANGES_A_DAY - int(_used.add(sender, changes)[0])
