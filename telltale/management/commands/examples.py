from argparse import ArgumentParser
from typing import Any

from engine import InputError
from engine.messages import message as _
from knowledge.commands import TelltaleCommand
from telltale.examples.catalogue import EXAMPLES, take_up


class Command(TelltaleCommand):
    help = "Install the example knowledge bases, and publish newer editions of those that nobody has edited."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slugs", nargs="*", metavar="SLUG", help="only these, and even if they were deleted")

    def handle(self, *args: Any, slugs: list[str], **options: Any) -> None:
        if unknown := [slug for slug in slugs if slug not in EXAMPLES]:
            raise InputError(_("No example has the slug “{}”. Use one of: {}.", unknown[0], ", ".join(EXAMPLES)))
        for slug in slugs or EXAMPLES:
            self.stderr.write(f"{slug}: {take_up(EXAMPLES[slug], again=bool(slugs))}")
