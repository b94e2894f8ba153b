"""Requests a second while one person, and then 50 at once, answer the apples' questions without a pause."""

import asyncio
import random
import re
import tempfile
import time
from contextlib import closing
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

from benchmarks.answer import MOST_ANSWERS, random_answer
from benchmarks.server import Client, serving
from benchmarks.timing import parser, print_table

CROWD = 50
HEADER = ["People", "Requests a second", "Times one person's", "Median ms", "99th percentile", "This program's cores"]


class Person:
    """Speaks only as much HTTP as this server needs, since the cores that it takes are the server's too."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, token: str) -> None:
        self.reader, self.writer, self.token = reader, writer, token
        self.waits: list[float] = []

    async def send(self, path: str, fields: dict[str, Any] | None = None, *, htmx: bool = False) -> tuple[str, str]:
        """Where the reply leads, and its text."""
        body = "" if fields is None else urlencode({"csrfmiddlewaretoken": self.token, **fields}, doseq=True)
        lines = [f"{'POST' if body else 'GET'} {path} HTTP/1.1", "Host: localhost", f"Cookie: csrftoken={self.token}"]
        lines += ["Content-Type: application/x-www-form-urlencoded", f"Content-Length: {len(body)}"]
        start = time.perf_counter()
        self.writer.write("\r\n".join([*lines, *["HX-Request: true"] * htmx, "", body]).encode())
        first, *rest = (await self.reader.readuntil(b"\r\n\r\n")).decode().splitlines()
        if not re.match(r"HTTP/1.1 [23]", first):
            raise RuntimeError(f"{path} gave {first}")
        headers = {name.lower(): value for name, _colon, value in (line.partition(": ") for line in rest)}
        text = await self.reader.readexactly(int(headers["content-length"]))
        self.waits.append(time.perf_counter() - start)
        return headers.get("location") or headers.get("hx-push-url", ""), text.decode()

    async def answer_until(self, end: float, rng: random.Random) -> None:
        while time.perf_counter() < end:
            session, _text = await self.send("/kb/apple-storage/start/", {})
            address, _text = await self.send(session)
            _address, page = await self.send(address)
            for _ in range(MOST_ANSWERS):
                if time.perf_counter() >= end or not (fields := random_answer(page, rng)):
                    break
                address, page = await self.send(address, fields, htmx=True)


async def crowd(port: int, token: str, people: int, seconds: float) -> tuple[float, list[float], float]:
    """Requests a second, the seconds that each took, and the cores that making them took."""
    start, cpu = time.perf_counter(), time.process_time()

    async def visit(number: int) -> list[float]:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            person = Person(reader, writer, token)
            await person.answer_until(start + seconds, random.Random(number))
        return person.waits

    waits = [wait for each in await asyncio.gather(*map(visit, range(people))) for wait in each]
    taken = time.perf_counter() - start
    return len(waits) / taken, waits, (time.process_time() - cpu) / taken


def main() -> None:
    seconds = 1 if parser(__doc__).parse_args().quick else 15
    with tempfile.TemporaryDirectory() as home, serving(home) as port:
        token = Client(port).cookies["csrftoken"]
        asyncio.run(crowd(port, token, CROWD, seconds / 3))  # so that every process has compiled the base
        runs = {people: asyncio.run(crowd(port, token, people, seconds)) for people in (1, CROWD)}
    rows = [
        [people, rate, rate / runs[1][0], 1000 * median(waits), 1000 * quantiles(waits, n=100)[-1], cores]
        for people, (rate, waits, cores) in runs.items()
    ]
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
