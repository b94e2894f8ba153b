"""Changing the scale of words, without changing what any cell means by accident."""

from collections.abc import Mapping

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import Cell, Document, Scale
from knowledge.core.names import fold
from knowledge.workbench import celltext


def set_scale(document: Document, scale: Scale, renamed: Mapping[str, str | None]) -> None:
    """Cells follow a word that is renamed or revalued. Those of one that is gone, or maps to None, keep its number."""
    _check(scale)
    old = document.settings.scale
    kept = {entry.word for entry in scale.words}
    translations: dict[str, str] = {}

    def translated(cell: Cell) -> Cell:
        if not isinstance(cell, str):
            return cell
        if cell not in translations:
            word, share = celltext.word_for(cell, old), cells.frequency(cell, old)
            new = renamed.get(word or "", word)
            translations[cell] = (
                cell if not word or share is None else new if new in kept else celltext.percentage(share, 12)
            )
        return translations[cell]

    for variable in document.variables:
        if variable.present:
            celltext.rewrite(variable, translated)
    document.settings.scale = scale


def _check(scale: Scale) -> None:
    words = [fold(entry.word) for entry in scale.words]
    if len(words) < 2 or len(set(words)) < len(words):
        raise InputError(_("Keep at least two words, and use each word once."))
    for entry in scale.words:
        if not entry.word[:1].isalpha() or cells.quoted(entry.word) != entry.word:
            raise InputError(_("“{}” cannot be a word of the scale. Use letters and spaces.", entry.word))
