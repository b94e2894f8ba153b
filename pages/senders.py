"""Who sent a request, and how large a stranger's may be. `telltale/limits.py` enforces that."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from engine import InputError
from pages.once import View

# Some proxies add the port, as in 192.0.2.1:4711 and [2001:db8::1]:4711.
WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([^:]+):\d+")
LONGEST = 100  # characters of an address

current_request: ContextVar[HttpRequest | None] = ContextVar("current_request", default=None)


class NoRoom(InputError):
    """A sender may store nothing more for some seconds."""

    def __init__(self, *problems: str, seconds: float) -> None:
        super().__init__(*problems)
        self.seconds = math.ceil(seconds)


def sender_of(request: HttpRequest) -> str:
    """Who every limit on strangers is counted for."""
    return network_of(client_address(request))


def client_address(request: HttpRequest) -> str:
    return address_from(request.META.get("REMOTE_ADDR", ""), request.META.get("HTTP_X_FORWARDED_FOR", ""))


def address_from(peer: str, forwarded_for: str) -> str:
    """Behind N trusted proxies, the Nth forwarded address from the right; anything further left can be forged."""
    forwarded = forwarded_for.split(",") if settings.PROXIES else []
    if len(forwarded) >= settings.PROXIES > 0 and (address := _address_in(forwarded[-settings.PROXIES][:LONGEST])):
        return address
    return _address_in(peer)


@lru_cache(1024)  # each request asks several times
def _address_in(text: str) -> str:
    """In one spelling, so that it is counted as one. Empty if it is no address, such as a proxy's `unknown`."""
    text = text.strip(' \t"')
    if match := WITH_PORT.fullmatch(text):
        text = match[1] or match[2]
    try:
        address = ip_address(text.partition("%")[0])  # the zone names the proxy's interface
    except ValueError:
        return ""
    return str(getattr(address, "ipv4_mapped", None) or address)


@lru_cache(1024)
def network_of(address: str) -> str:
    """One subscriber has a whole /64 of IPv6."""
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or ip_network((address, 64), strict=False))
    return address


def takes_up_to(size: int) -> Callable[[View], View]:
    """For a view to which someone with no account may send this many bytes."""

    def mark(view: View) -> View:
        view.strangers_limit = size  # type: ignore[attr-defined]
        return view

    return mark


def strangers_limit(request: HttpRequest) -> int:
    try:
        return getattr(resolve(request.path_info).func, "strangers_limit", settings.MAX_ANONYMOUS_REQUEST_BYTES)
    except Resolver404:
        return settings.MAX_ANONYMOUS_REQUEST_BYTES
