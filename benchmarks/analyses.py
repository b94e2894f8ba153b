"""Each analysis of a run, on sampled cases of each example, as `telltale evaluate` does it: the whole command."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import django

from benchmarks.ingest import telltale
from benchmarks.server import environment
from benchmarks.timing import parser, print_table

EXAMPLES = ("apple-storage", "soybean", "liver", "clinic")


def row(home: Path, slug: str, count: int, folds: int, analyses: Sequence[str]) -> Iterator[object]:
    from benchmarks.site_data import write_cases

    cases = write_cases(slug, home / f"{slug}.csv", count)
    yield slug
    for options in ([], *([f"--with={name}"] for name in analyses)):
        yield telltale(home, "evaluate", slug, cases, f"--folds={folds}", *options, output=home / "report.md")[0]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cases", type=int, default=300, help="with 30%% of their findings unanswered")
    arguments.add_argument("--folds", type=int, default=10, help="0 is leave-one-out")
    arguments.add_argument("--base", action="append", choices=EXAMPLES, help="by default all")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(environment(folder))
        django.setup()
        from benchmarks.site_data import prepare
        from evaluation.runs.options import ANALYSIS_NAMES

        prepare()
        slugs, count = (EXAMPLES[:1], 15) if options.quick else (options.base or EXAMPLES, options.cases)
        rows = (list(row(Path(folder), slug, count, options.folds, list(ANALYSIS_NAMES))) for slug in slugs)
        print_table(["Base", "Accuracy alone", *ANALYSIS_NAMES], rows, f"Seconds for {count} cases")


if __name__ == "__main__":
    main()
