"""Each analysis of a run, on sampled cases of each example, as `telltale evaluate` does it: the whole command."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import django

from benchmarks.ingest import telltale
from benchmarks.server import environment
from benchmarks.timing import parser, print_table

EXAMPLES = ("apple-storage", "soybean", "liver", "clinic")
LEARNING = ("learning", "hepar")  # the analyses that have folds


def row(home: Path, slug: str, count: int, columns: Iterable[Sequence[str]]) -> Iterator[object]:
    from benchmarks.site_data import write_cases

    cases = write_cases(slug, home / f"{slug}.csv", count)
    yield slug
    for options in columns:
        yield telltale(home, "evaluate", slug, cases, *options, output=home / "report.md")[0]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cases", type=int, default=300, help="with 30%% of their findings unanswered")
    arguments.add_argument("--folds", type=int, default=10, help="leave-one-out is timed as well")
    arguments.add_argument("--base", action="append", choices=EXAMPLES, help="by default all")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(environment(folder))
        django.setup()
        from benchmarks.site_data import prepare
        from evaluation.runs.options import ANALYSIS_NAMES

        prepare()
        slugs, count = (EXAMPLES[:1], 15) if options.quick else (options.base or EXAMPLES, options.cases)
        columns = {"Accuracy alone": list[str]()}
        columns |= {name: [f"--with={name}", f"--folds={options.folds}"] for name in ANALYSIS_NAMES}
        columns |= {f"{name}, leave-one-out": [f"--with={name}", "--folds=0"] for name in LEARNING}
        rows = (list(row(Path(folder), slug, count, columns.values())) for slug in slugs)
        print_table(["Base", *columns], rows, f"Seconds for {count} cases")


if __name__ == "__main__":
    main()
