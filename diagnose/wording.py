"""Answers, their consequences and amounts, as pages and the report word them."""

import math
from collections.abc import Sequence

from django.utils.formats import number_format

from charts.numbers import localised
from diagnose.core.assessment import Assessment
from diagnose.core.trail import ActionKind
from engine.messages import message as _
from knowledge.core.document import Variable


def stated(finding: Variable, values: Sequence[str], number: float | None = None) -> str:
    if not values:
        return _("can't tell")
    names = [finding.state(value).name.strip() for value in values]
    if number is not None:
        return f"{localised(number, 'g')} {finding.unit}".strip() + f" ({names[0]})"
    return _(" or ").join(names)


def consequences(assessment: Assessment) -> str:
    """What a page's request did to follow-ups, if anything. Its actions are all of one kind."""
    reached = [action for action, _revised in assessment.changes if action.indirect]
    names = ", ".join(assessment.compiled.findings[action.finding].name for action in reached)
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
