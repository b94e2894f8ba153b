"""A note as the console shows it: the text with what was read marked in it, and the offers that are still open."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext_lazy as _

from charts.numbers import localised
from diagnose.console.notes import Part, parts_of
from diagnose.core.trail import Trail
from diagnose.matcher import Candidate, absent_values
from diagnose.models import Note
from diagnose.wording import stated
from knowledge.core.compiled import Compiled

REASONS = {
    "unknown": _("is not a finding here"),
    "ambiguous": _("could be more than one finding"),
    "spelling": _("may be misspelt"),
    "context": _("has a word that was not understood"),
    "value": _("needs a value"),
    "number": _("has a number or a unit that does not suit it"),
    "unit": _("has no unit"),
    "negation": _("may or may not be denied"),
    "uncertain": _("is uncertain, or about someone else"),
    "planned": _("is a plan or advice"),
    "over": _("is over, or in the past"),
    "repeated": _("disagrees with another part of the text"),
}
# The first choice of these is no likelier than the rest, so no key accepts it unseen.
UNRANKED = ("value", "number", "ambiguous")
# Where two parts share words, the words take the first of these.
MARKS = ("offered", "present", "absent", "unread", "")


@dataclass
class Stretch:
    start: int
    end: int
    mark: str = ""
    findings: list[str] = field(default_factory=list)  # each by its label, with the value that it has now
    words: str = ""


def review_of(note: Note, base: Compiled, trail: Trail) -> dict[str, Any]:
    parts = parts_of(note)
    offers = [_offer(note, place, part, base) for place, part in enumerate(parts) if part.is_offered(trail)]
    return {"id": str(note.pk), "stretches": list(_stretches(note.text, parts, base, trail)), "offers": offers}


def _offer(note: Note, place: int, part: Part, base: Compiled) -> dict[str, Any]:
    choices = [_named(base, candidate) for candidate in part.candidates]
    flips = len(choices) > 1 and part.candidates[0].finding == part.candidates[1].finding
    keys = [] if part.reason in UNRANKED else ["A", "F"][: 1 + flips]
    keys += [str(number + 1) for number in range(len(keys), len(choices))]
    return {
        "id": f"{note.pk}-{place}",
        "words": note.text[part.start : part.end],
        "reason": REASONS[part.reason],
        "choices": list(zip(keys, choices, strict=True)),
    }


def _named(base: Compiled, answer: Candidate) -> str:
    finding = base.findings[answer.finding]
    value = (
        stated(finding, answer.values) if answer.number is None else f"{localised(answer.number, 'g')} {finding.unit}"
    )
    return f"{finding.name}: {answer.measured} = {value}" if answer.measured else f"{finding.name}: {value}".strip()


def _stretches(text: str, parts: list[Part], base: Compiled, trail: Trail) -> Iterator[Stretch]:
    """All of the text, once."""
    marked: list[Stretch] = []
    for part in parts:
        mark, findings = _marked(part, base, trail)
        if marked and part.end <= marked[-1].end:  # "N/V" is two findings
            last = marked[-1]
            last.mark, last.findings = min(last.mark, mark, key=MARKS.index), last.findings + findings
        else:
            marked.append(Stretch(max(part.start, marked[-1].end if marked else 0), part.end, mark, findings))
    reached = 0
    for stretch in marked:
        yield Stretch(reached, stretch.start, words=text[reached : stretch.start])
        stretch.words, reached = text[stretch.start : stretch.end], stretch.end
        yield stretch
    yield Stretch(reached, len(text), words=text[reached:])


def _marked(part: Part, base: Compiled, trail: Trail) -> tuple[str, list[str]]:
    """By the trail as it is now, so a finding that was removed or paused is not shown as entered."""
    if part.is_offered(trail):
        return "offered", []
    if part.is_unread():
        return "unread", []
    for key in dict.fromkeys(candidate.finding for candidate in part.candidates):
        if key in trail.answers and (not part.reason or part.is_taken(key, trail)):
            entry = trail.entries[key]
            absent = set(entry.values) <= set(absent_values(base.findings[key]))
            return "absent" if absent else "present", [_named(base, Candidate(key, entry.values, entry.number))]
    return "", []
