"""Cuts text into pieces (names, numbers, cues, unknown words), and those into the items of lists and sentences."""

from bisect import bisect_left
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import zip_longest

from diagnose.matcher.language import ANSWERS, GRAMMAR, JOINTS, NEGATIONS, NO_ROLES, SILENT, Roles
from diagnose.matcher.lexicon import NOTHING, Lexicon, Meaning
from diagnose.matcher.quantities import RATIO, Quantity, quantity_at
from diagnose.matcher.words import Token, tokens

# A line this long was probably wrapped by a program, if the next one starts in lower case.
FULL_LINE = 50
# The most words in the "liver edge" and in the "is not very" of "liver edge is not very irregular".
TURNED = 3

_KINDS = ("plan", "other", "hedge", "over", "past", "history")
# Roles that a word has only in a certain place. Anywhere else it is as good as unknown.
_SPECIAL = frozenset({"box_yes", "box_no", "lasting", "above", "below", "topic", "result", "colour"})
_SPECIAL |= {"treats", "compares", "idiom"}
_HEADINGS = frozenset({"section", "history", "topic", "plan"})
_BEFORE_ADJECTIVE = frozenset({"verb", "copula", "colon", "no", "degree", "filler"})
_UNFINISHED = NEGATIONS | {"comma", "and", "or", "slash", "link", "verb", "filler", "affirms", "says", "hedge", "plan"}
_UNFINISHED |= {"degree", "qualifier", "pronoun", "subject", "other"}


@dataclass(slots=True, eq=False)
class Piece:
    word: str  # all its words, joined by spaces
    start: int
    end: int
    roles: Roles = NO_ROLES
    meaning: Meaning = NOTHING
    quantity: Quantity | None = None
    guessed: bool = False  # a letter was mended, or only the stem agrees
    denied: bool = False  # the name has a "not" inside it: "spleen not enlarged"
    used: bool = False

    def has(self, roles: Set[str]) -> bool:
        return not self.roles.isdisjoint(roles)

    @property
    def findings(self) -> tuple[str, ...]:
        return self.meaning.findings

    @property
    def unknown(self) -> bool:
        return not (self.roles - {"colour"} or self.quantity or self.used)

    @property
    def harmless(self) -> bool:
        """Whether it can stand by a finding without putting it in doubt. A zero or a ratio cannot."""
        if self.quantity:
            return self.quantity.unit != RATIO and self.quantity.low > 0
        return not self.roles <= _SPECIAL

    @property
    def kind(self) -> str:
        """How it keeps a finding from being a fact about the patient now, if it does."""
        return next((role for role in _KINDS if role in self.roles), "")


@dataclass(slots=True, eq=False)
class Item:
    """What stands between two joints, such as commas or full stops."""

    joint: str  # the role of the one before it
    pieces: list[Piece] = field(default_factory=list)
    ends_line: bool = False
    starts_paragraph: bool = False

    @property
    def bare(self) -> bool:
        """Whether it is only a name, known or not."""
        said = [piece for piece in self.pieces if not piece.has(SILENT | {"test"})]
        return len(said) == 1 or (len(said) == 2 and all(piece.unknown for piece in said))


def items_of(lexicon: Lexicon, text: str) -> list[Item]:
    items = [Item("stop")]
    pieces = list(_Cutter(lexicon, text).pieces())
    line: list[Piece] = []
    for piece, following in zip_longest(pieces, pieces[1:]):
        breaks = _line_breaks(text, line[-1].end, piece.start) if line else 0
        if breaks:
            if breaks > 1 or not _wraps(text, line, piece):
                items[-1].ends_line = True
                _start_item(items, "stop")
                items[-1].starts_paragraph = breaks > 1
            line = []
        elif following and following.has({"colon"}) and piece.has(_HEADINGS) and line and line[-1].findings:
            _start_item(items, "stop")  # a note that has lost its line breaks
        line.append(piece)
        joint = next((role for role in JOINTS if role in piece.roles), None)
        if joint and "hedge" in piece.roles and items[-1].pieces:  # the question mark of "fever?"
            items[-1].pieces.append(piece)
        if joint:
            _start_item(items, joint)
        if not joint or "no" in piece.roles:
            items[-1].pieces.append(piece)
    return [item for item in items if item.pieces]


def _start_item(items: list[Item], joint: str) -> None:
    if items[-1].pieces:
        items.append(Item(joint))
    else:
        items[-1].joint = min(items[-1].joint, joint, key=JOINTS.index)  # the "or" of ", or"


def _line_breaks(text: str, start: int, end: int) -> int:
    return text.count("\n", start, end) or text.count("\r", start, end)


def _wraps(text: str, line: list[Piece], following: Piece) -> bool:
    """Whether a sentence runs on into the next line."""
    last = line[-1]
    if following.has({"stop"}) or len(line) == 1:
        return False
    if last.has(NEGATIONS) and last.has(ANSWERS):
        if line[-2].findings or line[-2].has({"colon"}):
            return False
        if line[-2].unknown:  # "smoker no", or "we elicited no"
            last.roles = frozenset({"perhaps_no"})
        return True
    if last.kind and any(piece.findings for piece in line[-TURNED:]):
        return False  # "rash: not sure"
    full = last.end - line[0].start >= FULL_LINE and text[following.start].islower()
    return full or last.has(_UNFINISHED) or following.has({"and", "or"})


class _Cutter:
    def __init__(self, lexicon: Lexicon, text: str) -> None:
        self._lexicon, self._language, self._text = lexicon, lexicon.language, text
        self._hold(tokens(text))
        self._spell_out()

    def _hold(self, typed: list[Token]) -> None:
        self._typed = typed
        self._names: dict[int, tuple[int, Meaning]] = {}
        self._words = [self._lexicon.mended(token.word) for token in typed]

    def _spell_out(self) -> None:
        """Replaces the language's shorthand with words, except where it is part of one of the base's names."""
        found = [(m, words) for pattern, words in self._language.shorthand for m in pattern.finditer(self._text)]
        if not found:
            return
        starts = [token.start for token in self._typed]
        spelled: list[Token] = []
        place = reached = 0
        for match, words in sorted(found, key=lambda pair: pair[0].start()):
            first, after = bisect_left(starts, match.start()), bisect_left(starts, match.end())
            if match.start() >= reached and not self._in_a_name(first, starting=after > first):
                spelled += self._typed[place:first]
                spelled += [Token(word, *match.span()) for word in match.expand(words).lower().split()]
                place, reached = after, match.end()
        self._hold(spelled + self._typed[place:])

    def _in_a_name(self, place: int, *, starting: bool) -> bool:
        """Whether a name runs into this token from before, or, if that is allowed, starts with it."""
        earliest = max(0, place - self._lexicon.longest)
        return any(self._name_at(start)[0] > place for start in range(earliest, place + starting))

    def pieces(self) -> Iterator[Piece]:
        place = 0
        while place < len(self._typed):
            place, piece = self._piece_at(place)
            yield piece

    def _piece_at(self, place: int) -> tuple[int, Piece]:
        """The longest reading wins, so the "and" or "no" inside a name is not taken for grammar."""
        typed, words = self._typed, self._words
        name_end, meaning = self._name_at(place)
        cue_end, roles = self._cue_at(place)
        if meaning is not NOTHING and self._is_cue(place, name_end, meaning):
            name_end, meaning = place, NOTHING
        denied = False
        if (meaning is NOTHING or meaning.partial) and (turned := self._turned_name_at(place)):
            name_end, meaning, denied = turned
        quantity = None
        if words[place][-1].isdigit() or roles & {"above", "below"}:
            quantity = quantity_at(self._text, typed, place, self._language, self._lexicon.units)
        end = max(place + 1, name_end, cue_end, quantity.end if quantity else 0)
        piece = Piece(" ".join(words[place:end]), typed[place].start, typed[end - 1].end)
        if name_end == end:
            piece.meaning, piece.denied = meaning, denied
            piece.guessed = meaning.derived or words[place:end] != [token.word for token in typed[place:end]]
        if quantity and quantity.end == end:
            piece.quantity = quantity
        elif cue_end == end and not piece.findings:
            piece.roles = roles
        elif not piece.findings and self._language.key(words[place:end]) == self._lexicon.subject:
            piece.roles = frozenset({"patient"})
        elif name_end < end and self._language.is_shaped(piece.word, "adverb"):
            piece.roles = frozenset({"qualifier"})
        elif name_end < end and self._language.is_shaped(piece.word, "relative"):
            piece.roles = frozenset({"other"})
        return end, piece

    def _name_at(self, start: int) -> tuple[int, Meaning]:
        if start not in self._names:
            self._names[start] = self._longest_name(start)
        return self._names[start]

    def _longest_name(self, start: int) -> tuple[int, Meaning]:
        words, lexicon, stem = self._words, self._lexicon, self._language.stem
        if words[start] == self._language.article:
            return start, NOTHING
        stop, limit = start, min(len(words), start + lexicon.longest)
        while stop < limit and stem(words[stop]) in lexicon.stems and (stop == start or self._runs_on(start, stop)):
            stop += 1
        for end in range(stop, start, -1):
            meaning = lexicon.lookup(words[start:end])
            if meaning is not NOTHING and words[end - 1] != self._language.article:
                return end, meaning
        return start, NOTHING

    def _on_one_line(self, start: int, end: int) -> bool:
        return not _line_breaks(self._text, self._typed[start].end, self._typed[end - 1].start)

    def _runs_on(self, start: int, place: int) -> bool:
        """A name crosses the end of a line only in mid-sentence: a list may have "rot" on one line and "shape" next."""
        if self._on_one_line(place - 1, place + 1):
            return True
        end = self._typed[place - 1].end
        full = end >= FULL_LINE and not _line_breaks(self._text, end - FULL_LINE, end)
        begun = self._text[end : self._typed[place].start + 1].strip()
        return (
            begun.isalpha()
            and begun.islower()
            and (full or not self._lexicon.lookup(self._words[start:place]).findings)
        )

    def _cue_at(self, start: int) -> tuple[int, Roles]:
        """A cue of several words gives way to a name that starts inside it: "no appetite loss"."""
        end, roles = self._language.cue_at(self._words, start)
        first = self._language.roles(self._words[start])
        for inside in range(start + 1, end):
            name_end, meaning = self._name_at(inside)
            named = meaning.findings and (name_end > end or (name_end == end and "qualifier" in roles))
            if named or (first & ANSWERS and not self._on_one_line(start, end)):
                return start + 1, first
        return end, roles

    def _is_cue(self, start: int, end: int, meaning: Meaning) -> bool:
        """Whether words that could be a name are doing their ordinary job."""
        words, roles = self._words, self._language.roles(*self._words[start:end])
        if end > start + 1 and "no" in self._language.roles(words[start]):
            # "No appetite loss" does not start with "no appetite", and the "no" of "no mould or rot" covers the rot.
            later_end, later = self._name_at(start + 1)
            return later_end > end or (later_end == end and any(key in meaning.values for key in later.findings))
        if not meaning.findings:
            return False
        if roles & GRAMMAR:
            return self._text[self._typed[start].start : self._typed[end - 1].end] not in meaning.spellings
        # A base may have the finding "Family history", but "Family history: gout" is still about the family.
        following = [self._language.roles(word) for word in words[end : end + 2]]
        governs = len(following) == 2 and following[0] & {"colon", "link"} and not following[1] & ANSWERS
        if not (governs and roles & {"other", "plan", "hedge"}):
            return False
        return meaning.findings[0] not in self._name_at(end + 1)[1].values

    def _turned_name_at(self, start: int) -> tuple[int, Meaning, bool] | None:
        """Reads "spleen is not enlarged" as "enlarged spleen", denied."""
        words, language = self._words, self._language
        for head in range(start + 1, min(start + TURNED + 1, len(words))):
            if language.stem(words[head - 1]) not in self._lexicon.stems or language.roles(words[head - 1]) & GRAMMAR:
                break
            last = head
            while last < min(head + TURNED, len(words) - 1) and language.roles(words[last]) & _BEFORE_ADJECTIVE:
                last += 1
            meaning = self._lexicon.lookup([words[last], *words[start:head]])
            denials = sum("no" in language.roles(word) for word in words[head:last])
            free = meaning is not NOTHING and self._name_at(last)[0] <= last + 1
            free = free and not any("determiner" in language.roles(word) for word in words[last + 1 : last + 2])
            if free and denials < 2 and self._on_one_line(start, last + 1):
                return last + 1, meaning, bool(denials)
        return None
