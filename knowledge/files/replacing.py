"""Fitting what a file holds to the draft that it replaces, so that only what its author changed is a change."""

import numpy as np

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.document import Cell, Document, Excerpt, Scale, Translatable, Variable
from knowledge.core.kinds import kind_of
from knowledge.core.languages import english_name
from knowledge.core.tables import family_of
from knowledge.core.translations import (
    declare_groups,
    declare_languages,
    source_of,
    status_of,
    translatable_parts,
    translate,
    translation_of,
)

ROUNDING = 1e-12  # as a share of the number, since a file writes 15 digits
ROUNDING_OF_ONE = 1e-15  # what is lost of a tiny share that is written as 1 minus the other


def keep_unchanged(document: Document, draft: Document) -> None:
    """A file spells numbers, priors and blanks in its own way. Where it says the same, the draft's spelling stays."""
    old, new, scale = draft.by_key(), document.by_key(), document.settings.scale
    for key, variable in new.items():
        before = old.get(key)
        if not before:
            continue
        if kind_of(variable).causal and sorted(before.parents) == sorted(variable.parents):
            variable.parents = list(before.parents)  # links come in the order of the diagnoses
        if before.table == variable.table or (before.state_keys, before.parents) != (
            variable.state_keys,
            variable.parents,
        ):
            continue
        if _has_only_numbers(variable) and _same_numbers(variable, before, [new[p] for p in variable.parents], scale):
            variable.table = before.table.model_copy(deep=True)
        elif before.table.kind == variable.table.kind:
            table, earlier = variable.table, before.table
            table.cells = {row: _kept(c, earlier.cells.get(row, ""), variable, scale) for row, c in table.cells.items()}
            if table.kind == "full":  # where a blank cell and none are the same
                table.cells = {row: c for row, c in earlier.cells.items() if cells.is_blank(c)} | table.cells
            table.background = _kept(table.background, earlier.background, variable, scale)
            table.explained = _kept(table.explained, earlier.explained, variable, scale)


def keep_translations(document: Document, draft: Excerpt) -> list[str]:
    """A file replaces the languages that it has, and the draft keeps the others. Returns a notice if it does.

    A file cannot tell that its plain text was changed under a translation, but the draft can.
    """
    settings, old = document.settings, dict(translatable_parts(draft))
    if any(group.translations for group in draft.settings.groups):
        declare_groups(settings, (variable.group for variable in document.variables))
    shared = [(old[place], part) for place, part in translatable_parts(document) if place in old]
    if not any(isinstance(part, Variable) and part.askable for _before, part in shared):
        return []  # another base altogether
    if "language" not in settings.model_fields_set:
        settings.language = draft.settings.language
    own = [settings.language, *settings.languages]
    kept = [language for language in draft.settings.languages if language not in own]
    for before, part in shared:
        for language in before.translations:
            if language in kept:
                part.translations = part.translations | {language: before.translations[language]}
            else:
                _keep_sources(before, part, language)
    settings.languages = [tag for tag in draft.settings.languages if tag in kept or tag in own[1:]] + own[1:]
    declare_languages(document)
    names = ", ".join(map(english_name, kept))
    return [_("The file has nothing in {}, so those translations stay as they are.", names)] if kept else []


def _keep_sources(before: Translatable, part: Translatable, language: str) -> None:
    """Clearing a translation's mark in `out of date` confirms it, and so does changing its words."""
    for field in part.TEXTS:
        earlier, text = before.translations[language].get(field), translation_of(part, field, language)
        if not (earlier and text):
            continue
        marked = status_of(part, field, language) == status_of(before, field, language) == "outdated"
        reworded = source_of(part, field) != source_of(before, field)
        if text != earlier.text and marked:
            translate(part, field, language, text)
        elif text == earlier.text and (reworded or marked):
            part.translations = part.translations | {language: part.translations[language] | {field: earlier}}


def _has_only_numbers(variable: Variable) -> bool:
    """As priors and a network file's tables have. The sheets have no blank for a cause's prior, and write 0.5."""
    table, cause = variable.table, variable.role == "diagnosis" and not variable.parents
    numbers = (not isinstance(cell, str) or (cause and cells.is_share(cell)) for cell in table.cells.values())
    return table.kind == "full" and bool(table.cells) and all(numbers)


def _same_numbers(variable: Variable, before: Variable, parents: list[Variable], scale: Scale) -> bool:
    restored = variable.model_copy(update={"table": before.table})
    try:
        ours, theirs = (family_of(each, parents, scale).dense(variable.key) for each in (variable, restored))
    except InputError:  # the draft's words are not in the file's scale
        return False
    return np.allclose(ours, theirs, ROUNDING, ROUNDING_OF_ONE)


def _kept(cell: Cell, earlier: Cell, variable: Variable, scale: Scale) -> Cell:
    """Words that were changed for others of the same worth are still a change."""
    if isinstance(cell, str) and (isinstance(earlier, str) or ("=" not in cell and not cells.is_share(cell))):
        return cell
    ours, theirs = (cells.shares_of(each, variable, scale) for each in (cell, earlier))
    return earlier if ours and theirs and np.allclose(ours, theirs, ROUNDING, ROUNDING_OF_ONE) else cell
