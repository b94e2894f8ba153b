"""Reads a list or a note. What the words around a finding do not settle is offered, never entered."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from diagnose.matcher.backwards import read_backwards
from diagnose.matcher.forwards import read_forwards
from diagnose.matcher.language import GRAMMAR, SILENT
from diagnose.matcher.lexicon import Lexicon, absent_values, is_yes_no, other_values, present_values
from diagnose.matcher.lists import doubt_foreign_denials, read_as_list
from diagnose.matcher.mentions import MAX_CANDIDATES, Clause, Mention, clauses_of
from diagnose.matcher.pieces import Piece, items_of
from diagnose.matcher.quantities import in_other_units, suits_either_unit
from diagnose.matcher.results import Candidate, Match, Reading, Reason, Unread
from diagnose.matcher.words import words_of
from knowledge.core.measurements import offered
from knowledge.core.names import is_genotype

LONGEST_PHRASE = 3  # words; a longer group is seldom a finding, and more often identifies someone

_PHRASE = re.compile(rf"[^\W\d_]{{2,}}(?:[\s'’-]+[^\W\d_]+){{0,{LONGEST_PHRASE - 1}}}")
_SLASHED = re.compile(r"\w*/\w*")
_UNREPORTED = SILENT | {"link", "says", "affirms", "presumes", "section", "history", "or"}


def read(lexicon: Lexicon, text: str) -> Reading:
    clauses = clauses_of(lexicon, items_of(lexicon, text))
    if lexicon.language.prose:
        read_forwards(lexicon, clauses)
        read_backwards(lexicon, text, clauses)
        doubt_foreign_denials(text, clauses)
    else:
        read_as_list(lexicon, text, clauses)
    mentions = [mention for clause in clauses for mention in clause.mentions]
    _doubt_units(lexicon, clauses, mentions)
    mentions += [implied for clause in clauses for implied in _implied(lexicon, clause)]
    _doubt_follow_ups(mentions)
    by_finding: dict[str, list[Mention]] = {}
    for mention in mentions:
        by_finding.setdefault(mention.finding.key, []).append(mention)
    understood = {key: match for key, said in by_finding.items() if (match := _agreed(text, said))}
    offers = [_offer(lexicon, text, mention, reason) for mention in mentions if (reason := mention.reason)]
    unread = sorted([*offers, *_rejoined(text, _leftovers(lexicon, text, clauses))], key=lambda left: left.start)
    shared = {piece.word: piece.findings for item, _ in clauses for piece in item.pieces if not piece.used}
    named = [key for keys in (*(left.findings for left in unread), *shared.values()) for key in keys]
    mentioned = tuple(key for key in dict.fromkeys(named) if key not in understood)
    return Reading(tuple(understood.values()), tuple(unread), mentioned, tuple(dict.fromkeys(_phrases(text, clauses))))


def unknown_letters(lexicon: Lexicon, text: str) -> int:
    """How much of a text is neither a name, nor a number, nor a word of the lexicon's language."""
    pieces = (piece for item in items_of(lexicon, text) for piece in item.pieces)
    return sum(
        len(p.word) for p in pieces if p.guessed or (p.unknown and not (p.roles or p.findings or p.meaning.values))
    )


def _doubt_units(lexicon: Lexicon, clauses: list[Clause], mentions: list[Mention]) -> None:
    """A finding's own name and a number, alone, is an entry in the base's units. A note is in its author's."""
    for mention in mentions:
        finding, quantity = mention.finding, mention.answer and mention.answer.quantity
        if quantity and finding.numeric and suits_either_unit(finding, quantity, lexicon.language):
            named = tuple(mention.anchor.word.split()) in (words_of(finding.name), words_of(finding.key))
            if not (named and len(clauses) == 1 and len(mention.pieces) == len(clauses[0].item.pieces)):
                mention.doubt("unit")


def _doubt_follow_ups(mentions: list[Mention]) -> None:
    """Where there is no mould, a lone "brown" is not the mould's colour."""
    said = {mention.finding.key: set(mention.meant) for mention in mentions if not mention.reason}
    for mention in mentions:
        opener = mention.finding.ask_if
        closed = opener and opener.finding in said and said[opener.finding].isdisjoint(opener.values)
        if closed and mention.answer is mention.anchor:
            mention.doubt("context")


def _implied(lexicon: Lexicon, clause: Clause) -> Iterator[Mention]:
    """Where a base has both, a sentence with "severe headache" tells of a headache too. A name alone is only itself."""
    for mention in clause.mentions if len(clause.item.pieces) > 1 else ():
        grade, *rest = mention.anchor.word.split()
        if (
            rest
            and "grade" in lexicon.language.roles(grade)
            and not (mention.reason or mention.negated or mention.answer)
        ):
            plain = lexicon.lookup(rest)
            if len(plain.findings) == 1 and not (plain.partial or plain.derived):
                finding = lexicon.findings[plain.findings[0]]
                if is_yes_no(finding) and is_yes_no(mention.finding):
                    yield Mention(finding, mention.anchor, list(mention.pieces))


def _agreed(text: str, mentions: list[Mention]) -> Match | None:
    """One answer from all that was said of a finding: the values that every statement allows."""
    sure = [mention for mention in mentions if not mention.reason]
    if not sure:
        return None
    first, values = sure[0], sure[0].meant
    for mention in sure[1:]:
        values = tuple(value for value in values if value in mention.meant)
    later = [mention for mention in mentions if mention.anchor.start > sure[-1].anchor.start]
    if not values or any(m.reason == "over" and m.ended and values != absent_values(m.finding) for m in later):
        for mention in sure:
            mention.doubt("repeated")
        return None
    spans = list(dict.fromkeys(mention.span for mention in sure))
    words = "; ".join(dict.fromkeys(text[start:end] for start, end in spans))
    if not first.negated and all(map(is_genotype, values)):  # letter case alone tells AA from Aa
        written = re.findall(r"[\w/]+", words)
        values = tuple(value for value in values if value in written) or values
    number = None if first.negated else first.number
    return Match(first.finding.key, values, words, number, True, *spans[0], tuple(spans[1:]))


def _offer(lexicon: Lexicon, text: str, mention: Mention, reason: Reason) -> Unread:
    candidates = list(_candidates(mention))
    if reason == "unit" and mention.answer and mention.answer.quantity and not mention.negated:
        candidates[1:] = (
            list(in_other_units(mention.finding, mention.answer.quantity, lexicon.language)) or candidates[1:]
        )
    if mention.anchor.meaning.partial:
        others = [key for key in lexicon.sharing(mention.anchor.word) if key != mention.finding.key]
        denied = mention.meant == absent_values(mention.finding)
        candidates[:0] = _alike(lexicon, others, denied=denied)[: MAX_CANDIDATES - 2]  # a key is the least likely name
        reason = "ambiguous" if "ambiguous" in mention.doubts and others and reason != "number" else reason
    start, end = mention.span
    end += text.startswith(")", end) and "(" in text[start:end]  # "diabetes (mother)"
    findings = tuple(dict.fromkeys([mention.finding.key, *(each.finding for each in candidates[:MAX_CANDIDATES])]))
    return Unread(text[start:end], reason, findings, tuple(candidates[:MAX_CANDIDATES]), start, end)


def _candidates(mention: Mention) -> Iterator[Candidate]:
    """The likeliest values and then their opposite. With nothing to go by, each value."""
    finding, meant = mention.finding, mention.meant
    if mention.ended:
        meant = absent_values(finding) or meant
    if meant:
        yield Candidate(finding.key, meant, None if mention.negated else mention.number)
    if meant and (present_values(finding) or mention.negated):
        rest = [other_values(finding, meant)]
    else:
        rest = [(state.key,) for state in offered(finding) if state.key not in meant]
    yield from (Candidate(finding.key, values) for values in rest if values)


def _alike(lexicon: Lexicon, keys: Iterable[str], *, denied: bool) -> list[Candidate]:
    meant = absent_values if denied else present_values
    return [Candidate(key, values) for key in list(keys)[:MAX_CANDIDATES] if (values := meant(lexicon.findings[key]))]


def _leftovers(lexicon: Lexicon, text: str, clauses: list[Clause]) -> Iterator[Unread]:
    """Each run of words that no mention took or shows."""
    for item, mentions in clauses:
        shown = {piece for mention in mentions for piece in mention.pieces}
        heading = {piece for piece, mark in zip(item.pieces, item.pieces[1:], strict=False) if mark.has({"colon"})}
        for taken, group in groupby(item.pieces, key=shown.__contains__):
            run = [] if taken else list(group)
            said = [p for p in run if not (p.has(_UNREPORTED) or (p in heading and p.roles) or p.word == "?")]
            if said:
                yield _leftover(lexicon, text, said)


def _rejoined(text: str, leftovers: Iterable[Unread]) -> list[Unread]:
    """A slash parts findings, but unknown words such as "mg/kg" are shown whole."""
    runs: list[list[Unread]] = []
    for left in leftovers:
        last = runs[-1][-1] if runs else None
        if last and not (last.findings or left.findings) and _SLASHED.fullmatch(text, last.end, left.start):
            runs[-1].append(left)
        else:
            runs.append([left])
    return [replace(run[0], words=text[run[0].start : run[-1].end], end=run[-1].end) for run in runs]


def _leftover(lexicon: Lexicon, text: str, run: list[Piece]) -> Unread:
    candidates: list[Candidate] = []
    findings: dict[str, None] = {}
    denied = False
    for piece in run:
        denied |= piece.has({"no", "deny"})
        if not piece.has(GRAMMAR) and len(findings) < MAX_CANDIDATES:
            owners = list(islice(piece.meaning.values, MAX_CANDIDATES))
            findings |= dict.fromkeys([*piece.findings[:MAX_CANDIDATES], *owners])
            candidates += _alike(lexicon, piece.findings[:MAX_CANDIDATES], denied=denied)
            for key in owners:
                values = piece.meaning.values[key]
                candidates.append(Candidate(key, other_values(lexicon.findings[key], values) if denied else values))
    start, end = run[0].start, run[-1].end
    reason: Reason = "ambiguous" if len(findings) > 1 else "unknown"
    offered = tuple(dict.fromkeys(each for each in candidates if each.values))[:MAX_CANDIDATES]
    return Unread(text[start:end], reason, tuple(findings)[:MAX_CANDIDATES], offered, start, end)


def _phrases(text: str, clauses: list[Clause]) -> Iterator[str]:
    """Unknown or misspelt words, with any name that they touch ("hay fever"): what a new synonym might be.

    What may be someone's name is left out: words after a title, and those with a capital in mid-sentence.
    """
    for item, _ in clauses:
        if any(piece.has({"title"}) for piece in item.pieces):
            continue
        for wordy, group in groupby(item.pieces, key=lambda p: not p.quantity and p.roles <= {"topic", "colour"}):
            run = list(group)
            strange = [piece for piece in run if piece.unknown or piece.guessed]
            named = any(text[p.start : p.end].istitle() and p is not item.pieces[0] for p in strange)
            words = text[run[0].start : run[-1].end]
            if wordy and strange and not named and _PHRASE.fullmatch(words):
                yield " ".join(words.lower().split())
