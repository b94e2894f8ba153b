"""What differs between two states of a knowledge base, in sentences."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from engine.messages import joined
from engine.messages import message as _
from knowledge.core.cells import DIGITS, is_blank, same_numbers, shares_of
from knowledge.core.document import (
    DIAGNOSIS,
    STAGE,
    Category,
    Cell,
    Document,
    Group,
    Part,
    Scale,
    Settings,
    State,
    Translatable,
    Variable,
    row_parts,
)
from knowledge.core.hierarchies import diagnoses_and_categories
from knowledge.core.kinds import kind_of
from knowledge.core.languages import english_name
from knowledge.core.translations import Place, status_of, translatable_parts
from knowledge.labels import FIELDS, KIND_LABELS, ROLES, STATUSES, field_label
from knowledge.workbench import celltext
from knowledge.workbench.entries import state_phrase
from knowledge.workbench.reports import Worded
from knowledge.workbench.shape import stage_of
from knowledge.workbench.stages import stages_by_diagnosis

MOST_SECTIONS = 100
MOST_LINES = 25
WORDED_APART = (
    "role",
    "ask_if",
    "is_a",
    "observers",
    "groups",
    "volunteered",
    "fit_threshold",
    "least_rise",
    "overlap",
)


class Line(BaseModel):
    what: Worded
    before: Worded = ""
    after: Worded = ""


class ChangedPart(BaseModel):
    title: Worded
    lines: list[Line]
    more: int = 0


class Difference(BaseModel):
    sections: list[ChangedPart] = []
    more: int = 0


class _Side(NamedTuple):
    variables: dict[str, Variable]
    scale: Scale
    stages: dict[str, list[State]]  # by diagnosis
    subtype: str  # the key of the learned subtypes, if it has them


Member = Variable | State | Category
Row = tuple[tuple[str, str], ...]  # the states of some parents, in the parents' order


def difference(old: Document, new: Document) -> Difference:
    before, after = old.by_key(), new.by_key()
    changed = [key for key, variable in after.items() if key in before and before[key] != variable]
    sides = [_side(old), _side(new)]
    groups = [
        (
            _("The knowledge base"),
            [*_settings(old.settings, new.settings), *_volunteered(old, new), *_languages(old.settings, new.settings)],
        ),
        (field_label("observers"), _changes(_habits(old), _habits(new))),
        (_("Added, removed or moved"), _members(_listed(old, sides[0]), _listed(new, sides[1]))),
        (_("Categories"), _categories(old.settings.categories, new.settings.categories)),
        (field_label("is_a"), _broader(old, new)),
        (_("Stages of each diagnosis"), _changes(*map(_stages, sides))),
        *((_title(after[key]), _variable(key, *sides)) for key in changed[:MOST_SECTIONS]),
    ]
    sections = [
        ChangedPart(title=title, lines=lines[:MOST_LINES], more=max(len(lines) - MOST_LINES, 0))
        for title, found in groups
        if (lines := list(found))
    ]
    return Difference(sections=sections, more=max(len(changed) - MOST_SECTIONS, 0))


def _side(document: Document) -> _Side:
    subtype = stage_of(document) if document.settings.subtypes else None
    return _Side(
        document.by_key(), document.settings.scale, stages_by_diagnosis(document), subtype.key if subtype else ""
    )


def _listed(document: Document, side: _Side) -> list[Variable]:
    """Stages are shown as belonging to diagnoses, and not as the variable that holds them."""
    return [each for each in document.variables if each.key != STAGE or each.askable or not _stages(side)]


def _stages(side: _Side) -> dict[str, list[str]]:
    diagnoses = side.variables[side.variables[STAGE].parents[0]].states if side.stages else []
    return {each.name: [stage.name for stage in own] for each in diagnoses if len(own := side.stages[each.key]) > 1}


def _categories(old: list[Category], new: list[Category]) -> Iterator[Line]:
    yield from _members(old, new)
    before = {each.key: each for each in old}
    for each in new:
        if before.get(each.key, each) != each:
            yield from _fields(before[each.key], each, each.name)


def _broader(old: Document, new: Document) -> Iterator[Line]:
    """Links are compared by key, so that renaming a broader term changes none."""
    for listing in (lambda document: document.variables, diagnoses_and_categories):
        before, after = ({each.key: each for each in listing(document)} for document in (old, new))
        for key, each in after.items():
            if {*(was := before[key].is_a if key in before else [])} != {*each.is_a}:
                sides = (was, before), (each.is_a, after)
                texts = [as_text([side[own].name if own in side else own for own in keys]) for keys, side in sides]
                yield Line(what=each.name, before=texts[0], after=texts[1])


def _title(variable: Variable) -> str:
    usual = {DIAGNOSIS: _("Diagnoses"), STAGE: _("Stages")}
    return usual.get(variable.key, variable.name) if not (variable.label or variable.askable) else variable.name


def _settings(old: Settings, new: Settings) -> Iterator[Line]:
    yield from _fields(old, new)
    yield from _changes(_in_words(old), _in_words(new))
    before, after = ({group.name: group for group in each.groups} for each in (old, new))
    for name in before | after:
        one, other = (groups.get(name, Group(name=name)) for groups in (before, after))
        yield from _fields(one, other, _("The group “{}”", name))
    yield from _fields(old.scale, new.scale)
    words = ({_("The word “{}”", w.word): celltext.percentage(w.value) for w in s.scale.words} for s in (old, new))
    yield from _changes(*words)
    yield from _changes(_utilities(old), _utilities(new))
    if old.utilities and new.utilities:
        yield from _fields(old.utilities, new.utilities)


def _in_words(settings: Settings) -> dict[str, str]:
    threshold = settings.fit_threshold
    fit = _("above a score of {:g}, from real cases", threshold) if threshold else _("as simulated cases suggest")
    shares = {field_label(name): f"{100 * getattr(settings, name):.6g}%" for name in ("least_rise", "overlap")}
    return shares | {field_label("fit_threshold"): fit}


def _volunteered(old: Document, new: Document) -> Iterator[Line]:
    """One line for what can be thousands of rates."""
    before, after = ({(each.finding, each.value): each for each in one.volunteered_in_force()} for one in (old, new))
    if before != after:
        counts = (len({finding for finding, _value in rates}) for rates in (before, after))
        was, now = (_("known for {:,} of the findings", count) if count else "" for count in counts)
        yield Line(what=field_label("volunteered"), before=was, after=now if now != was else _("changed"))


def _habits(document: Document) -> dict[str, str]:
    """For each group and finding, how often each value is reported as it is."""
    variables, habits = document.by_key(), {}
    for each in document.settings.observers:
        name = variables[each.finding].name if each.finding in variables else each.finding
        shares = ", ".join(celltext.percentage(row[place]) for place, row in enumerate(each.confusion))
        habits[_("{} ({} users)", name, each.group)] = _("values reported rightly: {}", shares)
    return habits


def _utilities(settings: Settings) -> dict[str, str]:
    if not (utilities := settings.utilities):
        return {}
    described = {_("The class “{}”", group.name): ", ".join(group.members) for group in utilities.classes}
    for has, losses in zip(utilities.classes, utilities.losses, strict=False):
        for treated, loss in zip(utilities.classes, losses, strict=False):
            described[_("Loss if {has} is treated as {treated}", has=has.name, treated=treated.name)] = f"{loss:g}"
    return described


def _members(old: Sequence[Member], new: Sequence[Member]) -> Iterator[Line]:
    before, after = {each.key for each in old}, {each.key for each in new}
    yield from (Line(what=_("Added"), after=each.name) for each in new if each.key not in before)
    yield from (Line(what=_("Removed"), before=each.name) for each in old if each.key not in after)
    if [each.key for each in old if each.key in after] != [each.key for each in new if each.key in before]:
        yield Line(
            what=_("Order"), before=as_text([each.name for each in old]), after=as_text([each.name for each in new])
        )


def _variable(key: str, was: _Side, now: _Side) -> Iterator[Line]:
    old, new = was.variables[key], now.variables[key]
    yield from _fields(old, new)
    implied = STAGE if bool(was.stages) != bool(now.stages) else ""  # every finding gains or loses that link
    yield from _changes(_of_variable(old, was.variables, implied), _of_variable(new, now.variables, implied))
    yield from _members(old.states, new.states)
    before = {state.key: state for state in old.states}
    for state in new.states:
        if before.get(state.key, state) != state:
            yield from _fields(before[state.key], state, state.name)
    lines = list(_cells(old, new, was, now))
    yield from lines
    if not lines and (old.states, old.parents) == (new.states, new.parents) and _numbers(old) != _numbers(new):
        yield Line(what=_("Numbers"), after=_("changed, by too little to show"))
    yield from _translations(old, new)


def _languages(old: Settings, new: Settings) -> Iterator[Line]:
    def named(settings: Settings) -> dict[str, Any]:
        others = [english_name(tag) for tag in settings.languages]
        return {_("Written in"): english_name(settings.language), _("Translated into"): others}

    yield from _changes(named(old), named(new))
    yield from _translations(old, new)


def _translations(old: Translatable, new: Translatable) -> Iterator[Line]:
    """Of the parts that both have. They come last, so that a long list of them hides no other change."""
    earlier: dict[Place, Translatable] = dict(translatable_parts(old))
    for place, part in translatable_parts(new):
        before = earlier.get(place, part)
        for language in before.translations | part.translations if before.translations != part.translations else ():
            was, now = (each.translations.get(language, {}) for each in (before, part))
            for field in (field for field in was | now if was.get(field) != now.get(field)):
                texts = [each[field].text if field in each else "" for each in (was, now)]
                if texts[0] == texts[1]:
                    texts = [_(STATUSES[status_of(each, field, language)]) for each in (before, part)]
                owner = getattr(part, "name", "") if place else ""
                what = joined(": ", [owner, _("{} in {}", field_label(field), english_name(language))])
                yield from _changes({what: texts[0]}, {what: texts[1]})


def _numbers(variable: Variable) -> list[list[float]]:
    """Weights count only by their proportions, and equal ones say no more than a blank."""
    lists = (cell for cell in variable.table.cells.values() if isinstance(cell, list) and len(set(cell)) > 1)
    return sorted([round(weight / sum(cell), DIGITS) for weight in cell] for cell in lists)


def _cells(old: Variable, new: Variable, was: _Side, now: _Side) -> Iterator[Line]:
    """A cell that stands for several rows is compared with each of them, and so is no change where they agree."""
    pairs = [
        (_("With no cause"), old.table.background, new.table.background),
        (_("With any of its causes"), old.table.explained, new.table.explained),
    ]
    before, after = _by_row(old, was), _by_row(new, now)
    divided = {row[:length] for row in before | after for length in range(len(row))}
    alike, names = (old.states, was.scale) == (new.states, now.scale), _names(old, was) | _names(new, now)
    relearned = False  # a row for each subtype would tell people nothing, since they never see those
    for row in before | after:
        one, other = _cell_at(before, row), _cell_at(after, row)
        if now.subtype in (new.key, *dict(row)) and isinstance(one, list) and isinstance(other, list):
            relearned |= one != other
        elif not (alike and one == other) and (row not in divided or (row in before and row in after)):
            pairs.append((joined(", ", (names.get(part, part[1]) for part in row)) or _("How common"), one, other))
    # By name, since a diagnosis's row is another row once the diagnoses are split.
    shown: tuple[dict[str, str], dict[str, str]] = {}, {}
    for name, one, other in pairs:
        if not (alike and same_numbers(one, other, new, now.scale)):
            for texts, side in zip(shown, (_texts(name, one, old, was), _texts(name, other, new, now)), strict=True):
                texts.update((what, text) for what, text in side.items() if text)
    yield from _changes(*shown)
    if relearned:
        yield Line(what=_("Numbers"), after=_("learned again from cases"))


def _by_row(variable: Variable, side: _Side) -> dict[Row, Cell]:
    """As the grid shows them: a diagnosis has rows only for its own stages, and just one if it has none."""
    given = kind_of(variable).given
    rows = {tuple(given(row).items()): cell for row, cell in variable.table.cells.items() if not is_blank(cell)}
    if not side.stages or variable.parents != [*side.variables[STAGE].parents, STAGE]:
        return rows
    for row in [row for row in rows if len(row) == len(variable.parents)]:
        (_owner, diagnosis), (_stage, stage) = row
        own = [each.key for each in side.stages.get(diagnosis, ())]
        if own == [stage]:
            rows[row[:1]] = rows.pop(row)
        elif stage not in own:
            del rows[row]
    return rows


def _cell_at(cells: dict[Row, Cell], row: Row) -> Cell:
    return next((cells[row[:length]] for length in range(len(row), -1, -1) if row[:length] in cells), "")


def _names(variable: Variable, side: _Side) -> dict[tuple[str, str], str]:
    used = {part for row in variable.table.cells for part in row_parts(row)}
    parents = [side.variables[key] for key in variable.parents if key in side.variables]
    return {(each.key, s.key): state_phrase(each, s.name) for each in parents for s in each.states if s.key in used}


def _texts(name: str, cell: Cell, variable: Variable, side: _Side) -> dict[str, str]:
    """A list of priors gives a line for each diagnosis."""
    if variable.role != "diagnosis" or variable.present:
        return {name: celltext.shown(cell, variable, side.scale)}
    shares = zip(variable.states, shares_of(cell, variable, side.scale) or [], strict=False)
    return {_("{} ({})", state.name, name): celltext.percentage(share) for state, share in shares}


def _of_variable(variable: Variable, variables: dict[str, Variable], implied: str) -> dict[str, Any]:
    def names(owner: Variable, keys: list[str]) -> list[str]:
        return [owner.state(key).name for key in keys if key in owner.state_keys]

    ask_if, order = variable.ask_if, variable.table.order
    opener = variables.get(ask_if.finding) if ask_if else None
    return {
        _("Role"): _(ROLES[variable.role]),
        _("How its causes combine"): _(KIND_LABELS[variable.table.kind]),
        _("Ask only after"): f"{opener.name}: {', '.join(names(opener, ask_if.values))}" if opener and ask_if else "",
        _("Depends on"): [variables[key].name for key in variable.parents if key in variables and key != implied],
        _("Order of strength"): names(variable, order) if len(order) > 2 else [],
    }


def _fields(old: Part, new: Part, owner: str = "") -> Iterator[Line]:
    for name in FIELDS:
        before, after = getattr(old, name, None), getattr(new, name, None)
        if before != after and name not in WORDED_APART:
            what = joined(": ", [owner, field_label(name)])
            yield from _changes({what: before}, {what: after})


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Line]:
    for what in old | new:
        before, after = old.get(what), new.get(what)
        if before != after and (texts := (as_text(before), as_text(after))) != ("", ""):
            yield Line(what=what, before=texts[0], after=texts[1] if texts[0] != texts[1] else _("changed"))


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list):
        value = str(len(value)) if value and isinstance(value[0], Part) else ", ".join(value)
    return (value or "") if len(value or "") <= 300 else f"{value[:300]}…"
