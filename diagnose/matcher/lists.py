"""Reads a language whose grammar we do not have: a list of names, each perhaps with an answer or a "no".

Any unknown word might deny a finding, from any distance. So one such word turns all that was found into offers.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from diagnose.matcher.language import LIST_LANGUAGES, NEGATIONS, SILENT, language_of
from diagnose.matcher.lexicon import Lexicon, absent_values
from diagnose.matcher.mentions import Clause, Mention
from diagnose.matcher.pieces import Piece
from diagnose.matcher.words import tokens

# Between two words. Another sign, such as a minus or an empty box, might be an answer.
_HARMLESS_GAP = re.compile(r"""-|(?:[\s()"'’«»„“”°•،؛]|(?<![^\n])[ \t]{0,8}[-–*·][ \t])*""")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")  # a thousand and more, or three decimals
_ABBREVIATION = re.compile(r"[A-Z]{2,3}")  # "PAS stain"


def read_as_list(lexicon: Lexicon, text: str, clauses: list[Clause]) -> None:
    for sentence in _sentences(clauses):
        for clause in sentence:
            _apply_denial(clause)
        _doubt_reach(lexicon, text, sentence)
    understood = _has_no_strange_sign(text, clauses) and all(map(_is_understood, clauses))
    for mention in _mentions(clauses):
        if not understood:
            mention.doubt("context")
        if mention.answer and mention.answer.quantity and _GROUPED.search(mention.answer.word):
            mention.doubt("number")


def doubt_foreign_denials(text: str, clauses: list[Clause]) -> None:
    """For English prose. A base may have German names without saying so, and people mix their languages."""
    sentences = list(_sentences(clauses))
    for place, sentence in enumerate(sentences):
        pieces = [piece for clause in sentence for piece in clause.item.pieces]
        strange = (piece for piece in pieces if piece.unknown and piece.word in _foreign_denials())
        if all(_ABBREVIATION.fullmatch(text, piece.start, piece.end) for piece in strange):
            continue
        first, last = place, place + 1
        if not _mentions(sentence):  # a heading, or an afterthought
            first, last = (place, len(sentences)) if pieces[-1].has({"colon"}) else (max(place - 1, 0), last)
        for mention in (mention for each in sentences[first:last] for mention in _mentions(each)):
            if not mention.reason:
                mention.doubt("negation")


@cache
def _foreign_denials() -> frozenset[str]:
    return frozenset(word for code in LIST_LANGUAGES for word in language_of(code).words_for(NEGATIONS | {"absent"}))


def _sentences(clauses: list[Clause]) -> Iterator[list[Clause]]:
    starts = [place for place, clause in enumerate(clauses) if not place or clause.item.joint in ("stop", "contrast")]
    return (clauses[start:end] for start, end in pairwise([*starts, len(clauses)]))


def _mentions(clauses: list[Clause]) -> list[Mention]:
    return [mention for clause in clauses for mention in clause.mentions]


def _spare(clause: Clause) -> list[Piece]:
    return [piece for piece in clause.item.pieces if not (piece.used or piece.has(SILENT))]


def _apply_denial(clause: Clause) -> None:
    """One "no" and one finding."""
    spare, pieces = _spare(clause), clause.item.pieces
    if len(spare) != 1 or len(clause.mentions) != 1 or not spare[0].has(NEGATIONS):
        return
    heads = any(piece is spare[0] and following.has({"colon"}) for piece, following in pairwise(pieces))
    if not (heads or _is_denied(mention := clause.mentions[0])):
        mention.take(spare[0])
        mention.negated = True


def _is_denied(mention: Mention) -> bool:
    return mention.negated or bool(mention.values and mention.values == absent_values(mention.finding))


def _is_answered(mention: Mention) -> bool:
    """As on a form: "mould: no"."""
    return bool(mention.answer and mention.answer.start > mention.anchor.start)


def _is_understood(clause: Clause) -> bool:
    """A word that was mended into a name may be another word. The Spanish "sí" before a name may be "si", "if"."""
    if any(piece.guessed for piece in clause.item.pieces):
        return False
    early = (m.answer for m in clause.mentions if m.answer and m.answer.start < m.anchor.start)
    return not _spare(clause) and not any(piece.has({"present"}) and piece.word.isalpha() for piece in early)


def _doubt_reach(lexicon: Lexicon, text: str, sentence: list[Clause]) -> None:
    """A "no" may reach the rest of its list: what follows if it stands before its finding, else what went before."""
    mentions = _mentions(sentence)
    start, end = sentence[0].item.pieces[0].start, sentence[-1].item.pieces[-1].end
    open_before: list[Mention] = []
    denying = False
    for clause in sentence:
        either = clause.item.joint == "or"
        for mention in clause.mentions:
            words = (word for piece in mention.pieces for word in piece.word.split())
            if _is_denied(mention) or any(lexicon.language.roles(word) & NEGATIONS for word in words):
                trailing = mention.span[1] > mention.anchor.end
                for earlier in open_before if trailing else ():
                    earlier.doubt("negation")
                open_before, denying = [], denying or not trailing
            elif denying and not _is_answered(mention):
                mention.negated = clause.item.joint != "comma"
                if not either or "," in text[start:end]:
                    mention.doubt("negation")
            elif not _is_answered(mention):
                open_before.append(mention)
        if either and not denying:
            for mention in mentions:
                mention.doubt("uncertain")
            break
    for mention in mentions:
        if mention.negated and mention.meant != absent_values(mention.finding):
            mention.doubt("negation")  # "no red ring" does not say that there is a ring of another colour


def _has_no_strange_sign(text: str, clauses: list[Clause]) -> bool:
    spans = [(piece.start, piece.end) for clause in clauses for piece in clause.item.pieces]
    spans += [(token.start, token.end) for token in tokens(text)]
    reached = 0
    for start, end in sorted([*spans, (len(text), len(text))]):
        if start > reached and not _HARMLESS_GAP.fullmatch(text, reached, start):
            return False
        reached = max(reached, end)
    return not text.startswith("-") or text[1:2].isspace()
