"""`telltale serve` itself: its processes, and clients that are slow, idle or send too much."""

import os
import re
import signal
import socket
import sys
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

import pytest

from telltale.serving.connections import MOST_CONNECTIONS
from tests.operations.installation import Visitor, installing, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These tests look at processes in /proc")

MB = 2**20
RATE_LIMIT = 40
AS_ON_WINDOWS = """
from django.core.management import call_command
from telltale.serving import processes
processes.FORKS = False
call_command("serve", "--no-examples", "--port", "{port}")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with installing(tmp_path_factory.mktemp("serving")) as install:
        installation = install(migrated=True)
        installation.environment |= {"TELLTALE_PROXIES": "1", "TELLTALE_RATE_LIMIT": str(RATE_LIMIT)}
        yield installation


@pytest.fixture(scope="module")
def server(site):
    return site.serve("--no-worker")


def family(server):
    """The living processes of the server's session, apart from itself, with their command lines."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _parent, _group, session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            if int(session) == server.pid != int(folder.name) and state != "Z":
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
    return found


def running(server, command):
    return {pid for pid, words in family(server).items() if command in words}


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def status(server, path, **headers):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def post(client, *headers, path="/accounts/login/"):
    client.sendall("\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode())


def reply(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read().decode()


@pytest.mark.parametrize("headers", [(), ("Expect: 100-continue",), ("Cookie: sessionid=" + "x" * 32,)])
def test_a_body_past_the_limit_is_refused_before_any_of_it_is_sent(server, headers):
    with connect(server) as client:
        post(client, f"Content-Length: {300 * MB}", *headers)
        assert client.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 413"
        assert "over the limit of 16 MB" in reply(client)[1]


def test_a_client_that_sends_everything_first_still_gets_the_refusal_and_no_more(server):
    body = b"GET /healthz HTTP/1.1\r\n\r\n" * MB
    with connect(server) as client:
        post(client, f"Content-Length: {len(body)}", path="/api/v1/kb/any/step")
        client.sendall(body)
        code, text = reply(client)
        assert (code, text[:10], client.recv(1)) == (413, '{"detail":', b"")


def test_a_chunked_body_is_refused_as_it_passes_the_limit(server):
    with connect(server) as client:
        post(client, "Transfer-Encoding: chunked")
        client.sendall((b"%x\r\n%s\r\n" % (MB, bytes(MB))) * 17)
        assert reply(client)[0] == 413


def test_someone_signed_in_may_send_more_but_not_past_her_own_limit(server):
    visitor = Visitor(server.url)
    visitor.post("/accounts/login/", username="admin", password=re.search(r"Password: (\S+)", server.said)[1])
    cookie = "Cookie: " + "; ".join(f"{each.name}={each.value}" for each in visitor.cookies)
    with connect(server) as client:
        post(client, f"Content-Length: {17 * MB}", cookie, path="/api/v1/nothing")
        client.sendall(bytes(17 * MB))
        assert reply(client)[0] == 404
        post(client, f"Content-Length: {3000 * MB}", cookie)
        assert "over the limit of 2048 MB" in reply(client)[1]


def test_idle_and_slow_clients_keep_nobody_out(server):
    with ExitStack() as crowd:
        for number in range(2 * MOST_CONNECTIONS + 120):
            client = crowd.enter_context(connect(server))
            client.sendall([b"", b"GET / HT", b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\na"][number % 3])
        assert status(server, "/") == 200


def test_the_request_limit_is_shared_by_the_processes(server):
    until(lambda: len(running(server, "serve")) == 2, pause=0.05)
    statuses = []
    for resting in running(server, "serve"):
        os.kill(resting, signal.SIGSTOP)
        try:
            statuses += [status(server, "/api/v1/kb", **{"X-Forwarded-For": "192.0.2.7"}) for _ in range(25)]
        finally:
            os.kill(resting, signal.SIGCONT)
    assert statuses == [200] * RATE_LIMIT + [429] * 10


def test_a_port_that_is_taken_is_named(site, server):
    assert f"Cannot listen on 127.0.0.1:{server.port}" in site.run("serve", "--port", server.port, status=1)


def test_killed_processes_are_replaced_and_none_outlives_a_killed_parent(site):
    server = site.serve()
    until(lambda: len(family(server)) == 3 and status(server, "/workerz") == 200, pause=0.1)
    first = set(family(server))
    for pid in first:
        os.kill(pid, signal.SIGKILL)
    assert status(server, "/readyz") == 200
    until(lambda: [len(running(server, each) - first) for each in ("serve", "worker")] == [2, 1], pause=0.1)
    server.kill()
    until(lambda: not family(server), pause=0.1)


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT), (os.kill, signal.SIGHUP)]
)
def test_stopping_leaves_no_process(site, send, number):
    server = site.serve()
    until(lambda: running(server, "worker") and status(server, "/healthz") == 200, pause=0.05)
    send(server.pid, number)
    assert server.wait() == (-number if number == signal.SIGHUP else 0)
    until(lambda: not family(server), pause=0.1)


def test_where_nothing_is_forked_one_process_serves_and_keeps_the_worker(site, monkeypatch):
    monkeypatch.setitem(site.environment, "TELLTALE_PROCESSES", "")
    server = site.listening(lambda port: ["shell", "--no-imports", "-c", AS_ON_WINDOWS.format(port=port)])
    assert status(server, "/readyz") == 200
    until(lambda: running(server, "worker"), pause=0.05)
    assert len(family(server)) == 1
    server.terminate()
    assert (server.wait(), family(server)) == (0, {})
