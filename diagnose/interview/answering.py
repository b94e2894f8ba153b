"""From a submitted question to what is logged."""

from django.http import QueryDict

from diagnose.core.trail import Action, Trail
from diagnose.models import Event
from engine import InputError
from engine.messages import message as _
from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable
from knowledge.core.names import number_in, value_covering

Kind = Event.Kind


def actions_for(form: QueryDict, finding: Variable, base: Compiled, trail: Trail) -> list[Action]:
    if form.get("skip") == "group":
        members = [key for key, other in base.findings.items() if other.group == finding.group]
        return [Action(Kind.SKIPPED, key) for key in members if key not in trail.answers]
    if "skip" in form:
        return [Action(Kind.SKIPPED, finding.key)]
    answer = _number(form, finding) or Action(Kind.ANSWERED, finding.key, _ticked(form, finding))
    if finding.key not in trail.answers:
        return [answer]
    return [answer, *(Action(Kind.RETRACTED, key) for key in _closed(base, trail, finding.key, answer.values))]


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
    return Action(Kind.ANSWERED, finding.key, (value,), number)


def _closed(base: Compiled, trail: Trail, gate: str, values: tuple[str, ...]) -> list[str]:
    """The follow-ups that no longer apply now that their gate has other values, and theirs in turn."""
    closed = []
    for key in trail.entries:
        ask_if = base.findings[key].ask_if
        if ask_if and ask_if.finding == gate and not set(ask_if.values) & set(values):
            closed += [key, *_closed(base, trail, key, ())]
    return closed
