"""Decides what the words after each mention say of it: "a not seen", "a, resolved", "a, b and c negative"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from diagnose.matcher.cues import belongs, cast, is_telling
from diagnose.matcher.language import ANSWERS, NEGATIONS, SILENT
from diagnose.matcher.lexicon import Lexicon
from diagnose.matcher.mentions import REACH, Clause, Mention
from diagnose.matcher.pieces import Piece
from diagnose.matcher.quantities import values_beyond_normal

_DENIALS = NEGATIONS | {"absent"}
_ACRONYM = re.compile(r"\b(?:[A-Z]{2,4}\b|[A-Z]{2}[a-z]|[A-Z][a-z]+[A-Z])")  # AMA, HBsAg, IgM


def read_backwards(lexicon: Lexicon, text: str, clauses: list[Clause]) -> None:
    for clause in clauses:
        for mention, rest, another in _with_what_follows(clause):
            _look_ahead(lexicon, mention, rest, another=another)
    for place, clause in enumerate(clauses):
        if cue := _closing_cue(clause):
            _spread_back(lexicon, text, clauses, place, cue)
    for left, right in pairwise(clauses):
        if right.item.joint == "or":  # "a or b" does not say which
            for mention in (*left.mentions[-1:], *right.mentions[:1]):
                if not (mention.negated or mention.answer or mention.doubts):
                    mention.doubt("uncertain")
        if left.mentions and left.mentions[-1].number is not None and _is_another_reading(right):
            left.mentions[-1].doubt("number")
    for first, second in pairwise(mention for clause in clauses for mention in clause.mentions):
        _compare_neighbours(text, first, second)


def _with_what_follows(clause: Clause) -> Iterator[tuple[Mention, list[Piece], bool]]:
    """Each mention, the spare pieces between it and the next, and whether there is a next."""
    spare: dict[Piece, list[Piece]] = {mention.anchor: [] for mention in clause.mentions}
    rest: list[Piece] = []
    for piece in clause.item.pieces:
        rest = spare.get(piece, rest)
        if not piece.used:
            rest.append(piece)
    labelled = {piece for mark, piece in pairwise(clause.item.pieces) if mark.has({"colon"})}
    for mention in clause.mentions:
        rest = spare[mention.anchor]
        runs_on = mention.anchor in labelled and _starts_with_heading(rest)
        yield mention, [] if runs_on else rest, mention is not clause.mentions[-1]


def _starts_with_heading(pieces: list[Piece]) -> bool:
    """The "chest film" of "Diagnosis: asthma chest film: clear lungs", in a note that has lost its line breaks."""
    colon = next((place for place, piece in enumerate(pieces[:REACH]) if piece.has({"colon"})), 0)
    return colon > 1 and not any(piece.kind or piece.has(_DENIALS) for piece in pieces[: colon + 2])


def _look_ahead(lexicon: Lexicon, mention: Mention, rest: list[Piece], *, another: bool) -> None:
    if not mention.answer and rest and rest[-1].has({"colon"}) and all(piece.has(SILENT) for piece in rest):
        mention.doubt("value")  # a heading, or an empty field of a form
    denied = mention.negated and not mention.answer
    apart = False  # past a preposition, unknown words tell where or when, and not whether
    for place, piece in enumerate(rest):
        after = [other for other in rest[place + 1 : place + 1 + REACH] if not other.has(SILENT)]
        if denied and piece.has({"compares", "degree"}) and not another:
            mention.doubt("negation", piece)
        if piece.has({"sound"}) and not (apart or another or mention.answer or mention.negated):
            mention.doubt("context", piece)
        if piece.has({"persists", "affirms", "presumes"}) and not piece.has(SILENT):
            if denied and piece.has({"persists", "link", "presumes"}):
                mention.doubt("negation", piece)  # "no pain with meals"
            if piece.has({"persists"}) and len(after) > 1 and after[0].has({"within"}) and after[1].has({"other"}):
                cast(lexicon, mention, "other", after[1])  # "a started in his sister"
            return
        if piece.kind:
            about_next = another and piece.kind in ("past", "history")
            if not (about_next or is_telling(rest[max(0, place - 2) : place], rest[place + 1 : place + 2])):
                cast(lexicon, mention, piece.kind, *([] if piece.has({"stop"}) else [piece]))
        elif piece.has(_DENIALS):
            if not another or piece.has({"perhaps_no"}) or not piece.has(NEGATIONS):
                labelled = any(other.has({"colon"}) for other in rest[:place])
                # "a is not the cause" tells of a, as "a, has no other symptoms" does not
                is_subject = place > 0 and rest[place - 1].has({"verb"}) and not piece.has(ANSWERS)
                has_object = not (labelled or is_subject) and any(p.has({"filler"}) for p in rest[place + 1 :][:1])
                if is_subject and apart and not (another or mention.answer):
                    mention.doubt("negation")
                _deny_from_behind(lexicon, mention, piece, after, apart=apart or another or has_object)
            return
        elif piece.has({"link"}) or (after and piece.unknown and lexicon.language.is_shaped(piece.word, "participle")):
            apart = True
            denied &= not (piece.has({"within"}) and place > 0 and rest[place - 1].has({"seen"}))  # "no a is seen in b"
        elif apart:
            if denied and (piece.unknown or piece.has({"qualifier"})):
                mention.doubt("negation", piece)  # "no cough at night"
        elif not place and _may_be_a_unit(mention, rest):
            mention.doubt("number", piece)
        elif not _may_follow(lexicon, mention, piece):
            mention.doubt("number" if piece.quantity else "context", piece)
        elif piece.unknown:
            mention.take(piece)  # the "enlarged" of "spleen is enlarged"


def _deny_from_behind(lexicon: Lexicon, mention: Mention, cue: Piece, after: list[Piece], *, apart: bool) -> None:
    """Reads "jaundice was not seen". The "not" of "jaundice not apparent" may be about something else."""
    said = [piece for piece in after if not belongs(lexicon, mention, piece)]
    if said and (mention.answer or cue.has({"link"}) or (apart and cue.has(NEGATIONS))):
        return
    if mention.answer:
        mention.doubt("negation", cue)
        return
    if said or apart or mention.negated or cue.has({"perhaps_no"}):
        mention.doubt("negation")
    mention.take(cue, *after[:1])
    mention.negated |= not (said and cue.has(ANSWERS))


def _may_follow(lexicon: Lexicon, mention: Mention, piece: Piece) -> bool:
    """A count, a size or a time may follow a finding. A titre or a second reading may say something else."""
    if quantity := piece.quantity:
        if mention.finding.numeric:
            return bool(quantity.unit) or quantity.low < quantity.high  # the range of reference
        counts = not quantity.unit and quantity.low >= 1 and not mention.is_test
        return counts or quantity.measures in ("time", "length", "temperature")
    if piece.has({"test", "normal", "low"}):
        return bool(mention.answer) or mention.negated
    if mention.anchor.has({"subject"}) and lexicon.language.is_shaped(piece.word, "past_participle"):
        return True
    return piece.harmless or mention.number is not None or belongs(lexicon, mention, piece)


def _may_be_a_unit(mention: Mention, rest: list[Piece]) -> bool:
    """The "bags" of "platelets 2 bags". A letter is a laboratory's flag, and a word with a number is the next test."""
    quantity = mention.answer and mention.answer.quantity
    if not quantity or quantity.unit or not rest[0].unknown or len(rest[0].word) == 1:
        return False
    return not any(piece.quantity for piece in rest[1:3])


def _is_another_reading(clause: Clause) -> bool:
    """The "now 45" of "ALT was 120, now 45"."""
    item, mentions = clause
    numbers = [piece.quantity for piece in item.pieces if piece.quantity]
    worded = mentions or any(piece.unknown for piece in item.pieces)
    return not worded and any(number.low == number.high and number.measures != "time" for number in numbers)


def _closing_cue(clause: Clause) -> Piece | None:
    """The cue that ends an item, makes up all of it, or says whose it is: "a and b in his father" is his father's a."""
    item, mentions = clause
    said = [piece for piece in item.pieces if not piece.has({"seen", "time"}) or piece.has(ANSWERS)]
    ended = next((piece for piece in said[:REACH] if piece.has({"over"}) and not piece.has({"prefix"})), None)
    if ended and not mentions:
        return ended
    behind = [piece for piece in said if mentions and piece.start >= mentions[-1].anchor.end][:REACH]
    verdict = next((piece for piece in behind if not piece.has(SILENT)), None)
    if (
        verdict
        and item.joint in ("and", "or", "slash")
        and verdict.has({"over", "hedge"})
        and not verdict.has({"stop"})
    ):
        return verdict  # "a and b resolved with rest"
    if behind and behind[0].has({"link"}) and not is_telling(behind[:1], []):
        return next((piece for piece in behind if piece.has({"other"})), None) or _last_cue(said, mentions)
    return _last_cue(said, mentions)


def _last_cue(said: list[Piece], mentions: list[Mention]) -> Piece | None:
    if len(said) > 1 and said[-1].has({"seen"}):
        said.pop()
    if not said or said[-1].has({"stop"}) or (mentions and said[-1].start <= mentions[-1].anchor.start):
        return None
    return said[-1] if said[-1].has(_DENIALS | {"normal", "hedge", "plan", "over"}) else None


def _spread_back(lexicon: Lexicon, text: str, clauses: list[Clause], place: int, cue: Piece) -> None:
    """Carries an item's last word to the bare names before it. "Itching, AMA negative" denies no itching."""
    item, own = clauses[place]
    alone = all(
        piece is cue or piece.has(SILENT | {"link", "persists"}) for piece in item.pieces if piece.start <= cue.start
    )
    of_all = any(piece.has({"all"}) for piece in item.pieces)
    of_tests = cue.has({"result"}) and not (alone or of_all or (own and not _looks_like_test(text, own[-1])))
    plural = bool(own) and item.joint == "and" and any(piece.has({"plural"}) for piece in item.pieces)
    if item.joint in ("stop", "contrast") and (not alone or cue.has({"plan", "normal"})):
        return
    for earlier in range(place - 1, -1, -1):
        (before, mentions), joint = clauses[earlier], clauses[earlier + 1].item.joint
        nearest = alone and earlier == place - 1
        if not nearest and joint in ("stop", "contrast"):
            return
        if not mentions:
            if _closing_cue(clauses[earlier]) or not before.bare:
                return
            continue
        last, bare = mentions[-1], before.bare and not (mentions[-1].answer or mentions[-1].negated)
        listed = bare or (not last.answer and not last.negated and before.pieces[-1] is last.anchor)
        if not (listed or nearest) or (of_tests and joint != "slash" and not _looks_like_test(text, last)):
            return
        sure = of_all or (
            not alone and (joint in ("slash", "or") or (of_tests and (last.is_test or last.finding.numeric)))
        )
        _cover(lexicon, last, cue, sure=(sure and listed) or (plural and bare))
        if not bare:
            return


def _looks_like_test(text: str, mention: Mention) -> bool:
    return mention.is_test or mention.finding.numeric or bool(_ACRONYM.search(text, *mention.span))


def _cover(lexicon: Lexicon, mention: Mention, cue: Piece, *, sure: bool) -> None:
    if cue.kind:
        cast(lexicon, mention, cue.kind)
        return
    if mention.answer or mention.negated:
        if mention.answer and mention.answer.has({"present"}):
            mention.doubt("negation")
        return
    if cue.has({"normal"}):
        mention.values = values_beyond_normal(mention.finding, cue.roles)
    else:
        mention.negated = True
    if not sure:
        mention.doubt("negation")


def _compare_neighbours(text: str, first: Mention, second: Mention) -> None:
    if first.finding.numeric and second.finding.numeric and not first.answer and second.number is not None:
        if text[first.anchor.end : second.anchor.start].strip() in ("/", ":"):
            second.doubt("number")  # "AST/ALT 2" is a ratio
    elif (answer := first.answer) and answer.has({"absent"}) and not second.answer:
        between = text[answer.end : second.anchor.start]
        if answer.start > first.anchor.start and between == " " and not second.negated:
            first.doubt("negation")  # "jaundice negative AMA"
            second.doubt("negation")
