"""The work that can be queued, by name.

A queued job may wait through an upgrade. So it stores a name that stays when its code moves, and its name and
arguments are a stored format: change either only with a migration.
"""

from collections.abc import Callable
from typing import TypeVar

from django.urls import get_resolver

from jobs.models import Lane

Work = Callable[..., str | None]
W = TypeVar("W", bound=Work)

_names: dict[Work, str] = {}
_lanes: dict[Work, Lane] = {}


def job(name: str, lane: Lane = Lane.SHORT) -> Callable[[W], W]:
    """Marks `work(progress, **arguments)`, which returns the address of its result, as something to queue.

    It also names the work that `removals.py` may have to put off.
    """

    def register(work: W) -> W:
        _names[work], _lanes[work] = name, lane
        return work

    return register


def name_of(work: Work) -> str:
    return _names[work]


def lane_of(work: Work) -> Lane:
    return _lanes[work]


def work_named(name: str) -> Work:
    # Every job can be started from some page, so loading the pages registers them all.
    get_resolver().url_patterns  # noqa: B018
    return {known: work for work, known in _names.items()}[name]
