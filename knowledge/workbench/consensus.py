"""One draft from two experts' bases: the weighted average of their numbers, and where they disagree most."""

import heapq
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from engine import InputError
from engine.messages import joined
from engine.messages import message as _
from engine.model import disagreement
from knowledge.core.cells import shares_of
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import (
    STAGE,
    Category,
    Cell,
    Document,
    Scale,
    Settings,
    State,
    Translatable,
    Variable,
    row_key,
    row_parts,
)
from knowledge.core.keys import free_key, keys_kept, narrower_diagnoses
from knowledge.core.kinds import kind_of
from knowledge.core.names import Index
from knowledge.core.tables import network_of
from knowledge.core.translations import declare_languages, remove_language
from knowledge.workbench import celltext, states, structure
from knowledge.workbench.entries import state_phrase
from knowledge.workbench.reports import Worded
from knowledge.workbench.shape import stage_of

LISTED = 50
WORDING = ("question", "help", "advice", "pictures", "group", "unit")

Named = TypeVar("Named", Variable, State, Category)


class Disagreement(BaseModel):
    variable: str
    name: str
    row: Worded
    first: str
    second: str
    agreed: str
    distance: float  # total variation: for a yes/no finding, the difference between the two frequencies


class Disagreements(BaseModel, title="comparison"):
    names: tuple[str, str]
    disagreements: list[Disagreement]
    only_first: list[Worded]
    only_second: list[Worded]


def consensus(first: Document, second: Document, weight: float = 0.5) -> tuple[Document, Disagreements]:
    """Things are matched by name or synonym. What only one expert covers is taken from her. `weight` is the first's."""
    if first.several != second.several:
        raise InputError(
            _("One base has one diagnosis at a time and the other several. Split the first kind, then merge.")
        )
    first, second = first.model_copy(deep=True), second.model_copy(deep=True)
    for document in (first, second):
        network_of(document)
    _use_scale(second, first.settings.scale)
    earlier = [each.key for each in diagnoses_of(second)]
    _use_keys(second, first)
    _pool_categories(first, second, earlier)
    only_first, only_second = _only_in(first, second), _only_in(second, first)
    known = [{each.key: set(each.state_keys) for each in side.variables} for side in (first, second)]
    with keys_kept(first):
        _share_shape(first, second)
    pool = _Pool(first, weight, known)
    theirs = second.by_key()
    for variable in first.variables:
        pool.merge(variable, theirs[variable.key])
    network_of(first)
    _pool_settings(first.settings, second.settings)
    remove_language(first, first.settings.language)
    declare_languages(first)
    largest = heapq.nlargest(LISTED, pool.found, key=lambda each: each.distance)
    names = (first.settings.name, second.settings.name)
    return first, Disagreements(names=names, disagreements=largest, only_first=only_first, only_second=only_second)


def _pool_settings(ours: Settings, theirs: Settings) -> None:
    """The first base's, with the other's where it has none. What cases said of the old numbers no longer holds."""
    ours.observers, ours.fit_threshold = [], None
    ours.opening, ours.otherwise = ours.opening or theirs.opening, ours.otherwise or theirs.otherwise
    groups = {group.name: group for group in ours.groups}
    for group in theirs.groups:
        own = groups.get(group.name, group)
        groups[group.name] = own.model_copy(update={name: value or getattr(group, name) for name, value in own})
        _pool_translations(groups[group.name], group)
    rated = {each.finding for each in ours.volunteered}
    ours.groups = list(groups.values())
    ours.volunteered += [each for each in theirs.volunteered if each.finding not in rated]
    if ours.otherwise == theirs.otherwise:
        _pool_translations(ours, theirs, ["otherwise"])


def _pool_categories(first: Document, second: Document, earlier: list[str]) -> None:
    """The second's diagnoses had the keys `earlier`. What it calls a category may be a diagnosis of the first."""
    ours = {(each.variable, each.state): each.key for each in diagnoses_of(first)}
    theirs = [ours.get((each.variable, each.state), each.key) for each in diagnoses_of(second)]
    keys = _matches(second.settings.categories, first.settings.categories) | dict(zip(earlier, theirs, strict=True))
    for each in narrower_diagnoses(second):
        each.is_a = [keys[key] for key in each.is_a]
    pooled = {category.key: category for category in first.settings.categories}
    for category in second.settings.categories:
        category.key = keys[category.key]
        _pool_wording(pooled.setdefault(category.key, category), category)
    diagnoses = {*ours.values(), *theirs}
    first.settings.categories = [each for key, each in pooled.items() if key not in diagnoses]


def _pool_wording(own: Variable | State | Category, other: Variable | State | Category) -> None:
    own.synonyms = list(dict.fromkeys(own.synonyms + other.synonyms))
    own.is_a = list(dict.fromkeys(own.is_a + other.is_a))
    for field in WORDING:
        if hasattr(own, field) and not getattr(own, field):
            setattr(own, field, getattr(other, field))
    _pool_translations(own, other)


def _pool_translations(ours: Translatable, theirs: Translatable, fields: Sequence[str] = ()) -> None:
    """Theirs where we have none. One that was made from other words than ours is out of date."""
    for language, texts in theirs.translations.items():
        taken = {field: each for field, each in texts.items() if field in (fields or ours.TEXTS)}
        if pooled := taken | ours.translations.get(language, {}):
            ours.translations = ours.translations | {language: pooled}


def _use_scale(document: Document, scale: Scale) -> None:
    """Words that mean something else on the other scale become numbers."""
    own = document.settings.scale
    if own.model_copy(update={"words": scale.words}) != scale:
        for variable in document.variables:
            celltext.rewrite(variable, lambda cell, of=variable: shares_of(cell, of, own) or "")  # type: ignore[misc]
    celltext.set_scale(document, scale, {entry.word: None for entry in own.words if entry not in scale.words})


def _matches(theirs: Sequence[Named], ours: Sequence[Named]) -> dict[str, str]:
    """Our key for each of theirs, or a key that we do not use."""
    index = Index((each.key, each.key, each.label, each.synonyms) for each in ours)
    keys: dict[str, str] = {}
    unmatched = {each.key for each in ours}
    for names in (lambda each: [each.key], lambda each: [each.name, *each.synonyms]):
        for each in theirs:
            found = [key for name in names(each) for key in index.find(name) if key in unmatched]
            if each.key not in keys and len(set(found)) == 1:
                keys[each.key] = found[0]
                unmatched.remove(found[0])
    taken = {each.key for each in ours}
    return {
        each.key: keys.get(each.key) or (free_key(each.key, taken) if each.key in taken else each.key)
        for each in theirs
    }


def _use_keys(document: Document, model: Document) -> None:
    ours, scale = model.by_key(), document.settings.scale
    keys = _matches(document.variables, model.variables)
    if (diagnosis := document.sole_diagnosis) and (other := model.sole_diagnosis):
        keys[diagnosis.key] = other.key
    values = {each.key: _value_matches(each, ours.get(keys[each.key])) for each in document.variables}
    document.settings.volunteered, diagnoses = (
        document.volunteered_in_force(),
        values[diagnosis.key] if diagnosis else {},
    )
    for said in document.settings.volunteered:
        said.finding, said.value = keys[said.finding], values[said.finding][said.value]
        said.by_diagnosis = {diagnoses[key]: rate for key, rate in said.by_diagnosis.items() if key in diagnoses}
    for variable in document.variables:
        own, kind = values[variable.key], kind_of(variable)
        celltext.rewrite(variable, partial(celltext.by_keys, variable=variable, scale=scale, renamed=own))
        rows = [(kind.given(row).items(), cell) for row, cell in variable.table.cells.items()]
        variable.key, variable.parents = keys[variable.key], [keys[parent] for parent in variable.parents]
        variable.table.cells = {
            kind.row({keys.get(key, key): values.get(key, {}).get(state, state) for key, state in given}): cell
            for given, cell in rows
        }
        variable.table.order = [own.get(key, key) for key in variable.table.order]
        variable.is_a = [keys[key] for key in variable.is_a]
        if ask_if := variable.ask_if:
            ask_if.values = [values.get(ask_if.finding, {}).get(value, value) for value in ask_if.values]
            ask_if.finding = keys.get(ask_if.finding, ask_if.finding)
        for state in variable.states:
            state.key = own[state.key]


def _value_matches(theirs: Variable, ours: Variable | None) -> dict[str, str]:
    keys = _matches(theirs.states, ours.states if ours else [])
    if ours and ours.present and theirs.present and not set(keys.values()) & set(ours.state_keys):
        by_normal = {state.normal: state.key for state in ours.states}
        return {state.key: by_normal[state.normal] for state in theirs.states}
    return keys


def _only_in(document: Document, other: Document) -> list[str]:
    others, names = other.by_key(), []
    for variable in document.variables:
        if variable.key not in others:
            names.append(variable.name)
            continue
        shared = set(others[variable.key].state_keys)
        names += [state_phrase(variable, state.name) for state in variable.states if state.key not in shared]
    return names


def _share_shape(first: Document, second: Document) -> None:
    """Give both the same variables, states, parents and kinds of table. None of this changes what either says."""
    for document, other in ((first, second), (second, first)):
        own = document.by_key()
        document.variables += [each.model_copy(deep=True) for each in other.variables if each.key not in own]
    theirs = second.by_key()
    for variable in first.variables:
        own_keys = set(variable.state_keys)
        union = variable.states + [state for state in theirs[variable.key].states if state.key not in own_keys]
        for document, each in ((first, variable), (second, theirs[variable.key])):
            if [(s.key, s.normal) for s in each.states] != [(s.key, s.normal) for s in union]:
                wording = {state.key: state for state in each.states}
                aligned = [wording.get(s.key, s).model_copy(update={"normal": s.normal}) for s in union]
                states.restate(document, each, aligned)
    for variable in first.variables:
        _share_table(first, variable, second, theirs[variable.key])


def _share_table(first: Document, ours: Variable, second: Document, theirs: Variable) -> None:
    parents = list(dict.fromkeys(ours.parents + theirs.parents))
    parents.sort(key=lambda key: key == STAGE and stage_of(first) is not None)
    mixed = ours.table.kind != theirs.table.kind
    for document, variable in ((first, ours), (second, theirs)):
        if mixed:
            structure.change_kind(document, variable, "full")
        for parent in parents:
            if parent not in variable.parents:
                structure.add_parent(document, variable, parent)
        structure.set_parents(document, variable, parents)
    if _shared_rows(ours) != _shared_rows(theirs) or _has_exceptions(ours) or _has_exceptions(theirs):
        for document, variable in ((first, ours), (second, theirs)):
            variable.table.cells = kind_of(variable).spelled_out(document.by_key())


def _shared_rows(variable: Variable) -> set[str]:
    return {row for row in variable.table.cells if variable.parents and not row_parts(row)[-1]}


def _has_exceptions(variable: Variable) -> bool:
    shared = _shared_rows(variable)
    return any(row not in shared and row_key(*row_parts(row)[:-1], "") in shared for row in variable.table.cells)


class _Pool:
    def __init__(self, document: Document, weight: float, known: list[dict[str, set[str]]]) -> None:
        self.variables = document.by_key()
        self.scale = document.settings.scale
        self.weight = weight
        self.known = known  # the variables and states that each expert had
        self.found: list[Disagreement] = []
        self.names = {(v.key, s.key): state_phrase(v, s.name) for v in document.variables for s in v.states}

    def merge(self, ours: Variable, theirs: Variable) -> None:
        pairs: list[tuple[Variable | State, Variable | State]] = [(ours, theirs)]
        for own, other in pairs + list(zip(ours.states, theirs.states, strict=True)):
            _pool_wording(own, other)
        for own_state, other_state in zip(ours.states, theirs.states, strict=True):
            own_state.urgent |= other_state.urgent
        if not all(ours.key in known for known in self.known):
            return
        pooled = {}
        for row in ours.table.cells | theirs.table.cells:
            given = list(kind_of(ours).given(row).items())
            pair = [self._cell(side, row, given, known) for side, known in zip((ours, theirs), self.known, strict=True)]
            pooled[row] = self._pooled(ours, joined(", ", (self.names.get(each, "") for each in given)), pair)
        for slot, name in (("background", _("with no cause")), ("explained", _("when explained"))):
            pair = [getattr(ours.table, slot), getattr(theirs.table, slot)]
            setattr(ours.table, slot, self._pooled(ours, name, pair))
        ours.table.cells = pooled

    def _cell(self, variable: Variable, row: str, given: list[tuple[str, str]], known: dict[str, set[str]]) -> Cell:
        """An expert who leaves a link out says that it is not there, unless she did not cover that cause at all."""
        if any(key in known and state not in known[key] for key, state in given):
            return ""
        if row in variable.table.cells or not all(key in known for key, _ in given):
            return variable.table.cells.get(row, "")
        kind = kind_of(variable)
        return kind.unlisted(self.scale) if kind.slots or variable.role == "finding" else [1.0] * len(variable.states)

    def _pooled(self, variable: Variable, row: str, pair: list[Cell]) -> Cell:
        if pair[0] == pair[1]:
            return pair[0]
        first, second = (shares_of(cell, variable, self.scale) for cell in pair)
        if first is None or second is None or first == second:
            return pair[1] if first is None else pair[0]
        agreed = [self.weight * one + (1 - self.weight) * other for one, other in zip(first, second, strict=True)]
        texts = [celltext.shown(cell, variable, self.scale)[:200] for cell in (*pair, agreed)]
        distance = float(disagreement(np.array(first), np.array(second)))
        named = dict(zip(("first", "second", "agreed"), texts, strict=True))
        self.found.append(Disagreement(variable=variable.key, name=variable.name, row=row, distance=distance, **named))
        return agreed
