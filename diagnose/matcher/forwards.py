"""Decides what the words before each mention say of it: denied, someone else's, planned, over, or not understood.

As in ConText (Harkema, Dowling, Thornblade and Chapman, 2009), a cue has a direction, and a scope that runs until
something ends it. Unlike there, a mention outside every scope is not thereby present: the words between it and the
nearest cue or joint must all be known, and a scope that may or may not reach it leaves it in doubt.
The cues that look backwards are in `backwards.py`.
"""

from dataclasses import dataclass, field
from typing import Literal

from diagnose.matcher.cues import belongs, cast, is_telling
from diagnose.matcher.language import ANSWERS, NEGATIONS, SILENT
from diagnose.matcher.lexicon import Lexicon
from diagnose.matcher.mentions import REACH, Clause, Mention
from diagnose.matcher.pieces import Item, Piece

Denial = Literal["", "no", "deny", "perhaps_no"]

_SURE: tuple[Denial, ...] = ("deny", "no")
_VOUCHES = frozenset({"patient", "pronoun", "subject", "says", "affirms", "presumes", "section"})
_STARTS_AFRESH = frozenset({"patient", "pronoun", "subject", "says", "affirms", "verb", "present", "persists"})
_NARROWS = frozenset({"degree", "qualifier", "persists", "high", "low"})  # "no severe cough" allows a mild one


def read_forwards(lexicon: Lexicon, clauses: list[Clause]) -> None:
    scope = _Scope(lexicon)
    for (item, mentions), closed in zip(clauses, _closed_by_or(clauses), strict=True):
        scope.enter(item, mentions, closed=closed)
        scope.walk(item, mentions)


@dataclass(slots=True)
class _Lead:
    """What has stood in this item since its last mention or heading."""

    cues: list[Piece] = field(default_factory=list)
    unknown: list[Piece] = field(default_factory=list)  # since the last word that vouches for what follows
    governed: bool = False  # a preposition or a colon follows those
    granted: bool = False  # "for his cough"
    treated: bool = False  # "was started on a drug", so that a "for" gives the reason
    hearsay: bool = False  # the last word was a "that" after unknown ones
    answered: bool = False  # its denial follows a colon, and may be no more than an answer: "smoker: no"

    def account(self) -> None:
        self.unknown, self.governed = [], False


@dataclass(slots=True)
class _Scope:
    """What reaches forwards to the word in hand."""

    lexicon: Lexicon
    section: str = ""  # the kind of the last heading
    section_is_empty: bool = False
    sentence: str = ""  # a plan or another person
    listed: str = ""  # any other kind of cue, or "unknown" for a list that unknown words lead into
    denial: Denial = ""
    direct: bool = False  # nothing stands between the denial and here that could turn it aside
    led_by_other: bool = False  # the sentence began with another person, whom the next one's "she" may mean
    clear: bool = False  # the last word was "negative" or "normal"
    done: bool = False  # "underwent a and b"
    accompanied: bool = False  # the last item ended with someone who is only there: "lives with his wife"
    denied_within: bool = False  # the last mention held its own denial, which may go on: "not cracked or wrinkled"
    strange: int = 0  # how many unknown words stood before the last mention. They may govern the next one too
    lead: _Lead = field(default_factory=_Lead)

    def enter(self, item: Item, mentions: list[Mention], *, closed: bool) -> None:
        """Carries each scope over the joint before an item, or ends it."""
        first, self.lead = item.pieces[0], _Lead(treated=self.lead.treated and item.joint in ("and", "comma"))
        if item.starts_paragraph and not self.section_is_empty:
            self.section = ""
        if item.joint == "stop":
            self.sentence = "other" if self.led_by_other and first.has({"pronoun"}) else ""
            self.led_by_other = bool(self.sentence)
        elif self.sentence == "other" and _returns_to_patient(item, accompanied=self.accompanied):
            self.sentence = ""
        alternative = item.joint in ("or", "slash") or closed
        if self.denied_within and (item.joint == "or" or closed):
            self.denial = self.denial or "no"
        self.accompanied = self.denied_within = False
        alternative |= first.has({"instance"}) and item.joint != "stop"
        if item.joint in ("stop", "contrast") or (not alternative and _is_a_statement(item, mentions)):
            self.listed, self.denial = "", ""
        self.done &= item.joint == "and"
        if self.strange and item.bare and (item.joint in ("and", "or") or (item.joint == "comma" and self.strange > 1)):
            self.listed = self.listed or "unknown"  # "causes a and b"
        self.strange = 0
        self.direct = alternative or (self.denial == "deny" and item.bare)
        if self.denial == "deny" and not self.direct:
            self.denial = "no"

    def walk(self, item: Item, mentions: list[Mention]) -> None:
        pieces, by_anchor = item.pieces, {mention.anchor: mention for mention in mentions}
        named = False
        if item.joint == "stop" and pieces[0].has({"purpose"}) and len(pieces) > 1 and pieces[1] in by_anchor:
            self.listed = "unknown"  # "For fever, take …"
        for place, piece in enumerate(pieces):
            self.section_is_empty = False
            before, had_scope = pieces[max(0, place - REACH) : place], bool(self.sentence)
            if mention := by_anchor.get(piece):
                if before and before[-1].has({"rival"}):
                    mention.doubt("negation", before[-1])
                if before and before[-1].has({"reason"}) and mention.is_test and not (mention.answer or self.denial):
                    self.listed = self.listed or "plan"  # "bloods for a and b"
                self._reach(mention)
                named = not piece.meaning.partial
            elif piece.used:
                continue
            elif piece.has({"colon"}) and not named and self._heading(before):
                self.lead = _Lead()
            elif self._opens_scope(piece, before, pieces[place + 1 : place + 1 + REACH]):
                self.led_by_other |= self.sentence == "other" and item.joint == "stop" and place < 2
                with_someone = piece is pieces[-1] and any(word.has({"companion"}) for word in before[-2:])
                self.accompanied = with_someone and not had_scope
                self.lead.account()
            else:
                self._pass(piece, before)
            self.clear = piece.has({"absent", "normal"})
        alone = item.joint == "stop" or pieces[-1].has({"link"})
        if item.ends_line and alone and not mentions and not self.lead.unknown:
            self._heading(pieces[-REACH:])
        if item.joint == "or" and self.denial == "deny":
            self.denial = "no"  # the list is complete

    def _pass(self, piece: Piece, before: list[Piece]) -> None:
        """A word that is no cue accounts for those before it, or is harmless, or is not understood."""
        lead = self.lead
        if piece.has({"instance"}) and (self.clear or (self.denial == "no" and not before)):
            self.denial = "perhaps_no"  # "all negative, including a and b"
        if lead.hearsay and piece.has({"patient", "pronoun"}):
            self.listed = self.listed or "hedge"
        lead.hearsay = bool(lead.unknown) and piece.has({"that"})
        self.done = piece.has({"done"}) or (self.done and not piece.has(_VOUCHES))
        lead.treated |= piece.has({"treats"}) and not self.denial
        if before and self.denial and _takes_for_granted(before[-1], piece):
            self.denial, lead.cues = "", [cue for cue in lead.cues if cue.kind]
        if piece.has(_VOUCHES) or (lead.treated and piece.has({"reason"})):
            lead.account()
            lead.granted |= piece.has({"possessive"}) and bool(before) and before[-1].has({"governs", "presumes"})
            if self.listed == "unknown":
                self.listed = ""
            if piece.has({"says"}) and not self.direct:
                self.denial = ""
            if piece.has({"presumes"}) and self.denial:
                self.denial = "perhaps_no"
        elif piece.has({"afresh"}) and piece.has(SILENT) and not (self.direct or lead.cues or lead.unknown):
            self.denial = ""  # "no rash just headache"
        elif piece.has({"link", "colon"}):
            governs = self.denial or piece.has({"governs", "colon"})
            lead.unknown = [word for word in lead.unknown if governs and not word.has({"topic"})]
            lead.governed = bool(lead.unknown)
        elif piece.has({"verb"}) and not self.denial:
            lead.unknown = [word for word in lead.unknown if not word.has({"topic"})]  # "the abdomen is distended"
        elif not piece.harmless:
            lead.unknown, lead.governed, self.direct = [*lead.unknown[-REACH:], piece], False, False
        elif piece.has(_NARROWS) and not piece.has(SILENT | {"customary"}):
            self.direct = False

    def _opens_scope(self, piece: Piece, before: list[Piece], after: list[Piece]) -> bool:
        kind, lead = piece.kind, self.lead
        said = next((other for other in after if not other.has({"all", "filler", "qualifier"})), None)
        if piece.has({"becomes"}) and said and said.used and not any(other.used for other in before):
            return True
        if piece.has({"suggests"}) and self.denial and lead.cues:
            return True
        closes = all(other.has({"seen", "time"}) for other in after)
        if closes and before and (any(other.used for other in before) or kind in ("over", "past")):
            return bool(kind) or piece.has(NEGATIONS)  # it looks backwards: "fever resolved, cough"
        if piece.has(NEGATIONS | {"absent"}):
            lead.answered = piece.has({"absent"}) and bool(before) and before[-1].has({"colon"})
            if lead.answered and not after:
                return True
            doubled = self.denial and self.direct and lead.cues
            self.denial = "perhaps_no" if doubled else next((d for d in _SURE if d in piece.roles), "perhaps_no")
            self.direct, self.listed = True, "" if self.listed == "unknown" else self.listed
        elif not kind or (kind == "other" and is_telling(before[-2:], after[:1])):
            return bool(kind)
        elif kind in ("plan", "other"):
            self.sentence = self.sentence or kind
        elif self.listed not in ("hedge", "over"):
            self.listed = kind
        lead.cues, lead.granted = [*lead.cues[-REACH:], piece], False
        return True

    def _heading(self, words: list[Piece]) -> bool:
        """A scope that is open at a colon, or on a line of its own, lasts for the section. Known headings end one."""
        words = [word for word in words if word.roles != {"filler"}]
        roles = self.lexicon.language.roles(*words[-1].word.split()) if words else frozenset()
        if self.lead.answered:
            self.denial = ""
        if self.lead.cues and (self.sentence or self.listed or self.denial):
            self.section, self.section_is_empty = self.sentence or self.listed or "denial", True
        elif roles & {"section", "says", "affirms", "present"} or ("topic" in roles and self.section != "plan"):
            self.section = self.sentence = self.listed = ""
            self.denial = ""
        elif words and words[-1].unknown:
            self.listed = self.listed or "unknown"
            return False
        return True

    def _reach(self, mention: Mention) -> None:
        """Applies all that stands before a mention."""
        lead, anchor, answer = self.lead, mention.anchor, mention.answer
        mention.lasting = self.done and not mention.finding.numeric
        strange = [piece for piece in lead.unknown if not belongs(self.lexicon, mention, piece)]
        if strange and lead.governed:  # "leaflet on a, b", "no change in a or b"
            self.listed, self.denial = self.listed or "unknown", self.denial and "perhaps_no"
        if _stands_alone(self.lexicon, anchor):
            strange = [] if lead.governed or anchor.quantity else strange
            self.listed = "" if self.listed == "unknown" else self.listed
        for kind in (self.sentence, self.listed):
            if not (lead.granted and kind in ("plan", "hedge")):
                cast(self.lexicon, mention, kind, *(cue for cue in lead.cues if cue.kind == kind))
        if strange:
            mention.doubt("context", *strange[-2:])
        self.strange = sum(not self.lexicon.language.is_shaped(piece.word, "adjective") for piece in strange)
        sign = answer if answer and answer.has(ANSWERS) and answer.start < anchor.start else None
        if sign and not lead.cues and not self.direct:
            self.denial = ""  # "(-) a (+) b"
        if self.denial:
            _deny(mention, sure=self.direct and self.denial != "perhaps_no")
            mention.take(*(cue for cue in lead.cues if not cue.kind))
        if self.section != "denial":
            cast(self.lexicon, mention, self.section)
        elif not (self.denial or answer):
            _deny(mention, sure=False)
        if sign and sign.has({"absent"}):
            self.denial = self.denial or "no"  # "negative a, b"
        self.denied_within = mention.negated or "no" in self.lexicon.language.roles(anchor.word.split()[0])
        self.denied_within &= not self.denial and (mention.negated or " " in anchor.word)
        self.direct, self.lead = False, _Lead()


def _returns_to_patient(item: Item, *, accompanied: bool) -> bool:
    first = next((piece for piece in item.pieces if not piece.has({"time"})), item.pieces[0])
    goes_on = accompanied and item.joint == "and" and first.has({"verb", "says", "deny", "affirms"})
    return goes_on or first.has({"patient"})


def _takes_for_granted(first: Piece, second: Piece) -> bool:
    """No denial reaches past "for his" or "change in the"."""
    if second.has({"possessive"}):
        return first.has({"reason", "presumes"})
    return second.has({"definite"}) and first.has({"presumes"})


def _stands_alone(lexicon: Lexicon, anchor: Piece) -> bool:
    """An age is a statement in itself, as is a name with a verb in it: "heart size is normal"."""
    words = anchor.word.split()
    return bool(anchor.quantity and anchor.quantity.age) or any("verb" in lexicon.language.roles(w) for w in words[1:])


def _deny(mention: Mention, *, sure: bool) -> None:
    answer = mention.answer
    if answer and answer.has({"absent"}):
        mention.doubt("negation")
        return
    contradicted = mention.negated or (answer and answer.has({"present"}) and not answer.has({"seen"}))
    mention.negated = True
    if contradicted or not sure:
        mention.doubt("negation")


def _is_a_statement(item: Item, mentions: list[Mention]) -> bool:
    """Whether an item speaks for itself, and is not one more thing in a list: "has a cough", "cough for 3 days"."""
    if item.pieces[0].has({"afresh"}):
        return True
    opening = next((piece for piece in item.pieces if not piece.has({"filler", "time"}) or piece.has({"verb"})), None)
    if opening and opening.has(_STARTS_AFRESH) and not opening.has({"filler"}):
        return True
    if item.joint == "and" and mentions and item.pieces[0].has({"determiner"}):
        behind = (piece for piece in item.pieces if piece.start >= mentions[0].anchor.end)
        if any(piece.has({"verb"}) and not piece.has({"plural"}) for piece in behind):
            return True  # "and the cough is worse"
    lasting = any(_is_duration(piece) or piece.has({"persists"}) for piece in item.pieces[1:])
    return bool(mentions) and (lasting or bool(mentions[0].answer) or mentions[0].negated)


def _is_duration(piece: Piece) -> bool:
    return piece.has({"duration"}) or bool(piece.quantity and piece.quantity.measures == "time")


def _closed_by_or(clauses: list[Clause]) -> list[bool]:
    """For each item, whether it is in the middle of a list such as "a, b or c"."""
    closed = [False] * len(clauses)
    ahead = False
    for place in range(len(clauses) - 1, -1, -1):
        item, mentions = clauses[place]
        plain = not _is_a_statement(item, mentions) and not any(piece.has(NEGATIONS) for piece in item.pieces)
        described = any(piece.has({"link"}) for piece in item.pieces) and bool(mentions)
        closed[place] = ahead and plain and not described and item.joint == "comma"
        ahead = item.joint == "or" or (ahead and plain and item.joint in ("comma", "slash"))
    return closed
