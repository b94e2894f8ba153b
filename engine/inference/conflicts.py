"""Finding a smallest set of answers that cannot hold together."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import combinations

from engine.arrays import Bools

Impossible = Callable[[Sequence[Sequence[int]]], Bools]  # for each set of findings: are their answers impossible?

MAX_SETS_TRIED = 20_000  # sets of answers, about one batch


def smallest_conflict(findings: list[int], impossible: Impossible) -> list[int]:
    """No member can be left out. No smaller conflict exists either, unless there were too many sets to try."""
    conflict = _irreducible(findings, impossible)
    without_each = [[other for other in findings if other != member] for member in conflict]
    if len(conflict) == 1 or not impossible(without_each).any():
        return conflict  # Every conflict holds all of these.
    for size in range(1, len(conflict)):
        if math.comb(len(findings), size) > MAX_SETS_TRIED:
            break
        sets = list(combinations(findings, size))
        if (verdicts := impossible(sets)).any():
            return list(sets[verdicts.argmax()])
    return conflict


def _irreducible(findings: list[int], impossible: Impossible) -> list[int]:
    """The shortest impossible run of the findings ends in a member; the other members come before it."""
    members: list[int] = []
    end = len(findings)
    while end := bisect_left(range(end), True, key=lambda length: impossible([findings[:length] + members])[0]):
        end -= 1
        members.insert(0, findings[end])
    return members
