"""A request that waits, for SQLite's lock or for a base to load, holds up none that needs neither."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from django.db import connection

from diagnose import sessions
from diagnose.models import Session
from engine.lazy import cached_property
from knowledge import versions
from knowledge.core.compiled import Compiled, per_base
from pages.sharing import one_of
from pages.waiting import standing_aside_by
from telltale.serving import turns, web
from telltale.wsgi import application
from tests import bases
from tests.operations.in_thread import serving
from tests.operations.installation import until

START = "/api/v1/kb/moulds/sessions"
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has no one lock")


@pytest.fixture
def site(transactional_db, settings, monkeypatch):
    """The real site in one web process with four places."""
    settings.PROXIES, made = 1, []
    monkeypatch.setattr(web, "PLACES", 4)
    monkeypatch.setattr(web, "Turns", lambda *given: made.append(turns.Turns(*given)) or made[0])

    def ask(path, sender=1, body=None):
        asking = opened.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=30)))
        headers = {"X-Forwarded-For": f"192.0.2.{sender}", "Host": "testserver", "Content-Type": "application/json"}
        asking.request("POST" if body else "GET", path, body, headers)
        return asking

    with serving(application) as port, ExitStack() as opened:
        until(lambda: made)
        yield SimpleNamespace(ask=ask, turns=made[0])


def statuses(asked):
    return [each.getresponse().status for each in asked]


@contextmanager
def locked():
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@on_sqlite
def test_pages_are_read_while_writes_wait_for_the_lock_and_every_write_is_then_made(site, base):
    tokens = [sessions.start_session(base.current).token for _ in range(4)]
    with locked():
        starts = [site.ask(START, sender, "{}") for sender in range(1, 7)]
        answers = [site.ask(f"/api/v1/sessions/{each}/answers", body='{"skipped": ["soft"]}') for each in tokens]
        until(lambda: len(site.turns.aside) == 10, 30)
        reads = [site.ask(path) for path in ("/healthz", "/readyz", "/", f"/api/v1/sessions/{tokens[0]}")]
        reads.append(site.ask("/api/v1/kb/moulds/step", body='{"answers": {}}'))
        assert statuses(reads) == [200] * 5
    assert statuses(starts + answers) == [201] * 6 + [200] * 4
    assert [each.events.count() for each in Session.objects.order_by("pk")] == [1] * 4 + [0] * 6
    until(lambda: len(site.turns.pool.threads) == 4 + turns.SPARE_THREADS, 30)


@on_sqlite
def test_a_write_is_refused_if_too_many_wait_or_the_lock_outlasts_its_patience(site, base, monkeypatch):
    site.turns.most_aside = 1
    with locked():
        first = site.ask(START, 1, "{}")
        until(lambda: site.turns.aside, 30)
        assert statuses([site.ask(START, 2, "{}")]) == [503]
        site.turns.most_aside = 2
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.1)
        assert statuses([site.ask(START, 2, "{}")]) == [503]
    assert (statuses([first]), Session.objects.count()) == ([201], 1)


def test_other_bases_are_served_while_one_loads_and_it_is_loaded_once(site, base, make_base, monkeypatch):
    document, go, loads = bases.moulds(), threading.Event(), []
    document.settings.name = "Cold"
    cold = make_base(document, "cold")
    tokens = [sessions.start_session(each.current).token for each in (base, *[cold] * 6)]
    versions._cache.pop(cold.current.content_id)
    monkeypatch.setattr(versions, "Compiled", lambda given: (loads.append(1), go.wait(30), Compiled(given))[-1])
    waiting = [site.ask(f"/api/v1/sessions/{each}") for each in tokens[1:]]
    until(lambda: len(site.turns.aside) == 5, 30)
    assert statuses([site.ask(f"/api/v1/sessions/{tokens[0]}")]) == [200]
    go.set()
    assert (statuses(waiting), loads) == ([200] * 6, [1])


def test_what_is_worked_out_for_one_base_or_visitor_locks_no_other():
    both = threading.Barrier(2, timeout=10)

    class Page:
        @cached_property
        def slow(self):
            return both.wait()

    with ThreadPoolExecutor(2) as threads:
        for work in (lambda page: page.slow, per_base(lambda base: both.wait())):
            assert sorted(threads.map(work, [Page(), Page()])) == [0, 1]


def test_the_wait_for_a_decoder_is_spent_aside():
    @contextmanager
    def stand_aside(for_a_lock):
        other.close()
        yield True

    with ExitStack() as other:
        other.enter_context(one_of("test", 1))
        with standing_aside_by(stand_aside), one_of("test", 1) as taken:
            assert taken
