from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from evaluation.learning.commands import LearningCommand
from evaluation.learning.outcomes import LearningRun, Proposed
from evaluation.models import Proposal
from evaluation.reports import markdown, restored
from knowledge.encodings import add_encoding_option


class Command(LearningCommand):
    help = "Make a base's probabilities agree with how often it is right, without touching its tables."
    note = "Calibrated on cases"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="the knowledge base")
        parser.add_argument(
            "cases", nargs="?", type=Path, metavar="CASES", help="a table; default: the confirmed cases"
        )
        parser.add_argument("--truth", default="", metavar="COLUMN", help="the table's column of diagnoses")
        parser.add_argument("--draft", action="store_true", help="add the result to the draft, unpublished")
        add_encoding_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(**options, confirmed=not options["cases"], compare=True, public=False)

    def origin_slug(self, options: dict[str, Any]) -> str:
        return str(options["slug"])

    def outcome(self, options: dict[str, Any], run: LearningRun) -> Proposed:
        return self.improved(Proposal.Path.CALIBRATE, {}, options, run)

    def results(self, report: Mapping[str, Any], compared: bool) -> Iterator[str]:
        sections = restored(report["sections"])
        for section in sections:  # the chart's figures are in the tables too
            section.tables = [table for table in section.tables if not table.drawn]
        yield markdown(sections) + "\n\n"
