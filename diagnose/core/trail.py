"""The state of a session: what has been said about each finding, in the order that it first came up."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from engine.lazy import cached_property


class TrailEntry(NamedTuple):
    finding: str
    values: tuple[str, ...]  # empty for "can't tell"
    number: float | None = None
    volunteered: bool = False  # entered unasked, as in the console
    paused: bool = False
    declined: bool = False  # left out with its whole group, and never shown


class ActionKind(StrEnum):
    ANSWERED = auto()
    SKIPPED = auto()
    RETRACTED = auto()
    PAUSED = auto()
    RESUMED = auto()
    DECLINED = auto()


class Action(NamedTuple):
    kind: str  # an ActionKind, or its value as it was stored
    finding: str
    values: tuple[str, ...] = ()
    number: float | None = None
    indirect: bool = False  # it follows from something else that the person did, and has no consequences of its own


@dataclass(frozen=True)
class Trail:
    entries: dict[str, TrailEntry]

    @classmethod
    def from_stored(cls, stored: Iterable[list[Any]]) -> "Trail":
        return cls({finding: TrailEntry(finding, tuple(values), *rest) for finding, values, *rest in stored})

    def stored(self) -> list[list[Any]]:
        """Lists, because PostgreSQL reorders the keys of an object."""
        return [[finding, list(values), *rest] for finding, values, *rest in self.entries.values()]

    @cached_property
    def answers(self) -> dict[str, tuple[str, ...]]:
        """The answers that count now."""
        return {key: entry.values for key, entry in self.entries.items() if entry.values and not entry.paused}

    @property
    def skipped(self) -> list[str]:
        """What is not to be asked again although it counts as unanswered: skipped, declined or paused."""
        return [key for key in self.entries if key not in self.answers]

    @property
    def declined(self) -> list[str]:
        return [key for key, entry in self.entries.items() if entry.declined]

    @property
    def volunteered(self) -> frozenset[str]:
        """Answers only: a skipped or paused opener is not volunteered by the follow-up that implies it."""
        return frozenset(key for key in self.answers if self.entries[key].volunteered)

    def after(self, action: Action, *, volunteered: bool = False) -> "Trail":
        """The trail after one line of a log, which touches one finding. Doing the same thing twice leaves it equal."""
        entries = dict(self.entries)
        earlier = entries.get(action.finding)
        if action.kind in (ActionKind.ANSWERED, ActionKind.SKIPPED):
            volunteered = earlier.volunteered if earlier else volunteered
            entries[action.finding] = TrailEntry(action.finding, action.values, action.number, volunteered)
        elif action.kind == ActionKind.DECLINED:
            entries.setdefault(action.finding, TrailEntry(action.finding, (), declined=True))
        elif action.kind == ActionKind.RETRACTED:
            entries.pop(action.finding, None)
        elif earlier and earlier.values:
            entries[action.finding] = earlier._replace(paused=action.kind == ActionKind.PAUSED)
        return Trail(entries)
