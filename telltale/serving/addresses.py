"""Where the server listens, and the names by which other devices can reach it."""

import socket
from contextlib import ExitStack

import ifaddr

EVERY_INTERFACE = ("0.0.0.0", "::", "*")
BACKLOG = 1024  # connections that wait to be accepted, such as while a web process is replaced


def listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each address that `host` stands for."""
    if not 0 <= port < 2**16:
        raise ValueError("a port is at most 65535")
    name = None if host == "*" else host.strip("[]")
    found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    with ExitStack() as opened:
        sockets = [
            opened.enter_context(socket.create_server(address, family=family, backlog=BACKLOG))
            for family, *_, address in dict.fromkeys(found)
        ]
        opened.pop_all()
    return sockets


def names_for(host: str) -> list[str]:
    """What may stand in an address for a server that listens on `host`, with the likeliest first."""
    if host not in EVERY_INTERFACE:
        return [f"[{host}]" if ":" in host else host]
    addresses = [str(ip.ip) for adapter in ifaddr.get_adapters() for ip in adapter.ips if ip.is_IPv4]
    addresses.sort(key=lambda address: address.startswith(("127.", "169.254.")))
    machine = socket.gethostname().lower().removesuffix(".local")
    return [*addresses, machine, f"{machine}.local"]
