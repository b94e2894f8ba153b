"""The clinic: ten causes that can occur together. Every word and number is model-written and only illustrative."""

from pathlib import Path

from knowledge.core.document import Document
from knowledge.files.bundles import folder_members
from knowledge.files.reading import read_members

FOLDER = Path(__file__).parent


def clinic() -> Document:
    return read_members(folder_members(FOLDER), "clinic").document
