from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from diagnose.offline.exporting import write_folder
from knowledge.commands import TelltaleCommand, published_base
from knowledge.models import KnowledgeBase


class Command(TelltaleCommand):
    help = "Write the published version of a knowledge base as a static site, for any web host."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("folder", type=Path, help="a new folder, or one that holds an earlier export")

    def handle(self, *args: Any, slug: str, folder: Path, **options: Any) -> None:
        base = published_base(slug)
        assert base.current is not None
        size = sum(path.stat().st_size for path in write_folder(base.current, folder))
        if base.visibility != KnowledgeBase.Visibility.PUBLIC:
            self.stderr.write(f"{slug} is not public here, but anyone who can open these files can read all of it.")
        self.stdout.write(f"Wrote {slug}, version {base.current.number}, to {folder} ({size / 1e6:.1f} MB).")
