"""From a document to named sheets that read back as the same base, in the same words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from knowledge.core import cells
from knowledge.core.diagnoses import diagnoses_of
from knowledge.core.document import NO, YES, Document, Part, Picture, Settings, State, Translatable, Variable
from knowledge.core.hierarchies import diagnoses_and_categories
from knowledge.core.measurements import is_as_cut, words_of
from knowledge.core.translations import status_of, translation_of
from knowledge.files.sheets import layout
from knowledge.files.sheets.shapes import Line, Shape, number_text

Fields = dict[str, str]

# Longer lists of values go to the values sheet, a row each.
LONGEST_LIST = 2000
# The columns that are there to be filled in even while they are empty.
_OFFERED = {
    "label",
    "question",
    "help",
    "values",
    "synonyms",
    "ask if",
    "group",
    "cost",
    "diagnoses",
    *layout.DIAGNOSES,
}


def sheets_of(document: Document) -> dict[str, list[Line]]:
    """Each sheet's rows, the header first. Empty sheets are left out."""
    shape, settings = Shape(document), document.settings
    table = partial(_table, languages=settings.languages)
    sheets = {
        "grid": shape.grid(),
        "links": shape.links(),
        "tables": shape.tables(),
        "findings": table("findings", _findings(shape)),
        "values": table("values", _values(shape)),
        "diagnoses": table("diagnoses", _diagnoses(shape)),
        "groups": table("groups", (_fields(group, layout.GROUP_NAME | layout.GROUPS) for group in settings.groups)),
        "scale": _scale(settings),
        "utilities": _utilities(settings),
        "observers": table("observers", _observers(shape)),
        "volunteered": table("volunteered", _volunteered(document)),
        "pictures": table("pictures", _pictures(document)),
        "about": _about(shape),
    }
    return {name: rows for name, lines in sheets.items() if (rows := list(lines))}


class _Outdated(str):
    """A translation whose plain text has changed since."""


def _table(sheet: str, records: Iterable[Fields], languages: Sequence[str]) -> Iterator[Line]:
    """Beside each text there is a column for every language, to be filled in."""
    listed = [record | {layout.OUT_OF_DATE: _outdated_in(record)} for record in records]
    used = _OFFERED | {_plain(column) for record in listed for column, text in record.items() if text}
    texts = layout.text_columns(sheet)
    header = [
        name
        for column in (*layout.columns_of(sheet), layout.OUT_OF_DATE)
        if column in used
        for name in (column, *(f"{column}@{language}" for language in languages if column in texts))
    ]
    if listed:
        yield header
        yield from ([record.get(column, "") for column in header] for record in listed)


def _fields(part: Part, columns: Mapping[str, str]) -> Fields:
    """The cells of the fields that are not at their defaults."""
    values = part.model_dump(include=set(columns.values()), exclude_defaults=True)
    fields: Fields = {}
    for column, field in columns.items():
        fields |= {column: _text(values[field])} if field in values else {}
        fields |= _translations(part, column, field) if isinstance(part, Translatable) else {}
    return fields


def _translations(part: Translatable, column: str, field: str) -> Fields:
    fields = {}
    for language in part.translations:
        if field in part.TEXTS and (text := translation_of(part, field, language)):
            text = _text(text.splitlines()) if isinstance(getattr(part, field), list) else text
            fields[f"{column}@{language}"] = _Outdated(text) if status_of(part, field, language) == "outdated" else text
    return fields


def _outdated_in(record: Fields) -> str:
    return ", ".join(sorted(column for column, text in record.items() if isinstance(text, _Outdated)))


def _plain(column: str) -> str:
    return column.partition("@")[0]


def _text(value: str | bool | float | list[str]) -> str:
    if isinstance(value, bool):
        return YES if value else NO
    if isinstance(value, list):
        return layout.list_text(value)
    return value if isinstance(value, str) else number_text(value)


def _about(shape: Shape) -> Iterator[Line]:
    settings = shape.document.settings
    fields = {"name": "", "description": ""} | _fields(settings, layout.ABOUT) | {"slip": number_text(settings.slip)}
    fields |= {"several": YES} if shape.causes else {}
    fields |= _fields(settings.utilities, layout.ABOUT_UTILITIES) if settings.utilities else {}
    fields |= {"language": settings.language}
    fields |= {"languages": layout.list_text(settings.languages)} if settings.languages else {}
    fields |= {layout.OUT_OF_DATE: outdated} if (outdated := _outdated_in(fields)) else {}
    yield layout.columns_of("about")
    yield from map(list, fields.items())


def _findings(shape: Shape) -> Iterator[Fields]:
    general = {variable.key for variable in shape.in_tables}
    implied = _implied(shape)
    for variable in shape.document.variables:
        if variable.key in implied:
            continue
        record = {"finding": variable.key} | _fields(variable, layout.FINDINGS)
        record["role"] = variable.role if variable is shape.stage else record.get("role", "")
        if _lists_values(shape, variable):
            record["values"] = layout.list_text(state.key for state in _written_states(variable))
        if ask_if := variable.ask_if:
            record["ask if"] = f"{cells.quoted(ask_if.finding)} = {layout.list_text(ask_if.values)}"
        if variable.key in general:
            record |= {"parents": layout.list_text(variable.parents), "table": variable.table.kind}
        if variable.key in shape.causes:  # the diagnoses sheet has these
            record = {column: text for column, text in record.items() if _plain(column) not in layout.CAUSE.values()}
        if sorted(variable.table.order) == sorted(variable.state_keys):
            record["order"] = layout.list_text(variable.table.order)
        yield record


def _implied(shape: Shape) -> set[str]:
    """The diagnosis variables, if they come first and the other sheets say all that there is to say of them."""
    own = [shape.diagnosis] if shape.diagnosis else list(shape.causes.values())
    told = {"role", "label", "help", "synonyms"} if shape.causes else {"role"}
    first = all(a is b for a, b in zip(own, shape.document.variables, strict=False))
    plain = all({*map(_plain, _fields(v, layout.FINDINGS))} <= told and not v.parents for v in own)
    return {variable.key for variable in own} if first and plain else set()


def _lists_values(shape: Shape, variable: Variable) -> bool:
    own = variable is shape.diagnosis or variable.key in shape.causes
    return not own and sum(len(state.key) + 2 for state in variable.states) <= LONGEST_LIST


def _written_states(variable: Variable) -> list[State]:
    return words_of(variable) if is_as_cut(variable) else variable.states


def _values(shape: Shape) -> Iterator[Fields]:
    for variable in shape.document.variables:
        cause, own = variable.key in shape.causes, variable is shape.diagnosis
        # A translator needs a row for each value. The interface has its own words for a bare yes and no.
        translated = shape.document.settings.languages and variable.state_keys != [YES, NO]
        every = not (own or cause) and (translated or not _lists_values(shape, variable))
        states = _written_states(variable)
        for state, by_name in zip(states, layout.states_named([state.key for state in states]), strict=True):
            told = (
                layout.DIAGNOSES.values() if own else layout.CAUSE_STATE.values() if cause and not state.normal else ()
            )
            record = _fields(state, {c: f for c, f in layout.VALUES.items() if f != "normal" and f not in told})
            record |= {"normal": _text(state.normal)} if state.normal != by_name.normal else {}
            if record or every:
                yield {"finding": variable.key, "value": state.key} | record


def _diagnoses(shape: Shape) -> Iterator[Fields]:
    for state in shape.diagnosis.states if shape.diagnosis else ():
        yield {"diagnosis": state.key} | _fields(state, layout.DIAGNOSES)
    for key, cause in shape.causes.items():
        yield {"diagnosis": key} | _fields(cause, layout.CAUSE) | _fields(cause.states[0], layout.CAUSE_STATE)
    named = {key for each in diagnoses_and_categories(shape.document) for key in each.is_a}
    for category in shape.document.settings.categories:
        marked = {} if category.key in named else {"category": YES}
        yield {"diagnosis": category.key} | _fields(category, layout.CATEGORY) | marked


def _scale(settings: Settings) -> Iterator[Line]:
    yield layout.columns_of("scale")
    yield from ([entry.word, number_text(entry.value)] for entry in settings.scale.words)
    yield from ([name, number_text(getattr(settings.scale, field))] for name, field in layout.LIST_WEIGHTS.items())


def _utilities(settings: Settings) -> Iterator[Line]:
    if (utilities := settings.utilities) and utilities.classes:
        classes = utilities.classes
        records = (_fields(each, layout.CLASS_NAME) | {"diagnoses": layout.list_text(each.members)} for each in classes)
        losses = [[each.name for each in classes], *([*map(number_text, row)] for row in utilities.losses)]
        for line, row in zip(_table("utilities", records, settings.languages), losses, strict=True):
            yield [*line, *row]


def _observers(shape: Shape) -> Iterator[Fields]:
    for observer in shape.document.settings.observers:
        finding = shape.variables[observer.finding]
        for state, row in zip(finding.states, observer.confusion, strict=True):
            reported = cells.cell_text(row, finding)
            yield {"group": observer.group, "finding": finding.key, "value": state.key, "reported": reported}


def _volunteered(document: Document) -> Iterator[Fields]:
    diagnoses = {diagnosis.key for diagnosis in diagnoses_of(document)}
    for each in document.volunteered_in_force():
        rates = {"": each.rate} | {key: rate for key, rate in each.by_diagnosis.items() if key in diagnoses}
        for diagnosis, rate in rates.items():
            yield {"finding": each.finding, "value": each.value, "rate": number_text(rate), "diagnosis": diagnosis}


def _pictures(document: Document) -> Iterator[Fields]:
    def rows(pictures: list[Picture], finding: str = "", value: str = "") -> Iterator[Fields]:
        for picture in pictures:
            place = {"file": layout.picture_name(picture.digest), "finding": finding, "value": value}
            yield place | _fields(picture, layout.PICTURES)

    yield from rows(document.settings.pictures)
    for variable in document.variables:
        yield from rows(variable.pictures, variable.key)
        for state in variable.states:
            yield from rows(state.pictures, variable.key, state.key)
