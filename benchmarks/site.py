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
from typing import TYPE_CHECKING, Any, NamedTuple

import django

from benchmarks.ingest import telltale
from benchmarks.server import Client, Reply, environment, serving
from benchmarks.timing import parser, print_table
from tests.site.routes import NOBODY, ROUTES, SOURCE, Route, under

if TYPE_CHECKING:
    from benchmarks.site_data import Size

ENOUGH_SECONDS = 1.0
FILES = (".xlsx", ".csv", ".xml", ".json", ".site")  # in a command line, these lie in a temporary folder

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
# These are made afresh each time, by `send`.
SYNC = Route("POST", "/kb/{slug}/sync/", NOBODY)
ASK = Route("POST", "/s/{token}/ask/", NOBODY)
REPLY = Route("POST", "/inbox/{enquiry}/", NOBODY, {})
PHENOPACKET = Route("POST", "/s/{token}/console/?phenopacket", NOBODY)
VIEWS = [
    *under(
        "/s/{token}/",
        ("GET", "console/tree/", NOBODY),
        ("GET", "console/tree/?at={broader}", NOBODY),
        ("GET", "console/tree/?q={words}", NOBODY),
        ("GET", "report/?as=phenopacket", NOBODY),
    ),
    *under(
        "/admin/kb/{slug}/",
        ("GET", "variable/?key={broader}", NOBODY),
        ("GET", "languages/?show=missing&q={words}", NOBODY),
    ),
]
# A request whose name holds one of these is made only on a base with that blank.
NEEDS = {
    **dict.fromkeys(("/offline/", "/guide.zip", "/sync/"), "offline"),
    "phenopacket": "phenopackets",
    "/preview/": "inline",
    "/ask/": "enquiry",
    "/tree/": "broader",
}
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
    from benchmarks import site_data
    from tests.site.world import image

    if route.method == "DELETE" or (route.method, route.body) == ("POST", None):
        blanks = blanks | site_data.spare_case(blanks["slug"])
    address, sent = route.address(blanks), route.sent(blanks)
    if route.method == "GET":
        return client.send("GET", address)
    if route in FORMS:
        return client.post(address, sent)
    if route == REPLY:
        return client.post(address, site_data.reply_to(blanks["enquiry"]))
    if route == SYNC:
        sent = site_data.phone_log(blanks["slug"])
    elif route == PHENOPACKET:
        packet = json.dumps(site_data.phenopackets(blanks["slug"], 1)).encode()
        return upload(client, address, "phenopacket", "patient.json", packet)
    elif route.method == "POST" and sent is None:
        return upload(client, address, "photos" if route == ASK else "photo", "photo.jpg", image())
    headers = {"X_CSRFToken": client.cookies["csrftoken"], "Content_Type": "application/json"}
    if route.allowed == SOURCE:
        headers["Authorization"] = f"Bearer {blanks['source_key']}"
    return client.send(route.method, address, json.dumps(sent).encode(), **headers)


def upload(client: Client, address: str, field: str, name: str, content: bytes) -> Reply:
    start = f'--part\r\nContent-Disposition: form-data; name="{field}"; filename="{name}"\r\n\r\n'.encode()
    headers = {"X_CSRFToken": client.cookies["csrftoken"], "Content_Type": "multipart/form-data; boundary=part"}
    return client.send("POST", address, start + content + b"\r\n--part--\r\n", **headers)


def repeated(name: str, request: Callable[[], Reply], repeats: int) -> Row:
    """The first request may have to load the base, so it stands apart from the median."""
    first, seconds = request(), list[float]()
    while len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS:
        seconds.append(request().seconds)
    return Row(name, first.seconds, median(seconds or [first.seconds]), len(first.text.encode()))


def requests(scenes: dict[str, Blanks]) -> Iterator[tuple[str, Route, Blanks]]:
    """Each route for each base that can fill its blanks. One that has none is asked once."""
    for route in (*TIMED, *VIEWS, *FORMS, SYNC, ASK, REPLY, PHENOPACKET):
        if "{" not in route.template:
            yield str(route), route, {}
        else:
            needed = {blank for part, blank in NEEDS.items() if part in route.template}
            fitting = {slug: own for slug, own in scenes.items() if route.fits(own) and needed <= own.keys()}
            yield from ((f"{route} on {slug}", route, blanks) for slug, blanks in fitting.items())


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


def commands(scenes: dict[str, Blanks], home: Path, folder: Path, size: "Size") -> Iterator[list[str]]:
    """Command lines, in an order in which each finds what it needs. They leave the seeded bases as they are."""
    from benchmarks.site_data import sources

    yield from (["help"], ["examples"])
    for slug, blanks in scenes.items():
        for number, source in enumerate(files := sources(slug, home, size)):
            yield ["import_kb", *source, f"--slug=import-{number}-of-{slug}"]
        for line in commands_on(slug, blanks, folder, size, workbook=size.workbooks or not files):
            yield [str(folder / word) if Path(word).suffix in FILES else word for word in line.split()]
    yield ["forget", "--older-than=3650"]
    yield from ([name, str(folder / "backup.zip")] for name in ("backup", "restore"))


def commands_on(slug: str, blanks: Blanks, folder: Path, size: "Size", *, workbook: bool) -> Iterator[str]:
    from benchmarks.site_data import KEYS, phenopackets, write_cases

    cases = write_cases(slug, folder / f"{slug}-cases.csv", size.cases)
    if workbook:
        yield f"export_kb {slug} {slug}.xlsx"
        yield f"import_kb {slug}.xlsx --slug=copy-of-{slug}"
    yield f"diagnose {slug} {cases.name} --top=5"
    yield f"evaluate {slug} {cases.name} --truth=truth"
    if slug in KEYS:
        yield f"export_kb {slug} {slug}.xml"
    if "offline" in blanks:
        yield f"export_guide {slug} {slug}.site"
    if "phenopackets" in blanks:
        (folder / f"{slug}.json").write_text(json.dumps(phenopackets(slug, size.cases)))
        yield f"diagnose {slug} {slug}.json --top=5"
    if "proposal" in blanks:
        yield f"learn {cases.name} --slug=learned-{slug} --diagnosis=truth"
        yield f"learn {cases.name} --slug=improved-{slug} --from={slug} --truth=truth"
        yield f"learn_observers {cases.name} --slug=observed-{slug} --from={slug} --truth=truth"
    if slug == "pathfinder":  # with the comparison that the workbench's job always makes
        yield f"learn {cases.name} --slug=compared-{slug} --from={slug} --truth=truth --compare"
    if "alert" in blanks:
        yield f"alerts {slug}"
        yield f"simulate {slug} --days=28 --volume={size.volume}"
        yield f"ingest copy-of-{slug} simulate.csv --source=Benchmark"


def time_commands(home: Path, scenes: dict[str, Blanks], only: str, size: "Size") -> None:
    from knowledge.models import KnowledgeBase

    rows, seeded = [], list(KnowledgeBase.objects.values_list("pk", flat=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for words in commands(scenes, home, folder, size):
            line = " ".join(Path(word).name for word in words)
            if only not in f"telltale {line}":
                continue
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
    arguments.add_argument("--short", action="store_true", help="the large bases, with fewer sessions and records")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (options.home or Path(temporary)).resolve()
        os.environ.update(environment(home))
        django.setup()
        from benchmarks import site_data

        site_data.prepare()
        size = site_data.SIZES["quick" if options.quick else "short" if options.short else "full"]
        scenes = {slug: site_data.scene(slug, home, size) for slug in options.base or size.bases}
        time_requests(home, scenes, options.only, size.repeats)
        time_commands(home, scenes, options.only, size)


if __name__ == "__main__":
    main()
