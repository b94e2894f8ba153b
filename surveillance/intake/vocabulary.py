"""From a source's words for findings to answers."""

import re
from functools import lru_cache
from typing import NamedTuple

from diagnose.matcher import matcher_for
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import fold

NOT_KNOWN = frozenset({"?", "unknown", "not known", "na", "n/a", "null", "nan"})
TICKS = frozenset({"x", "+", "✓", "✔"})
REMEMBERED = 50_000  # distinct cells of each kind; a feed repeats a few hundred


class Said(NamedTuple):
    answers: tuple[tuple[str, tuple[str, ...]], ...] = ()  # no values means "not known"
    unknown: tuple[str, ...] = ()  # a remark on each part that was not understood


def yes_and_no(compiled: Compiled, finding: Variable) -> tuple[str, str] | None:
    """The keys of "present" and "absent", if it is a yes/no finding."""
    if len(finding.states) != 2 or finding.numeric:
        return None
    if finding.present:
        return finding.present.key, next(state.key for state in finding.states if state.normal)
    try:
        return compiled.names.values(finding, "yes")[0], compiled.names.values(finding, "no")[0]
    except InputError:
        return None


class Vocabulary:
    """The base's names, behind the source's own synonyms."""

    def __init__(self, compiled: Compiled, synonyms: dict[str, str]) -> None:
        self._compiled = compiled
        self._synonyms = {fold(theirs): ours for theirs, ours in synonyms.items()}
        self.cell = lru_cache(REMEMBERED)(self._cell)
        self.item = lru_cache(REMEMBERED)(self._item)
        self.complaint = lru_cache(REMEMBERED // 50)(self._complaint)

    def finding(self, name: str) -> Variable | None:
        try:
            return self._compiled.names.finding(self._ours(name))
        except InputError:
            return None

    def _ours(self, word: str) -> str:
        return self._synonyms.get(fold(word), word)

    def _cell(self, key: str, text: str) -> Said:
        """A value of one finding."""
        finding = self._compiled.findings[key]
        try:
            return Said(((key, self._compiled.names.values(finding, self._ours(text))),))
        except InputError as error:
            word = text.strip().casefold()
            if word in TICKS and (pair := yes_and_no(self._compiled, finding)):
                return Said(((key, pair[:1]),))
            return Said(((key, ()),), () if word in NOT_KNOWN else (str(error),))

    def _item(self, text: str) -> Said:
        """One entry in a list of findings: "fever", "texture=soft", or plain words such as "no cough"."""
        if finding := self.finding(text):
            if pair := yes_and_no(self._compiled, finding):
                return Said(((finding.key, pair[:1]),))
            return Said(
                (), (_("“{}” needs a value. Write it like {}={}.", text[:80], finding.key, finding.states[0].key),)
            )
        name, *value = re.split("[=:]", self._ours(text), maxsplit=1)
        if value and (finding := self.finding(name)):
            return self.cell(finding.key, value[0].strip())
        parts = [part.strip() for part in re.split("[,|\n]", text) if part.strip()]
        if len(parts) > 1:
            said = [self.item(part) for part in parts]
            return Said(
                tuple(a for each in said for a in each.answers), tuple(u for each in said for u in each.unknown)
            )
        reading = matcher_for(self._compiled).read(text)
        if reading.understood and not reading.unread and all(match.exact for match in reading.understood):
            return Said(tuple(reading.answers.items()))
        if reading.unread and fold(text) != "none":
            return Said((), (_("“{}” is not a known finding. Add it to the source's synonyms.", text[:80]),))
        return Said(tuple(reading.answers.items()))

    def _complaint(self, text: str) -> Said:
        """Free text. What is not understood is counted but never kept, since it may name someone."""
        reading = matcher_for(self._compiled).read(self._in_our_words(text))
        unknown = (_("A complaint had words that were not understood."),) if reading.unread else ()
        return Said(tuple(reading.answers.items()), unknown)

    def _in_our_words(self, text: str) -> str:
        if not self._synonyms:
            return text
        theirs = sorted(self._synonyms, key=len, reverse=True)
        pattern = "|".join(r"[\s_-]+".join(map(re.escape, words.split())) for words in theirs)
        return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda m: self._ours(m[0]).replace("=", ": "), text, flags=re.I)
