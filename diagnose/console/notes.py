"""Every write to a note: text that was typed or pasted in the console, kept while its author reviews it.

Only the text and what was read in it are stored. Whether a finding is still entered is asked of the session's trail.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from diagnose import allowance
from diagnose.core.trail import Trail
from diagnose.matcher import Candidate, Matcher, Reading, Unread
from diagnose.models import Note, Session, new_token
from engine import InputError
from engine.messages import message as _

MAX_NOTES = 20  # under review in one session, by one person
SUGGESTED = 12  # pieces of unknown text in a note that get suggestions
SUGGESTIONS = 4  # for each

_BROWSER = "note_author"
_NAME = re.compile(r"[^\W\d_]{3}[\w -]{0,40}")  # a shorter start would suggest half the base


class Part(NamedTuple):
    """A stretch of a note. With no `reason` it was entered, as its one candidate."""

    start: int
    end: int
    reason: str
    candidates: tuple[Candidate, ...]
    before: dict[str, Any]  # what the trail said of the candidates' findings once the note was entered
    settled: bool = False  # its author chose, or there was nothing to choose
    chosen: str = ""  # the finding, unless she left it out

    def is_offered(self, trail: Trail) -> bool:
        """Answering its finding in any other way settles it too."""
        if self.settled or not (self.reason and self.candidates):
            return False
        return self.before == _entries_of(self.candidates, trail)

    def is_taken(self, finding: str, trail: Trail) -> bool:
        """Whether the finding's answer is a reply to this offer."""
        if self.settled:
            return finding == self.chosen
        return self.before[finding] != _entries_of(self.candidates, trail)[finding]

    def is_unread(self) -> bool:
        return not self.candidates


def parts_of(note: Note) -> list[Part]:
    return [
        Part(
            start, end, reason, tuple(Candidate(key, tuple(values), *more) for key, values, *more in candidates), *rest
        )
        for start, end, reason, candidates, *rest in note.parts
    ]


def notes_of(request: HttpRequest, session: Session) -> QuerySet[Note]:
    """A note may name a patient, so nobody sees it but its author, whoever else may open the session."""
    signed_in = Q(user=request.user.pk, user__isnull=False)
    return session.notes.filter(signed_in | Q(user=None, browser=request.session.get(_BROWSER, "")))


def superseded(notes: Sequence[Note], text: str, trail: Trail) -> list[int]:
    """The notes that a new text replaces: its own copy, and those with nothing left to deal with."""
    gone = [
        note.pk
        for note in notes
        if note.text == text or not any(part.is_unread() or part.is_offered(trail) for part in parts_of(note))
    ]
    if len(notes) - len(gone) >= MAX_NOTES:
        raise InputError(_("{} notes are waiting for review. Press “Done” on one, then send this again.", MAX_NOTES))
    return gone


@transaction.atomic(savepoint=False)
def keep_note(request: HttpRequest, session: Session, text: str, parts: Sequence[Part], replaced: list[int]) -> None:
    session.notes.filter(pk__in=replaced).delete()
    if parts:
        user = request.user.pk
        browser = "" if user else request.session.setdefault(_BROWSER, new_token())
        note = session.notes.create(user_id=user, browser=browser, text=text, parts=[_stored(part) for part in parts])
        allowance.charge(session, 2, text, note.parts)  # a new browser's secret takes a row too


@transaction.atomic
def settle(note: Note, place: int, chosen: str) -> None:
    for latest in Note.objects.select_for_update().filter(pk=note.pk):
        latest.parts[place] = _stored(parts_of(latest)[place]._replace(settled=True, chosen=chosen))
        latest.save(update_fields=["parts"])


def parts_in(reading: Reading, matcher: Matcher, trail: Trail) -> list[Part]:
    """In the order of the text. `trail` is the one with the reading entered."""
    entered = [
        Part(start, end, "", (Candidate(match.finding, match.values, match.number),), {})
        for match in reading.understood
        for start, end in ((match.start, match.end), *match.repeats)
    ]
    offered = [
        Part(unread.start, unread.end, unread.reason, found, _entries_of(found, trail), _stands(found, trail))
        for unread, found in _with_candidates(reading.unread, matcher)
    ]
    return sorted(entered + offered, key=lambda part: (part.start, part.end))


def _with_candidates(left: Sequence[Unread], matcher: Matcher) -> Iterator[tuple[Unread, tuple[Candidate, ...]]]:
    """Unknown words may be the start of a name."""
    unknown = [unread for unread in left if not unread.candidates and _NAME.fullmatch(unread.words)][:SUGGESTED]
    for unread in left:
        matches = matcher.suggest(unread.words, SUGGESTIONS) if unread in unknown else []
        guesses = tuple(Candidate(m.finding, m.values, m.number) for m in matches if m.exact and m.values)
        yield unread, unread.candidates or guesses


def _stands(candidates: Sequence[Candidate], trail: Trail) -> bool:
    """Whether accepting would change nothing."""
    entry = trail.entries.get(candidates[0].finding) if candidates else None
    return entry is not None and Candidate(entry.finding, entry.values, entry.number) == candidates[0]


def _entries_of(candidates: Sequence[Candidate], trail: Trail) -> dict[str, Any]:
    entries = {each.finding: trail.entries.get(each.finding) for each in candidates}
    return {key: entry and [list(entry.values), entry.number] for key, entry in entries.items()}


def _stored(part: Part) -> list[Any]:
    candidates = [[each.finding, each.values, each.number, each.measured] for each in part.candidates]
    return [part.start, part.end, part.reason, candidates, part.before, part.settled, part.chosen]
