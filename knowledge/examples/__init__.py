"""The knowledge bases that ship with Telltale."""

from pathlib import Path

from knowledge.core.document import Document
from knowledge.files.importing import Imported, publish_import, read_folder
from knowledge.history import action
from knowledge.models import KnowledgeBase

APPLE, LIVER = "apple-storage", "liver"
FOLDER = Path(__file__).parent


def load() -> None:
    """Publish the examples that are missing. A base that has one of their slugs is left alone."""
    for slug in (APPLE, LIVER):
        if not KnowledgeBase.objects.filter(slug=slug).exists():
            publish_import(slug, read(slug), public=True, note=action("base.example"))


def read(slug: str) -> Imported:
    """A fresh copy of an example as it ships, whatever has since been done to its base."""
    if slug == APPLE:
        return read_folder(FOLDER / "apple")
    return Imported(Document.thawed((FOLDER / f"{slug}.json").read_bytes()))
