"""`telltale ingest` on a year of records: time and peak memory as the file grows, and as the base does."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.timing import parser, print_table

if TYPE_CHECKING:
    from knowledge.models import KnowledgeBase

DAYS = 365
ATTRIBUTES = ["district=Harbour,Hillside,Old Town,Riverside", "age group=under 18,18 to 39,40 to 64,65 and over"]
EXPOSURE = "attended the match"


def curves(count: int, cause: str = "Salmonellosis") -> tuple[str, str]:
    """The daily volume that makes about `count` records, and an outbreak at the end."""
    return f"{count / DAYS:.2f}", f"{cause}@{DAYS - 14}:0 {DAYS - 1}:{5 + count / DAYS / 20:.2f}"


def load_records(count: int, slug: str = "busy-clinic") -> "KnowledgeBase":
    """A copy of the clinic with about `count` analysed records, for benchmarks of pages. Django must be set up."""
    from knowledge.publishing import publish_document
    from surveillance.analysis.running import analyse
    from surveillance.clinic import clinic
    from surveillance.example import load_as_real
    from surveillance.simulation.records import Simulation

    base, (volume, outbreak) = publish_document(slug, clinic()).base, curves(count)
    simulation = Simulation(
        base, days=DAYS, volume=volume, outbreaks=[outbreak], attributes=ATTRIBUTES, exposure=EXPOSURE
    )
    load_as_real(simulation, "Benchmark")
    analyse(base)
    return base


def publish_syndromes(seed: int, causes: int, explained: float) -> None:
    """Django must be set up."""
    from benchmarks.networks import syndromes
    from knowledge.core.document import Settings
    from knowledge.files.networks import document_from
    from knowledge.publishing import publish_document

    name, network, diagnoses = syndromes(seed, causes, explained)
    document = document_from(network, diagnoses)
    document.settings = Settings(name=name)
    publish_document("syndromes", document)


def telltale(home: Path, *arguments: str | Path, output: Path = Path(os.devnull)) -> tuple[float, float]:
    """Runs a command, and returns its seconds and its peak memory in MB."""
    start, command = time.perf_counter(), [sys.executable, "-m", "telltale", *arguments]
    with output.open("w") as file:
        process = subprocess.Popen(command, env=os.environ | {"TELLTALE_HOME": str(home)}, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def simulated(home: Path, publish: str, slug: str, volume: str, outbreak: str) -> list[str | Path]:
    """Publishes a base by some Python, and makes a file of its records. Returns the command that loads them."""
    file = home / "records.csv"
    telltale(home, "migrate")
    telltale(home, "shell", "-c", publish)
    settings = [f"--days={DAYS}", f"--volume={volume}", f"--outbreak={outbreak}", f"--exposure={EXPOSURE}"]
    telltale(home, "simulate", slug, *settings, *(f"--attribute={each}" for each in ATTRIBUTES), output=file)
    kept = [f"--attribute={each.split('=')[0]}" for each in (*ATTRIBUTES, EXPOSURE)]
    return ["ingest", slug, file, "--source=Benchmark", *kept]


def measured(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        publish = "from knowledge.publishing import publish_document as p; from surveillance.clinic import clinic"
        ingest = simulated(home, f"{publish}; p('clinic', clinic())", "clinic", *curves(count))
        (seconds, memory), (again, _) = telltale(home, *ingest), telltale(home, *ingest)
        with (home / "records.csv").open() as lines:
            rows = sum(1 for _ in lines) - 1
        return [rows, seconds, 1e6 * seconds / rows, memory, again, (home / "telltale.sqlite3").stat().st_size / 2**20]


def by_causes(seed: int, sizes: list[int], count: int) -> Iterator[list[object]]:
    for tables, explained in {"noisy-OR": 0, "explained": 1}.items():
        times = []
        for causes in sizes:
            with tempfile.TemporaryDirectory() as folder:
                home = Path(folder)
                publish = f"from benchmarks.ingest import publish_syndromes as p; p({seed}, {causes}, {explained})"
                seconds, memory = telltale(home, *simulated(home, publish, "syndromes", *curves(count, "c0")))
            times.append(seconds)
            yield [tables, causes, seconds, seconds / times[0], memory]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=["records", "causes"])
    options.add_argument("--seed", type=int, default=1, help="generates the bases of many causes")
    chosen = options.parse_args()
    if chosen.only != "causes":
        header = ["Records", "Load and analyse, s", "µs a record", "Peak memory, MB", "Same file again, s"]
        print_table([*header, "Database, MB"], map(measured, [3000] if chosen.quick else [10_000, 100_000, 1_000_000]))
    if chosen.only != "records":
        sizes, count = ([30], 500) if chosen.quick else ([8, 60, 600], 10_000)
        header = ["Tables", "Causes", "Load and analyse, s", f"Times as long as on {sizes[0]}", "Peak memory, MB"]
        print_table(header, by_causes(chosen.seed, sizes, count), f"About {count:,} records")


if __name__ == "__main__":
    main()
