"""Columns such as `question@it`. Their cells wait until every sheet is read, since they are tied to the plain text."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine import InputError
from engine.messages import message as _
from knowledge.core.document import Document, Translatable
from knowledge.core.languages import known_tag, tag_of
from knowledge.core.names import fold
from knowledge.core.tabular.sheet import Sheet
from knowledge.core.translations import declare_languages, source_of, translate
from knowledge.files.sheets import layout

Refuse = Callable[[str, str | InputError], None]  # takes a place and its problem


class TranslatedColumn(NamedTuple):
    column: str  # the plain one, as `layout` names it
    language: str
    position: int


class TranslatedCell(NamedTuple):
    language: str
    text: str
    place: str
    outdated: bool = False


@dataclass
class Waiting:
    part: Translatable
    field: str
    cell: TranslatedCell


def column_and_tag(name: str) -> tuple[str, str | None]:
    """The two sides of `Question @ IT`."""
    column, sign, tag = name.replace("\N{FULLWIDTH COMMERCIAL AT}", "@").rpartition("@")
    return (fold(column), tag.strip()) if sign else (fold(name), None)


def translated_columns(sheet: Sheet, title: str, refuse: Refuse) -> list[TranslatedColumn]:
    """A column that is named after nothing that we know, such as `contact@lab`, is not one."""
    found: dict[tuple[str, str], int] = {}
    allowed, known = layout.translatable_columns(title), layout.columns_of(title)
    for position, name in enumerate(sheet.header):
        column, tag = column_and_tag(name)
        column = layout.SAME_AS_LABEL.get(title, {}).get(column, column)
        if tag is None or column not in (*allowed, *known):
            continue
        try:
            if column not in allowed:
                raise not_translatable(column, allowed)
            if found.setdefault((column, tag_of(tag)), position) != position:
                raise InputError(_("This column is there twice. Remove one."))
        except InputError as error:
            refuse(sheet.place(sheet.header_row, position), error)
    return [TranslatedColumn(*key, position) for key, position in found.items()]


def not_translatable(name: str, allowed: Collection[str]) -> InputError:
    problem = _("“{}” is the same in every language, so it has no translation. Remove this one.", name[:80])
    return InputError(problem + _(" Here these can be translated: {}.", ", ".join(allowed)) if allowed else problem)


def marked_outdated(text: str, title: str) -> set[tuple[str, str]]:
    """The columns and languages in a cell such as `question@it, help@de`."""
    marked = set()
    for name in layout.names_in(text):
        column, tag = column_and_tag(name)
        if not (tag and (language := known_tag(tag))):
            raise InputError(_("“{}” names no translation. Write it like question@it, or clear the cell.", name[:80]))
        marked.add((layout.SAME_AS_LABEL.get(title, {}).get(column, column), language))
    return marked


def apply_translations(document: Document, waiting: list[Waiting], refuse: Refuse) -> None:
    """Cells in the base's own language go first, since they are the plain text that the others translate."""
    own = document.settings.language
    for each in sorted(_without_repeats(waiting, refuse), key=lambda each: each.cell.language != own):
        listed = isinstance(getattr(each.part, each.field), list)
        text = "\n".join(layout.translated_names_in(each.cell.text)) if listed else each.cell.text
        if each.cell.language != own:
            translate(each.part, each.field, each.cell.language, text, outdated=each.cell.outdated)
        elif text == (plain := source_of(each.part, each.field)):
            continue
        elif not getattr(each.part, each.field):
            setattr(each.part, each.field, text.splitlines() if listed else text)
        else:
            problem = _(
                "The plain text is in this language too, and says “{}”. Keep one of the two, or give the plain "
                "text's language in the row “language” of the about sheet.",
                plain[:80],
            )
            refuse(each.cell.place, problem)
    declare_languages(document)


def _without_repeats(waiting: list[Waiting], refuse: Refuse) -> Iterator[Waiting]:
    first: dict[tuple[int, str, str], Waiting] = {}
    for each in waiting:
        earlier = first.setdefault((id(each.part), each.field, each.cell.language), each)
        if earlier is each:
            yield each
        elif earlier.cell.text != each.cell.text:
            problem = _("It is translated as “{}” in {}. Keep one.", earlier.cell.text[:80], earlier.cell.place)
            refuse(each.cell.place, problem)
