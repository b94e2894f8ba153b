"""One answer through HTTP, logged and rendered, against a view on the same server that only inserts one row."""

import json
import random
import re
import tempfile
from collections import defaultdict
from html import unescape
from statistics import median
from typing import Any

from benchmarks.server import Client, serving
from benchmarks.timing import parser, print_table

BASES = ("apple-storage", "soybean", "liver", "clinic")
MOST_ANSWERS = 15
BARE, SWAPPED, PLAIN, API = "Bare insert", "Answer", "Answer without JavaScript (two requests)", "API step"


def random_answer(page: str, rng: random.Random) -> dict[str, Any] | None:
    """The fields that the page's form would send, or None if it asks nothing."""
    if not (inputs := re.findall(r'name="(value|present|sign)" value="([^"]+)"', page)):
        return None
    name, value = rng.choice(inputs)  # an answer, a line of a checklist, or a card of the opening
    lines = re.findall(r'name="line" value="([^"]+)"', page)
    fields = {name: unescape(value), "line": list(map(unescape, lines)), "request_id": str(rng.random())}
    return fields | dict(re.findall(r'name="(csrfmiddlewaretoken|form_stamp)" value="([^"]+)"', page)[-2:])


def interview(client: Client, slug: str, htmx: bool, rng: random.Random, seconds: dict[str, list[float]]) -> None:
    """Random answers, with a bare request before each, so that both meet the same load."""
    address = client.send("GET", client.post(f"/kb/{slug}/start/", {}).location).location
    page = client.send("GET", address).text
    for _ in range(MOST_ANSWERS):
        if not (fields := random_answer(page, rng)):
            return
        seconds[BARE].append(client.send("POST", "/bare/").seconds)
        if htmx:
            reply = client.post(address, fields, HX_Request="true")
            seconds[SWAPPED].append(reply.seconds)
            address, page = reply.location, reply.text
        else:
            sent = client.post(address, fields)
            reply = client.send("GET", sent.location)
            seconds[PLAIN].append(sent.seconds + reply.seconds)
            address, page = sent.location, reply.text


def api_step(client: Client, slug: str) -> float:
    body = json.dumps({"answers": {}, "limit": 5}).encode()
    return client.send("POST", f"/api/v1/kb/{slug}/step", body, Content_Type="application/json").seconds


def measure(client: Client, slug: str, interviews: int) -> list[object]:
    rng, seconds = random.Random(0), defaultdict[str, list[float]](list)
    for number in range(interviews):
        interview(client, slug, number % 3 > 0, rng, seconds)
        seconds[API].append(api_step(client, slug))
    bare = median(seconds[BARE])
    return [
        slug,
        1000 * bare,
        *(f"{1000 * median(seconds[k]):.2f} ({median(seconds[k]) / bare:.1f}x)" for k in (SWAPPED, PLAIN, API)),
    ]


def main() -> None:
    interviews = 3 if parser(__doc__).parse_args().quick else 60
    with tempfile.TemporaryDirectory() as home, serving(home, "--no-worker") as port:
        rows = (measure(Client(port), slug, interviews) for slug in BASES)
        print_table(["Base", BARE, SWAPPED, PLAIN, API], rows, "Median milliseconds, and the ratio to the bare insert")


if __name__ == "__main__":
    main()
