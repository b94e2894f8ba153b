"""One finding's cells: deciding whether it is yes/no or lists values, and checking each cell."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz.distance import OSA

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import NO, YES, Scale, Variable
from knowledge.core.names import fold
from knowledge.files.sheets.outline import BaseOutline
from knowledge.files.sheets.report import SheetRow

BLANKS_NAMED = 5

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


class Written(NamedTuple):
    text: str
    record: SheetRow
    column: int


def settle_values(outline: BaseOutline, variable: Variable, written: Collection[Written], *, frequencies: bool) -> None:
    """Gives a finding its values. `frequencies` says that it is yes/no unless another sheet lists them."""
    names = outline.values[variable.key]
    if variable.key not in outline.closed:
        texts = [cell.text for cell in written if cell.text]
        yes_no = _only_yes_and_no(names.names)
        if not (yes_no and (frequencies or _look_like_frequencies(texts, outline.settings.scale))):
            _gather_values(outline, variable, texts)
        if _only_yes_and_no(names.names):
            outline.set_states(variable, [YES, NO])
            return
    outline.set_states(variable, list(names.names))
    if len(variable.states) == 1:
        outline.report.notices.append(_("“{}” has only one value, so it can tell nothing apart.", variable.key))


def check_cells(outline: BaseOutline, variable: Variable, written: Collection[Written]) -> None:
    outline.count_entries(len(written) * len(variable.states))
    sound = {""}
    for text, record, column in written:
        if text not in sound:
            with record.at(column):
                _check_cell(outline, variable, text)
                sound.add(text)


def note_blanks(outline: BaseOutline, blanks: list[Written]) -> None:
    if blanks:
        places = joined("; ", (cell.record.place(cell.column) for cell in blanks[:BLANKS_NAMED]))
        more = _("; and {:,} more", len(blanks) - BLANKS_NAMED) if len(blanks) > BLANKS_NAMED else ""
        outline.report.notices.append(
            _("A blank cell counts as not known, and takes the average of the other rows: {}{}.", places, more)
        )


def _check_cell(outline: BaseOutline, variable: Variable, text: str) -> None:
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(_("{} is a spreadsheet's error. Correct its formula.", text))
    try:
        cells.distribution(text, variable, outline.settings.scale)
    except cells.NotAFrequency as error:
        if not outline.says(variable, "values"):
            raise InputError(_("{} If it is a value's name, list the values in a findings sheet.", error)) from None
        raise


def _only_yes_and_no(names: Collection[str]) -> bool:
    return all(fold(name) in (YES, NO) for name in names)


def _gather_values(outline: BaseOutline, variable: Variable, texts: list[str]) -> None:
    names = outline.values[variable.key]
    for text in dict.fromkeys(texts):
        with suppress(InputError):  # reported with its place when the cells are checked
            for item in () if text in names.names else cells.listed_values(text):
                names.add(item.value)
    if all(map(str.isdigit, texts)) and texts:
        outline.report.notices.append(_("The digits under “{}” were read as names of values.", variable.key))


def _look_like_frequencies(texts: list[str], scale: Scale) -> bool:
    """True for a column of frequencies, and for one that is meant as such but has mistakes."""
    distinct = set(texts)
    sound = {text for text in distinct if cells.frequency(text, scale) is not None}
    if sound == distinct:
        return True
    if all(len(text) == 1 and text.isdigit() for text in distinct):  # grades
        return False
    initials = {text for text in sound if text.isalpha() and len(text) <= 2}
    telling = (sound - initials) | {text for text in distinct - sound if _nearly_a_frequency(text, scale)}
    # Sizes such as S, M and L, or blood groups, share letters with the scale by chance.
    if telling or len(initials) >= 3:
        telling |= initials
    return 2 * sum(text in telling for text in texts) >= len(texts)


def _nearly_a_frequency(text: str, scale: Scale) -> bool:
    typed = fold(text)
    words = (fold(entry.word) for entry in scale.words)
    return cells.is_share(text.lstrip("-")) or any(
        typed[:1] == word[:1] and OSA.distance(typed, word, score_cutoff=2) <= 1 + (len(word) > 7) for word in words
    )
