"""One web process."""

import socket
import threading
import time
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import connection
from waitress import create_server, wasyncore
from waitress.server import BaseWSGIServer

from telltale.serving.connections import MOST_CONNECTIONS, READ_BYTES, Channel

THREADS = 8  # Python runs one at a time, so more would only add waiting
TURN_SECONDS = 0.025  # several times what an answer takes
STOPPING_SECONDS = 5  # for the requests that are under way


def serve(site: WSGIApplication, sockets: list[socket.socket], goes_on: Callable[[], bool]) -> None:
    """Answer requests until `goes_on`, which is asked at least once a second, says no."""
    channels: dict = {}
    create_server(
        InTurn(site) if connection.vendor == "sqlite" else site,
        map=channels,
        sockets=sockets,
        threads=THREADS,
        connection_limit=MOST_CONNECTIONS + 50,  # reached only if every one has a request waiting
        recv_bytes=READ_BYTES,
        max_request_body_size=2**63,  # `connections.Request` sets the limit, by who is asking
        outbuf_high_watermark=2**30,  # a long download waits on disk for a slow reader, and frees its thread
        # Django decides which forwarded headers to trust: see PROXIES in the settings.
        clear_untrusted_proxy_headers=not settings.PROXIES,
        ident="Telltale",
    )
    listeners = [each for each in channels.values() if isinstance(each, BaseWSGIServer)]
    for listener in listeners:
        listener.channel_class = Channel
    while goes_on():
        wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)

    for listener in listeners:
        wasyncore.dispatcher.close(listener)  # its own `close` would also stop threads from waking the loop
    deadline = time.monotonic() + STOPPING_SECONDS
    while time.monotonic() < deadline and any(map(_is_busy, list(channels.values()))):
        wasyncore.loop(timeout=0.1, use_poll=True, map=channels, count=1)


def _is_busy(channel: object) -> bool:
    return isinstance(channel, Channel) and bool(channel.requests or channel.total_outbufs_len)


class InTurn:
    """Lets a request finish before the next begins, unless it takes long.

    A thread gives up the interpreter at every query. Among busy threads it then waits to get it back, while it holds
    SQLite's one write lock and so stops every other process. A database server is worth waiting for side by side.
    """

    def __init__(self, site: WSGIApplication) -> None:
        self.site = site
        self.line = threading.Lock()
        self.finished, self.turn_ends = threading.Event(), 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self.line:
            self.finished.wait(self.turn_ends - time.monotonic())
            finished = self.finished = threading.Event()
            self.turn_ends = time.monotonic() + TURN_SECONDS
        try:
            return self.site(environ, start_response)
        finally:
            finished.set()
