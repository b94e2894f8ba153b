"""Cells as the expert reads and types them. She sees the names of values; the draft stores their keys."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from engine import InputError
from engine.messages import message as _
from knowledge.core import cells
from knowledge.core.cells import ListedValue, listing, percentage, shares_of
from knowledge.core.document import Cell, Document, Scale, State, Variable
from knowledge.core.measurements import words_of
from knowledge.core.names import fold

LONGEST = 5000


def exact(shares: Sequence[float], variable: Variable) -> str:
    if present := variable.present:
        return percentage(shares[variable.states.index(present)])
    named = zip(variable.states, shares, strict=True)
    return listing((ListedValue(state.name, 0, share) for state, share in named if share > 0), digits=3)


def is_frequency(cell: Cell, variable: Variable, scale: Scale) -> bool:
    return isinstance(cell, str) and cells.frequency_in(cell, variable, scale) is not None


def worded_value(cell: Cell, variable: Variable, scale: Scale) -> tuple[State, str] | None:
    """The value whose frequency a cell gives, as `often` or as `yes: often`, and that frequency."""
    if not isinstance(cell, str):
        return None
    if variable.present and is_frequency(cell, variable, scale):
        return variable.present, cell
    return cells.frequency_of_one(cell, variable, scale)


def word_for(text: str, scale: Scale) -> str | None:
    """The word of the scale that a text is, or is the initial of."""
    words = [] if cells.is_share(text.strip()) else cells.words_for(text, scale)
    return words[0].word if len(words) == 1 else None


def items_in(text: str, variable: Variable) -> list[ListedValue]:
    """The values that a stored list names, each by its key."""
    listed = [ListedValue(text, 0, None)] if text in variable.state_keys else cells.listed_values(text)
    return [item._replace(value=_key(item.value, variable, lambda state: state.key)) for item in listed]


def by_keys(cell: Cell, variable: Variable, scale: Scale, renamed: Mapping[str, str]) -> Cell:
    """A list of values with each under its key, or under the one that it is about to get. Other cells stay."""
    if not isinstance(cell, str) or is_frequency(cell, variable, scale) or not shares_of(cell, variable, scale):
        return cell
    if cells.is_range(cell, variable):
        return cell
    if one := cells.frequency_of_one(cell, variable, scale):
        return f"{renamed.get(one[0].key, one[0].key)}: {one[1]}"
    return listing(item._replace(value=renamed.get(item.value, item.value)) for item in items_in(cell, variable))


def _key(name: str, variable: Variable, preferred: Callable[[State], str]) -> str:
    for spelling in (str, fold):
        for naming in (preferred, lambda state: state.key, lambda state: state.name):
            found = [state.key for state in variable.states if spelling(naming(state)) == spelling(name)]
            if len(found) == 1:
                return found[0]
    return name


def shown(cell: Cell, variable: Variable, scale: Scale) -> str:
    shares = shares_of(cell, variable, scale)
    if not isinstance(cell, str):
        return exact(shares, variable) if shares else ""
    if shares is None or is_frequency(cell, variable, scale) or cells.is_range(cell, variable):
        return cell
    if one := cells.frequency_of_one(cell, variable, scale):
        return f"{one[0].name}: {one[1]}"
    names = {state.key: state.name for state in variable.states}
    return listing(item._replace(value=names.get(item.value, item.value)) for item in items_in(cell, variable))


def typed(text: str, variable: Variable, scale: Scale) -> str:
    """What to store for a text that the expert typed. Refuses one that cannot be read."""
    text = " ".join(text.split())
    if len(text) > LONGEST:
        raise InputError(_("That is longer than {:,} characters. List fewer values.", LONGEST))
    if cells.is_range(text, variable):
        whole_line = [State(key="below", high=0), State(key="above", low=0)]  # the bins are cut again afterwards
        cells.distribution(text, variable.model_copy(update={"states": [*words_of(variable), *whole_line]}), scale)
        return text
    if not text or is_frequency(text, variable, scale):
        return word_for(text, scale) or text
    if one := cells.frequency_of_one(text, variable, scale):
        return f"{one[0].key}: {word_for(one[1], scale) or one[1]}"
    if variable.present and "=" not in text:
        cells.distribution(text, variable, scale)
        return text
    whole = any(state.name == text for state in variable.states)
    listed = [ListedValue(text, 0, None)] if whole else cells.listed_values(text)
    stored = listing(item._replace(value=_key(item.value, variable, lambda state: state.name)) for item in listed)
    cells.distribution(stored or text, variable, scale)
    return stored


def rewrite(variable: Variable, change: Callable[[Cell], Cell]) -> None:
    """Pass every filled cell of a variable's table through a function."""
    table = variable.table
    table.cells = {key: cell if cells.is_blank(cell) else change(cell) for key, cell in table.cells.items()}
    table.background, table.explained = (
        cell if cells.is_blank(cell) else change(cell) for cell in (table.background, table.explained)
    )


def set_scale(document: Document, scale: Scale, renamed: Mapping[str, str | None]) -> None:
    """Cells follow a word that is renamed or revalued. Those of one that is gone, or maps to None, keep its number."""
    _check_words(scale)
    old = document.settings.scale
    kept = {entry.word for entry in scale.words}

    @cache
    def translated(text: str) -> str:
        word, share = word_for(text, old), cells.frequency(text, old)
        if not word or share is None:
            return text
        new = renamed.get(word, word)
        return new if new in kept else percentage(share, 12)

    def follow(cell: Cell, variable: Variable) -> Cell:
        if isinstance(cell, str) and (one := cells.frequency_of_one(cell, variable, old)):
            return f"{one[0].key}: {translated(one[1])}"
        return translated(cell) if isinstance(cell, str) and variable.present else cell

    for variable in document.variables:
        rewrite(variable, partial(follow, variable=variable))
    document.settings.scale = scale


def _check_words(scale: Scale) -> None:
    words = [fold(entry.word) for entry in scale.words]
    if len(words) < 2 or len(set(words)) < len(words):
        raise InputError(_("Keep at least two words, and use each word once."))
    for entry in scale.words:
        if not entry.word[:1].isalpha() or cells.quoted(entry.word) != entry.word:
            raise InputError(_("“{}” cannot be a word of the scale. Use letters and spaces.", entry.word))
