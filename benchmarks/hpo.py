"""All of the Human Phenotype Ontology as one base: import, step, memory, and accuracy on 200 published patients."""

import csv
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import django
import numpy as np

from benchmarks import timing

# The middles of the ranges that the ontology gives its frequency terms.
FREQUENCY_TERMS = {
    "HP:0040280": 1.0,
    "HP:0040281": 0.895,
    "HP:0040282": 0.545,
    "HP:0040283": 0.17,
    "HP:0040284": 0.025,
    "HP:0040285": 0.0,
}
SLUG = "hpo"


class Links(NamedTuple):
    diseases: int
    terms: int
    links: int


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def frequency(text: str) -> float:
    if "/" in text:
        seen, total = map(int, text.split("/"))
        return (seen + 0.5) / (total + 1)
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return FREQUENCY_TERMS[text] if text else 0.5


def annotations(data: Path) -> Iterator[dict[str, str]]:
    with gzip.open(data / "large" / "phenotype.hpoa.gz", "rt", encoding="utf-8") as file:
        lines = (line for line in file if not line.startswith("#"))
        yield from csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


def write_links(data: Path, target: Path, wanted: Callable[[str], bool] = bool) -> Links:
    """Writes the links of the wanted diseases, keyed by id.

    Only phenotypes (aspect P) count, without their ancestors. Repeated pairs are averaged, and NOT rows are left at
    the background.
    """
    diseases: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in annotations(data):
        if wanted(row["database_id"]):
            terms = diseases[row["database_id"]]
            if row["aspect"] == "P" and row["qualifier"] != "NOT":
                terms[row["hpo_id"]].append(frequency(row["frequency"]))
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["diagnosis", "finding", "frequency"])
        for disease, terms in diseases.items():
            rows = [[disease, term, f"{statistics.fmean(shares):.6g}"] for term, shares in terms.items()]
            writer.writerows(rows or [[disease, "", ""]])
    return Links(len(diseases), len(set().union(*diseases.values())), sum(map(len, diseases.values())))


def write_labels(data: Path, folder: Path) -> None:
    """Beside the folder's links.csv, the sheets that give its diseases and terms their names."""
    with (folder / "links.csv").open(encoding="utf-8") as file:
        used = {name for row in csv.reader(file) for name in row[:2]}
    with gzip.open(data / "large" / "hp.obo.gz", "rt", encoding="utf-8") as file:
        stanzas = [stanza.splitlines() for stanza in file.read().split("[Term]\n")[1:]]
    names = {
        ("findings", "finding"): {lines[0].removeprefix("id: "): lines[1].removeprefix("name: ") for lines in stanzas},
        ("diagnoses", "diagnosis"): {row["database_id"]: row["disease_name"] for row in annotations(data)},
    }
    for (sheet, column), labels in names.items():
        with (folder / f"{sheet}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([(column, "label"), *(pair for pair in labels.items() if pair[0] in used)])


def patients(data: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (data / "large" / "phenopackets_200.jsonl").read_text().splitlines()]


def measured(home: Path, *arguments: str) -> Run:
    """Runs Python in a process of its own, so that the peak memory is that of the work alone."""
    environment = os.environ | {"TELLTALE_HOME": str(home), "DATABASE_URL": ""}
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed.")
    return Run(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def serve_patients(data: Path) -> dict[str, Any]:
    """What a serving process does: load the base, then a step for each patient."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "telltale.settings"
    django.setup()
    from knowledge.commands import published_base
    from knowledge.versions import compiled

    start = time.perf_counter()
    base = compiled(published_base(SLUG).current)
    result: dict[str, Any] = {"load": time.perf_counter() - start, "rows": []}
    for slip in (base.settings.slip, 0.0):
        for excluded in (False, True):
            result["rows"].append([slip, excluded, *_scores(base, base.diagnoser(slip), patients(data), excluded)])
    return result


def _scores(base: Any, diagnoser: Any, people: list[dict[str, Any]], excluded: bool) -> list[float]:
    """Median milliseconds for the posterior and every gain, then top-1 and top-10. A tie counts against us."""
    seconds, ranks = [], []
    for patient in people:
        said = dict.fromkeys(patient["excluded"] if excluded else (), "no") | dict.fromkeys(patient["observed"], "yes")
        answers = {term: value for term, value in said.items() if term in base.findings}
        start = time.perf_counter()
        step = diagnoser.step(answers)
        posterior, _ = base.probabilities(step.posteriors), step.gain_array
        seconds.append(time.perf_counter() - start)
        truth = base.positions.get(patient["disease"])
        ranks.append(np.inf if truth is None else np.count_nonzero(posterior >= posterior[truth] * (1 - 1e-9)))
    return [1000 * statistics.median(seconds), *(100 * float(np.mean(np.array(ranks) <= k)) for k in (1, 10))]


def report(data: Path, title: str, wanted: Callable[[str], bool]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, links = Path(folder) / "home", Path(folder) / "hpo.csv"
        counts = write_links(data, links, wanted)
        manage = str(Path(__file__).parent.parent / "manage.py")
        measured(home, manage, "migrate", "--verbosity", "0")
        imported = measured(home, manage, "import_kb", str(links), "--slug", SLUG)
        served = measured(home, "-m", "benchmarks.hpo", "--serve")
    result = json.loads(served.output)
    header = ["Diseases", "Terms", "Links", "Import, s", "Import, MB", "First load, s", "Serving process, MB"]
    timing.print_table(header, [[*counts, *imported[:2], result["load"], served.megabytes]], title)
    rows = [[slip, "present and excluded" if both else "present", *rest] for slip, both, *rest in result["rows"]]
    timing.print_table(["Slip", "Terms given", "Step, median ms", "Top-1, %", "Top-10, %"], rows)


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("--serve", action="store_true", help="the part that runs in a process of its own")
    options, data = parser.parse_args(), timing.reference_data()
    if options.serve:
        print(json.dumps(serve_patients(data)))
    elif options.quick:
        report(data, "The patients' own diseases", {patient["disease"] for patient in patients(data)}.__contains__)
    else:
        report(data, "All of HPO", bool)
        report(data, "The OMIM diseases alone", lambda disease: disease.startswith("OMIM:"))


if __name__ == "__main__":
    main()
