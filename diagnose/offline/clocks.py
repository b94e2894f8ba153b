"""From the times on a phone's clock, which may be wrong, to true ones."""

from collections.abc import Sequence
from datetime import datetime, timedelta

# Two clocks that differ by less than this agree, for a request takes time to arrive.
IN_TRANSIT = timedelta(minutes=2)
# A clock that is a few days out cannot usually be caught. One that was reset by a flat battery is out by far more.
LEEWAY = timedelta(days=7)


def true_times(times: Sequence[datetime], phone_now: datetime, now: datetime, published: datetime) -> list[datetime]:
    """`times` are in the order that things happened, and so are the results. None is in the future.

    The clock is taken to have been as far out then as it is now. If that gives a time which cannot be, the clock has
    been changed since, and the time may be right as it stands. Failing both, the gaps between the times are all
    that is known, and they are counted back from the next time that is.
    """
    error = now - phone_now if abs(now - phone_now) > IN_TRANSIT else timedelta()
    found: list[datetime] = []
    following, last_shift = now, error
    for time in reversed(times):
        possible = (
            s for s in (last_shift, error, timedelta()) if published - LEEWAY <= time + s <= following + IN_TRANSIT
        )
        last_shift = next(possible, following - time)
        following = min(time + last_shift, following)
        found.append(following)
    return found[::-1]
