"""From a key's dependencies to follow-ups, and to the value "not applicable" where a follow-up cannot say it.

A follow-up has one opener, but a character may depend on several others. One of them becomes its opener. A taxon to
which the character does not apply for any other reason has the value "not applicable", so every condition still counts.
"""

from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from engine.messages import message as _
from knowledge.core.italics import plain_text
from knowledge.files.keys.matrix import INAPPLICABLE, UNKNOWN, Condition, Matrix, Score


class Opener(NamedTuple):
    character: int
    states: frozenset[int]


class Column(NamedTuple):
    opener: Opener | None
    scores: list[Score]  # for each taxon, given that the follow-up is open


class _Applies(IntEnum):
    NEVER = 0
    SOMETIMES = 1
    ALWAYS = 2  # as far as is known


def columns_of(matrix: Matrix) -> list[Column]:
    resolver = _Resolver(matrix)
    columns = {position: resolver.column(position) for position in _controllers_first(matrix)}
    return [columns[position] for position in range(len(matrix.characters))]


def _controllers_first(matrix: Matrix) -> list[int]:
    """What lies in a circle, or under one, comes last."""
    sorter = TopologicalSorter({i: set[int]().union(*each.conditions) for i, each in enumerate(matrix.characters)})
    with suppress(CycleError):
        sorter.prepare()
    order: list[int] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*order, *range(len(matrix.characters))]))


@lru_cache(10_000)
def _applies(controlling: Score, states: frozenset[int]) -> _Applies:
    opens = [state in states for state, _proportion in controlling.states] + [False] * controlling.inapplicable
    if all(opens):
        return _Applies.ALWAYS
    return _Applies.SOMETIMES if any(opens) or controlling.incomplete else _Applies.NEVER


class _Resolver:
    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.openers: dict[int, Opener] = {}
        self.depths: dict[int, int] = {}
        self.in_effect: dict[int, list[Score]] = {}  # inapplicable wherever that is so, for whatever reason

    def column(self, position: int) -> Column:
        scores = [taxon.scores.get(position, UNKNOWN) for taxon in self.matrix.taxa]
        conditions = self._conditions(position)
        single = [Opener(*next(iter(each.items()))) for each in conditions if len(each) == 1]
        opener = max(single, key=self._merit, default=None)
        self.depths[position], self.in_effect[position] = 0, scores
        if not conditions:
            return Column(None, scores)
        if opener:
            self.openers[position], self.depths[position] = opener, self.depths[opener.character] + 1
        others = [each for each in conditions if not self._implied(each, opener)]
        if others:
            what = _("Characters with more conditions than one opener can hold, so “not applicable” is a value too")
            self._note(what, position)
        by_opener = self._for_each_taxon([{opener.character: opener.states}] if opener else [])
        rows = list(zip(scores, by_opener, self._for_each_taxon(others), strict=True))
        if any(score.has_values and not score.implicit and _Applies.NEVER in applies for score, *applies in rows):
            self._note(_("Characters that are scored for a taxon to which, by the key, they do not apply"), position)
        self.in_effect[position] = [_restricted(score, min(applies)) for score, *applies in rows]
        return Column(opener, [_when_open(*row) for row in rows])

    def _conditions(self, position: int) -> list[Condition]:
        """Those that can be met, with one for each controlling character."""
        merged: Condition = {}
        alternatives = []
        for condition in self.matrix.characters[position].conditions:
            if not condition.keys() <= self.depths.keys():
                self._note(_("Dependencies left out because they run in a circle"), position)
            elif len(condition) > 1:
                alternatives.append(condition)
            else:
                merged |= {other: states & merged.get(other, states) for other, states in condition.items()}
        if not all(merged.values()):
            self._note(_("Dependencies left out because no state would let the character apply"), position)
        return [*({other: states} for other, states in merged.items() if states), *alternatives]

    def _merit(self, opener: Opener) -> tuple[int, int]:
        """The deepest opener implies those above it. Of the rest, the best closes it for the most taxa."""
        closed = sum(_applies(score, opener.states) == _Applies.NEVER for score in self.in_effect[opener.character])
        return self.depths[opener.character], closed

    def _implied(self, condition: Condition, opener: Opener | None) -> bool:
        while opener and not opener.states <= condition.get(opener.character, frozenset()):
            opener = self.openers.get(opener.character)
        return opener is not None

    def _for_each_taxon(self, conditions: list[Condition]) -> list[_Applies]:
        found = [_Applies.ALWAYS] * len(self.matrix.taxa)
        for condition in conditions:
            each = [[_applies(score, states) for score in self.in_effect[other]] for other, states in condition.items()]
            found = [min(so_far, max(ways)) for so_far, *ways in zip(found, *each, strict=True)]
        return found

    def _note(self, what: str, position: int) -> None:
        self.matrix.omissions.add(what, plain_text(self.matrix.characters[position].wording.label))


def _restricted(score: Score, applies: _Applies) -> Score:
    """What an author scored is never overruled."""
    if applies == _Applies.NEVER and (score.implicit or not score.has_values):
        return INAPPLICABLE
    return score._replace(inapplicable=True) if applies != _Applies.ALWAYS and score.has_values else score


def _when_open(score: Score, by_opener: _Applies, by_others: _Applies) -> Score:
    """What the opener already says is not said again, or one answer would count twice."""
    if by_opener == _Applies.NEVER and (score.implicit or not score.has_values):
        return UNKNOWN
    if by_opener != _Applies.ALWAYS and score.has_values:
        score = score._replace(inapplicable=False)
    return _restricted(score, by_others)
