"""Finds the findings in one item, and gives each the value or number that stands with it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from diagnose.matcher.language import ANSWERS, GRAMMAR, NEGATIONS, SILENT
from diagnose.matcher.lexicon import Lexicon, absent_values, is_yes_no, other_values, present_values
from diagnose.matcher.pieces import Item, Piece
from diagnose.matcher.quantities import reads_two_ways, unit_in_doubt, values_beyond_normal, values_for
from diagnose.matcher.results import Reason
from diagnose.matcher.words import Words, words_of
from knowledge.core.document import Variable

MAX_CANDIDATES = 8
# How many pieces from a name its value may stand. It also keeps reading linear in the text.
REACH = 6

_BEFORE_VALUE = SILENT | {"test", "no"}
# Of several doubts, the one that the reader is told: the first here.
_GRAVEST: tuple[Reason, ...] = ("planned", "uncertain", "over", "number", "negation", "ambiguous", "spelling", "unit")


@dataclass(slots=True, eq=False)
class Mention:
    """A finding, and what the words around it say."""

    finding: Variable
    anchor: Piece  # its name, or the value that stands for it
    pieces: list[Piece] = field(default_factory=list)
    values: Words = ()
    answer: Piece | None = None  # what gave the values
    number: float | None = None
    negated: bool = False
    ended: bool = False
    lasting: bool = False  # it is told as something whose past counts
    doubts: set[Reason] = field(default_factory=set)

    def take(self, *pieces: Piece) -> None:
        for piece in pieces:
            piece.used = True
            self.pieces.append(piece)

    def doubt(self, reason: Reason, *pieces: Piece) -> None:
        """The pieces are shown with it."""
        self.doubts.add(reason)
        self.pieces += pieces

    @property
    def reason(self) -> Reason | None:
        """Why it is not entered."""
        gravest = next((reason for reason in _GRAVEST if reason in self.doubts), None)
        return gravest or (min(self.doubts, default=None) if self.meant else "value")

    @property
    def meant(self) -> Words:
        if not self.negated:
            return self.values or (() if self.answer else present_values(self.finding))
        return other_values(self.finding, self.values) if self.values else absent_values(self.finding)

    @property
    def is_test(self) -> bool:
        return any(state.name.casefold() == "negative" for state in self.finding.states)

    @property
    def span(self) -> tuple[int, int]:
        return min(piece.start for piece in self.pieces), max(piece.end for piece in self.pieces)


class Clause(NamedTuple):
    item: Item
    mentions: list[Mention]


def clauses_of(lexicon: Lexicon, items: list[Item]) -> list[Clause]:
    clauses: list[Clause] = []
    for item in items:
        if not (clauses and clauses[-1].mentions and _adds_a_value(clauses[-1].mentions[-1], item)):
            clauses.append(Clause(item, _mentions_in(lexicon, item)))
    return clauses


def _mentions_in(lexicon: Lexicon, item: Item) -> list[Mention]:
    """In the order of the text."""
    pieces, found = item.pieces, {}
    form = pieces[-1].has(ANSWERS) and not pieces[-1].has({"seen"})  # "fever no cough yes"
    ticks = pieces[-1].has({"box_yes", "box_no"})  # "fever N cough Y", but not "fever n cough"
    for place in range(len(pieces)):
        if mention := _named(lexicon, pieces, place):
            found[place] = mention
    for place, mention in found.items():
        before = pieces[place - 1] if place and not pieces[place - 1].used else None
        signed = before and before.has(ANSWERS) and not before.has(NEGATIONS) and _take_value(lexicon, mention, before)
        if not signed:
            _value_after(lexicon, mention, pieces[place + 1 : place + 1 + REACH], form=form, ticks=ticks)
    for place, mention in found.items():
        before = pieces[place - 1]
        if place and not (mention.answer or before.used or before.has(GRAMMAR)):
            _take_value(lexicon, mention, before)
    for place in range(len(pieces)):
        if mention := _unnamed(lexicon, pieces, place):
            found[place] = mention
    return [found[place] for place in sorted(found)]


def _adds_a_value(last: Mention, item: Item) -> bool:
    """Takes the "spongy" of "texture soft or spongy"."""
    piece = item.pieces[0]
    values = piece.meaning.values.get(last.finding.key)
    if not (values and last.values) or len(item.pieces) > 1 or item.joint in ("stop", "contrast"):
        return False
    if piece.findings or piece.has(GRAMMAR) or piece.start - last.pieces[-1].end > len(", and "):
        return False
    if last.negated and item.joint != "or":
        return False
    last.values = tuple(dict.fromkeys(last.values + values))
    last.take(piece)
    if piece.guessed:
        last.doubt("spelling")
    return True


def _mention(lexicon: Lexicon, key: str, piece: Piece) -> Mention:
    mention = Mention(lexicon.findings[key], piece, negated=piece.denied)
    mention.take(piece)
    if piece.guessed:
        mention.doubt("spelling")
    return mention


def _named(lexicon: Lexicon, pieces: list[Piece], place: int) -> Mention | None:
    piece = pieces[place]
    if len(piece.findings) != 1:
        return None
    # In "spore origin wound", the wound is a value, though it is a finding too.
    before = [other for other in pieces[max(0, place - REACH) : place] if not other.has(SILENT)]
    if before and any(key in piece.meaning.values for key in before[-1].findings[:MAX_CANDIDATES]):
        return None
    mention = _mention(lexicon, piece.findings[0], piece)
    contrary = before and lexicon.language.contraries.get(before[-1].word)
    if contrary and contrary in words_of(mention.finding.name):
        mention.doubt("context", before[-1])
    if piece.meaning.partial:
        around = pieces[max(0, place - REACH) : place + REACH]
        in_prose = any(other.has({"link"}) or (other.unknown and not other.findings) for other in around)
        if in_prose or len(lexicon.sharing(piece.word)) > 1 or "topic" in lexicon.language.roles(piece.word):
            mention.doubt("ambiguous")
    return mention


def _value_after(lexicon: Lexicon, mention: Mention, following: list[Piece], *, form: bool, ticks: bool) -> None:
    passed: list[Piece] = []
    for place, piece in enumerate(following):
        rest = following[place + 1 :]
        own = form or mention.finding.key in piece.meaning.values
        if piece.used or (not own and _denies_another(piece, passed, rest)):
            return
        numbered = mention.finding.numeric and any(other.quantity for other in rest[:2])
        vague = numbered and piece.has({"high", "low"})  # the number says more
        if not vague and _take_value(lexicon, mention, piece, last=not rest or bool(ticks and rest[0].findings)):
            mention.take(*passed)
            mention.negated ^= any(word.has({"no"}) for word in passed)
            if mention.negated and piece.has({"absent"}):
                mention.doubt("uncertain")
            return
        named = piece.unknown and lexicon.language.stem(piece.word) in lexicon.name_stems(mention.finding.key)
        leads_to_number = vague or (numbered and piece.has({"reaches"}))
        graded = bool(rest) and piece.has({"degree", "qualifier"}) and rest[0].has({"present", "high", "low"})
        if not (named or graded or leads_to_number or piece.has(_BEFORE_VALUE)):
            return
        passed.append(piece)


def _denies_another(piece: Piece, passed: list[Piece], rest: list[Piece]) -> bool:
    """The "no" of "fever no cough" is not the fever's answer, but that of "fever: no cough: yes" is."""
    if not (piece.has(NEGATIONS) and piece.has(ANSWERS)):
        return False
    if passed and passed[-1].has({"colon"}):
        return not (
            any(other.has({"colon"}) for other in rest) or all(other.has(SILENT | {"source"}) for other in rest)
        )
    return not all(other.has({"time", "seen", "source", "patient"}) for other in rest)  # "cough no symptoms"


def _take_value(lexicon: Lexicon, mention: Mention, piece: Piece, *, last: bool = False) -> bool:
    """Labels come before numbers, so that a value named "1" is never read as a quantity."""
    finding, language = mention.finding, lexicon.language
    ticked = language.roles(piece.word) if last and is_yes_no(finding) else frozenset()
    if values := piece.meaning.values.get(finding.key):
        mention.values = values
    elif piece.quantity and finding.numeric:
        mention.values, mention.number = values_for(finding, piece.quantity, language)
        if not mention.values or reads_two_ways(finding, piece.quantity):
            mention.doubt("number")
        elif unit_in_doubt(finding, piece.quantity, language):
            mention.doubt("unit")
    elif piece.has({"absent"}) or "box_no" in ticked:
        mention.values = absent_values(finding)
    elif piece.has({"present"}) or "box_yes" in ticked:
        mention.values = present_values(finding)
    elif values := values_beyond_normal(finding, piece.roles):
        mention.values = values
    else:
        return False
    if piece is not mention.anchor:
        mention.take(piece)
        mention.negated ^= piece.denied
    mention.answer = piece
    if piece.guessed:
        mention.doubt("spelling")
    return True


def _unnamed(lexicon: Lexicon, pieces: list[Piece], place: int) -> Mention | None:
    """A value that stands without its finding's name: "female", "55 years old", "brown halo"."""
    piece = pieces[place]
    if piece.used or piece.findings or piece.has(GRAMMAR) or (piece.kind and len(pieces) > 1):
        return None
    if not (piece.meaning.values or (piece.quantity and piece.quantity.age)):
        return None
    around = pieces[max(0, place - 3) : place] + pieces[place + 1 : place + 4]
    if piece.quantity and piece.quantity.age:
        owners = [key for key in lexicon.lookup([lexicon.language.age]).findings if lexicon.findings[key].numeric]
    else:
        owners = _owners(lexicon, piece, around, pieces[place + 1] if place + 1 < len(pieces) else None)
    if len(owners) != 1:
        return None
    mention = _mention(lexicon, owners[0], piece)
    _take_value(lexicon, mention, piece)
    if piece.quantity and piece.quantity.unit != "year" and any(other.findings for other in pieces[place : place + 2]):
        mention.doubt("context")  # "a 2 day old rash"
    names = lexicon.name_stems(owners[0])
    mention.take(*(p for p in around if p.unknown and not p.meaning.values and lexicon.language.stem(p.word) in names))
    return mention


def _owners(lexicon: Lexicon, piece: Piece, around: list[Piece], following: Piece | None) -> list[str]:
    if len(piece.meaning.values) > MAX_CANDIDATES or piece.quantity:
        return []
    owners = list(piece.meaning.values)
    if following and following.findings and piece.has({"colour"}):  # "brown rot with rings" has no brown ring
        around = [following]
    if following and following.has({"determiner"}) and not piece.has({"subject"}):
        return []  # "round the stalk"
    related = [owner for owner in owners if _related(lexicon, owner, around)]
    if related or piece.guessed or piece.has({"degree"}) or (piece.has({"colour"}) and around):
        return related
    # "Grey hair" is no spore colour: a value that describes some other word is left unread.
    describes = following and (following.findings or (following.unknown and not following.meaning.values))
    return [] if describes and not piece.has({"subject"}) else owners


def _related(lexicon: Lexicon, owner: str, around: list[Piece]) -> bool:
    opener, names = lexicon.findings[owner].ask_if, lexicon.name_stems(owner)
    return any(lexicon.language.stem(p.word) in names or (opener and opener.finding in p.findings) for p in around)
