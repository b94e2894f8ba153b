"""The attributes of a DELTA item, such as `4,1/2<rarely>`, `7,(2-)3-5`, `9,-` and `12<free text>`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine import InputError
from engine.messages import message as _
from knowledge.core.measurements import measurement_text
from knowledge.files.keys.cells import ANY_NUMBER
from knowledge.files.keys.delta_directives import Passage, comments_in, split_comments
from knowledge.files.keys.markup import from_rtf
from knowledge.files.keys.matrix import INAPPLICABLE, Character, Proportion, Score, combined, proportion_of

_HIDDEN = "\0"  # stands for each letter of a comment, so that positions hold
_ATTRIBUTE = re.compile(r"\S(?:\S|(?<=[,/&])\s++(?!\d++[,\0])|\s++(?=[\0,/&]))*+")
_HEAD = re.compile(r"(\d{1,9})([\0\s]*+)(?:,|$)")
_N = r"-?(?:\d++\.?\d*+|\.\d++)"
_RANGE = re.compile(rf"(?:\(({_N})-\))?({_N})(?:-({_N}))?(?:-({_N}))?(?:\(-({_N})\))?")
_STATES = re.compile(r"\d{1,9}(?:[-&]\d{1,9})*+")


class Attribute(NamedTuple):
    passage: Passage
    character: int  # its number, from 1
    comment: str  # before the values, as it is written
    alternatives: tuple[tuple[str, str], ...]  # each value, with the comments on it as they are written


def attributes_in(item: Passage) -> Iterator[Attribute]:
    text, pieces, position = item.text, [], 0
    for start, stop in comments_in(text):
        pieces += [text[position:start], _HIDDEN * (stop - start)]
        position = stop
    hidden = "".join(pieces) + text[position:]
    if stray := re.search("[<>]", hidden):
        raise item.part(stray.start()).error(_("The brackets of a comment do not pair up. Add or remove a “<” or “>”."))
    for found in _ATTRIBUTE.finditer(hidden):
        passage, code = item.part(*found.span()), found[0]
        if not code.strip("\0 \n\t"):
            continue
        if not (head := _HEAD.match(code)):
            raise passage.error(_("“{}” is not an attribute. Write it like 4,1/2 or 7,2-5.", passage.text[:40]))
        written, alternatives, start = passage.text, [], head.end()
        for each in code[start:].split("/") if head[0].endswith(",") else ():
            comments = written[start : start + len(each)] if _HIDDEN in each else ""
            alternatives.append(("".join(each.replace(_HIDDEN, "").split()), comments))
            start += len(each) + 1
        yield Attribute(passage, int(head[1]), written[head.start(2) : head.end(2)], tuple(alternatives))


def remarks_in(written: str) -> list[str]:
    pieces = split_comments(written) if written else ()
    return [remark for text, is_comment in pieces if is_comment and (remark := from_rtf(text))]


def score_of(
    alternatives: Sequence[tuple[str, str]], character: Character, *, ordered: bool
) -> tuple[Score, list[str]]:
    """The score, and notes from the comments that are more than a frequency."""
    scores, notes = [], []
    for value, comments in alternatives:
        proportions = {remark: proportion_of(remark) for remark in remarks_in(comments)}
        scores.append(score := _value(value, character, min(filter(None, proportions.values()), default=None), ordered))
        if remarks := ", ".join(remark for remark, proportion in proportions.items() if not proportion):
            named = values_in(score, character)
            notes.append(f"{', '.join(named)} ({remarks})" if named else remarks)
    return combined(scores), notes


def values_in(score: Score, character: Character) -> list[str]:
    states = [character.states[state].label for state, _proportion in score.states]
    return states + [f"{text} {character.unit}".strip() for text, _proportion in score.ranges]


def _value(value: str, character: Character, proportion: Proportion, ordered: bool) -> Score:
    count = len(character.states)
    if value == "-":
        return INAPPLICABLE
    if value.upper() == "U" or not value:
        return Score(incomplete=bool(value))
    if value.upper() == "V":
        return Score(tuple((state, None) for state in range(count)), () if count else ((ANY_NUMBER, None),))
    if character.kind != "states":
        return Score(ranges=tuple((_range(each), proportion) for each in value.split("&")))
    if not _STATES.fullmatch(value) or not all(1 <= int(each) <= count for each in re.split("[-&]", value)):
        raise InputError(_("“{}” is not among the character's {} states. Correct it.", value[:40], count))
    states: list[int] = []
    for run in value.split("&"):
        numbers = [int(each) - 1 for each in run.split("-")]
        # "1 to 3" takes in state 2 only if the states have an order.
        states += range(min(numbers), max(numbers) + 1) if ordered else numbers
    return Score(tuple(dict.fromkeys(states, proportion).items()))


def _range(text: str) -> str:
    """Of three numbers, the second is a mean or a mode."""
    if not (found := _RANGE.fullmatch(text)):
        raise InputError(_("“{}” is not a number or a range. Write it like 5, 2-7 or (1-)2-7(-9).", text[:40]))
    least, *usual, most = (float(each) if each else None for each in found.groups())
    numbers = [each for each in usual if each is not None]
    return measurement_text(min(numbers), max(numbers), least, most)
