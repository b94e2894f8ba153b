"""Which cases a result was learned from, so that the next one does not count them again. Only digests are kept.

A case of a file is what the base reads from it, so neither the file's format nor its other columns matter. Different
cases can read alike, so a match counts only where there are far more than chance would bring.
"""

import hashlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Ints
from engine.lazy import cached_property
from knowledge.core.caseset import CaseSet, normal_states

Mark = dict[str, Any]  # what a proposal stores of its cases; empty if nothing is known
Digests = NDArray[np.uint64]

PARTS = 8  # a case's digest has a byte for each part of its variables, so that a corrected case still resembles itself
INCLUDED = 0.95  # the share of a result's ids that must come back, for those cases to stand for it
UNCHANGED = 0.8  # the share of cases that correcting a file leaves as they were
SHUFFLES, MOST_SHUFFLED = 100, 2000  # and of how many kinds of case; they only have to give a mean and a deviation
DEVIATIONS = 3  # standard ones, by which a match must pass chance
# Of the way from chance to sharing all. Two balanced files are a little more alike than their shuffles, at any size.
LEAST_EXCESS = 1 / 3


@dataclass(frozen=True)
class FileCases:
    cases: CaseSet

    def mark(self) -> Mark:
        normal, order = normal_states(self.cases.base), self._names.argsort()
        variables = [[key, normal[key][:1]] for key in self.cases.records.columns]
        digests = {"names": _packed(self._names[order]), "contents": _packed(self._contents(variables)[order])}
        return {"variables": variables, "has_ids": self._has_ids, **digests}

    def covers(self, mark: Mark) -> bool:
        if "contents" not in mark:
            return False
        share = INCLUDED if self._has_ids and mark["has_ids"] else UNCHANGED
        return bool(self.among(mark).sum() >= share * len(_unpacked(mark["contents"])))

    def among(self, mark: Mark) -> Bools:
        if "contents" not in mark:
            return np.zeros(len(self.cases), dtype=np.bool_)
        contents, earlier, names = self._contents(mark["variables"]), *map(_unpacked, (mark["contents"], mark["names"]))
        places = names.searchsorted(self._names).clip(max=len(names) - 1)
        shared, namesakes = names[places] == self._names, earlier[places]
        unchanged, by_ids = shared & (contents == namesakes), self._has_ids and mark["has_ids"]
        mostly_unchanged = unchanged.sum() >= UNCHANGED * (shared.sum() if by_ids else len(earlier))
        is_named = mostly_unchanged or self._resemble_beyond_chance(contents, namesakes, shared)
        by_content = _by_content(contents, earlier, trusts_equality=not by_ids)
        if is_named and by_ids and 2 * unchanged.sum() >= by_content.sum():  # or else they were numbered anew
            return shared
        return max(unchanged & is_named, by_content, key=np.count_nonzero)

    def _resemble_beyond_chance(self, contents: Digests, namesakes: Digests, shared: Bools) -> bool:
        """Two files may both count from 1. Chance is how far a namesake resembles another case of that diagnosis."""
        rows = np.flatnonzero(shared)
        labels = np.unique(self.cases.labels, return_inverse=True)[1]
        rows = rows[labels[rows].argsort(kind="stable")]
        first, end = (labels[rows].searchsorted(labels[rows], side) for side in ("left", "right"))
        neighbours = rows[first + (np.arange(len(rows)) + 1 - first) % (end - first)]
        own, other = (_parts_alike(contents[each], namesakes[rows]) for each in (rows, neighbours))
        return bool((own - other).sum() > DEVIATIONS * np.linalg.norm(own - other))

    @cached_property
    def _has_ids(self) -> bool:
        return any(isinstance(name, str) for name in self.cases.ids)

    @cached_property
    def _names(self) -> Digests:
        """Several looks at one specimen are numbered, and so are the cases without an id."""
        seen, numbers = Counter[str](), []
        for name in (each if isinstance(each, str) else "" for each in self.cases.ids):
            seen[name] += 1
            numbers.append(int(_digest([name, str(seen[name])]), 16))
        return np.array(numbers, dtype=np.uint64)

    def _contents(self, variables: Sequence[Sequence[Any]]) -> Digests:
        """Each variable comes with its normal value, which counts as a blank: an option decides between the two."""
        parts, columns = np.zeros((len(self.cases), PARTS), dtype=np.uint8), self.cases.records.columns
        for place, (key, normal) in enumerate(variables):
            if key in columns:
                states = self.cases.base.network[key].states
                values = [[state] for state in states]
                values += [sorted(states[state] for state in np.flatnonzero(row)) for row in columns[key].vague]
                numbers = [0 if value == normal else 1 + int(_digest([key, *value]), 16) % 255 for value in values]
                parts[:, place % PARTS] += np.array([*numbers, 0], dtype=np.uint8)[columns[key].codes]
        return parts.view("<u8")[:, 0]


@dataclass(frozen=True)
class ConfirmedCases:
    """All that are confirmed now. They stand for those confirmed earlier, unless many have been deleted since."""

    cases: CaseSet

    def mark(self) -> Mark:
        return {"confirmed": sorted(set(self._names))}

    def covers(self, mark: Mark) -> bool:
        earlier = set(mark.get("confirmed", ()))
        return bool(earlier) and len(earlier.intersection(self._names)) >= INCLUDED * len(earlier)

    def among(self, mark: Mark) -> Bools:
        earlier = set(mark.get("confirmed", ()))
        return np.array([name in earlier for name in self._names], dtype=np.bool_)

    @cached_property
    def _names(self) -> list[str]:
        return [_digest([code]) for code in self.cases.ids]


GivenCases = FileCases | ConfirmedCases


def _parts_alike(one: Digests, other: Digests) -> Ints:
    return np.count_nonzero((one ^ other).view(np.uint8).reshape(-1, PARTS) == 0, axis=1)


def _by_content(contents: Digests, earlier: Digests, *, trusts_equality: bool) -> Bools:
    """For cases that were sorted or numbered anew. Chance is what two files share when their cases are shuffled."""
    found = _matched(contents, np.sort(earlier))
    if 2 * found.sum() <= min(len(contents), len(earlier)):
        return np.zeros_like(found)
    kinds, which = np.unique(np.concatenate([contents, earlier]), return_inverse=True)
    both, old = (np.bincount(part, minlength=len(kinds))[:MOST_SHUFFLED] for part in (which, which[len(contents) :]))
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(both, old.sum(), SHUFFLES)
    shared, by_chance = (np.minimum(own, both - own).sum(axis=-1) for own in (old, shuffled))
    is_same = trusts_equality and found.all() and len(found) == len(earlier)
    most = min(old.sum(), (both - old).sum())
    margin = max(DEVIATIONS * max(by_chance.std(), 1), LEAST_EXCESS * (most - by_chance.mean()))
    return found & (is_same or shared > by_chance.mean() + margin)


def _matched(digests: Digests, earlier: Digests) -> Bools:
    """Each of the `earlier`, which are sorted, is matched once at most."""
    order, found = digests.argsort(kind="stable"), np.empty(len(digests), dtype=np.bool_)
    ordered = digests[order]
    repeats = np.arange(len(ordered)) - ordered.searchsorted(ordered)
    found[order] = repeats < earlier.searchsorted(ordered, "right") - earlier.searchsorted(ordered)
    return found


def _packed(digests: Digests) -> str:
    return b64encode(digests.astype("<u8").tobytes()).decode()


def _unpacked(text: str) -> Digests:
    return np.frombuffer(b64decode(text), dtype="<u8")


def _digest(texts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()
