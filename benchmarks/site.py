"""Every page, API call and command, through a real server or process, on the examples and on large data."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPException
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import django

from benchmarks.ingest import telltale
from benchmarks.server import Client, Reply, environment, serving
from benchmarks.timing import parser, print_table
from tests.site.routes import NOBODY, ROUTES, SOURCE, Route, under

REPEATS, ENOUGH_SECONDS = 7, 2.0
SMALL = ("apple-storage", "clinic")

# The forms that people send most. Each can be sent again and again.
FORMS = [
    *under("/kb/{slug}/", ("POST", "start/", NOBODY, {}), ("POST", "preview/", NOBODY, {})),
    *under(
        "/s/{token}/",
        ("POST", "q/1/", NOBODY, {"value": "{value}"}),
        ("POST", "console/", NOBODY, {"text": "{words}"}),
        ("POST", "finish/", NOBODY, {}),
    ),
    *under("/cases/{case}/", ("POST", "", NOBODY, {"title": "Crate", "notes": "Notes", "diagnosis": "{diagnosis}"})),
    *under(
        "/kb/{slug}/",
        ("POST", "evaluation/lab-results/", NOBODY, {"code": "{case}", "diagnosis": "{diagnosis}"}),
        ("POST", "surveillance/alerts/{alert}/", NOBODY, {"text": "Seen"}),
    ),
    *under("/admin/kb/{slug}/", ("POST", "files/", NOBODY, {"format": ".xlsx"})),
]
TIMED = [route for route in ROUTES if route.allowed and (route.method == "GET" or route.template.startswith("/api/"))]

Blanks = dict[str, Any]


class Row(NamedTuple):
    name: str
    first: float  # seconds
    median: float
    size: int


def signed_in(port: int) -> Client:
    from django.test import Client as Browser

    from benchmarks.site_data import administrator

    browser, client = Browser(), Client(port)
    browser.force_login(administrator())
    client.cookies["sessionid"] = browser.cookies["sessionid"].value
    return client


def send(client: Client, route: Route, blanks: Blanks) -> Reply:
    from benchmarks.site_data import spare_case
    from tests.site.world import image

    if route.method == "DELETE" or (route.method, route.body) == ("POST", None):
        blanks = blanks | spare_case(blanks["slug"])
    address, sent = route.address(blanks), route.sent(blanks)
    if route.method == "GET":
        return client.send("GET", address)
    if route in FORMS:
        return client.post(address, sent)
    headers = {"X_CSRFToken": client.cookies["csrftoken"], "Content_Type": "application/json"}
    body = json.dumps(sent).encode()
    if route.allowed == SOURCE:
        headers["Authorization"] = f"Bearer {blanks['source_key']}"
    elif route.method == "POST" and sent is None:
        headers["Content_Type"] = "multipart/form-data; boundary=part"
        start = b'--part\r\nContent-Disposition: form-data; name="photo"; filename="photo.jpg"\r\n\r\n'
        body = start + image() + b"\r\n--part--\r\n"
    return client.send(route.method, address, body, **headers)


def repeated(name: str, request: Callable[[], Reply], repeats: int) -> Row:
    """The first request may have to load the base, so it stands apart from the median."""
    first, seconds = request(), list[float]()
    while len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS:
        seconds.append(request().seconds)
    return Row(name, first.seconds, median(seconds or [first.seconds]), len(first.text.encode()))


def requests(scenes: dict[str, Blanks]) -> Iterator[tuple[str, Route, Blanks]]:
    """Each route for each base that can fill its blanks. One that has none is asked once."""
    for route in (*TIMED, *FORMS):
        if "{" not in route.template:
            yield str(route), route, {}
        else:
            yield from ((f"{route} on {slug}", route, blanks) for slug, blanks in scenes.items() if route.fits(blanks))


def time_requests(home: Path, scenes: dict[str, Blanks], only: str, repeats: int) -> None:
    rows, failures = [], []
    with serving(home, "--no-worker") as port:
        client = signed_in(port)
        bare = repeated("POST /bare/ (one insert)", partial(client.send, "POST", "/bare/"), 20 * repeats + 1)
        for name, route, blanks in (each for each in requests(scenes) if only in each[0]):
            try:
                rows.append(repeated(name, partial(send, client, route, blanks), repeats))
            except (RuntimeError, OSError, HTTPException) as error:
                failures.append([name, str(error)])
                client = signed_in(port)
    rows = sorted([*rows, bare], key=lambda row: -row.median)
    header = ["Request", "Median, ms", "Ratio to the bare view", "First, ms", "Reply, KB"]
    for title, api in (("Pages", False), ("API calls", True)):
        chosen = [row for row in rows if (" /api/" in row.name) == api]
        cells = ([r.name, 1000 * r.median, r.median / bare.median, 1000 * r.first, r.size / 1000] for r in chosen)
        print_table(header, cells, title)
    if failures:
        print_table(["Request", "Error"], failures, "Failed")


def commands(scenes: dict[str, Blanks], folder: Path, quick: bool) -> Iterator[str]:
    """Command lines, in an order in which each finds what it needs. They leave the seeded bases as they are."""
    from benchmarks.site_data import write_cases

    yield from ("help", "examples")
    for slug, blanks in scenes.items():
        cases = write_cases(slug, folder / f"{slug}-cases.csv", 20 if quick else 1000)
        yield f"export_kb {slug} {slug}.xlsx"
        yield f"import_kb {slug}.xlsx --slug=copy-of-{slug}"
        yield f"diagnose {slug} {cases.name} --top=5"
        yield f"evaluate {slug} {cases.name} --truth=truth"
        if "proposal" in blanks:
            yield f"learn {cases.name} --slug=learned-{slug} --diagnosis=truth"
            yield f"learn {cases.name} --slug=improved-{slug} --from={slug} --truth=truth"
            yield f"learn_observers {cases.name} --slug=observed-{slug} --from={slug} --truth=truth"
        if "alert" in blanks:
            yield f"alerts {slug}"
            yield f"simulate {slug} --days=28 --volume={5 if quick else 100}"
            yield f"ingest copy-of-{slug} simulate.csv --source=Benchmark"
    yield from ("forget --older-than=3650", "backup backup.zip", "restore backup.zip")


def time_commands(home: Path, scenes: dict[str, Blanks], only: str, quick: bool) -> None:
    from knowledge.models import KnowledgeBase

    rows, seeded = [], list(KnowledgeBase.objects.values_list("pk", flat=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for line in (line for line in commands(scenes, folder, quick) if only in f"telltale {line}"):
            words = [folder / word if word.endswith((".xlsx", ".csv", ".zip")) else word for word in line.split()]
            data = folder / "restored" if words[0] == "restore" else home
            try:
                seconds, _memory = telltale(data, *words, output=folder / f"{words[0]}.csv")
            except SystemExit:
                seconds = float("inf")
            rows.append((f"telltale {line}", 1000 * seconds))
    KnowledgeBase.objects.exclude(pk__in=seeded).delete()
    if only in "telltale serve, until the home page is sent":
        rows.append(("telltale serve, until the home page is sent", 1000 * later_start(home)))
    print_table(["Command", "ms (inf: it failed)"], sorted(rows, key=lambda r: -r[1]), "Commands")


def later_start(home: Path) -> float:
    start = time.perf_counter()
    with serving(home) as port:
        Client(port).send("GET", "/")
        return time.perf_counter() - start


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--home", type=Path, metavar="FOLDER", help="keep the data here, and use it again")
    arguments.add_argument("--only", default="", metavar="SUBSTRING", help="time the rows whose names hold this")
    arguments.add_argument("--base", action="append", metavar="SLUG", help="make and time this base; by default all")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (options.home or Path(temporary)).resolve()
        os.environ.update(environment(home))
        django.setup()
        from benchmarks import site_data

        site_data.prepare()
        slugs = options.base or (SMALL if options.quick else site_data.SCENES)
        scenes = {slug: site_data.scene(slug, home, options.quick) for slug in slugs}
        time_requests(home, scenes, options.only, 0 if options.quick else REPEATS)
        time_commands(home, scenes, options.only, options.quick)


if __name__ == "__main__":
    main()
