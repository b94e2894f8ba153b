from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from diagnose.matcher import matcher_for
from engine import InputError
from engine.inference import METHODS
from knowledge.case_options import add_case_options, opened_table
from knowledge.commands import TelltaleCommand, published_base
from knowledge.core.cases import CaseFile, read_cases
from knowledge.core.caseset import AnsweredCase
from knowledge.core.tabular.reading import read_table
from knowledge.files.results import result_lines
from knowledge.versions import compiled

MAX_WARNINGS = 1000


class Command(TelltaleCommand):
    help = "Rank the diagnoses of each case in a table, and print them as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("cases", type=Path, help="a row for each case and a column for each finding; - for stdin")
        parser.add_argument("--top", type=int, metavar="N", help="diagnoses to print for each case (default: all)")
        parser.add_argument("--slip", type=float, metavar="P", help="in place of the base's own")
        parser.add_argument("--method", choices=METHODS, default=METHODS[0], help="the others exist for comparison")
        parser.add_argument("--broader", action="store_true", help="also rank the broader diagnoses of each case")
        parser.add_argument("--names", action="store_true", help="add a last column with each diagnosis's name")
        add_case_options(parser)

    def handle(self, *args: Any, slug: str, cases: Path, top: int | None, **options: Any) -> None:
        if top is not None and top < 1:
            raise InputError(f"--top is {top}. Give 1 or more.")
        version = published_base(slug).current
        assert version is not None
        base = compiled(version)
        if options["broader"] and not base.diagnosis_tree.members:
            self._warn(f"No diagnosis of {slug} is a kind of another, so --broader adds nothing.")
        with opened_table(cases, options["encoding"]) as file:
            sheet = read_table(file, cases.name)
            rows = read_cases(base, sheet, matcher_for=matcher_for, missing=options["missing"])
            if unknown := rows.unknown_columns:
                self._warn(f"Not findings of {slug}, so passed over: the columns {', '.join(unknown)}.")
            # tqdm shows itself only on a terminal; a log gets a line now and then.
            watched = tqdm(self._reported(rows), unit=" cases", disable=None, delay=1, leave=False)
            chosen = (options[name] for name in ("slip", "method", "broader", "names"))
            for lines in result_lines(base, iter(watched), top, *chosen):
                self.stdout.write(lines, ending="")
        for notice in sheet.notices:
            self._warn(notice)

    def _reported(self, rows: CaseFile) -> Iterator[AnsweredCase]:
        warnings = 0
        for count, case in enumerate(rows, 1):
            for note in case.notes:
                warnings += 1
                if warnings <= MAX_WARNINGS:
                    self._warn(f"{rows.sheet.place(case.row)}: {note}")
            if count % 10_000 == 0 and not self.stderr.isatty():
                self._warn(f"{count:,} cases read")
            yield case
        if warnings > MAX_WARNINGS:
            self._warn(f"{warnings - MAX_WARNINGS:,} more unknown values are named in the note column.")

    def _warn(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)
