"""Finding a column that people name in several ways."""

from collections.abc import Sequence

from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet


def first_column(sheet: Sheet, names: Sequence[str]) -> int | None:
    """The position of the first of these folded names that the sheet has."""
    header = [fold(text) for text in sheet.header]
    return next((header.index(name) for name in names if name in header), None)
