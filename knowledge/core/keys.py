"""Keys never change under an edit.

A diagnosis's key follows from the shape of the base: `flu` for a disorder's only abnormal state, `flu=mild` for one
of several. Where an edit would change that, the state holds on to the key that it had, in `diagnosis_key`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from engine import InputError
from engine.messages import message as _
from knowledge.core.diagnoses import by_shape, diagnoses_of
from knowledge.core.document import Category, Excerpt, State
from knowledge.core.italics import plain_text
from knowledge.core.names import fold

Keys = Mapping[tuple[str, str], str]  # the keys of diagnoses, by those of their variable and state


def free_key(name: str, taken: Iterable[str]) -> str:
    """A renamed thing keeps its key, so a new thing of its old name needs another."""
    folded = {fold(key) for key in taken}
    name = plain_text(name)
    key, number = name, 1
    while fold(key) in folded:
        number += 1
        key = f"{name} {number}"
    return key


def _shape_keys(document: Excerpt) -> dict[tuple[str, str], str]:
    return {(variable.key, state.key): key for variable, state, key, *_names in by_shape(document)}


def diagnosis_keys(document: Excerpt) -> Keys:
    """Also of the states that were diagnoses once, and may be again."""
    variables = document.with_role("diagnosis")
    held = {(v.key, state.key): state.diagnosis_key for v in variables for state in v.states if state.diagnosis_key}
    return _shape_keys(document) | held


@contextmanager
def keys_kept(document: Excerpt) -> Iterator[None]:
    """Around an edit. The utilities and the hierarchy then lose what is no longer a diagnosis."""
    earlier, by_earlier_shape = diagnosis_keys(document), _shape_keys(document)
    states = (((v.key, state.key), state) for v in document.with_role("diagnosis") for state in v.states)
    above = {earlier[place]: state.is_a for place, state in states if state.is_a and place in earlier}
    yield
    if _shape_keys(document) != by_earlier_shape:
        _assign(document, earlier)
        keys = {each.key: each.key for each in diagnoses_of(document)}
        gone = {key: own for key, own in above.items() if key not in keys}
        for each in narrower_diagnoses(document):
            each.is_a = bypassing(each.is_a, gone)
        _rename_members(document, keys)


def adopt_keys(document: Excerpt, earlier: Keys) -> None:
    """Give the diagnoses of a file the keys that they have in the base which it replaces."""
    own = diagnoses_of(document)
    _assign(document, earlier)
    _rename_members(document, {old.key: new.key for old, new in zip(own, diagnoses_of(document), strict=True)})


def _assign(document: Excerpt, earlier: Keys) -> None:
    """Each diagnosis gets its earlier key, and a new one a key that is free."""
    plain, keys = _shape_keys(document), diagnosis_keys(document)
    states = {(v.key, state.key): state for v in document.with_role("diagnosis") for state in v.states}
    taken = {earlier[place] for place in states if place in earlier}
    for place, state in states.items():
        key = earlier.get(place) or keys.get(place, "")
        if key in taken and place not in earlier:
            key = free_key("=".join(place), taken)
        taken |= {key} - {""}
        state.diagnosis_key = "" if key == plain.get(place) else key


def _rename_members(document: Excerpt, keys: Mapping[str, str]) -> None:
    for group in document.settings.utilities.classes if document.settings.utilities else ():
        group.members = [keys[member] for member in group.members if member in keys]
    broader = {category.key: category.key for category in document.settings.categories} | dict(keys)
    for each in narrower_diagnoses(document):
        each.is_a = [broader[key] for key in each.is_a if key in broader]


def narrower_diagnoses(document: Excerpt) -> list[State | Category]:
    """The parts that link a diagnosis or a category to broader ones."""
    states = (state for variable in document.with_role("diagnosis") for state in variable.states)
    parts: list[State | Category] = [*document.settings.categories, *states]
    return [each for each in parts if each.is_a]


def bypassing(is_a: Iterable[str], gone: Mapping[str, list[str]]) -> list[str]:
    """With the broader terms of each that is gone in its place."""
    return list(dict.fromkeys(each for key in is_a for each in gone.get(key, [key])))


def check_keys(document: Excerpt) -> None:
    """Refuse a file in which a state holds on to the key of another."""
    counts = Counter(diagnosis_keys(document).values())
    for variable in document.with_role("diagnosis"):
        for state in variable.states:
            if counts[state.diagnosis_key] > 1:
                raise InputError(_("Two diagnoses have the key “{}”. Clear or change one.", state.diagnosis_key))
