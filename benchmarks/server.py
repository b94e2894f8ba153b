"""A real `telltale serve` to measure, and a client that adds as little time of its own as it can."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode


class Reply(NamedTuple):
    seconds: float
    status: int
    text: str
    location: str


class Client:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.cookies: dict[str, str] = {}
        self.send("GET", "/accounts/login/")

    def send(self, method: str, path: str, body: bytes | None = None, **headers: str) -> Reply:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        start = time.perf_counter()
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        data = response.read()
        seconds = time.perf_counter() - start
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.update(re.findall(r"^(\w+)=([^;]*)", cookie))
        if response.status >= 400:
            raise RuntimeError(f"{method} {path} gave {response.status}")
        location = response.getheader("Location") or response.getheader("HX-Push-Url") or ""
        return Reply(seconds, response.status, data.decode(errors="replace"), location)

    def post(self, path: str, fields: dict[str, str], **headers: str) -> Reply:
        body = urlencode({"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields}, doseq=True).encode()
        return self.send("POST", path, body, Content_Type="application/x-www-form-urlencoded", **headers)


def environment(home: Path | str) -> dict[str, str]:
    return os.environ | {"TELLTALE_HOME": str(home), "DJANGO_SETTINGS_MODULE": "benchmarks.bare"}


@contextmanager
def serving(home: Path | str, *options: str) -> Iterator[int]:
    """Yields the port, once the server says that it is ready."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "telltale", "serve", "--port", str(port), *options]
    with subprocess.Popen(command, env=environment(home), stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any(line.startswith("Telltale is at") for line in server.stdout or ()):
                raise RuntimeError("the server did not start")
            yield port
        finally:
            server.terminate()
