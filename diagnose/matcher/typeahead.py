"""Completes a half-typed finding. Each typed word must begin some word of a name, a synonym or a value."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from diagnose.matcher.language import NEGATIONS
from diagnose.matcher.lexicon import Entry, Lexicon, absent_values, is_yes_no, other_values, present_values
from diagnose.matcher.quantities import Quantity, quantity_at, values_for
from diagnose.matcher.reader import read
from diagnose.matcher.results import Match
from diagnose.matcher.words import MARKS, tokens, words_of
from engine.arrays import Bools, Ints

MAX_QUERY = 200
MAX_WORDS = 12


class TypeAhead:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._rows = list(_rows(lexicon))
        self._vocabulary = lexicon.vocabulary
        position = {word: place for place, word in enumerate(self._vocabulary)}
        # A number's ranges all count as long as its name, and so keep their own order.
        ranked = [words_of(r.text) if lexicon.findings[r.finding].numeric else r.words for r in self._rows]
        self._lengths = np.array([len(words) for words in ranked], dtype=np.intp)
        self._letters = np.array([sum(map(len, words)) for words in ranked], dtype=np.intp)
        own = [row.text in (lexicon.findings[row.finding].name, row.finding) for row in self._rows]
        self._synonyms = ~np.array(own, dtype=np.bool_)
        self._first = np.array([position[row.words[0]] for row in self._rows], dtype=np.intp)
        # Rows are listed word by word in alphabetical order, so all the words with one prefix are one slice.
        words = np.array([position[word] for row in self._rows for word in row.words], dtype=np.intp)
        order = np.argsort(words, kind="stable")
        self._postings = np.repeat(np.arange(len(self._rows)), [len(row.words) for row in self._rows])[order]
        self._starts = np.searchsorted(words[order], np.arange(len(self._vocabulary) + 1))

    def suggest(self, text: str, limit: int) -> list[Match]:
        text = text[:MAX_QUERY]
        reading = read(self._lexicon, text)
        whole = reading.understood if len(reading.understood) == 1 and not reading.unread else ()
        distinct: dict[tuple[str, tuple[str, ...]], Match] = {}
        for match in chain(whole, self._completions(text)):
            if len(distinct) >= limit:
                break
            distinct.setdefault((match.finding, match.values), match)
        return list(distinct.values())

    def _completions(self, text: str) -> Iterator[Match]:
        typed = [token for token in tokens(text) if token.word not in MARKS][:MAX_WORDS]
        language = self._lexicon.language
        words = [token.word for token in typed]
        negated = len(words) > 1 and bool(language.roles(words[0]) & NEGATIONS)
        for place in range(1, len(typed)):
            quantity = quantity_at(text, typed, place, language, self._lexicon.units)
            if quantity and quantity.end == len(typed) and not negated:
                yield from self._measured(words[:place], quantity)
                break
        if negated:
            yield from self._answers(words[1:], negated=True)
        elif len(words) > 1 and "absent" in language.roles(words[-1]):
            yield from (m for m in self._answers(words[:-1], negated=True) if m.values == self._absent(m.finding))
        yield from self._answers(words, negated=False)

    def _absent(self, finding: str) -> tuple[str, ...]:
        return absent_values(self._lexicon.findings[finding])

    def _measured(self, words: list[str], quantity: Quantity) -> Iterator[Match]:
        for row, exact in self._search(words):
            values, number = values_for(self._lexicon.findings[row.finding], quantity, self._lexicon.language)
            if values:
                yield Match(row.finding, values, row.text, number, exact)

    def _answers(self, words: list[str], *, negated: bool) -> Iterator[Match]:
        for row, exact in self._search(words):
            finding = self._lexicon.findings[row.finding]
            values = present_values(finding) if row.value is None else (row.value,)
            if negated:
                values = absent_values(finding) or (() if finding.measured else other_values(finding, values))
            if values or (finding.measured and not negated):
                yield Match(row.finding, values, row.text, exact=exact)

    def _search(self, words: list[str]) -> Iterator[tuple[Entry, bool]]:
        """First come rows with a typed letter as a word ("hep c"), then those that start as typed, then short ones."""
        words = [
            word for word in words[:-1] if not self._lexicon.language.roles(word) & {"filler", "verb", "link"}
        ] + words[-1:]
        if not words or not self._rows:
            return
        matching, exact = np.ones(len(self._rows), dtype=np.bool_), True
        for word in words:
            low, high = self._prefixed(word)
            exact &= low < high
            matching &= self._holding([(low, high)] if low < high else self._misspelt(word))
        rows: Ints = np.flatnonzero(matching)
        if not len(rows):
            return
        low, high = self._prefixed(words[0])
        elsewhere = (self._first[rows] < low) | (self._first[rows] >= high)
        letters = [self._prefixed(word)[0] for word in words[1:] if len(word) == 1]
        lettered = self._holding((at, at + 1) for at in letters if self._vocabulary[at] in words)
        ranks = (self._letters[rows], self._synonyms[rows], self._lengths[rows], elsewhere, ~lettered[rows])
        for row in rows[np.lexsort(ranks)]:
            yield self._rows[row], exact

    def _prefixed(self, prefix: str) -> tuple[int, int]:
        return bisect_left(self._vocabulary, prefix), bisect_left(self._vocabulary, prefix + "\U0010ffff")

    def _misspelt(self, word: str) -> list[tuple[int, int]]:
        """Words that it misspells, whole or in their beginning. A person picks from these, so they can be bolder."""
        if len(word) < 4 or not word.isalpha():
            return []
        edits = 1 if len(word) < 7 else 2
        low, high = self._prefixed(word[0])
        beginnings = [known[: len(word)] for known in self._vocabulary[low:high]]
        whole = process.extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=edits, limit=20)
        begun = process.extract(word, beginnings, scorer=OSA.distance, score_cutoff=edits, limit=50)
        near = [(edit, place) for _, edit, place in whole] + [(edit, low + place) for _, edit, place in begun]
        fewest = min(near, default=(0, 0))[0]
        return [(place, place + 1) for edit, place in near if edit == fewest]

    def _holding(self, ranges: Iterable[tuple[int, int]]) -> Bools:
        holding = np.zeros(len(self._rows), dtype=np.bool_)
        for low, high in ranges:
            holding[self._postings[self._starts[low] : self._starts[high]]] = True
        return holding


def _rows(lexicon: Lexicon) -> Iterator[Entry]:
    """Whole answers: each name of a yes/no finding, and each name of any other joined with each of its values."""
    by_finding = defaultdict(list)
    for entry in lexicon.entries:
        if MARKS.isdisjoint(entry.words):
            by_finding[entry.finding].append(entry)
    for key, entries in by_finding.items():
        if is_yes_no(lexicon.findings[key]):
            yield from (entry for entry in entries if not entry.partial)  # the label holds those words too
            continue
        values = [entry for entry in entries if entry.value is not None]
        for name in (entry for entry in entries if entry.value is None):
            if lexicon.findings[key].measured:  # it stands alone too, waiting for its number
                yield name
            yield from (Entry(key, value.value, name.words + value.words, name.text) for value in values)
