from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from engine import InputError
from knowledge.case_options import add_case_options, opened_table
from knowledge.commands import TelltaleCommand, published_base
from surveillance.analysis.running import analyse
from surveillance.intake.loading import load_file
from surveillance.intake.phrases import LISTED, commonest
from surveillance.intake.receipts import Receipt
from surveillance.intake.rows import check_columns
from surveillance.models import Source
from surveillance.sources import pairs_in, source_named
from surveillance.wording import receipt_in_words


class Command(TelltaleCommand):
    help = "Load a file of records for surveillance, and analyse them. The source remembers every option."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="CSV or a workbook, with id, date and findings")
        parser.add_argument("--source", required=True, metavar="NAME", help="who sent the records")
        parser.add_argument("--attribute", action="append", default=[], metavar="COLUMN", help="a column to keep")
        parser.add_argument("--column", action="append", default=[], metavar="THEIRS=OURS", help="rename a column")
        parser.add_argument("--synonym", action="append", default=[], metavar="THEIRS=OURS", help="translate a word")
        parser.add_argument("--date-order", choices=[order for order in Source.DateOrder.values if order])
        parser.add_argument("--unlisted", choices=["absent", "unknown"], help="as --missing, for yes/no findings alone")
        add_case_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        base = published_base(options["slug"])
        source = source_named(base, options["source"])
        source.columns |= pairs_in(options["column"])
        source.synonyms |= pairs_in(options["synonym"])
        source.date_order = options["date_order"] or source.date_order
        source.unlisted = options["missing"] or options["unlisted"] or source.unlisted
        kept = Source(base=base, attributes=[*source.attributes, *options["attribute"]], synonyms=source.synonyms)
        check_columns(kept, pairs_in(options["column"]))
        with opened_table(options["file"], options["encoding"]) as file, self.progress("Loading") as progress:
            receipt = Receipt(**load_file(source, file, options["file"].name, options["attribute"], progress).receipt)
        self._warn(receipt)
        if receipt.rejected and not receipt.accepted:
            raise InputError("Every row was rejected, for the reasons above. Nothing was loaded.")
        earlier = set(base.alerts.values_list("pk", flat=True))
        with self.progress("Analysing") as progress:
            analyse(base, progress)
        self.stdout.write(receipt_in_words(receipt))
        for phrase in commonest(source)[:LISTED] if receipt.unknown else ():
            self.stderr.write(f"“{phrase}” was not understood in {phrase.records:,} records. See --synonym.", str)
        for alert in base.alerts.filter(withdrawn=False).defer("report"):
            if alert.pk not in earlier:
                self.stdout.write(f"New alert: {alert}, {alert.date}.")

    def _warn(self, receipt: Receipt) -> None:
        lines = list(receipt.rejections)
        if receipt.rejected > len(lines):
            lines.append(f"{receipt.rejected - len(lines):,} more rows were rejected.")
        lines += receipt.notices
        lines += [f"{remark} (Left out of {count:,} records.)" for remark, count in receipt.remarks]
        if receipt.dropped_columns:
            lines.append(f"Columns dropped: {', '.join(receipt.dropped_columns)}. Keep one with --attribute.")
        for line in lines:
            self.stderr.write(line, style_func=str)
