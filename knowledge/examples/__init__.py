"""The knowledge bases that ship with Telltale."""

from pathlib import Path

from knowledge.core.document import Document, Picture
from knowledge.examples.installing import Example, install
from knowledge.files.importing import Imported, read_folder
from knowledge.pictures import store_picture

APPLE, LIVER = "apple-storage", "liver"
FOLDER = Path(__file__).parent


def read(slug: str) -> Imported:
    """A fresh copy of an example as it ships, whatever has since been done to its base."""
    if slug == APPLE:
        return read_folder(FOLDER / "apple")
    return with_cover(Document.thawed((FOLDER / "liver.json").read_bytes()), FOLDER / "liver.webp")


def with_cover(document: Document, file: Path) -> Imported:
    cover = Picture(digest=store_picture(file.read_bytes(), file.name), drawing=True)
    document.settings.pictures = [cover]
    return Imported(document, pictures={file.name: cover})


APPLE_EXAMPLE = Example(APPLE, "Rots of stored apples", FOLDER, "apple/**/*", lambda: read(APPLE))
LIVER_EXAMPLE = Example(LIVER, "Liver disorders", FOLDER, "liver.*", lambda: read(LIVER))


def load() -> None:
    install(APPLE_EXAMPLE)
    install(LIVER_EXAMPLE)
