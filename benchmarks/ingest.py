"""`telltale ingest` on a year of the clinic's records: time and peak memory as the file grows."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.timing import parser, print_table

if TYPE_CHECKING:
    from knowledge.models import KnowledgeBase

DAYS = 365
ATTRIBUTES = ["district=Harbour,Hillside,Old Town,Riverside", "age group=under 18,18 to 39,40 to 64,65 and over"]
EXPOSURE = "attended the match"


def curves(count: int) -> tuple[str, str]:
    """The daily volume that makes about `count` records, and an outbreak at the end."""
    return f"{count / DAYS:.2f}", f"Salmonellosis@{DAYS - 14}:0 {DAYS - 1}:{5 + count / DAYS / 20:.2f}"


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


def measured(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        home, file, (volume, outbreak) = Path(folder), Path(folder) / "records.csv", curves(count)
        publish = "from knowledge.publishing import publish_document as p; from surveillance.clinic import clinic"
        telltale(home, "migrate")
        telltale(home, "shell", "-c", f"{publish}; p('clinic', clinic())")
        settings = [f"--days={DAYS}", f"--volume={volume}", f"--outbreak={outbreak}", f"--exposure={EXPOSURE}"]
        telltale(home, "simulate", "clinic", *settings, *(f"--attribute={each}" for each in ATTRIBUTES), output=file)
        kept = [f"--attribute={each.split('=')[0]}" for each in (*ATTRIBUTES, EXPOSURE)]
        seconds, memory = telltale(home, "ingest", "clinic", file, "--source=Benchmark", *kept)
        again, _ = telltale(home, "ingest", "clinic", file, "--source=Benchmark")
        with file.open() as lines:
            rows = sum(1 for _ in lines) - 1
        return [rows, seconds, 1e6 * seconds / rows, memory, again, (home / "telltale.sqlite3").stat().st_size / 2**20]


def main() -> None:
    counts = [3000] if parser(__doc__).parse_args().quick else [10_000, 100_000, 1_000_000]
    header = ["Records", "Load and analyse, s", "µs a record", "Peak memory, MB", "Same file again, s", "Database, MB"]
    print_table(header, map(measured, counts))


if __name__ == "__main__":
    main()
