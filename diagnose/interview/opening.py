"""The first screen of a base that opens with "What do you notice?": picture cards, and a search for more."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict

from diagnose.core.assessment import Assessment
from diagnose.core.trail import Action, ActionKind
from diagnose.interview.screen import Screen
from diagnose.matcher import Candidate, Match, matcher_for
from diagnose.models import Session
from diagnose.wording import stated
from engine import InputError
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Picture
from knowledge.core.italics import capitalised
from knowledge.core.opening import Sign, opening_cards

FOUND = 6  # cards for one search
MAX_SEARCH = 300  # characters: a sentence or two
MAX_TICKED = 100

_SENT = re.compile(r"([1-9]\d{0,6}):(\d{1,6}(?:,\d{1,6})*)(?::(-?\d{1,20}\.\d{6}))?", re.ASCII)  # see `sent_as`


class Card(NamedTuple):
    value: str  # what the form sends
    caption: str
    detail: str
    pictures: list[Picture]
    ticked: bool


class OpeningScreen(Screen):
    """With a `form`, it shows what was ticked and typed there. Without, what she has volunteered so far."""

    is_opening = True

    def __init__(
        self,
        request: HttpRequest,
        session: Session,
        assessment: Assessment,
        form: QueryDict | None = None,
        problems: Sequence[str] = (),
    ) -> None:
        super().__init__(request, session, assessment, None, problems)
        self.address, self.back = self.opening_address, ""
        self.forward = self.address_of(next(iter(assessment.path.values()), None))
        self.search = form.get("search", "").strip()[:MAX_SEARCH] if form else ""
        said = (entry for key, entry in self.trail.entries.items() if key in self.trail.volunteered)
        self._ticked = _signs(self.base, form) if form else [Sign(e.finding, e.values, e.number) for e in said]

    @cached_property
    def found(self) -> list[Card]:
        """What the search finds, and whatever is ticked beyond the usual cards."""
        beyond = [sign for sign in self._ticked if sign not in opening_cards(self.base)]
        return [self._card(sign) for sign in dict.fromkeys([*self._searched, *beyond])]

    @property
    def offers_alternatives(self) -> bool:
        """Whether two of the cards are values of one finding."""
        signs = {*opening_cards(self.base), *self._searched, *self._ticked}
        return len({sign.finding for sign in signs}) < len(signs)

    @property
    def nothing_found(self) -> bool:
        return bool(self.search and not self._searched)

    @property
    def cards(self) -> list[Card]:
        return [self._card(sign) for sign in opening_cards(self.base)]

    @cached_property
    def _searched(self) -> list[Sign]:
        return _search(self.base, self.search)

    def _card(self, sign: Sign) -> Card:
        finding = self.base.findings[sign.finding]
        state, answer = finding.state(sign.values[0]), capitalised(stated(finding, sign.values, sign.number))
        plain = state is finding.present and not finding.numeric
        caption, detail = (capitalised(finding.name), "") if plain else (answer, capitalised(finding.name))
        pictures = state.pictures or (finding.pictures if plain else [])
        return Card(sent_as(self.base, sign), caption, detail, pictures, sign in self._ticked)


def opening_actions(base: Compiled, assessment: Assessment, form: QueryDict) -> list[Action]:
    """The ticks become answers, and what she volunteered before and has now unticked is taken back."""
    signs = [] if "skip" in form else _signs(base, form)
    search = "" if "skip" in form else form.get("search", "").strip()[:MAX_SEARCH]
    # Once she has ticked something that the words found, they have done their work.
    if search and set(signs).isdisjoint(_search(base, search)):
        reading = matcher_for(base).read(search)
        if reading.unread or not reading.understood:
            raise InputError(_("Not all of “{}” was understood. Tick what you meant, or clear the search.", search))
        signs += [Sign(match.finding, match.values, match.number) for match in reading.understood]
    if not signs and "skip" not in form:
        raise InputError(_("Tick what you notice, or press “Can't tell”."))
    answers: dict[str, Action] = {}
    for finding, values, number in signs:
        earlier = answers[finding].values if finding in answers else ()
        answers[finding] = Action(ActionKind.ANSWERED, finding, (*earlier, *values), None if earlier else number)
    unticked = [key for key in assessment.answers if key in assessment.trail.volunteered and key not in answers]
    return [*(Action(ActionKind.RETRACTED, key) for key in unticked), *answers.values()]


def _search(base: Compiled, search: str) -> list[Sign]:
    if not search:
        return []
    matcher = matcher_for(base)
    reading = matcher.read(search)
    offers = [unread.candidates[0] for unread in reading.unread if unread.candidates]
    completed = [match for unread in reading.unread for match in matcher.suggest(unread.words, FOUND)]
    # A half-typed denial completes to "any colour but white", which nobody notices.
    guesses = [match for match in [*completed, *matcher.suggest(search, FOUND)] if len(match.values) == 1]
    meant: list[Match | Candidate] = [*reading.understood, *offers, *guesses]
    signs = dict.fromkeys(Sign(each.finding, each.values, each.number) for each in meant)
    return list(signs)[: max(FOUND, len(reading.understood))]


def sent_as(base: Compiled, sign: Sign) -> str:
    places = ",".join(str(base.network[sign.finding].index[value]) for value in sign.values)
    return f"{base.finding_numbers[sign.finding]}:{places}" + ("" if sign.number is None else f":{sign.number:.6f}")


def _signs(base: Compiled, form: QueryDict) -> list[Sign]:
    signs = []
    for sent in form.getlist("sign")[:MAX_TICKED]:
        if not (match := _SENT.fullmatch(sent)):
            raise BadRequest
        try:
            finding = base.finding_list[int(match[1]) - 1]
            values = tuple(finding.states[int(place)].key for place in match[2].split(","))
        except IndexError:
            raise BadRequest from None
        signs.append(Sign(finding.key, values, float(match[3]) if match[3] else None))
    return signs
