"""What the matcher knows of a language, which is one file in `languages/`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import snowballstemmer

from diagnose.matcher.words import Words, tokens

Roles = frozenset[str]
NO_ROLES: Roles = frozenset()

JOINTS = ("stop", "contrast", "or", "and", "slash", "comma")  # the roles that part one item from the next
NEGATIONS = frozenset({"no", "deny", "perhaps_no"})
ANSWERS = frozenset({"absent", "present"})
# Words that say nothing about a finding, and are not worth reporting as unread.
SILENT = frozenset({"filler", "verb", "colon", "time", "seen", "all", "patient", "pronoun", "subject"})
# Words that hold a sentence together. A finding with such a name ("A", "NO") must be typed in its exact spelling.
GRAMMAR = NEGATIONS | ANSWERS | {*JOINTS, "filler", "verb", "colon", "link", "patient", "pronoun"}

LONGEST_ABBREVIATION = 4
LIST_LANGUAGES = ("de", "es", "fr", "it")  # those whose "no", "and" and "or" we know


class Language:
    def __init__(self, data: dict[str, Any]) -> None:
        data = defaultdict(dict, data)
        self.prose: bool = data["prose"]
        self._stemmer = data.get("stemmer")
        self._inflection = re.compile(data.get("inflection", ""))
        self._spellings: dict[str, str] = data["spellings"]
        self.article: str = data.get("article", "")
        self._turning = frozenset(data.get("turning", "").split())
        self.inside_names = self._turning | {self.article}
        self.age: str = data.get("age", "")
        roles = defaultdict(set)
        for role, entries in data["roles"].items():
            for entry in entries.split():
                roles[_words(entry)].add(role)
        self._roles = {words: frozenset(found) for words, found in roles.items()}
        self._longest = {words[0]: len(words) for words in sorted(self._roles, key=len)}
        self._shapes = {shape: re.compile(pattern) for shape, pattern in data["shapes"].items()}
        self.units = {alias: unit for unit, aliases in data["units"].items() for alias in aliases.split()}
        self.age_units: list[str] = data["ages"].get("unit", "").split()
        self.age_ending = re.compile(data["ages"].get("ending", "(?!)"), re.IGNORECASE)
        self.per = frozenset(data["rates"].get("per", "").split())
        self._same_word = {word: line.split()[0] for line in data["same"].get("words", ()) for word in line.split()}
        self.same_names = [[_words(entry) for entry in line.split()] for line in data["same"].get("names", ())]
        pairs = [pair.split() for pair in data["contraries"].get("pairs", ())]
        self.contraries = {word: other for pair in pairs for word, other in (pair, pair[::-1])}
        self.opposites = {_words(word): _words(name) for word, name in data["opposites"].items()}
        self.shorthand = [(re.compile(pattern, re.IGNORECASE), words) for pattern, words in data["shorthand"].items()]
        self.other_unit: dict[str, dict[str, list[float]]] = data["other_unit"]
        self.either_unit: dict[str, dict[str, list[float]]] = data["either_unit"]
        self.molar_mass: dict[str, float] = data["molar_mass"]
        self.stem = lru_cache(maxsize=50_000)(self._stem)

    def roles(self, *words: str) -> Roles:
        return self._roles.get(words, NO_ROLES)

    def words_for(self, roles: Set[str]) -> list[str]:
        return [" ".join(words) for words, own in self._roles.items() if own & roles and words[0].isalpha()]

    def is_shaped(self, word: str, shape: str) -> bool:
        return shape in self._shapes and bool(self._shapes[shape].fullmatch(word))

    def cue_at(self, words: Sequence[str], start: int) -> tuple[int, Roles]:
        """Where the longest cue that starts here ends, and its roles."""
        for end in range(min(len(words), start + self._longest.get(words[start], 0)), start, -1):
            if roles := self.roles(*words[start:end]):
                return end, roles
        return start, NO_ROLES

    def key(self, words: Sequence[str]) -> Words:
        """The same for "pain in the chest" and "chest pains"."""
        return tuple(map(self.stem, self._in_order(words)))

    def inflects(self, typed: Words, name: Words) -> bool:
        """Whether two phrases with one key differ only in number or tense, unlike "hepatic" and "hepatitis"."""
        for pair in zip(self._in_order(typed), self._in_order(name), strict=True):
            short, long = sorted((self._inflection.sub("", self._respelt(word)) for word in pair), key=len)
            if short not in (long, long[:-1]):  # "spot", "spotted"
                return False
        return True

    def _in_order(self, words: Sequence[str]) -> Sequence[str]:
        if self.inside_names.isdisjoint(words):
            return words
        kept = [word for word in words if word != self.article]
        joints = [place for place in range(1, len(kept) - 1) if kept[place] in self._turning]
        return kept[joints[0] + 1 :] + kept[: joints[0]] if len(joints) == 1 else kept

    def _respelt(self, word: str) -> str:
        word = self._same_word.get(word, word)
        if len(word) > LONGEST_ABBREVIATION + 1:
            for ours, theirs in self._spellings.items():
                word = word.replace(ours, theirs)
        return word

    def _stem(self, word: str) -> str:
        """One form for "coughs" and "coughing", or "oedema" and "edema". "AIDS" and "fits" are not plurals."""
        word = self._respelt(word)
        if not (self._stemmer and word.isalpha()) or (len(word) <= LONGEST_ABBREVIATION and word.endswith("s")):
            return word
        return snowballstemmer.stemmer(self._stemmer).stemWord(word)  # it holds its word, so threads cannot share one


@cache
def language_of(code: str) -> Language:
    """Of a language that has no file, only the punctuation is known."""
    if code == "en":
        return Language(_file(code))
    common, own = _file("any"), _file(code) if code in LIST_LANGUAGES else {}
    roles = {role: f"{common['roles'].get(role, '')} {words}" for role, words in own.get("roles", {}).items()}
    shorthand = common["shorthand"] | own.get("shorthand", {})
    return Language(common | own | {"roles": common["roles"] | roles, "shorthand": shorthand})


def _file(name: str) -> dict[str, Any]:
    return tomllib.loads((files("diagnose.matcher") / "languages" / f"{name}.toml").read_text("utf-8"))


def _words(entry: str) -> Words:
    return tuple(token.word for token in tokens(entry)) or (entry,)
