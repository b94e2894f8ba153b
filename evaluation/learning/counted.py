"""Which cases a result was learned from, so that the next one does not count them again. Only digests are kept.

A case of a file is what the base reads from it, so neither the file's format nor its other columns matter. Different
cases can read alike, so a match counts only where there are far more than chance would bring.
"""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from engine.arrays import Bools
from knowledge.core.caseset import CaseSet, normal_states

Mark = dict[str, Any]  # what a proposal stores of its cases; empty if nothing is known
Digests = NDArray[np.uint32]

INCLUDED = 0.8  # the share of a result's cases that a file must have to stand for them; the rest were corrected
BY_CHANCE = 0.001  # how seldom files of different cases may be taken for the same
SHUFFLES, MOST_SHUFFLED = 100, 2000  # and of how many kinds of case; they only have to give a mean and a deviation
DEVIATIONS = 4  # beyond that mean. It is more than `BY_CHANCE` asks, since balanced files are more alike than shuffles


@dataclass(frozen=True)
class FileCases:
    cases: CaseSet

    def mark(self) -> Mark:
        normal, records = normal_states(self.cases.base), self.cases.records
        variables = {key: normal[key][:1] for key in records.columns}
        contents = self._contents(variables)
        return {"variables": variables, "contents": _packed(contents), "named": _packed(self._names() + contents)}

    def covers(self, mark: Mark) -> bool:
        return "contents" in mark and self.among(mark).sum() >= INCLUDED * len(_unpacked(mark["contents"]))

    def among(self, mark: Mark) -> Bools:
        if "contents" not in mark:
            return np.zeros(len(self.cases), dtype=np.bool_)
        contents = self._contents(mark["variables"])
        named = self._by_name(contents, _unpacked(mark["named"]))
        if named.any() and all(isinstance(name, str) for name in self.cases.ids):
            return named
        return max(named, _by_content(contents, _unpacked(mark["contents"])), key=np.count_nonzero)

    def _by_name(self, contents: Digests, earlier: Digests) -> Bools:
        """Two files may both number their cases from 1. Chance is what matches when look-alikes pass their names on."""
        names, found = self._names(), _matched(self._names() + contents, earlier)
        order = self._contents({key: [] for key in self.cases.base.diagnosis_variables}).argsort(kind="stable")
        by_chance = np.empty_like(found)
        by_chance[order] = _matched(names[order] + np.roll(contents[order], 1), earlier)
        beyond, short = np.count_nonzero(found > by_chance), np.count_nonzero(found < by_chance)
        return found & (found.sum() == len(earlier) or scipy.special.bdtr(short, beyond + short, 0.5) < BY_CHANCE)

    def _names(self) -> Digests:
        """A case without an id goes by its place."""
        names = (name if isinstance(name, str) else f"\n{place}" for place, name in enumerate(self.cases.ids))
        return np.array([_number([name]) for name in names], dtype=np.uint32)

    def _contents(self, variables: Mapping[str, list[str]]) -> Digests:
        """A normal value is as good as a blank, since an option decides between the two."""
        total = np.zeros(len(self.cases), dtype=np.uint32)
        for key, column in self.cases.records.only(variables).columns.items():
            states = self.cases.base.network[key].states
            values = [[state] for state in states]
            values += [sorted(states[state] for state in np.flatnonzero(row)) for row in column.vague]
            numbers = [0 if value == variables[key] else _number([key, *value]) for value in values]
            total += np.array([*numbers, 0], dtype=np.uint32)[column.codes]
        return total


@dataclass(frozen=True)
class ConfirmedCases:
    """All that are confirmed now. They stand for those confirmed earlier, since some may have been corrected."""

    cases: CaseSet

    def mark(self) -> Mark:
        return {"confirmed": sorted({_digest([code]) for code in self.cases.ids})}

    def covers(self, mark: Mark) -> bool:
        return "confirmed" in mark

    def among(self, mark: Mark) -> Bools:
        earlier = set(mark.get("confirmed", ()))
        return np.array([_digest([code]) in earlier for code in self.cases.ids], dtype=np.bool_)


def _by_content(contents: Digests, earlier: Digests) -> Bools:
    """For cases that were sorted or numbered anew. Chance is what two files share when their cases are shuffled."""
    found = _matched(contents, earlier)
    if 2 * found.sum() <= min(len(contents), len(earlier)):
        return np.zeros_like(found)
    kinds, which = np.unique(np.concatenate([contents, earlier]), return_inverse=True)
    both, old = (np.bincount(part, minlength=len(kinds))[:MOST_SHUFFLED] for part in (which, which[len(contents) :]))
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(both, old.sum(), SHUFFLES)
    shared, by_chance = (np.minimum(own, both - own).sum(axis=-1) for own in (old, shuffled))
    is_same = found.all() and len(found) == len(earlier)
    return found & (is_same or shared > by_chance.mean() + DEVIATIONS * max(by_chance.std(), 1))


def _matched(digests: Digests, earlier: Digests) -> Bools:
    """Each of the `earlier`, which are sorted, is matched once at most."""
    order, found = digests.argsort(kind="stable"), np.empty(len(digests), dtype=np.bool_)
    ordered = digests[order]
    repeats = np.arange(len(ordered)) - ordered.searchsorted(ordered)
    found[order] = repeats < earlier.searchsorted(ordered, "right") - earlier.searchsorted(ordered)
    return found


def _packed(digests: Digests) -> str:
    return b64encode(np.sort(digests).astype("<u4").tobytes()).decode()


def _unpacked(text: str) -> Digests:
    return np.frombuffer(b64decode(text), dtype="<u4")


def _number(texts: Iterable[str]) -> int:
    return int(_digest(texts)[:8], 16)


def _digest(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
