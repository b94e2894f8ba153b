"""The actions in a base's history. Each is stored as a code with its data, and worded here when it is shown.

Codes and the names of their data are a stored format. The data holds the labels that things had at the time.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine.messages import Message, joined
from engine.messages import message as _
from knowledge.core.languages import english_name
from knowledge.labels import KIND_LABELS, TEAMS, VISIBILITIES, field_label

MOST_LISTED = 12
LONGEST_QUOTE = 200


class Action(str):
    """A line of history, worded, that remembers what to store."""

    code: str
    data: dict[str, Any]


def action(code: str, /, **data: Any) -> str:
    line = Action(WORDING[code](**data))
    line.code, line.data = code, data
    return line


def columns_of(line: str, text_column: str) -> dict[str, Any]:
    """A person's own words have no code, and are stored as text."""
    line = action("message", text=line) if isinstance(line, Message) else line
    return {"action": line.code, "data": line.data} if isinstance(line, Action) else {text_column: line}


def listed(parts: Iterable[str], separator: str = ", ") -> str:
    every = list(dict.fromkeys(parts))
    shown = joined(separator, every[:MOST_LISTED])
    return _("{} and {:,} more", shown, len(every) - MOST_LISTED) if len(every) > MOST_LISTED else shown


def _fields(fields: Sequence[str], of_parts: Sequence[Sequence[str]] = ()) -> str:
    parts = (_("{} of {}", field_label(field), name) for name, field in of_parts)
    return listed([*map(field_label, fields), *parts])


def _figures(figures: Sequence[tuple[str, float]]) -> str:
    return listed(f"{name} {number:g}" for name, number in figures)


def _cells(cells: Sequence[Sequence[str]]) -> str:
    return listed((f"{place}: {old or _('blank')} → {new or _('blank')}" for place, old, new in cells), "; ")


def _utilities(edits: Sequence[tuple[str, list[str], Any]]) -> str:
    lines = (f"{joined(_(' as '), about) or field_label(field)} → {new or _('blank')}" for field, about, new in edits)
    return _("Edited the costs of mistakes: {}", listed(lines, "; "))


def _undone(text: str, undone: str, data: dict[str, Any]) -> str:
    return _("Went back to before “{}”", (action(undone, **data) if undone else text)[:LONGEST_QUOTE])


WORDING: dict[str, Callable[..., str]] = {
    "message": lambda text: text,  # of another app, with a code and values of its own
    "base.create": lambda: _("Created the knowledge base"),
    "base.example": lambda: _("Loaded the example"),
    "base.example_update": lambda: _("Took up the newer edition of the example"),
    "base.import": lambda file: _("Imported {}", file),
    "base.visibility": lambda to: _("Changed who can see it: {}", _(VISIBILITIES[to])),
    "member.add": lambda name, teams: _("Added {} to the {}", name, joined(_(" and "), (_(TEAMS[t]) for t in teams))),
    "member.remove": lambda name, team: _("Removed {} from the {}", name, _(TEAMS[team])),
    "version.publish": lambda number: _("Published version {}", number),
    "version.roll_back": lambda number: _("Rolled back to version {}", number),
    "draft.replace": lambda: _("Replaced the draft"),
    "draft.reset": lambda number: _("Discarded the edits since version {}", number),
    "draft.undo": _undone,
    "draft.redo": lambda: _("Took back an undo"),
    "settings.edit": lambda fields, groups: _("Edited the settings: {}", _fields(fields, groups)),
    "language.set": lambda language: _("Said that the base is written in {}", english_name(language)),
    "language.add": lambda language: _("Added the language {}", english_name(language)),
    "language.remove": lambda language: _("Removed the language {}", english_name(language)),
    "translations.edit": lambda language, texts: _(
        "Translated into {}: {}", english_name(language), _fields((), texts)
    ),
    "scale.edit": lambda words: _("Changed the scale: {}", _figures(words)),
    "cells.edit": _cells,
    "priors.edit": lambda weights: _("Changed how common the diagnoses are: {}", _figures(weights)),
    "diagnoses.add": lambda names: _("Added {}", listed(names)),
    "diagnoses.split": lambda: _("Split the diagnoses, so that a case can have several"),
    "finding.checklist": lambda name: _("Made {} a checklist", name),
    "findings.merge": lambda first, second: _("Merged {} and {}", first, second),
    "variable.add": lambda name: _("Added {}", name),
    "variable.edit": lambda name, fields, states: _("Edited {}: {}", name, _fields(fields, states)),
    "variable.move": lambda name: _("Moved {}", name),
    "variable.remove": lambda name: _("Removed {}", name),
    "findings.pair": lambda first, second: _("Merged {} and {}, which stay two questions", first, second),
    "stage.add": lambda name: _("Added the stage {}", name),
    "stages.add": lambda names, diagnosis: _(
        "Gave {} the stages: {}", diagnosis or _("every diagnosis"), listed(names)
    ),
    "stages.remove": lambda name, diagnosis: _("Took the stage {} from {}", name, diagnosis or _("every diagnosis")),
    "state.add": lambda name, variable: _("Added {} to {}", name, variable),
    "state.move": lambda name, variable: _("Moved {} in {}", name, variable),
    "state.remove": lambda name, variable: _("Removed {} from {}", name, variable),
    "parent.add": lambda name, variable: _("Made {} depend on {}", variable, name),
    "parent.remove": lambda name, variable: _("{} no longer depends on {}", variable, name),
    "broader.add": lambda name, broader: _("Made {} a kind of {}", name, broader),
    "broader.remove": lambda name, broader: _("{} is no longer a kind of {}", name, broader),
    "table.kind": lambda variable, kind: _(
        "Changed how the causes of {} combine: “{}”", variable, _(KIND_LABELS[kind])
    ),
    "utilities.start": lambda: _("Started the costs of mistakes"),
    "utilities.edit": _utilities,
    "utilities.remove": lambda: _("Removed the costs of mistakes"),
    "class.add": lambda name: _("Added the class {}", name),
    "class.remove": lambda name: _("Removed the class {}", name),
    "pictures.place": lambda places: _("Attached pictures to {}", listed(places)),
    "pictures.attach": lambda names, place: _("Attached {} to {}", listed(names), place),
    "picture.detach": lambda place: _("Took a picture off {}", place),
    "picture.edit": lambda name, fields: _("Edited the picture {}: {}", name, _fields(fields)),
    "pictures.credit": lambda names: _("Changed the credit or licence of {}", listed(names)),
    "case.replace": lambda cases: _("Replaced the reference cases {}", listed(case[0] for case in cases)),
    "case.remove": lambda name, **_kept: _("Removed the reference case {}", name),
    "case.restore": lambda name: _("Brought back the reference case {}", name),
    "picture.remove": lambda name: _("Removed the picture {}", name),
}
