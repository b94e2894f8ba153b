"""Whose request gets a thread next.

waitress serves in order of arrival, so twenty slow requests would hold every thread. Here one sender's requests wait
behind each other, with no thread, while other pages and other senders pass. No page has to say that it is costly.
A request that waits for a lock or for another's work gives up its place meanwhile: see `pages/waiting.py`.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection
from django.urls import Resolver404, resolve

from pages.senders import address_from, network_of
from pages.sharing import Tally
from pages.waiting import standing_aside_by
from telltale.budget import FREE_SECONDS
from telltale.health import PROBES
from telltale.limits import PICTURES
from telltale.serving.threads import Pool

AT_ONCE_FOR_A_ROUTE = 2  # of one sender, such as the results of two sessions. The very same page is served one by one
AT_ONCE = 4  # of one sender
KEPT_FREE = 2  # places, for senders who have none
SPARE_THREADS = 1  # for what takes no turn: probes, static files and refusals
MOST_WAITING = 200  # of one sender: a class of 30 whose browsers each open six connections
LATELY_SECONDS = 60  # for which a costly session's requests go after the others
COSTLY_SECONDS = 1  # of one sender on one route in that time. Her costly requests then run one by one
LONG_SECONDS = 10  # behind a request that has run this long, only one may wait


class Asked(NamedTuple):
    sender: str
    route: str
    path: str
    subject: tuple[str, str]  # its sender, with the session or base that it is about
    posts: bool  # a page can be read while its form waits


class Turn(NamedTuple):
    """What waitress's threads take for a task."""

    turns: "Turns"
    asked: Asked
    channel: Any
    since: float

    def service(self) -> None:
        started = time.thread_time()
        try:
            self.channel.requests[0].waited = time.monotonic() - self.since
            with standing_aside_by(partial(self.turns.stand_aside, self.asked)):
                self.channel.service()
        finally:
            self.turns.end(self.asked, time.thread_time() - started)

    def cancel(self) -> None:
        self.channel.cancel()


class Turns:
    """Stands between waitress's connections and its threads."""

    def __init__(self, places: int, most_aside: int) -> None:
        self.pool, self.places, self.most_aside = Pool(), places, most_aside
        self.lock = threading.Lock()
        self.running: dict[Asked, float] = {}  # with the time at which each started
        self.lines: dict[Asked, deque[Turn]] = {}  # a line that has been served goes to the back
        self.waiting = Counter[str]()
        self.lately = Tally(LATELY_SECONDS)  # processor time, by subject, and by sender and route
        self.aside: set[Asked] = set()  # each has a thread but no place
        self.returning: dict[Asked, threading.Event] = {}  # those of them that could go on
        self._fit_pool()

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        if request.error or request.path in PROBES or request.path.startswith(settings.STATIC_URL):
            return self.pool.add_task(channel)
        asked = _asked_by(channel)
        with self.lock:
            if self.waiting[asked.sender] >= MOST_WAITING:
                # Over HTTP/2 a browser asks for all its pictures at once, and one costs no more than a refusal.
                if asked.path.startswith(PICTURES) and not asked.posts:
                    return self.pool.add_task(channel)
                return self._refuse(channel)
            self.waiting[asked.sender] += 1
            self.lines.setdefault(asked, deque()).append(Turn(self, asked, channel, time.monotonic()))
            if self._may_start(asked):
                self._start(asked)

    def end(self, asked: Asked, seconds: float) -> None:
        with self.lock:
            if seconds > FREE_SECONDS:
                self.lately.add(asked.subject, seconds)
                self.lately.add((asked.sender, asked.route), seconds)
            del self.running[asked]
            self._fill_places()

    @contextmanager
    def stand_aside(self, asked: Asked, for_a_lock: bool) -> Iterator[bool]:
        with self.lock:
            if has_room := len(self.aside) < self.most_aside:
                del self.running[asked]
                self.aside.add(asked)
                self._fill_places()
        try:
            yield has_room
        finally:
            if has_room:
                self._come_back(asked, at_once=for_a_lock or connection.in_atomic_block)

    def shorten_lines(self) -> None:
        """Those who would wait for minutes are told at once, since the budget hears of a request only when it ends."""
        with self.lock:
            for asked, started in self.running.items():
                line = self.lines.get(asked, deque())
                while len(line) > 1 and time.monotonic() - started > LONG_SECONDS:
                    self.waiting[asked.sender] -= 1
                    self._refuse(line.pop().channel)

    def _refuse(self, channel: Any) -> None:
        channel.requests[0].unread = 429  # the site words it
        self.pool.add_task(channel)

    def _come_back(self, asked: Asked, *, at_once: bool) -> None:
        with self.lock:
            if at_once or self._has_place(asked):
                self._resume(asked)
                return
            called = self.returning[asked] = threading.Event()
        called.wait()

    def _resume(self, asked: Asked) -> None:
        self.aside.remove(asked)
        self.running[asked] = time.monotonic()

    def _fill_places(self) -> None:
        while earlier := next(filter(self._has_place, self.returning), None):
            self._resume(earlier)
            self.returning.pop(earlier).set()
        while ready := list(filter(self._may_start, self.lines)):
            self._start(min(ready, key=lambda each: self.lately.total(each.subject)))
        self._fit_pool()

    def _fit_pool(self) -> None:
        self.pool.set_thread_count(max(self.places, len(self.running)) + len(self.aside) + SPARE_THREADS)

    def _may_start(self, asked: Asked) -> bool:
        return asked not in self.aside and self._has_place(asked)

    def _has_place(self, asked: Asked) -> bool:
        own = [each for each in self.running if each.sender == asked.sender]
        if len(self.running) >= self.places - (KEPT_FREE if own else 0):
            return False
        if own and self._is_costly(asked) and any(map(self._is_costly, own)):
            return False  # Threads share the interpreter, so each further one would slow everyone's pages.
        routes = [each.route for each in own]
        return asked not in own and len(own) < AT_ONCE and routes.count(asked.route) < AT_ONCE_FOR_A_ROUTE

    def _is_costly(self, asked: Asked) -> bool:
        return self.lately.total((asked.sender, asked.route)) >= COSTLY_SECONDS

    def _start(self, asked: Asked) -> None:
        line = self.lines.pop(asked)
        self.running[asked] = time.monotonic()
        self.pool.add_task(line.popleft())
        if line:
            self.lines[asked] = line
        self.waiting[asked.sender] -= 1
        if not self.waiting[asked.sender]:
            del self.waiting[asked.sender]


def sender_on(channel: Any, request: Any) -> str:
    return network_of(address_from(channel.addr[0], request.headers.get("X_FORWARDED_FOR", "")))


def _asked_by(channel: Any) -> Asked:
    request, route, named = channel.requests[0], "", {}
    path = "/" + request.path.lstrip("/")  # as waitress hands it on
    with suppress(Resolver404):
        match = resolve(path)
        route, named = match.route, match.kwargs
    sender = sender_on(channel, request)
    subject = sender, named.get("token") or named.get("slug") or path
    return Asked(sender, route, path, subject, request.command == "POST")
