"""Answers, their consequences and amounts, as pages and the report word them."""

import math
from collections.abc import Sequence

from django.conf import settings
from django.utils.formats import number_format
from django.utils.translation import get_language, gettext, gettext_noop

from charts.numbers import localised
from diagnose.core.assessment import Assessment
from diagnose.core.trail import ActionKind, TrailEntry
from diagnose.core.verdict import VerdictCode, without_signs
from engine.messages import message as _
from knowledge.core.document import ABSENT, NO, PRESENT, YES, State, Variable
from knowledge.core.languages import Translated
from pages.languages.wording import listed

BARE_VALUES = {
    YES: gettext_noop("yes"),
    NO: gettext_noop("no"),
    PRESENT: gettext_noop("present"),
    ABSENT: gettext_noop("absent"),
}


def value_name(state: State) -> str:
    """A bare yes or no is a word of the interface, which nobody should have to translate for each finding."""
    language = get_language()
    if state.label or state.key.casefold() not in BARE_VALUES or language == settings.LANGUAGE_CODE:
        return state.name
    return Translated.of(gettext(BARE_VALUES[state.key.casefold()]), language, state.key)


def stated(finding: Variable, values: Sequence[str], number: float | None = None) -> str:
    if not values:
        return _("can't tell")
    names = [value_name(finding.state(value)).strip() for value in values]
    if number is not None:
        return f"{localised(number, 'g')} {finding.unit}".strip() + f" ({names[0]})"
    return _(" or ").join(names)


def entry_text(finding: Variable, entry: TrailEntry) -> str:
    return _("left out") if entry.declined else stated(finding, entry.values, entry.number)


def figures(finding: Variable, state: State) -> str:
    """The numbers that a value covers, unless its own words give them."""
    if (state.low is None and state.high is None) or any(map(str.isdigit, state.name + state.help)):
        return ""
    low, high = (f"{localised(end or 0, 'g')} {finding.unit}".strip() for end in (state.low, state.high))
    if state.low is None or state.high is None:
        return _("under {}", high) if state.low is None else _("{} or more", low)
    return _("{} to {}", localised(state.low, "g"), high)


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
