"""No visitor takes the processor or the disk from the others, and a class behind one address is never refused."""

import json
import random
import re
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from time import time
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from django.http import HttpResponse
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from benchmarks.answer import random_answer
from diagnose import allowance
from diagnose.cases.keys import create_key
from diagnose.models import Case, Event, Note, Session, new_code, new_token
from diagnose.sessions import start_session
from knowledge.core.decoding import seconds_decoding
from pages.sharing import Tally, one_of
from telltale import budget
from telltale.limits import UNREAD, WAITED
from telltale.serving import connections, turns
from tests.asking.people import Grower, open_desk, photo
from tests.operations.in_thread import serving
from tests.operations.installation import Visitor, until

QUEUED = {WAITED: 3}


@pytest.fixture
def held(settings):
    """A server whose `explain` and result pages last until the test lets them go."""
    settings.PROXIES = 1
    started, go = [], threading.Event()

    def site(environ, start_response):
        if not environ[UNREAD] and environ["PATH_INFO"].endswith(("explain", "result/")):
            started.append(environ["PATH_INFO"])
            go.wait(60)
        start_response(f"{environ[UNREAD] or 200} Done", [("Content-Length", "0")])
        return []

    def ask(path, sender="192.0.2.1"):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path, headers={"X-Forwarded-For": sender})
        opened.append(connection)
        return connection

    opened = []
    with serving(site) as port:
        yield SimpleNamespace(ask=ask, started=started, go=go, port=port)
        go.set()
        for connection in opened:
            connection.close()


def test_slow_requests_wait_behind_each_other_and_those_who_hung_up_are_not_run(held, monkeypatch):
    monkeypatch.setattr(connections, "STALE_SECONDS", 0)
    flood = [held.ask("/api/v1/kb/munin/explain") for _ in range(20)]
    results = [held.ask(f"/s/token{number}/result/") for number in range(10)]
    until(lambda: len(held.started) == 3)
    for path in ("/healthz", "/", "/s/token/", "/api/v1/kb/apples/step"):
        assert held.ask(path).getresponse().status == 200
    held.ask("/api/v1/kb/munin/explain", "192.0.2.2")
    until(lambda: len(held.started) == 4)
    for connection in flood[:-1] + results:
        connection.close()
    held.go.set()
    assert flood[-1].getresponse().status == 200
    assert len(held.started) == 5


def test_a_session_that_has_cost_little_goes_before_one_that_has_cost_much(held, monkeypatch):
    monkeypatch.setattr(turns, "FREE_SECONDS", -1)
    monkeypatch.setattr(turns, "AT_ONCE", 1)
    held.ask("/s/costly/").getresponse()
    paths = ["/s/first/result/", "/s/costly/result/", "/s/new/result/"]
    asked = []
    for path in paths:
        asked.append(held.ask(path))
        held.ask("/healthz").getresponse()
    held.go.set()
    asked[1].getresponse()
    assert held.started == [paths[0], paths[2], paths[1]]


def test_a_senders_costly_kinds_of_page_run_one_by_one_while_the_others_pass(held, monkeypatch):
    monkeypatch.setattr(turns, "FREE_SECONDS", -1)
    monkeypatch.setattr(turns, "COSTLY_SECONDS", 1e-9)
    held.go.set()
    for path in ("/s/old/result/", "/api/v1/sessions/old/explain", "/healthz"):
        held.ask(path).getresponse()
    held.go.clear()
    held.started.clear()
    for path in ("/s/one/result/", "/s/two/result/", "/api/v1/sessions/three/explain"):
        held.ask(path)
        held.ask("/healthz").getresponse()
    assert held.ask("/s/pupil/").getresponse().status == 200
    held.ask("/s/elsewhere/result/", "192.0.2.2")
    until(lambda: "/s/elsewhere/result/" in held.started)
    assert sorted(held.started) == ["/s/elsewhere/result/", "/s/one/result/"]


def test_a_sender_can_keep_only_so_many_requests_waiting(held, monkeypatch):
    monkeypatch.setattr(turns, "MOST_WAITING", 3)
    for _ in range(4):
        held.ask("/api/v1/kb/munin/explain")
        held.ask("/healthz").getresponse()
    assert [held.ask("/", sender).getresponse().status for sender in ("192.0.2.1", "192.0.2.2")] == [429, 200]
    assert held.ask("/pictures/apples/abc/320.webp").getresponse().status == 200


def test_the_line_behind_a_long_request_is_short(held, monkeypatch):
    monkeypatch.setattr(turns, "LONG_SECONDS", 0)
    flood = [held.ask("/api/v1/kb/munin/explain") for _ in range(6)]
    until(lambda: len(select.select([each.sock for each in flood], [], [], 0)[0]) == 4)
    held.go.set()
    assert sorted(each.getresponse().status for each in flood) == [200] * 2 + [429] * 4


def test_a_senders_unfinished_uploads_are_bounded_together(held, settings):
    settings.MAX_REQUEST_BYTES = 5 * 2**20

    def upload(path):
        connection = HTTPConnection("127.0.0.1", held.port, timeout=60)
        connection.request("POST", path, bytes(9 * 2**19), {"X-Forwarded-For": "192.0.2.1"})
        return connection

    with closing(upload("/s/token/result/")):
        until(lambda: held.started)
        with closing(upload("/")) as second:
            assert second.getresponse().status == 429
    assert held.ask("/").getresponse().status == 200


@pytest.fixture
def explain(base, client, monkeypatch):
    """explain(seconds) asks for an explanation that seems to take so long, and gives the reply."""
    clock = SimpleNamespace(now=0, step=0)

    def tick():
        clock.now += clock.step
        return clock.now

    def explain(seconds, call="explain", **more):
        clock.step = seconds
        return client.post(f"/api/v1/kb/moulds/{call}", {"answers": {}}, "application/json", **more)

    monkeypatch.setattr(budget, "_clock", tick)
    return explain


def test_a_slow_page_is_not_queued_for_but_is_served_from_what_is_spare(explain, make_user):
    assert [explain(8, **QUEUED).status_code for _ in range(3)] == [200, 200, 429]
    assert int(explain(8, **QUEUED)["Retry-After"]) > 0
    assert explain(8).status_code == 200
    with one_of("spare", 1):
        assert explain(8).status_code == 429
    key = create_key(make_user("ada"), "mine")
    others = [{"call": "step"}, {"REMOTE_ADDR": "192.0.2.9"}, {"HTTP_AUTHORIZATION": f"Bearer {key}"}]
    assert [explain(8, **QUEUED, **other).status_code for other in others] == [200, 200, 200]
    assert explain(8, **QUEUED, HTTP_AUTHORIZATION="Bearer guessed").status_code == 429


def test_very_slow_work_is_held_back_though_it_is_spread_over_sessions(explain, base, make_base, client):
    explain(8)
    sessions = [start_session(each.current) for each in (base, base, base, make_base(slug="other"))]
    assert [client.get(f"/s/{each.token}/result/", **QUEUED).status_code for each in sessions] == [200, 200, 429, 200]
    assert explain(0.01, "step", **QUEUED).status_code == 200


def test_compiling_a_base_costs_a_class_nothing(explain):
    assert {explain(seconds, **QUEUED).status_code for seconds in (9, 0.01, 9, *[0.4] * 30)} == {200}


def test_an_hours_budget_ends_costly_work_and_leaves_the_cheap(explain, settings):
    settings.CPU_SECONDS = 8
    assert [explain(0.85, **QUEUED).status_code for _ in range(12)] == [200] * 11 + [429]
    assert explain(0.01, "step", **QUEUED).status_code == 200


def test_the_time_of_a_photos_decoder_is_counted(base, make_user):
    open_desk(base, make_user("erika", editor_of=base))
    before = seconds_decoding()
    Grower(base).ask(photos=[photo()])
    assert seconds_decoding() > before


def start(client, **more):
    return client.post("/api/v1/kb/moulds/sessions", {}, "application/json", **more)


def churn(client, token):
    """Skip and retract until refused."""
    for change in ("skipped", "retracted") * 100:
        reply = client.post(f"/api/v1/sessions/{token}/answers", {change: ["soft"]}, "application/json")
        if reply.status_code != 200:
            return reply
    return HttpResponse()


def test_one_address_stores_only_so_much_by_any_way(base, client, allowances, make_user):
    allowances.ADDRESS_BYTES = 8000
    open_desk(base, make_user("erika", editor_of=base))
    token = start(client).json()["token"]
    refused = churn(client, token)
    assert (refused.status_code, int(refused["Retry-After"]) > 3600) == (429, True)
    assert 8000 <= Session.objects.get().stored_bytes < 9000
    events = Event.objects.count()
    ways = {
        "/kb/moulds/start/": {},
        f"/s/{token}/console/": {"text": "unheard-of words"},
        f"/s/{token}/q/1/": {"value": "yes"},
        f"/s/{token}/ask/": {"note": "Why?"},
    }
    for path, fields in ways.items():
        assert "stored its limit" in client.post(path, fields).text, path
    assert (Case.objects.count(), Event.objects.count(), Note.objects.count()) == (1, events, 0)
    assert client.get(f"/s/{token}/result/").status_code == 200
    assert start(client, REMOTE_ADDR="192.0.2.9").status_code == 201
    client.force_login(make_user("ada"))
    assert churn(client, token).status_code == 200


def test_notes_and_messages_take_room(base, client, allowances, make_user):
    open_desk(base, make_user("erika", editor_of=base))
    token = start(client).json()["token"]
    client.post(f"/s/{token}/console/", {"text": "zzz " * 1000})
    client.post(f"/s/{token}/ask/", {"note": "Why? " * 800})
    assert Session.objects.get().stored_bytes > 8000


def test_all_addresses_together_store_only_so_much_until_cases_go(base, admin_client, allowances, monkeypatch):
    allowances.ANONYMOUS_BYTES = 3000
    statuses = [start(Client(REMOTE_ADDR=f"192.0.2.{host}")).status_code for host in range(8)]
    assert statuses == sorted(statuses)
    assert set(statuses) == {201, 429}
    assert "nearly full" in admin_client.get("/admin/").text
    for name in ("_in_all", "_daily"):  # as after a restart
        monkeypatch.setattr(allowance, name, Tally(allowance.DAY))
    assert start(Client()).status_code == 429
    Case.objects.all().delete()
    monkeypatch.setattr(allowance, "_when_full", Tally(allowance.MINUTE))  # a minute later
    assert start(Client()).status_code == 201


OPEN_DESK = """
from django.contrib.auth.models import User; from knowledge.models import KnowledgeBase
from tests.asking.people import open_desk
open_desk(KnowledgeBase.objects.get(), User.objects.first() or User.objects.create(username="erika"))
"""
COUNTS = """
from diagnose.models import Photo, Session
print(Session.objects.exclude(finished_at=None).count(), Photo.objects.count())
"""


def lesson(url, slug, picture, seed):
    """All that one pupil does, with no pause. Any refusal raises, or is missing from the counts."""
    pupil = Visitor(url)
    token = {"X-CSRFToken": next(cookie.value for cookie in pupil.cookies if cookie.name == "csrftoken")}
    guide = json.loads(pupil.get(f"/kb/{slug}/offline/"))
    for address in (guide["page"], *guide["files"]):
        if not address.startswith("/static/"):  # no limit applies to those
            pupil.fetch(address)
    root, rng = pupil.start(slug), random.Random(seed)
    call, page = f"/api/v1/sessions/{root.split('/')[2]}", pupil.get(root)
    while fields := random_answer(page, rng):  # until the interview offers its result
        question = pupil.path
        for address in re.findall(r'src="(/pictures/[^"]+)"', page):
            pupil.fetch(address)
        page = pupil.get(question, urlencode(fields, doseq=True).encode(), token)
    pupil.post(root + "finish/")
    now = int(time() * 1000)
    actions = [
        {"kind": "answered", "finding": each["finding"], "values": each["values"], "number": None, "indirect": False}
        for each in json.loads(pupil.get(call))["entries"]
    ]
    assert actions
    entries = [{"id": f"e{n}", "at": now, "actions": [each], "volunteered": []} for n, each in enumerate(actions)]
    case = {"id": new_token(), "code": new_code(), "version": guide["version"], "log": entries}
    case |= {"started": now, "finished": now, "now": now}
    pupil.get(f"/kb/{slug}/sync/", json.dumps(case).encode(), token | {"Content-Type": "application/json"})
    form = encode_multipart(BOUNDARY, {"note": "What is it?", "photos": [picture(), picture()]})
    pupil.get(root + "ask/", form, token | {"Content-Type": MULTIPART_CONTENT})


def test_a_class_of_thirty_at_once_is_never_refused(install, grid):
    site = install(migrated=True)
    del site.environment["TELLTALE_RATE_LIMIT"]
    site.run("import_kb", grid(), "--slug", "moulds", "--public")
    site.python(OPEN_DESK)
    server = site.serve("--no-worker")
    with ThreadPoolExecutor(30) as pupils:
        list(pupils.map(lambda seed: lesson(server.url, "moulds", photo, seed), range(30)))
    assert site.python(COUNTS) == "60 60"
