"""Every name, value and synonym of a base, indexed by its words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from diagnose.matcher.quantities import unit_name
from diagnose.matcher.words import DEGREES, GRAMMAR, stem, words_of
from knowledge.core.document import State, Variable

Words = tuple[str, ...]
MAX_PHRASE = 24
# Only one letter is mended, and only in a word this long. "Rush" is no "rash", nor "endometritis" "endometriosis".
SHORTEST_MENDED = 5

_ABSENT_NAMES = frozenset({"no", "absent", "none", "negative", "false"})
_PREPOSITIONS = frozenset({"of", "in", "on"})
# Beginnings that are a letter apart and opposite in meaning.
_OPPOSITES = re.compile(r"hyper|hypo|micro|macro|abduc|adduc|affer|effer|inver|ever|eso|exo")
# The "Sparse" of "Sparse (1-10%)", or of "Sparse__1_10__" as modelling tools write it.
_HEAD = re.compile(r"(.*?[^\W\d_])(?:\s*[(:]|__)")


class Entry(NamedTuple):
    """A name of a finding, or of one of its values."""

    finding: str
    value: str | None
    words: Words
    text: str


def key_of(words: Sequence[str]) -> Words:
    """The same for "pain in the chest" and "chest pains"."""
    stems = [stem(word) for word in words if word != "the"]
    joints = [place for place in range(1, len(stems) - 1) if stems[place] in _PREPOSITIONS]
    if len(joints) == 1:
        stems = stems[joints[0] + 1 :] + stems[: joints[0]]
    return tuple(stems)


def absent_values(finding: Variable) -> Words:
    """The values that "no …" means. A healthy value need not be one: "no leaves" is not "leaves normal"."""
    return _absent_values(tuple(state.key for state in finding.states))


@lru_cache(maxsize=4096)
def _absent_values(states: Words) -> Words:
    named = [(key, words_of(key)) for key in states]
    plain = [
        key for key, words in named if words and words[0] in _ABSENT_NAMES and (len(words) == 1 or words[0] != "no")
    ]
    return tuple(plain or [key for key, words in named if words[:1] == ("no",)])


def other_values(finding: Variable, values: Iterable[str]) -> Words:
    excluded = set(values)
    return tuple(state.key for state in finding.states if state.key not in excluded)


def present_values(finding: Variable) -> Words:
    """The values that the bare name means: any but the absent ones. Empty if the finding cannot be absent."""
    absent = absent_values(finding)
    if not absent or finding.numeric:
        return ()
    return tuple(key for key in other_values(finding, absent) if words_of(key)[:1] != ("no",))


def is_yes_no(finding: Variable) -> bool:
    return len(finding.states) == 2 and len(present_values(finding)) == 1


def _value_names(state: State) -> list[str]:
    names = [state.key, state.label, *state.synonyms]
    return names + [head[1] for name in names if (head := _HEAD.match(name))]


def _entries(finding: Variable) -> Iterable[Entry]:
    names: list[tuple[str | None, str]] = [(None, n) for n in (finding.name, finding.key, *finding.synonyms)]
    plain = is_yes_no(finding)
    for state in finding.states:
        names += [(state.key, name) for name in _value_names(state) if not (plain and name.lower() in GRAMMAR)]
    seen = set()
    for value, text in names:
        words = words_of(text) if text else ()
        for form in (words, tuple(word for word in words if word != ",")):
            if form and (value, form) not in seen:
                seen.add((value, form))
                yield Entry(finding.key, value, form, text)


class Lexicon:
    def __init__(self, findings: Iterable[Variable]) -> None:
        self.findings = {finding.key: finding for finding in findings}
        self.entries = [entry for finding in self.findings.values() for entry in _entries(finding)]
        self._by_key: dict[Words, list[Entry]] = {}
        for entry in self.entries:
            self._by_key.setdefault(key_of(entry.words), []).append(entry)
        self.vocabulary = sorted({word for entry in self.entries for word in entry.words})
        self.stems = {stem(word) for word in self.vocabulary} | _PREPOSITIONS | {"the"}
        self.longest = min(MAX_PHRASE, max((len(entry.words) for entry in self.entries), default=0) + 2)
        self.units = frozenset(unit_name(finding.unit) for finding in self.findings.values() if finding.unit)
        self.mended = lru_cache(maxsize=20_000)(self._mended)

    def lookup(self, words: Sequence[str]) -> list[Entry]:
        """Entries with these words. Of a finding's "spot" and another's "spots", the one as typed wins."""
        found = self._by_key.get(key_of(words), [])
        if len(found) < 2:
            return found
        typed = [entry for entry in found if entry.words == tuple(words)]
        return typed or found

    def name_stems(self, finding: str) -> set[str]:
        variable = self.findings[finding]
        names = (variable.key, variable.label, *variable.synonyms)
        return {stem(word) for name in names for word in words_of(name)} - GRAMMAR

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for word in self.vocabulary:
            if word.isalpha() and word not in GRAMMAR:
                groups[word[0]].append(word)
        return dict(groups)

    def _mended(self, word: str) -> str:
        """The one known word that this misspells, or itself. The first letter must agree: "tough" is no "cough"."""
        known = stem(word) in self.stems or word in GRAMMAR or word in DEGREES
        if known or len(word) < SHORTEST_MENDED or not word.isalpha():
            return word
        near = process.extract(word, self._by_initial.get(word[0], []), scorer=OSA.distance, score_cutoff=1, limit=5)
        best = [choice for choice, _, _ in near if not _opposed(word, choice)]
        return best[0] if len({stem(choice) for choice in best}) == 1 else word


def _opposed(typed: str, known: str) -> bool:
    first, second = _OPPOSITES.match(typed), _OPPOSITES.match(known)
    return bool(first and second and first[0] != second[0])
