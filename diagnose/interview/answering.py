"""From a submitted question to actions."""

from django.http import QueryDict

from diagnose.core.actions import declining
from diagnose.core.trail import Action, ActionKind, Trail
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import number_in, value_covering


def actions_for(form: QueryDict, finding: Variable, base: Compiled, trail: Trail) -> list[Action]:
    if form.get("skip") == "group":
        return declining(base, trail, finding.group)
    if "skip" in form:
        return [Action(ActionKind.SKIPPED, finding.key)]
    return [_number(form, finding) or Action(ActionKind.ANSWERED, finding.key, _ticked(form, finding))]


def _ticked(form: QueryDict, finding: Variable) -> tuple[str, ...]:
    values = tuple(form.getlist("value"))
    if not values:
        typed = _("Type a number or tick a range, or press “Can't tell”.")
        raise InputError(typed if finding.numeric else _("Tick at least one answer, or press “Can't tell”."))
    return values


def _number(form: QueryDict, finding: Variable) -> Action | None:
    typed = form.get("number", "").strip()
    if not typed or not finding.numeric:
        return None
    number = number_in(typed, finding.unit)
    if number is None:
        raise InputError(_("“{typed}” is not a number. Type digits only, like 12 or 2.5.", typed=typed[:40]))
    value = value_covering(finding, number)
    if set(form.getlist("value")) - {value}:
        raise InputError(_("The number and the ticked range disagree. Clear one of them."))
    return Action(ActionKind.ANSWERED, finding.key, (value,), number)
