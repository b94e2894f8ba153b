from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from knowledge.commands import TelltaleCommand
from telltale.backup.saving import write_backup


class Command(TelltaleCommand):
    help = "Write the database and all pictures to one file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with self.progress("Writing the backup"):
            manifest = write_backup(file)
        rows = sum(table["rows"] for table in manifest["tables"].values())
        self.stdout.write(f"Saved {rows:,} rows and {manifest['files']:,} files to {file}.")
