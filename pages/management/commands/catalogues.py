from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from pages.languages import catalogues, extracting
from pages.languages.sources import ROOT
from pages.languages.tags import ENGLISH, bare, locale_of


class Command(BaseCommand):
    help = "In a checkout, bring the catalogues into line with the source, and list what is left to translate."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--add", metavar="LANGUAGE", help="begin a new language, such as nl or pt-br")

    def handle(self, *arguments: Any, add: str | None, **options: Any) -> None:
        if not (ROOT / "templates").is_dir():
            raise CommandError("This changes Telltale's source. Run it in a checkout.")
        if add is not None and (locale_of(add) is None or bare(add) == ENGLISH):
            raise CommandError(f"“{add}” is not a language that can be added. Give a tag such as nl or pt-br.")
        parts, left = extracting.extracted(), 0
        for language in sorted({*catalogues.shipped(), (add or ENGLISH).lower()} - {ENGLISH}):
            updated = extracting.updated(language, parts)
            extracting.write(language, updated)
            for name, catalogue in updated.items():
                for fault in extracting.faults(catalogue):
                    left += 1
                    self.stdout.write(f"pages/catalogues/{language}/{name}.po: {fault}")
        self.stdout.write(f"Left to do: {left}.")
