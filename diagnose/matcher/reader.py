"""Reads a list or a few sentences. Whatever could mean two things is reported as unread, never guessed."""

from dataclasses import dataclass, field, replace

from diagnose.matcher import words as english
from diagnose.matcher.clauses import Clause, Piece, Polarity, clauses_of
from diagnose.matcher.lexicon import Lexicon, absent_values, is_yes_no, other_values, present_values
from diagnose.matcher.quantities import unit_name, values_beyond_normal, values_for
from diagnose.matcher.results import Match, Reading, Reason, Unread
from diagnose.matcher.words import stem
from knowledge.core.document import Variable

MAX_CANDIDATES = 8
# How many pieces from a name its value or its "no" may stand. It also keeps reading linear in the text.
REACH = 6


@dataclass(slots=True)
class Mention:
    """A finding, and what the words around it say."""

    finding: Variable
    pieces: list[Piece]
    values: tuple[str, ...] = ()
    number: float | None = None
    polarity: Polarity = "plain"
    problem: Reason | None = None
    exact: bool = True

    def take(self, *pieces: Piece) -> None:
        for piece in pieces:
            piece.used = True
            self.pieces.append(piece)


@dataclass(slots=True)
class Reader:
    lexicon: Lexicon
    text: str
    mentions: list[Mention] = field(default_factory=list)
    unread: list[tuple[int, int, Unread]] = field(default_factory=list)  # with where it starts and ends

    def read_clause(self, clause: Clause) -> None:
        if self._adds_a_value(clause):
            return
        named = [(place, mention) for place in range(len(clause.pieces)) if (mention := self._named(clause, place))]
        for place, mention in named:
            self._value_after(mention, clause.pieces[place + 1 : place + 1 + REACH])
        for place, mention in named:
            if not mention.values and not mention.problem and place:
                self._value_before(mention, clause.pieces[place - 1])
        bare = [(place, mention) for place in range(len(clause.pieces)) if (mention := self._unnamed(clause, place))]
        for place, mention in sorted(named + bare, key=lambda pair: pair[0]):
            _qualify(mention, clause, place)
            self.mentions.append(mention)
        self._report_leftovers(clause)

    def _adds_a_value(self, clause: Clause) -> bool:
        """The "spongy" of "texture soft or spongy"."""
        if not self.mentions or len(clause.pieces) > 1 or clause.joint not in (",", "and", *english.ALTERNATIVES):
            return False
        last, piece = self.mentions[-1], clause.pieces[0]
        values = piece.values(last.finding.key)
        adjacent = piece.start - max(taken.end for taken in last.pieces) <= len(", and ")
        if not (values and last.values and adjacent) or piece.findings or piece.grammar:
            return False
        if last.polarity != "plain" and clause.joint not in english.ALTERNATIVES:
            return False
        last.values = tuple(dict.fromkeys(last.values + values))
        last.take(piece)
        return True

    def _named(self, clause: Clause, place: int) -> Mention | None:
        piece = clause.pieces[place]
        findings = piece.findings
        if len(findings) != 1:
            return None
        # In "spore origin wound", the wound is a value, though it is a finding too.
        before = [p for p in clause.pieces[max(0, place - REACH) : place] if p.word not in english.FILLER]
        if before and any(piece.values(finding) for finding in before[-1].findings):
            return None
        piece.used = True
        return Mention(self.lexicon.findings[findings[0]], [piece])

    def _value_after(self, mention: Mention, following: list[Piece]) -> None:
        passed: list[Piece] = []
        for place, piece in enumerate(following):
            if piece.used or piece.word == "for" or self._negates_another(mention, following[place:]):
                return
            if _take_value(mention, piece, last=place == len(following) - 1):
                mention.take(*passed)
                if any(word.word in english.LATE_NEGATIONS for word in passed):
                    mention.polarity = "negated"
                return
            if not piece.entries and piece.word in english.words_of(mention.finding.name) and not piece.grammar:
                mention.take(piece)  # the "enlarged" of "spleen not enlarged"
            elif piece.word not in english.FILLER | english.LATE_NEGATIONS | {"ruled"}:
                break
            passed.append(piece)
        _negate_from_behind(mention, passed, following[len(passed) :])

    def _negates_another(self, mention: Mention, rest: list[Piece]) -> bool:
        """The "no" of "fever no cough" belongs to the cough. In "fever no chills", with chills unknown, it may."""
        word, labelled = rest[0].word, self.text[mention.pieces[0].end : rest[0].start].strip() in (":", "=")
        if word not in english.NEGATIONS | {"negative"} or labelled:
            return False
        if any(piece.findings for piece in rest):
            return True
        if word == "no" and len(rest) > 1 and not rest[1].grammar:
            mention.polarity = "unclear"
            mention.take(*rest[:2])
        return mention.polarity == "unclear"

    def _value_before(self, mention: Mention, piece: Piece) -> None:
        if not piece.used and piece.word not in english.NEGATIONS | english.FILLER:
            _take_value(mention, piece, last=False)

    def _unnamed(self, clause: Clause, place: int) -> Mention | None:
        """A value that stands without its finding's name: "female", "55 years old", "brown halo"."""
        piece = clause.pieces[place]
        if piece.used or piece.grammar or piece.findings:
            return None
        owners = self._age_findings(piece) if piece.quantity else self._owners(clause, place)
        if len(owners) != 1:
            return None
        mention = Mention(self.lexicon.findings[owners[0]], [])
        _take_value(mention, piece, last=False)
        names = self.lexicon.name_stems(owners[0])
        mention.take(*(p for p in _around(clause, place) if not p.used and not p.entries and stem(p.word) in names))
        return mention

    def _age_findings(self, piece: Piece) -> list[str]:
        if not piece.word.endswith(("old", "yo", "y o")):
            return []
        return [entry.finding for entry in self.lexicon.lookup(["age"]) if self.lexicon.findings[entry.finding].numeric]

    def _owners(self, clause: Clause, place: int) -> list[str]:
        piece = clause.pieces[place]
        owners = list(dict.fromkeys(entry.finding for entry in piece.entries))
        if not owners or len(owners) > MAX_CANDIDATES:
            return []
        around = [other for other in _around(clause, place) if not other.grammar]
        related = [owner for owner in owners if self._related(owner, around)]
        if related or piece.mended or piece.word in english.DEGREES:
            return related
        # "Grey hair" is no spore colour: a value that describes some other word is left unread.
        following = clause.pieces[place + 1 : place + 2]
        describes = following and not following[0].grammar and (following[0].findings or not following[0].entries)
        return [] if describes and not following[0].quantity else owners

    def _related(self, owner: str, around: list[Piece]) -> bool:
        gate, names = self.lexicon.findings[owner].ask_if, self.lexicon.name_stems(owner)
        return any(stem(p.word) in names or (gate and gate.finding in p.findings) for p in around)

    def _report_leftovers(self, clause: Clause) -> None:
        runs: list[list[Piece]] = [[]]
        for piece in clause.pieces:
            if piece.used:
                runs.append([])
            elif piece.word not in english.FILLER or runs[-1]:
                runs[-1].append(piece)
        for run in filter(None, runs):
            while run[-1].word in english.FILLER:
                run.pop()
            meant = tuple(dict.fromkeys(entry.finding for p in run if not p.grammar for entry in p.entries))
            self._leave(run, "ambiguous" if len(meant) > 1 else "unknown", meant[:MAX_CANDIDATES])

    def _words(self, pieces: list[Piece]) -> str:
        return self.text[slice(*_span(pieces))]

    def _leave(self, pieces: list[Piece], reason: Reason, findings: tuple[str, ...]) -> None:
        self.unread.append((*_span(pieces), Unread(self._words(pieces), reason, findings)))

    def _left_over(self) -> tuple[Unread, ...]:
        """In the order of the text, without those that lie inside another."""
        kept, reached = [], 0
        for _, end, unread in sorted(self.unread, key=lambda left: (left[0], -left[1])):
            if end > reached:
                kept.append(unread)
                reached = end
        return tuple(kept)

    def reading(self) -> Reading:
        said: dict[str, list[tuple[Mention, tuple[str, ...]]]] = {}
        for mention in self.mentions:
            values = _meaning(mention)
            if mention.problem or not values:
                self._leave(mention.pieces, mention.problem or "value", (mention.finding.key,))
            else:
                said.setdefault(mention.finding.key, []).append((mention, values))
        understood = [match for statements in said.values() if (match := self._agreed(statements))]
        return Reading(tuple(understood), self._left_over())

    def _agreed(self, statements: list[tuple[Mention, tuple[str, ...]]]) -> Match | None:
        """One answer from all that was said of a finding: the values that every statement allows."""
        first, values = statements[0]
        for _, others in statements[1:]:
            values = tuple(value for value in values if value in others)
        if not values:
            for mention, _ in statements:
                self._leave(mention.pieces, "repeated", (first.finding.key,))
            return None
        words = "; ".join(dict.fromkeys(self._words(mention.pieces) for mention, _ in statements))
        exact = all(m.exact and not any(piece.mended for piece in m.pieces) for m, _ in statements)
        match = Match(first.finding.key, values, words, exact=exact)
        return replace(match, number=first.number) if first.polarity == "plain" else match


def read(lexicon: Lexicon, text: str) -> Reading:
    reader = Reader(lexicon, text)
    for clause in clauses_of(lexicon, text):
        reader.read_clause(clause)
    return reader.reading()


def _span(pieces: list[Piece]) -> tuple[int, int]:
    return min(piece.start for piece in pieces), max(piece.end for piece in pieces)


def _around(clause: Clause, place: int) -> list[Piece]:
    return clause.pieces[max(0, place - 3) : place] + clause.pieces[place + 1 : place + 4]


def _take_value(mention: Mention, piece: Piece, *, last: bool) -> bool:
    """Labels come before numbers, so that a value named "1" is never read as a quantity."""
    finding = mention.finding
    if values := piece.values(finding.key):
        mention.values = values
    elif piece.quantity and finding.numeric:
        mention.values, mention.number = values_for(finding, piece.quantity)
        foreign = piece.quantity.unit not in ("", unit_name(finding.unit))
        mention.exact, mention.problem = not foreign or bool(finding.unit), None if mention.values else "number"
    elif piece.word in english.ABSENT_WORDS or (last and piece.word in ("0", "n") and is_yes_no(finding)):
        mention.values = absent_values(finding)
        mention.problem = None if mention.values else "value"
    elif piece.word in english.PRESENT_WORDS or (last and piece.word in ("1", "y") and is_yes_no(finding)):
        mention.values = present_values(finding)
    elif values := values_beyond_normal(finding, piece.word):
        mention.values = values
    else:
        return False
    mention.take(piece)
    piece.answers = True
    return True


def _negate_from_behind(mention: Mention, passed: list[Piece], rest: list[Piece]) -> None:
    """Reads "jaundice was not seen" and "jaundice ruled out". In "jaundice not improving", the "not" is unclear."""
    negated = any(piece.word in english.LATE_NEGATIONS for piece in passed)
    if passed and rest and (passed[-1].word, rest[0].word) == ("ruled", "out"):
        mention.take(*passed, rest[0])
        mention.polarity, mention.problem = "negated", "uncertain" if negated else None
    elif negated and not (rest and rest[0].entries):
        mention.take(*passed, *rest[:1])
        mention.polarity = "unclear" if rest else "negated"


def _qualify(mention: Mention, clause: Clause, place: int) -> None:
    """Applies the negation or hedge that stands before a mention."""
    before = clause.pieces[max(0, place - REACH) : place]
    neighbours = before[-1:] + clause.pieces[place + 1 : place + 2]
    mention.exact &= all(piece.used or piece.grammar for piece in neighbours)
    if clause.hedged:
        mention.problem = "uncertain"
        mention.take(*(p for p in _around(clause, place) if p.word in english.HEDGES and not p.used))
    negation, polarity = _negation(before, mention)
    if negation:
        mention.take(negation)
    elif not mention.values and mention.polarity == "plain":
        polarity = clause.inherited
    elif (
        clause.inherited != "plain" and mention.polarity == "plain" and mention.values != absent_values(mention.finding)
    ):
        polarity = "unclear"
    if polarity != "plain":
        mention.polarity = polarity if mention.polarity == "plain" else "unclear"


def _negation(before: list[Piece], mention: Mention) -> tuple[Piece | None, Polarity]:
    """The nearest "no". With other words between ("no change in cough") it may not be about the finding."""
    polarity: Polarity = "negated"
    for piece in reversed(before):
        if any(piece is own for own in mention.pieces):
            continue
        if piece.answers:
            break
        if piece.grammar and piece.word in english.NEGATIONS | {"negative", "free", "absent"}:
            # A "non-convulsive seizure" is a seizure of another kind, and says nothing of convulsive ones.
            return piece, "unclear" if piece.word == "non" and " " in mention.pieces[0].word else polarity
        if piece.word in english.PRESENT_WORDS | {"has", "have"} and polarity == "unclear":
            break
        if piece.word not in english.FILLER:
            polarity = "unclear"
    return None, "plain"


def _meaning(mention: Mention) -> tuple[str, ...]:
    finding = mention.finding
    if mention.polarity == "unclear":
        mention.problem = mention.problem or "negation"
    if mention.polarity == "plain":
        return mention.values or present_values(finding)
    return other_values(finding, mention.values) if mention.values else absent_values(finding)
