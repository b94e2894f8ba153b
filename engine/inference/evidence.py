"""One case's answers, from names to positions."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from engine.errors import UnknownName
from engine.inference.layout import ValueLayout
from engine.messages import message as _

Answers = Mapping[str, str | Sequence[str]]
Ticked = tuple[int, ...]
Evidence = dict[int, Ticked]  # answers by position: a finding's, and those of its ticked values, ascending


def evidence_from(layout: ValueLayout, answers: Answers) -> Evidence:
    try:
        position, index = layout.position, layout.state_index
        return {(finding := position[name]): (index[finding][value],) for name, value in answers.items()}  # type: ignore[index]
    except (KeyError, TypeError):  # Several values are ticked, or a name is unknown.
        evidence = {position_of(layout, name): ticked_of(layout, name, value) for name, value in answers.items()}
        return {finding: ticked for finding, ticked in evidence.items() if ticked}


def position_of(layout: ValueLayout, name: str) -> int:
    if name not in layout.position:
        raise _unknown(_("There is no finding named “{}”.", name), name, layout.findings)
    return layout.position[name]


def ticked_of(layout: ValueLayout, name: str, given: object) -> Ticked:
    index = layout.state_index[position_of(layout, name)]
    values: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for value in values:
        if not isinstance(value, str) or value not in index:
            raise _unknown(_("“{}” has no value named “{}”.", name, value), value, index)
    return tuple(sorted({index[value] for value in values}))


def _unknown(problem: str, name: object, known: Iterable[str]) -> UnknownName:
    nearest = get_close_matches(str(name)[:200], list(known))
    return UnknownName(_("{} Did you mean “{}”?", problem, nearest[0]) if nearest else problem, str(name), nearest)
