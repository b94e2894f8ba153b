from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from knowledge.commands import TelltaleCommand
from telltale.backup.restoring import restore_backup


class Command(TelltaleCommand):
    help = "Bring back a backup, into SQLite or PostgreSQL. Stop the server first."
    migrates = False  # the backup says which migrations its rows fit

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that is here now")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        with self.progress("Restoring"):
            manifest = restore_backup(file, replace=replace)
        rows = sum(table.rows for table in manifest.tables.values())
        self.stdout.write(f"Restored {rows:,} rows and {manifest.files:,} files.")
