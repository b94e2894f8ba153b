from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from engine import InputError
from knowledge.commands import TelltaleCommand
from knowledge.drafts import check_slug
from knowledge.files.importing import Imported, publish_import, read_base, read_folder
from knowledge.files.reading import IMPORT_EXTENSIONS
from knowledge.history import action


class Command(TelltaleCommand):
    help = "Publish a knowledge base from a sheet, a workbook, a bundle or a network file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=f"{' '.join(IMPORT_EXTENSIONS)}, or a folder of sheets")
        parser.add_argument("--slug", required=True, help="the base's short name; one that exists gets a new version")
        parser.add_argument(
            "--diagnosis",
            action="append",
            default=[],
            metavar="VARIABLE[=STATE]",
            help="a diagnosis variable of a network, and a state of it that is a disorder; repeat for more",
        )
        parser.add_argument("--several", action="store_true", help="each diagnosis of the sheet is a cause of its own")
        parser.add_argument("--slip", type=float, metavar="P", help="how often an answer is taken to be mistaken")
        parser.add_argument("--public", action="store_true", help="let anyone use it, without an account")

    def handle(self, *args: Any, file: Path, slug: str, public: bool, **options: Any) -> None:
        check_slug(slug)
        imported = _read(file, options["diagnosis"], options["several"], options["slip"])
        for notice in imported.notices:
            self.stderr.write(notice, self.style.WARNING)
        version = publish_import(slug, imported, public=public, note=action("base.import", file=file.name))
        counts = "{diagnoses:,} diagnoses, {findings:,} findings".format_map(version.summary)
        self.stdout.write(f"Published {slug}, version {version.number}: {counts}.")


def _read(path: Path, diagnoses: list[str], several: bool, slip: float | None) -> Imported:
    if not path.is_dir():
        with path.open("rb") as file:
            return read_base(file, path.name, diagnoses=diagnoses, several=several, slip=slip)
    if diagnoses:
        raise InputError("A folder of sheets names its own diagnoses. Leave out --diagnosis.")
    return read_folder(path, several=several, slip=slip)
