"""One case's answers, from names to positions, with the gates that its follow-ups imply."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from engine.errors import UnknownName
from engine.inference.layout import Layout
from engine.messages import message as _
from engine.model import causal_order

Answers = Mapping[str, str | Sequence[str]]
Ticked = tuple[int, ...]
Picks = dict[int, Ticked]  # a finding's position: the positions of its ticked values, ascending


@dataclass(frozen=True)
class Gate:
    """A follow-up is asked only when `finding` has one of `values`, and its table holds given that."""

    finding: str
    values: tuple[str, ...]


def picks_of(layout: Layout, answers: Answers) -> Picks:
    try:
        position, index = layout.position, layout.state_index
        return {(finding := position[name]): (index[finding][value],) for name, value in answers.items()}  # type: ignore[index]
    except (KeyError, TypeError):  # Several values are ticked, or a name is unknown.
        picks = {position_of(layout, name): ticked_of(layout, name, value) for name, value in answers.items()}
        return {finding: ticked for finding, ticked in picks.items() if ticked}


def position_of(layout: Layout, name: str) -> int:
    if name not in layout.position:
        raise _unknown(_("There is no finding named “{}”.", name), name, layout.findings)
    return layout.position[name]


def ticked_of(layout: Layout, name: str, given: object) -> Ticked:
    index = layout.state_index[position_of(layout, name)]
    if type(given) is tuple and len(given) == 1 and type(given[0]) is str and given[0] in index:
        return (index[given[0]],)  # how stored answers nearly always come
    values: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for value in values:
        if not isinstance(value, str) or value not in index:
            raise _unknown(_("“{}” has no value named “{}”.", name, value), value, index)
    return tuple(sorted({index[value] for value in values}))


def _unknown(problem: str, name: object, known: Iterable[str]) -> UnknownName:
    nearest = get_close_matches(str(name)[:200], list(known))
    return UnknownName(_("{} Did you mean “{}”?", problem, nearest[0]) if nearest else problem, str(name), nearest)


def narrowed(ticked: Ticked | None, opening: Ticked) -> Ticked:
    """What a gate's answer comes to once a follow-up says that it is open. Empty if the two contradict each other."""
    return opening if ticked is None else tuple(value for value in ticked if value in opening)


class Gates:
    def __init__(self, layout: Layout, gates: Mapping[str, Gate]) -> None:
        order = causal_order({name: (gate.finding,) for name, gate in gates.items()})
        # (follow-up, gate, the values that open it). Deepest first, so that one pass reaches the gates of gates.
        self.links = [
            (position_of(layout, name), position_of(layout, gate.finding), ticked_of(layout, gate.finding, gate.values))
            for name in reversed(order)
            if (gate := gates.get(name))
        ]

    def implied(self, given: Picks) -> tuple[Picks, bool]:
        """The answers in force, and whether a follow-up contradicts its gate (both then stand as given)."""
        picks, contradicted = dict(given), False
        for follow_up, gate, opening in self.links:
            if follow_up in picks:
                ticked = narrowed(picks.get(gate), opening)
                contradicted |= not ticked
                if ticked:
                    picks[gate] = ticked
        return picks, contradicted

    def closed(self, picks: Picks) -> set[int]:
        """The follow-ups that these answers rule out."""
        closed: set[int] = set()
        for follow_up, gate, opening in reversed(self.links):
            if gate in closed or not narrowed(picks.get(gate), opening):
                closed.add(follow_up)
        return closed
