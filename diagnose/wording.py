"""Answers, their consequences and amounts, as pages and the report word them."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from django.conf import settings
from django.utils.formats import number_format
from django.utils.translation import get_language, gettext, gettext_noop

from charts.numbers import localised
from diagnose.core.assessment import Assessment
from diagnose.core.trail import ActionKind, TrailEntry
from diagnose.core.verdict import VerdictCode, without_signs
from engine.messages import joined
from engine.messages import message as _
from knowledge.core.descriptions import Description
from knowledge.core.document import ABSENT, NO, PRESENT, YES, State, Variable
from knowledge.core.languages import Translated
from knowledge.core.measurements import parts_of, span_of, words_of
from knowledge.core.names import fold
from pages.languages.wording import listed

LONG_LIST = 15  # values; more do not fit two screens of a phone, and get a search
MOST_DESCRIBED = 8
BARE_VALUES = {
    YES: gettext_noop("yes"),
    NO: gettext_noop("no"),
    PRESENT: gettext_noop("present"),
    ABSENT: gettext_noop("absent"),
}


def value_name(state: State) -> str:
    """A bare yes or no is a word of the interface, which nobody should have to translate for each finding."""
    language = get_language() or settings.LANGUAGE_CODE
    if state.label or state.key.casefold() not in BARE_VALUES or language == settings.LANGUAGE_CODE:
        return state.name
    return Translated.of(gettext(BARE_VALUES[state.key.casefold()]), language, state.key)


def stated(finding: Variable, values: Sequence[str], number: float | None = None) -> str:
    if not values:
        return _("can't tell")
    states = [finding.state(value) for value in values]
    if number is not None:
        typed = f"{localised(number, 'g')} {finding.unit}".strip()
        return typed if finding.measured else _("{} ({})", typed, _name(states[0]))
    if finding.measured:
        return joined(_(" or "), [*_spans(finding, values), *(_name(s) for s in words_of(finding) if s.key in values)])
    return joined(_(" or "), map(_name, states)) if len(states) > 1 else _name(states[0])


def _name(state: State) -> str:
    name = value_name(state)
    return name if name == name.strip() else name.strip()


def _spans(finding: Variable, values: Sequence[str]) -> Iterator[str]:
    """Bins that touch are one range."""
    bins = [state for state in finding.states if (state.low, state.high) != (None, None)]
    for given, run in groupby(bins, key=lambda state: state.key in values):
        if given:
            first, *rest = run
            low, high = first.low, (rest or [first])[-1].high
            if finding.measured == "count":
                low, high = low and math.ceil(low), high and math.floor(high)
            yield _between(finding, low, high)


def _between(finding: Variable, low: float | None, high: float | None) -> str:
    first, last = (f"{localised(end or 0, 'g')} {finding.unit}".strip() for end in (low, high))
    if low is None or high is None:
        return _("under {}", last) if low is None else _("{} or more", first)
    return last if first == last else _("{} to {}", localised(low, "g"), last)


def described_as(finding: Variable, described: Description) -> str:
    """What a diagnosis shows. Of very many values, the first few."""
    if described.ranges:
        return joined(_(" or "), (part for text in described.ranges for part in _written_ranges(finding, text)))
    if len(described.values) > MOST_DESCRIBED and not finding.measured:
        return _("{}…", stated(finding, described.values[:MOST_DESCRIBED]))
    return stated(finding, described.values) if described.values else ""


def _written_ranges(finding: Variable, text: str) -> Iterator[str]:
    measures, words = parts_of(text)
    for each in measures:
        low, high, least, most = (localised(end or 0, "g") for end in each[:4])
        if each.mean is not None:
            figure = f"{localised(each.mean, 'g')} ± {localised(each.deviation or 0, 'g')}"
        elif math.isinf(each.low) or math.isinf(each.high):
            figure = f"≤ {high}" if math.isinf(each.low) else f"≥ {low}"
        else:
            figure = low if low == high else f"{low}–{high}"
            figure = f"({least}–)" * (each.least is not None) + figure + f"(–{most})" * (each.most is not None)
        yield f"{figure} {finding.unit}".strip()
    named = {fold(name): _name(state) for state in words_of(finding) for name in (state.name, state.key)}
    yield from (named.get(fold(word), word) for word, _brackets in words)


def span_in(finding: Variable) -> str:
    """The numbers that a measured finding has in its base."""
    span = span_of(finding)
    return _between(finding, *span) if span else ""


def entry_text(finding: Variable, entry: TrailEntry) -> str:
    return _("left out") if entry.declined else stated(finding, entry.values, entry.number)


def figures(finding: Variable, state: State) -> str:
    """The numbers that a value covers, unless its own words give them."""
    if (state.low is None and state.high is None) or any(map(str.isdigit, state.name + state.help)):
        return ""
    return _between(finding, state.low, state.high)


def lack_of_signs(assessment: Assessment) -> str:
    """What must stand beside a differential that no sign of disease speaks for."""
    match without_signs(assessment):
        case VerdictCode.NO_FINDINGS:
            return _("Only circumstances are entered, so this is how common each diagnosis is in such cases.")
        case VerdictCode.NOTHING_ABNORMAL:
            return _("Nothing abnormal is entered. The first leads only by elimination: there may be nothing wrong.")
    return ""


def consequences(assessment: Assessment) -> str:
    """What a page's request did to follow-ups, if anything. Its actions are all of one kind."""
    reached = [change.action for change in assessment.changes if change.action.indirect and not change.unseen]
    names = listed(assessment.compiled.findings[action.finding].name for action in reached)
    match reached[0].kind if reached else None:
        case ActionKind.RETRACTED:
            return _("These no longer apply, so they were taken back: {}.", names)
        case ActionKind.PAUSED:
            return _("Its follow-ups were paused with it: {}.", names)
        case ActionKind.RESUMED:
            return _("Its follow-ups count again too: {}.", names)
    return ""


def amount(value: float, *, signed: bool = False) -> str:
    """About three figures, without an exponent. Something small is never shown as nothing."""
    if value == 0:
        return "0"
    places = min(max(2 - math.floor(math.log10(abs(value))), 0), 6)
    digits = f"{abs(value):.{places}f}"
    text = number_format(digits.rstrip("0").rstrip(".") if places else digits, force_grouping=True)
    return ("−" if value < 0 else "+" if signed else "") + text
