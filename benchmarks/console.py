"""What a console update costs beside an interview answer, through HTTP, and how quick type-ahead is on HPO."""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

from benchmarks import hpo
from benchmarks.server import Client, environment, serving
from benchmarks.timing import parser, print_table, reference_data

EXAMPLES = ("apple-storage", "soybean", "liver", "clinic")
ANSWERS_A_CASE = 10
TYPED_LETTERS = 12


def import_base(home: str, file: Path, slug: str, *options: str) -> None:
    command = [sys.executable, "-m", "telltale", "import_kb", str(file), "--slug", slug, "--public", *options]
    subprocess.run(command, env=environment(home), check=True, stdout=subprocess.DEVNULL)


def api(client: Client, path: str, body: object = None) -> Any:
    if body is None:
        return json.loads(client.send("GET", f"/api/v1{path}").text)
    return json.loads(
        client.send("POST", f"/api/v1{path}", json.dumps(body).encode(), Content_Type="application/json").text
    )


def findings_of(client: Client, slug: str) -> list[dict]:
    offsets = range(0, api(client, f"/kb/{slug}")["findings"], 1000)
    return [finding for offset in offsets for finding in api(client, f"/kb/{slug}/findings?limit=1000&offset={offset}")]


def plausible_case(client: Client, slug: str, rng: random.Random) -> dict[str, str]:
    """The best question each time, answered by the chances that the base itself gives."""
    answers: dict[str, str] = {}
    for _ in range(ANSWERS_A_CASE):
        for question in api(client, f"/kb/{slug}/advise", {"answers": answers, "limit": 1})["questions"]:
            outcomes = question["outcomes"]
            answers[question["finding"]] = rng.choices(outcomes, [each["chance"] for each in outcomes])[0]["value"]
    return answers


def update_row(client: Client, slug: str, cases: int) -> list[object]:
    """Each answer goes to one session through the interview and to another through the console, turn about."""
    rng, seconds = random.Random(0), defaultdict[str, list[float]](list)
    numbers = {finding["finding"]: number for number, finding in enumerate(findings_of(client, slug), 1)}
    for _ in range(cases):
        interview, console = (client.post(f"/kb/{slug}/start/", {}).location for _ in range(2))
        for finding, value in plausible_case(client, slug, rng).items():
            answer = {"value": value, "more": ""}
            seconds["answer"].append(
                client.post(f"{interview}q/{numbers[finding]}/", answer, HX_Request="true").seconds
            )
            picked = {"text": finding, "do": json.dumps(["answered", finding, [value], None])}
            seconds["update"].append(client.post(f"{console}console/", picked, HX_Request="true").seconds)
    answer_ms, update_ms = (1000 * median(seconds[kind]) for kind in ("answer", "update"))
    return [slug, answer_ms, update_ms, update_ms / answer_ms]


def typing_rows(client: Client, slug: str, count: int) -> Iterator[list[object]]:
    """A request for every letter of the start of a name, spelt rightly and with its fourth letter missing."""
    console = client.post(f"/kb/{slug}/start/", {}).location + "console/"
    names = [finding["name"] for finding in random.Random(0).sample(findings_of(client, slug), count)]
    yield ["The first request, which builds the index", 1000 * client.send("GET", f"{console}suggest/?q=a").seconds, ""]
    for label, typed in (("Spelt rightly", names), ("Misspelt", [name[:3] + name[4:] for name in names])):
        queries = [urlencode({"q": name[:end]}) for name in typed for end in range(1, TYPED_LETTERS + 1)]
        times = [1000 * client.send("GET", f"{console}suggest/?{query}").seconds for query in queries]
        yield [label, median(times), quantiles(times, n=100)[-1]]


def main() -> None:
    quick, folder = parser(__doc__).parse_args().quick, reference_data()
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([sys.executable, "-m", "telltale", "examples"], env=environment(home), check=True)
        import_base(home, folder / "formats" / "Pathfinder.net", "pathfinder", "--diagnosis", "Fault")
        large = () if quick else ("hpo",)
        if large:
            annotations, *ontology = hpo.files(folder)
            import_base(home, Path(annotations), "hpo", *ontology)
        with serving(home, "--no-worker") as port:
            client = Client(port)
            rows = (update_row(client, slug, 1 if quick else 20) for slug in (*EXAMPLES, "pathfinder", *large))
            print_table(["Base", "Interview answer", "Console update", "Ratio"], rows, "Median milliseconds")
            typed = typing_rows(client, "liver", 3) if quick else typing_rows(client, "hpo", 100)
            print_table(["Typed", "Median", "99th percentile"], typed, "Type-ahead, in milliseconds")


if __name__ == "__main__":
    main()
