"""Every name, value and synonym of a base, indexed by its words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from diagnose.matcher.language import GRAMMAR, Language
from diagnose.matcher.quantities import unit_name
from diagnose.matcher.words import MARKS, Words, words_of
from engine.lazy import cached_property
from knowledge.core.document import State, Variable
from knowledge.core.languages import language_of
from knowledge.core.measurements import offered

MAX_PHRASE = 32
# Only one letter is mended, and only in a word this long. "Rush" is no "rash", nor "endometritis" "endometriosis".
SHORTEST_MENDED = 5
REMEMBERED = 20_000  # words or phrases, for each base

_ABSENT_NAMES = frozenset({"no", "absent", "none", "negative", "false"})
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
    partial: bool = False  # a key that is only part of the label, as "skin" is of "Yellow skin"


class Meaning(NamedTuple):
    """All that one phrase can stand for."""

    findings: tuple[str, ...]  # those that it names
    values: dict[str, Words]  # by finding
    spellings: frozenset[str] = frozenset()  # of the findings' names
    partial: bool = False
    derived: bool = False  # it shares only a stem with the name


NOTHING = Meaning((), {})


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


def _own(names: Iterable[str], *, translated: bool) -> list[str]:
    """A translation's lexicon has no plain name, which may be another word there: the German "rot" is red."""
    return [name for name in names if not translated or language_of(name, "")]


def _value_names(state: State, *, translated: bool) -> list[str]:
    names = _own([state.key, state.label, *state.synonyms], translated=translated)
    return names + [head[1] for name in names if (head := _HEAD.match(name))]


def _entries(finding: Variable, language: Language, *, translated: bool) -> Iterator[Entry]:
    own = _own((finding.name, *finding.synonyms, finding.key), translated=translated)
    names: list[tuple[str | None, str]] = [(None, name) for name in own]
    plain = is_yes_no(finding)
    for state in offered(finding):
        own = _value_names(state, translated=translated)
        names += [(state.key, n) for n in own if not (plain and language.roles(n.lower()) & GRAMMAR)]
    seen = set()
    for value, text in names:
        words = words_of(text) if text else ()
        partial = plain and value is None and text not in (finding.name, *finding.synonyms)
        partial = partial and set(language.key(words)) < set(language.key(words_of(finding.name)))
        for form in (words, tuple(word for word in words if word not in MARKS)):
            if form and (value, form) not in seen:
                seen.add((value, form))
                yield Entry(finding.key, value, form, text, partial)


class Lexicon:
    def __init__(
        self, findings: Iterable[Variable], language: Language, subject: str = "", *, translated: bool = False
    ) -> None:
        self.language = language
        self.subject = language.key(words_of(subject))
        self.findings = {finding.key: finding for finding in findings}
        self._by_key: dict[Words, list[Entry]] = {}
        self.entries: list[Entry] = []
        self._add(
            entry for finding in self.findings.values() for entry in _entries(finding, language, translated=translated)
        )
        self._add(list(self._everyday_names()))
        self._add(list(self._opposites()))
        self.vocabulary = sorted({word for entry in self.entries for word in entry.words})
        self.stems = {language.stem(word) for word in (*self.vocabulary, *language.inside_names)}
        self.longest = min(MAX_PHRASE, max((len(entry.words) for entry in self.entries), default=0) + 2)
        self.units = frozenset(unit_name(f.unit, language) for f in self.findings.values() if f.unit)
        self.mended = lru_cache(REMEMBERED)(self._mended)
        self.name_stems = lru_cache(REMEMBERED)(self._name_stems)
        self.own_stems = lru_cache(REMEMBERED)(self._own_stems)
        self._meaning = lru_cache(REMEMBERED)(self._meaning_of)

    def lookup(self, words: Sequence[str]) -> Meaning:
        return self._meaning(tuple(words)) if self.language.key(words) in self._by_key else NOTHING

    def sharing(self, word: str) -> Words:
        """The findings that have this word in a name."""
        return tuple(self._by_stem.get(self.language.stem(word), ()))

    def is_history(self, finding: Variable) -> bool:
        """Whether having had it is what counts, as with a risk factor."""
        return finding.role == "context" or self._looks_back(f"{finding.name} {finding.group}")

    @cached_property
    def sets_history_apart(self) -> bool:
        return any(map(self._looks_back, {finding.group for finding in self.findings.values()}))

    def _looks_back(self, text: str) -> bool:
        return any(self.language.roles(word) & {"past", "lasting"} for word in words_of(text))

    def _add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.entries.append(entry)
            self._by_key.setdefault(self.language.key(entry.words), []).append(entry)

    def _named(self, words: Words) -> list[Entry]:
        return [entry for entry in self._by_key.get(self.language.key(words), ()) if not entry.partial]

    def _everyday_names(self) -> Iterator[Entry]:
        for names in self.language.same_names:
            meant = dict.fromkeys((entry.finding, entry.value) for name in names for entry in self._named(name))
            for name in names:
                if not any(self.language.inflects(name, entry.words) for entry in self._named(name)):
                    yield from (Entry(finding, value, name, " ".join(name)) for finding, value in meant)

    def _opposites(self) -> Iterator[Entry]:
        for word, name in self.language.opposites.items():
            for key in () if self._named(word) else {e.finding: None for e in self._named(name) if e.value is None}:
                yield from (Entry(key, value, word, " ".join(word)) for value in absent_values(self.findings[key]))

    def _meaning_of(self, words: Words) -> Meaning:
        """Of a finding's "spot" and another's "spots", the one as typed wins."""
        found = self._by_key[self.language.key(words)]
        close = [e for e in found if e.words == words] or [e for e in found if self.language.inflects(words, e.words)]
        names = [entry for entry in close or found if entry.value is None]
        values: dict[str, Words] = {}
        for key, value in dict.fromkeys((entry.finding, entry.value) for entry in close or found):
            if value is not None:
                values[key] = (*values.get(key, ()), value)
        findings = tuple(dict.fromkeys(entry.finding for entry in names))
        partial = bool(names) and all(entry.partial for entry in names)
        return Meaning(findings, values, frozenset(entry.text for entry in names), partial, not close)

    def _stems_in(self, texts: Iterable[str]) -> frozenset[str]:
        words = {word for text in texts for word in words_of(text) if not self.language.roles(word) & GRAMMAR}
        return frozenset(map(self.language.stem, words))

    def _name_stems(self, key: str) -> frozenset[str]:
        finding = self.findings[key]
        return self._stems_in((finding.key, finding.label, *finding.synonyms))

    def _own_stems(self, key: str) -> frozenset[str]:
        """The words in which the base itself speaks of a finding."""
        return self.name_stems(key) | self._stems_in([self.findings[key].question])

    @cached_property
    def _by_stem(self) -> dict[str, dict[str, None]]:
        findings: dict[str, dict[str, None]] = defaultdict(dict)
        for entry in self.entries:
            for word in entry.words if entry.value is None else ():
                findings[self.language.stem(word)][entry.finding] = None
        return dict(findings)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for word in self.vocabulary:
            if word.isalpha() and not self.language.roles(word) & GRAMMAR:
                groups[word[0]].append(word)
        return dict(groups)

    def _mended(self, word: str) -> str:
        """The one known word that this misspells, or itself. The first letter must agree: "tough" is no "cough"."""
        stem = self.language.stem
        if len(word) < SHORTEST_MENDED or not word.isalpha() or self.language.roles(word) or stem(word) in self.stems:
            return word
        near = process.extract(word, self._by_initial.get(word[0], []), scorer=OSA.distance, score_cutoff=1, limit=5)
        best = [choice for choice, _, _ in near if not _opposed(word, choice)]
        return best[0] if len({stem(choice) for choice in best}) == 1 else word


def _opposed(typed: str, known: str) -> bool:
    first, second = _OPPOSITES.match(typed), _OPPOSITES.match(known)
    return bool(first and second and first[0] != second[0])
