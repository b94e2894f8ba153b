"""One web process."""

import socket
import time
from collections.abc import Callable
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.db import connection
from waitress import create_server, wasyncore
from waitress.server import BaseWSGIServer

from telltale.serving.connections import MOST_CONNECTIONS, READ_BYTES, Channel
from telltale.serving.sqlite import ShortWrites
from telltale.serving.turns import Turns

PLACES = 8  # requests that run at once. Python runs one thread at a time, so more would only add waiting
# Each request that stands aside keeps its connection: two open files of 1,024, or one of PostgreSQL's usual 100.
MOST_ASIDE = {"sqlite": 64, "postgresql": 8}
STOPPING_SECONDS = 5  # for the requests that are under way


def serve(site: WSGIApplication, sockets: list[socket.socket], goes_on: Callable[[], bool]) -> None:
    """Answer requests until `goes_on`, which is asked at least once a second, says no."""
    channels: dict = {}
    create_server(
        ShortWrites(site) if connection.vendor == "sqlite" else site,
        map=channels,
        sockets=sockets,
        threads=0,  # `Turns` has them
        connection_limit=MOST_CONNECTIONS + 50,  # reached only if every one has a request waiting
        recv_bytes=READ_BYTES,
        max_request_body_size=2**63,  # `connections.Request` sets the limit, by who is asking
        outbuf_high_watermark=2**30,  # a long download waits on disk for a slow reader, and frees its thread
        # Django decides which forwarded headers to trust: see PROXIES in the settings.
        clear_untrusted_proxy_headers=not settings.PROXIES,
        ident="Telltale",
    )
    listeners = [each for each in channels.values() if isinstance(each, BaseWSGIServer)]
    turns = Turns(PLACES, MOST_ASIDE[connection.vendor])
    for listener in listeners:
        listener.channel_class, listener.task_dispatcher = Channel, turns
    while goes_on():
        wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)
        turns.shorten_lines()

    for listener in listeners:
        wasyncore.dispatcher.close(listener)  # its own `close` would also stop threads from waking the loop
    deadline = time.monotonic() + STOPPING_SECONDS
    while time.monotonic() < deadline and any(map(_is_busy, list(channels.values()))):
        wasyncore.loop(timeout=0.1, use_poll=True, map=channels, count=1)


def _is_busy(channel: object) -> bool:
    return isinstance(channel, Channel) and bool(channel.requests or channel.total_outbufs_len)
