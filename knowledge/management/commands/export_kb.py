from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from knowledge.commands import TelltaleCommand, published_base
from knowledge.files.exporting import EXPORT_FORMATS, write_base
from knowledge.files.importing import stored_picture


class Command(TelltaleCommand):
    help = "Write the published version of a knowledge base to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help=f"the extension picks the format: {' '.join(EXPORT_FORMATS)}")

    def handle(self, *args: Any, slug: str, file: Path, **options: Any) -> None:
        version = published_base(slug).current
        assert version is not None
        exported = write_base(version.content.document(), file.suffix, stored_picture)
        file.write_bytes(exported.data)
        for notice in exported.notices:
            self.stderr.write(notice, self.style.WARNING)
        self.stdout.write(f"Wrote {slug}, version {version.number}, to {file}.")
