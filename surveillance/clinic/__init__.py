"""The clinic: ten causes that can occur together. Every word and number is model-written and only illustrative."""

from pathlib import Path

from knowledge.core.document import Document
from knowledge.files.bundles import folder_members
from knowledge.files.reading import read_members


def clinic() -> Document:
    return read_members(folder_members(Path(__file__).parent), "clinic").document
