"""A key as every format has it: taxa by characters. Texts are as a base holds them, with stars for italics."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from engine import limits
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.languages import DEFAULT_LANGUAGE

# The proportion of a taxon's specimens that a word of frequency stands for.
RARELY, SOMETIMES, USUALLY = 0.125, 0.35, 0.8
EXAMPLES = 3  # named in a notice
LONGEST_EXAMPLE = 60

Proportion = float | None  # None where the key does not say

_FREQUENCY_WORDS = {
    RARELY: "rare|rarely|seldom|exceptionally|infrequently|uncommonly|rarement|selten|raramente|rara vez",
    SOMETIMES: "sometimes|occasionally|less often|less commonly|uncertain|perhaps|possibly|[?]|parfois|manchmal",
    USUALLY: "usually|mostly|normally|generally|typically|nearly always|almost always|généralement|meist|meistens",
}
_FREQUENCIES = {
    proportion: re.compile(rf"(?:(?:but|or|only|very|more|très|sehr) )*(?:{words})(?: so)?", re.I)
    for proportion, words in _FREQUENCY_WORDS.items()
}


def proportion_of(words: str) -> Proportion:
    """Of a remark that is a frequency and nothing else. In "usually with hairs" it is the hairs that are usual."""
    words = words.strip(" ,.()")
    return next((proportion for proportion, pattern in _FREQUENCIES.items() if pattern.fullmatch(words)), None)


@dataclass
class Wording:
    label: str = ""
    detail: str = ""
    fuller: str = ""  # the label to use if another has the same
    synonyms: list[str] = field(default_factory=list)
    pictures: list["Illustration"] = field(default_factory=list)
    translations: dict[str, "Wording"] = field(default_factory=dict)  # by language


@dataclass
class Illustration:
    address: str  # as the key gives it. It is only ever looked for among the key's own files
    caption: Wording = field(default_factory=Wording)
    credit: str = ""
    licence: str = ""
    embedded: Callable[[], bytes] | None = None


class Score(NamedTuple):
    """What a taxon shows of one character. With nothing in it, that is unknown."""

    states: tuple[tuple[int, Proportion], ...] = ()  # by position
    ranges: tuple[tuple[str, Proportion], ...] = ()  # each as `measurement_text` writes it
    inapplicable: bool = False  # in some specimens, or in all if it has no values
    incomplete: bool = False  # there may be other values than these
    implicit: bool = False  # a default, which holds only where the character applies

    @property
    def has_values(self) -> bool:
        return bool(self.states or self.ranges)


def combined(scores: Sequence[Score]) -> Score:
    """Of a taxon that shows any of these."""
    if len(scores) == 1:
        return scores[0]
    return Score(
        tuple(sorted(dict(each for score in reversed(scores) for each in score.states).items())),
        tuple(dict(each for score in scores for each in score.ranges).items()),
        any(score.inapplicable for score in scores),
        any(score.incomplete for score in scores),
    )


UNKNOWN, INAPPLICABLE = Score(), Score(inapplicable=True)

# A character applies if any of these others, by position, has one of the states given for it.
Condition = dict[int, frozenset[int]]


@dataclass
class Character:
    wording: Wording
    kind: Literal["states", "number", "count", "text", "excluded"] = "states"
    states: list[Wording] = field(default_factory=list)
    unit: str = ""
    group: int | None = None  # a position among the groups
    conditions: list[Condition] = field(default_factory=list)  # all of them must hold
    cost: float = 1.0
    topic: str = ""  # heads a note on it, where its label is too long for that


@dataclass
class Taxon:
    wording: Wording
    scores: dict[int, Score] = field(default_factory=dict)  # by the character's position
    notes: list[tuple[int, str]] = field(default_factory=list)  # text characters, and remarks on the others
    broader: list[int] = field(default_factory=list)  # positions among the taxa


class Omissions:
    """What was left out or changed, gathered by kind so that a thousand alike make one notice."""

    def __init__(self) -> None:
        self._examples: dict[str, dict[str, None]] = {}

    def add(self, what: str, example: str = "") -> None:
        self._examples.setdefault(what, {})[example] = None

    def notices(self) -> list[str]:
        return [self._notice(what, list(filter(None, examples))) for what, examples in self._examples.items()]

    @staticmethod
    def _notice(what: str, examples: list[str]) -> str:
        cut = [each if len(each) <= LONGEST_EXAMPLE else f"{each[:LONGEST_EXAMPLE]}…" for each in examples[:EXAMPLES]]
        named = joined(", ", [_("“{}”", each) for each in cut])
        if len(examples) > EXAMPLES:
            return _("{}: {} and {:,} more.", what, named, len(examples) - EXAMPLES)
        return _("{}: {}.", what, named) if examples else _("{}.", what)


@dataclass
class Matrix:
    wording: Wording = field(default_factory=Wording)
    credit: str = ""
    language: str = DEFAULT_LANGUAGE
    groups: list[Wording] = field(default_factory=list)
    characters: list[Character] = field(default_factory=list)
    taxa: list[Taxon] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)


def check_size(taxa: int, characters: int) -> None:
    """A reader calls this before it fills in the matrix, since a short file can stand for a huge one."""
    limits.check_limit(taxa, limits.MAX_STATES, _("The key"), _("taxa"))
    limits.check_limit(characters, limits.MAX_VARIABLES - 1, _("The key"), _("characters"))
    limits.check_limit(taxa * characters, limits.MAX_KEY_CELLS, _("The key"), _("taxa × characters"))


def check_probabilities(count: int) -> None:
    if count > limits.MAX_PROBABILITIES:  # this is called for every character, and wording a message takes longer
        limits.check_limit(count, limits.MAX_PROBABILITIES, _("The key"), _("taxa × states"))


def cost_of(ease: float) -> float:
    """The effort of a question, from an author's rating between -1, the worst, and 1, the best."""
    return round(4.0**-ease, 2)
