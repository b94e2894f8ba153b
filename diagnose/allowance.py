"""The room that sessions with no account may take: from one sender in a day, and in all.

It covers whatever is kept with a session, by whichever way it came: its case, its log, notes, and messages to an
expert. Each write asks first and is counted afterwards, so none is cut in half, and the last may go a little over.
"""

import math

from django.conf import settings
from django.db.models import F, Sum
from django.http import HttpRequest

from diagnose.models import Session
from engine.messages import message as _
from pages.senders import NoRoom, current_request, sender_of
from pages.sharing import Tally

ROW_BYTES = 250  # what a row takes beside its texts, with its indexes
DAY, MINUTE = 24 * 3600, 60
NEARLY_FULL = 0.8
SITE = "site"

# In memory, so that an answer costs no further query. The site's total is set right from the database now and then.
_today, _in_all = Tally(DAY), Tally(math.inf)
_daily, _when_full = Tally(DAY), Tally(MINUTE)


def require_room(session: Session) -> None:
    """Someone who is signed in can always go on, even with a session that she began before."""
    request = _counted_request(session)
    if request and (refusal := _refusal_for(sender_of(request))) and not request.user.is_authenticated:
        raise refusal


def _refusal_for(sender: str) -> NoRoom | None:
    used, seconds = _today.add(sender, 0)
    if 0 < settings.ADDRESS_BYTES <= used:
        most = settings.ADDRESS_BYTES // 2**20
        problem = _("Your network has stored its limit of {} MB for today. Sign in, or go on tomorrow.", most)
        return NoRoom(problem, seconds=seconds)
    if settings.ANONYMOUS_BYTES and _used_in_all() >= settings.ANONYMOUS_BYTES:
        problem = _("The site has no more room for people with no account. Sign in, or tell the administrator.")
        return NoRoom(problem, seconds=DAY)
    return None


def count(session: Session, rows: int, *contents: object) -> int:
    """The bytes that some new rows count for, which the caller adds to the session's `stored_bytes`."""
    if (request := _counted_request(session)) is None:
        return 0
    size = rows * ROW_BYTES + len(repr(contents).encode())
    _today.add(sender_of(request), size)
    _in_all.add(SITE, size)
    return size


def charge(session: Session, rows: int, *contents: object) -> None:
    """For a write that leaves the session's own row alone."""
    if size := count(session, rows, *contents):
        Session.objects.filter(pk=session.pk).update(stored_bytes=F("stored_bytes") + size)


def is_nearly_full() -> bool:
    return 0 < NEARLY_FULL * settings.ANONYMOUS_BYTES <= _used_in_all(NEARLY_FULL)


def _counted_request(session: Session) -> HttpRequest | None:
    """None for work that does not count: an account's, an editor's preview, and that of jobs and commands."""
    return None if session.user_id or session.purpose == Session.Purpose.PREVIEW else current_request.get()


def _used_in_all(full: float = 1) -> float:
    """Cases may have been deleted since the last count, and other machines may have stored some."""
    seems_full = _in_all.total(SITE) >= full * settings.ANONYMOUS_BYTES
    if _daily.add(SITE, 1)[0] == 1 or (seems_full and _when_full.add(SITE, 1)[0] == 1):
        stored = Session.objects.aggregate(size=Sum("stored_bytes", default=0))["size"]
        _in_all.add(SITE, stored - _in_all.total(SITE))
    return _in_all.total(SITE)
